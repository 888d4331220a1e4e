#include "workload/trace.hpp"

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "trace/file.hpp"
#include "trace/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace gpuadvise::cli {
namespace {

constexpr std::string_view trace_example =
    "gpuadvise trace --function solve -o job.json -- python simulate.py --n 400";

struct TraceOptions {
    std::string path;
    std::string refresh;
    std::vector<std::string> sizes;
    std::string time_limit;
    bool force = false;
    workload::Trace how;

    WorkloadOptions verdict;
    FormatOption format;
    bool full = false;
};

/// "n=100,200"
workload::Trace::Size size_from(const std::string& text) {
    workload::Trace::Size size{text.substr(0, name_length(text)), {}};
    bool good = !size.name.empty() && text[size.name.size()] == '=';
    std::istringstream values(good ? text.substr(size.name.size() + 1) : "");
    for (std::string word; std::getline(values, word, ',');) {
        const double value = parse_number(trim(word)).value_or(0);
        good = good && value >= 1 && value < 1e15 && value == std::floor(value);
        size.values.push_back(value);
    }
    std::sort(size.values.begin(), size.values.end());
    if (!good || size.values.size() < 2 ||
        std::adjacent_find(size.values.begin(), size.values.end()) != size.values.end()) {
        throw InputError({},
                         "--size takes a name and two or more whole values, not " + in_quotes(text),
                         "for example: --size n=100,200 -- python job.py --n {n}");
    }
    return size;
}

/// The stored command and options, with those of this command line over them.
workload::Trace stored_trace(const TraceOptions& options) {
    if (!options.how.command.empty()) {
        throw InputError({}, "--refresh runs the command that the file holds, and takes no other",
                         "to trace another command into the file, use -o");
    }
    const json::Value document = json::parse(read_source(options.refresh));
    const json::Value* traced = document.find("traced");
    if (traced == nullptr || traced->find("command") == nullptr) {
        throw InputError({}, in_quotes(options.refresh) + " holds no traced command",
                         "to make one: " + std::string(trace_example));
    }
    Faults faults;
    workload::Trace how = *workload::read_trace(*traced, "traced", faults);
    faults.throw_if_any();
    how.directory = join_path(folder_of(options.refresh), how.directory);
    if (how.command.empty() || !std::filesystem::is_directory(how.directory)) {
        throw InputError(how.place,
                         how.command.empty() ? "'traced.command' is empty"
                                             : "there is no folder " + in_quotes(how.directory),
                         "mend 'traced', or trace the program again with -o");
    }
    how.single_run = how.single_run || options.how.single_run;
    how.function = options.how.function.empty() ? how.function : options.how.function;
    how.include = options.how.include.empty() ? how.include : options.how.include;
    print_message(fmt::format("Running in {}: {}",
                              std::filesystem::path(how.directory).lexically_normal().string(),
                              trace::shell_text(how.command)));
    return how;
}

workload::Trace what_to_trace(const TraceOptions& options) {
    workload::Trace how = options.refresh.empty() ? options.how : stored_trace(options);
    if (how.command.empty()) {
        throw InputError({}, "the command to trace is missing",
                         "for example: " + std::string(trace_example));
    }
    if (!options.sizes.empty()) {
        how.sizes.clear();
        std::ranges::transform(options.sizes, std::back_inserter(how.sizes), size_from);
    }
    if (how.sizes.size() > workload::most_traced_sizes ||
        (how.sizes.size() > 1 && how.sizes[0].name == how.sizes[1].name)) {
        throw InputError({}, "--size takes one size, or two with different names",
                         "for example: --size batch=10,20 --size width=24,48. A loop's trips are a "
                         "param already");
    }
    if (!options.time_limit.empty()) {
        how.time_limit =
            read_positive(json::string(options.time_limit), Dimension::seconds, "--time-limit");
    }
    return how;
}

/// So that nobody waits for a trace to learn of a misspelt GPU.
void check_hardware_names(const WorkloadOptions& options) {
    const profiles::Catalog catalog = options.catalog();
    for (const workload::Setting& setting : options.settings()) {
        if (setting.key == "gpu") {
            for (const json::Value& gpu : one_or_many(setting.value)) {
                static_cast<void>(catalog.gpus(gpu));
            }
        } else if (setting.key == "cpu") {
            static_cast<void>(catalog.cpu(setting.value));
        }
    }
}

void write_trace(const TraceOptions& options) {
    const bool to_output = options.path == "-";
    const trace::Request request{.how = what_to_trace(options),
                                 .output_to_errors = to_output || options.format.name != "text",
                                 .say = print_message};
    const auto earlier = [&] {
        return to_output ? std::nullopt : trace::earlier_trace(options.path, options.force);
    };
    if (const auto before = earlier(); before && trace::was_edited(*before) && !options.force) {
        if (options.refresh.empty()) {
            throw InputError(
                {}, "the traced stages in " + in_quotes(options.path) + " have been edited",
                "give -o another name, or add --force to write over those edits");
        }
        print_message(
            "warning: edits to the traced code and times are written over; added keys stay");
    }
    check_hardware_names(options.verdict);

    const trace::SignalGuard guard;
    const std::optional<trace::PythonCommand> python =
        trace::as_python(request.how.command, request.how.directory);
    json::Value draft =
        python ? trace::trace_python(request, *python) : trace::trace_compiled(request);
    const std::string folder =
        to_output || folder_of(options.path).empty() ? "." : folder_of(options.path);
    json::Value document = trace::completed(std::move(draft), request.how, folder);
    // The file is read again, as it may have been edited while the program ran.
    const std::string text = trace::file_text(std::move(document), earlier());
    trace::SignalGuard::throw_if_interrupted();
    write_file(options.path, text);
}

int print_verdict(const TraceOptions& options) {
    std::vector<std::string> words{"--format", options.format.name};
    const auto pass = [&](const char* flag, const std::vector<std::string>& values) {
        for (const std::string& value : values) {
            if (!value.empty()) {
                words.insert(words.end(), {flag, value});
            }
        }
    };
    pass("--cpu", {options.verdict.cpu});
    pass("--gpu", options.verdict.gpus);
    pass("--set", options.verdict.sets);
    pass("--profiles", options.verdict.profiles.folders);
    if (options.full) {
        words.emplace_back("--full");
    }
    pass("--", {options.path});
    CommandLine line("gpuadvise", "", std::move(words));
    return run_advise(line);
}

} // namespace

