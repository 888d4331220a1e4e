#include "cli/dispatch.hpp"

#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/version.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

namespace gpuadvise::cli {
namespace {

constexpr std::string_view first_steps =
    R"(gpuadvise says whether a GPU will pay for your job. To start:

  gpuadvise trace -- python job.py    run your program, and get the verdict
  gpuadvise init > job.json           or write a starter file, and put your sizes in it
  gpuadvise job.json                  get the verdict on a file
  gpuadvise --help                    see every option and command
)";

const Command* command_named(std::string_view word) {
    for (const Command& command : commands()) {
        if (command.name == word) {
            return &command;
        }
    }
    return nullptr;
}

/// The first word that is neither a shared option nor its value: a command, or the file.
std::size_t position_of_subject(const std::vector<std::string>& words) {
    constexpr std::array take_values{"--cpu", "--gpu", "--set", "--profiles", "--format", "--plot"};
    std::size_t position = 0;
    while (position < words.size() && words[position].starts_with('-') && words[position] != "-") {
        if (words[position] == "--") {
            return words.size();
        }
        const bool has_value =
            std::find(take_values.begin(), take_values.end(), words[position]) != take_values.end();
        position += has_value ? 2 : 1;
    }
    return std::min(position, words.size());
}

void refuse_misspelt_command(const std::string& word) {
    if (word == "-" || word.find_first_of("./") != std::string::npos ||
        ::access(word.c_str(), F_OK) == 0) {
        return;
    }
    std::vector<std::string_view> names{"help"};
    for (const Command& command : commands()) {
        names.push_back(command.name);
    }
    const std::string near = did_you_mean(word, names);
    throw InputError({}, in_quotes(word) + " is neither a command nor a file",
                     near.empty() ? "`gpuadvise --help` lists the commands" : near);
}

std::string list_of_commands() {
    report::Facts list;
    for (const Command& command : commands()) {
        list.items.push_back({"  " + std::string(command.name), {std::string(command.summary)}});
    }
    return "Commands (each has its own --help):\n" +
           report::to_text(report::Document().add(list), {.width = 80});
}

int run_words(std::vector<std::string> words) {
    if (const std::size_t position = position_of_subject(words); position < words.size()) {
        if (const Command* command = command_named(words[position])) {
            words.erase(words.begin() + static_cast<std::ptrdiff_t>(position));
            CommandLine line("gpuadvise " + std::string(command->name),
                             std::string(command->summary), std::move(words));
            return command->run(line);
        }
        refuse_misspelt_command(words[position]);
    }
    CommandLine line("gpuadvise", "Say whether a GPU will pay for a job, why, and what would help",
                     std::move(words));
    line.note(list_of_commands());
    line.note("Exit status: 0 for any answer, 1 from a failed check, 2 for a wrong call or bad\n"
              "input. `gpuadvise --version` shows the version.");
    return run_advise(line);
}

} // namespace

int dispatch(std::vector<std::string> words) {
    if (words.empty()) {
        print_message(first_steps);
        return 2;
    }
    const auto options_end = std::find(words.begin(), words.end(), "--");
    if (std::find(words.begin(), options_end, "--version") != options_end) {
        print("gpuadvise " + std::string(version) + "\n");
        return 0;
    }
    if (words.front() == "help") {
        words.front() = "--help";
    }
    try {
        return run_words(std::move(words));
    } catch (const HelpRequest& help) {
        print(help.text);
        return 0;
    }
}

} // namespace gpuadvise::cli
