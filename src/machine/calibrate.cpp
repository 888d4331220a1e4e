#include "gpuadvise/probe/calibrate.hpp"

#include "gpuadvise/profiles/catalog.hpp"
#include "machine/calibration_run.hpp"
#include "machine/figures.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace gpuadvise::probe {
namespace {

constexpr double usual_window = 0.1;
constexpr double quick_window = 0.002;
constexpr double quick_memory = 0x1p25;
constexpr double share_of_free_memory = 0.25;

/// Batch systems often limit a job by its address space.
double free_memory_of(const LocalHost& host) {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    ::getrlimit(RLIMIT_AS, &limit);
    return std::min(host.free_memory, static_cast<double>(limit.rlim_cur));
}

/// Turns a detected part into a calibrated one, under a name of its own.
json::Value as_calibrated(json::Value part, const std::string& name, bool trusted) {
    remove_member(part, "detected");
    remove_member(part, "name");
    part.set("source", json::string(CalibrationRun::source));
    part.members.insert(part.members.begin(), {{"name", {}, json::string(name + " (calibrated)")},
                                               {"calibrated", {}, json::boolean(trusted)}});
    return part;
}

json::Value machine_file(const CalibrationRun& run) {
    const profiles::Catalog catalog;
    json::Value file = json::object({{"version", json::number(1)}});
    std::string description =
        "Written by gpuadvise calibrate on " + run.cpu.find("detected")->string;
    description += run.options.quick ? "; a quick trial" : "";
    for (const std::string& warning : run.result.warnings) {
        description += "; " + warning;
    }
    file.set("description", json::string(description));
    // Figures from a trial or a busy machine are the best that there are, but narrow no interval.
    const bool trusted = !run.options.quick && !run.busy;
    file.set("cpu", as_calibrated(run.cpu, catalog.cpu(run.cpu)->name, trusted));
    if (run.gpu) {
        file.set("gpu", as_calibrated(*run.gpu, catalog.gpus(*run.gpu).front()->name, trusted));
    }
    return file;
}

} // namespace

void CalibrationRun::begin(std::string_view step) {
    if (options.progress) {
        options.progress(step, static_cast<double>(done) / steps);
    }
    ++done;
}

Calibration calibrate(const CalibrationOptions& options) {
    CalibrationRun run{options, find_host()};
    run.window = options.quick ? quick_window : usual_window;
    run.memory_limit = std::max(share_of_free_memory * free_memory_of(run.host), 0x1p23);
    if (options.quick) {
        run.memory_limit = std::min(run.memory_limit, quick_memory);
    }
    run.cpu = describe_host(run.host);

    std::optional<Card> card;
    try {
        if (options.gpu) {
            card.emplace();
            run.steps += CalibrationRun::gpu_steps;
        }
    } catch (const GpuError& error) {
        run.result.warnings.push_back(
            std::string("no GPU was found, so only the CPU was measured: ") + error.what());
    }
#ifndef __linux__
    run.result.warnings.emplace_back(
        "on this system threads cannot be pinned and huge pages cannot be asked for, so the cache "
        "and page-fault figures are rougher");
#endif
    calibrate_cpu(run);
    try {
        if (card) {
            calibrate_gpu(run, *card);
        }
    } catch (const GpuError& error) {
        run.result.warnings.push_back(
            std::string("the GPU failed, so only the CPU was measured: ") + error.what());
    }
    run.result.profile = machine_file(run);
    return std::move(run.result);
}

} // namespace gpuadvise::probe