int run_trace(CommandLine& line) {
    TraceOptions options;
    line.rest("COMMAND", options.how.command,
              "The program and its arguments, as you would run them");
    line.option("-o,--output", "FILE.json", options.path,
                "The workload to write (default: trace.json); - is standard output");
    line.option(
        "--function", "NAME", options.how.function,
        "Trace only the calls of this Python function: solve, Solver.step or package.module:solve");
    line.option("--size", "NAME=A,B", options.sizes,
                "Run at each of these values, in place of {NAME} in the command, and make the size "
                "a param; may be given twice");
    line.option("--include", "PACKAGE", options.how.include,
                "Trace inside this installed package too; repeatable");
    line.flag("--single-run", options.how.single_run,
              "Run the program once, not twice; the times are then rougher");
    line.option(
        "--time-limit", "TIME", options.time_limit,
        "Stop the program after this long, such as 90 or \"5 min\", and write what was seen");
    line.option("--refresh", "FILE.json", options.refresh,
                "Run the command that this file holds, and keep the keys that you added to it");
    line.flag("--force", options.force,
              "Replace a file that trace did not write, or edits to its stages");
    options.verdict.declare_without_file(line);
    options.format.declare(line);
    line.flag("--full", options.full,
              "Show every GPU, line, remedy and assumption, not one screenful");
    line.example(std::string(trace_example));
    line.example("gpuadvise trace --size n=100,200 -- python -m simulate --n {n}");
    line.example("gpuadvise trace --refresh job.json");
    line.parse();
    if (options.path.empty()) {
        options.path = options.refresh.empty() ? "trace.json" : options.refresh;
    }

    try {
        write_trace(options);
    } catch (const trace::Interrupted& interrupted) {
        print_message("interrupted: the program was stopped, and nothing was written");
        return 128 + interrupted.signal;
    }
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(options.path, ignored)) {
        return 0;
    }
    print_message(fmt::format("Wrote {}.\n", options.path));
    return print_verdict(options);
}

} // namespace gpuadvise::cli
