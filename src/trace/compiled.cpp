#include "core/quantity.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/core/format.hpp"
#include "trace/profile.hpp"
#include "trace/request.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <thread>

namespace gpuadvise::trace {
namespace {

std::vector<std::string> under_perf(const std::vector<std::string>& command,
                                    const Scratch& scratch) {
    std::vector<std::string> words{"perf",
                                   "record",
                                   "--quiet",
                                   "--no-buildid",
                                   "--no-buildid-cache",
                                   "--no-bpf-event",
                                   "--event=cpu-clock",
                                   fmt::format("--freq={}", samples_per_second),
                                   "--output=" + (scratch / "perf.data"),
                                   "--"};
    words.insert(words.end(), command.begin(), command.end());
    return words;
}

/// Why `perf` cannot sample here; empty if it can.
std::string perf_fault(const Scratch& scratch) {
    if (find_program("perf").empty()) {
        return "it is not installed (Debian and Ubuntu have it in linux-perf or linux-tools)";
    }
    const Launch trial{
        .words = under_perf({"true"}, scratch), .output = "/dev/null", .errors = "/dev/null"};
    return run(trial).failed() ? "it may not sample here (see kernel.perf_event_paranoid)" : "";
}

/// The time from the first sample to the last, which leaves out perf's own start and end.
double sampled_seconds(const std::string& samples) {
    const auto time_at = [&](std::size_t line) {
        const std::size_t colon = samples.find(':', line);
        const std::size_t start = samples.rfind(' ', colon) + 1;
        return parse_number(std::string_view(samples).substr(start, colon - start)).value_or(0);
    };
    return samples.size() < 2 ? 0
                              : time_at(samples.rfind('\n', samples.size() - 2) + 1) - time_at(0);
}

json::Value time_value(double seconds) {
    std::string text = format_seconds(seconds);
    std::erase(text, ',');
    return json::string(text);
}

json::Value timed_stage(std::string name, double seconds) {
    return json::object(
        {{"name", json::string(std::move(name))}, {"cpu_time", time_value(seconds)}});
}

} // namespace

json::Value trace_compiled(const Request& request) {
    const workload::Trace& how = request.how;
    if (find_program(how.command.front(), how.directory).empty()) {
        throw InputError({}, "cannot run " + in_quotes(how.command.front()),
                         "it is not on the PATH, or not an executable file");
    }
    if (!how.function.empty() || !how.sizes.empty() || !how.include.empty()) {
        throw InputError(
            {},
            fmt::format(
                "--function, --size and --include are for Python programs, and {} is not one",
                in_quotes(how.command.front())),
            "leave them out: each hot function becomes a stage");
    }
    const Scratch scratch;
    const std::string fault = perf_fault(scratch);
    const bool times_apart = !how.single_run || !fault.empty();
    Runs runs(request, scratch, times_apart && fault.empty() ? 2 : 1);
    Ending ending;
    if (times_apart) {
        ending = runs.run("timing it", how.command, how.time_limit);
    }
    Profile profile;
    if (fault.empty()) {
        const Ending sampled =
            runs.run("sampling it with perf", under_perf(how.command, scratch), how.time_limit);
        run({.words = {"perf", "script", "--fields=tid,time,ip,sym,dso",
                       "--input=" + (scratch / "perf.data")},
             .output = scratch / "samples",
             .errors = "/dev/null"});
        const std::string samples = contents_of(scratch / "samples");
        profile = profile_of(samples, sampled_seconds(samples));
        if (!times_apart) {
            ending = {.timed_out = sampled.timed_out,
                      .seconds = std::max(sampled_seconds(samples), 1e-3)};
        }
    }

    json::Value stages = json::array();
    json::Value notes = json::array();
    double accounted = 0;
    for (const Profile::Function& function : profile.functions) {
        stages.items.push_back(
            timed_stage(printable(function.name), function.share * ending.seconds));
        accounted += function.share;
    }
    if (stages.items.empty()) {
        stages.items.push_back(timed_stage("the whole program", ending.seconds));
        notes.items.push_back(json::string(
            fault.empty() ? "No function took 2% of the time, so the program is one stage."
                          : fmt::format("The program is one stage, because perf would find its "
                                        "hot functions, and {}.",
                                        fault)));
    } else if (accounted < 1) {
        stages.items.push_back(timed_stage("the rest", (1 - accounted) * ending.seconds)
                                   .set("on", json::string("host")));
    }
    if (profile.is_python) {
        notes.items.push_back(json::string("This command runs Python. Trace the python command "
                                           "itself, to have its lines and operations."));
    }
    json::Value draft = json::object(
        {{"runtime", json::string("native")},
         {"stages", std::move(stages)},
         {"traced",
          json::object({{"compiled", json::boolean(true)},
                        {"stopped", json::boolean(ending.timed_out)},
                        {"cpu_time", time_value(ending.seconds)},
                        {"accounted", json::string(fmt::format("{:.0f}%", 100 * accounted))},
                        {"notes", std::move(notes)}})}});
    const char* limit = std::getenv("OMP_NUM_THREADS"); // NOLINT(concurrency-mt-unsafe)
    if (const double count = parse_number(limit != nullptr ? limit : "").value_or(0); count >= 1) {
        draft.set("threads", json::number(std::floor(count)));
    }
    if (profile.threads > 0) {
        draft.set("threads", json::number(std::min<double>(profile.threads,
                                                           std::thread::hardware_concurrency())));
    }
    return draft;
}

} // namespace gpuadvise::trace
