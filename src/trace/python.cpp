#include "core/files.hpp"
#include "core/python_files.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/core/format.hpp"
#include "trace/request.hpp"
#include "trace/table_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace gpuadvise::trace {
namespace {

/// A library call that does not let go of the interpreter can keep the tracer from stopping.
constexpr double stopping_seconds = 15;

/// Runs a module of the package, and leaves `sys.path` as it would be for a script.
constexpr std::string_view starter = R"(import sys
if sys.version_info < (3, 10):
    sys.exit("gpuadvise trace needs Python 3.10 or later, and this is " + sys.version.split()[0])
sys.path[: int(sys.path[0] == "")] = [sys.argv.pop(1)]
main = __import__("gpuadvise_python.tracer." + sys.argv.pop(1), fromlist=["main"]).main
del sys.path[0]
main()
)";

void unpack_tracer(const Scratch& scratch) {
    for (const PythonFile& file : python_files()) {
        const std::string path = scratch / ("python/" + std::string(file.path));
        std::filesystem::create_directories(folder_of(path));
        replace_file(path, file.text);
    }
}

std::vector<std::string> starting(std::vector<std::string> interpreter, const Scratch& scratch,
                                  const char* module) {
    interpreter.insert(interpreter.end(), {"-c", std::string(starter), scratch / "python", module});
    return interpreter;
}

json::Value read_json_file(const std::string& path) {
    return json::parse(make_source(path, contents_of(path)));
}

/// Puts the size in place of `{n}`. False if no word has that.
bool put_size(std::vector<std::string>& words, const std::string& name, const std::string& value) {
    const std::string mark = "{" + name + "}";
    bool found = false;
    for (std::string& word : words) {
        for (std::size_t at = 0; (at = word.find(mark)) != std::string::npos; found = true) {
            word.replace(at, mark.size(), value);
        }
    }
    return found;
}

void check_function(const json::Value& summary, const std::string& function) {
    const auto fail = [&](std::string_view what, std::string fix) {
        throw InputError({},
                         fmt::format("{} {}, so nothing was written", in_quotes(function), what),
                         std::move(fix));
    };
    if (summary.find("is_generator")->boolean) {
        fail("is a generator, which does its work after it has returned",
             "name the function that loops over it");
    }
    if (summary.find("entered")->number > 0) {
        return;
    }
    if (summary.find("stopped")->boolean) {
        fail("was not reached within the time limit", "raise --time-limit");
    }
    if (!summary.find("found")->items.empty()) {
        fail("was never called in the program's own process",
             "check the program's arguments; if it has worker processes, run it with none");
    }
    std::vector<std::string_view> defined;
    for (const json::Value& name : summary.find("defined")->items) {
        defined.emplace_back(name.string);
    }
    const std::string near = did_you_mean(function, defined);
    fail("is not a function in the program's own files",
         near.empty() ? "for one in an installed package, write PACKAGE.MODULE:FUNCTION" : near);
}

/// The sizes of each run, rising: each size in turn with the other at its largest, and before those
/// both at their least.
json::Value sizes_to_run(const std::vector<workload::Trace::Size>& sizes) {
    json::Value least = json::object();
    json::Value largest = json::object();
    for (const auto& [name, values] : sizes) {
        least.set(name, json::number(values.front()));
        largest.set(name, json::number(values.back()));
    }
    json::Value runs = json::array();
    runs.items.assign(sizes.size() > 1 ? 1 : 0, least);
    for (const auto& [name, values] : sizes) {
        for (const double value : std::span(values).first(values.size() - 1)) {
            runs.items.emplace_back(largest).set(name, json::number(value));
        }
    }
    runs.items.push_back(largest);
    return runs;
}

class PythonTrace {
public:
    PythonTrace(const Request& request, PythonCommand command, const json::Value& sizes)
        : how_(request.how), say_(request.say), command_(std::move(command)),
          runs_(request, scratch_, sizes.items.size() * (how_.single_run ? 1 : 2)) {
        unpack_tracer(scratch_);
        replace_file(scratch_ / "sizes.json", json::write(sizes));
    }

