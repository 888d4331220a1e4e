#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/starters.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace gpuadvise::cli {
namespace {

/// By its name, or by a part of the name that no other has: "sparse".
const Starter& starter_named(const std::string& word) {
    std::vector<std::string_view> names;
    std::vector<const Starter*> partial;
    for (const Starter& starter : starters()) {
        if (same_keyword(starter.name, word)) {
            return starter;
        }
        names.push_back(starter.name);
        if (keyword_form(starter.name).starts_with(keyword_form(word))) {
            partial.push_back(&starter);
        }
    }
    if (partial.size() == 1) {
        return *partial.front();
    }
    const std::string nearest =
        word.ends_with(".json") ? "to name the file, write -o " + word : did_you_mean(word, names);
    throw InputError({}, "there is no template " + in_quotes(word),
                     nearest + (nearest.empty() ? "" : "\n") + "the templates are " +
                         join_words(names, "and"));
}

std::string list_of_starters() {
    std::string list = "Templates:\n";
    for (const Starter& starter : starters()) {
        list += fmt::format("  {:14}  {}\n", starter.name, starter.summary);
    }
    return list;
}

} // namespace

int run_init(CommandLine& line) {
    std::string name(starters().front().name);
    std::string path;
    bool force = false;
    line.argument("TEMPLATE", name, "The kind of job; by default " + name, Need::optional);
    line.option(
        "-o,--output", "FILE", path,
        "Where to write; by default standard output, or workload.json if that is a terminal");
    line.flag("--force", force, "Replace the file if it exists");
    line.note(list_of_starters());
    line.example("gpuadvise init stencil > job.json");
    line.example("gpuadvise init sampler -o chains.json");
    line.parse();

    const std::string text = text_of(starter_named(name));
    if (path.empty()) {
        path = ::isatty(STDOUT_FILENO) != 0 ? "workload.json" : "-";
    }
    write_output(path, text, {.force = force});
    if (path != "-") {
        print_message(fmt::format("Wrote {0}. Put in your sizes, then run: gpuadvise {0}", path));
    }
    return 0;
}

} // namespace gpuadvise::cli