    void run_at(const json::Value& size) {
        const std::string stem = scratch_ / std::to_string(traced_++);
        const json::Value summary = run_once("traced", stem, size);
        if (!how_.function.empty()) {
            check_function(summary, how_.function);
        }
        python_ = summary.find("python")->string;
        if (!how_.single_run && !summary.find("stopped")->boolean) {
            run_once("plain", stem, size);
        }
        replace_file(stem + ".judged.json", json::write(judge_calls(*summary.find("calls"))));
    }

    [[nodiscard]] json::Value fold() const {
        Launch launch{.words = starting({python_, "-I"}, scratch_, "fold.__main__"),
                      .output = scratch_ / "draft.json",
                      .errors = scratch_ / "fold.log"};
        launch.words.push_back(scratch_ / ".");
        if (run(launch).failed()) {
            throw InputError({}, "the trace could not be folded, which is a fault of gpuadvise",
                             tail_of(launch.errors));
        }
        return read_json_file(launch.output);
    }

private:
    /// Gives the summary of its record.
    json::Value run_once(const std::string& kind, const std::string& stem,
                         const json::Value& size) {
        const std::string record = fmt::format("{}.{}.json", stem, kind);
        std::vector<std::string> words = starting(command_.interpreter, scratch_, "run");
        words.push_back("--function=" + how_.function);
        words.push_back(fmt::format("--time-limit={}", how_.time_limit.value_or(0)));
        for (const std::string& package : how_.include) {
            words.push_back("--include=" + package);
        }
        if (kind == "plain") {
            words.emplace_back("--plain");
        }
        if (command_.is_module) {
            words.emplace_back("--module");
        }
        words.push_back(record);
        words.insert(words.end(), command_.program.begin(), command_.program.end());
        std::string doing = kind == "plain" ? "timing it untraced" : "tracing it";
        for (const json::Member& one : size.members) {
            put_size(words, one.key, fmt::format("{:.0f}", one.value.number));
            doing += fmt::format("{} {} = {:.0f}", &one == size.members.data() ? " at" : ",",
                                 one.key, one.value.number);
        }
        const auto limit =
            how_.time_limit ? std::optional(*how_.time_limit + stopping_seconds) : std::nullopt;
        const Ending ending = runs_.run(doing, std::move(words), limit);
        if (std::filesystem::exists(record + ".summary")) {
            json::Value summary = read_json_file(record + ".summary");
            const double start_up = summary.find("start_up")->number;
            const double seconds = std::max(summary.find("seconds")->number - start_up, 0.0);
            say_(fmt::format("      took {} after {} of start-up", format_seconds(seconds),
                             format_seconds(start_up)));
            return summary;
        }
        if (ending.timed_out) {
            throw InputError(
                {}, "the program was in one long call at the time limit, so nothing was written",
                "raise --time-limit, or give it a smaller input");
        }
        throw InputError({},
                         "the program ended without Python's exit handlers, so nothing was written",
                         "have it return or call sys.exit(), not os._exit() or os.exec*()");
    }

    workload::Trace how_;
    std::function<void(const std::string&)> say_;
    PythonCommand command_;
    Scratch scratch_;
    Runs runs_;
    std::string python_;
    int traced_ = 0;
};

} // namespace

json::Value trace_python(const Request& request, const PythonCommand& command) {
    std::vector<std::string> words = request.how.command;
    for (const workload::Trace::Size& size : request.how.sizes) {
        if (!put_size(words, size.name, "")) {
            throw InputError({},
                             fmt::format("the command has no {{{}}} to put the size in", size.name),
                             fmt::format("for example: -- python job.py --{0} {{{0}}}", size.name));
        }
    }
    const json::Value sizes = sizes_to_run(request.how.sizes);
    PythonTrace trace(request, command, sizes);
    for (const json::Value& size : sizes.items) {
        trace.run_at(size);
    }
    json::Value draft = trace.fold();
    replace_faulty_code(draft, request.how.sizes);
    return draft;
}

} // namespace gpuadvise::trace
