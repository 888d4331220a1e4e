#include "decision/loading.hpp"

#include "gpuadvise/probe/bench.hpp"
#include "gpuadvise/workload/read.hpp"
#include "workload/evidence.hpp"

namespace gpuadvise::advice {

workload::Workload anchored(const workload::Workload& file, const workload::Settings& settings,
                            const profiles::Catalog& catalog, const std::string& measured) {
    workload::Workload changed = workload::with_settings(file, settings);
    const auto named =
        measured.empty() ? workload::named_measurement(changed) : workload::FileReference{measured};
    if (!named) {
        return changed;
    }
    const json::Value times =
        json::parse(blaming(named->place, [&] { return read_source(named->path); }));
    if (times.find("workload") != nullptr) {
        return probe::with_measurement(changed, times, catalog);
    }
    // Times written by hand are of the file as it stands, on any hardware that it leaves open.
    workload::Settings hardware = settings;
    std::erase_if(hardware, [&](const workload::Setting& one) {
        return (one.key != "cpu" || file.cpu) && (one.key != "gpu" || !file.gpus.empty());
    });
    return workload::with_settings(
        probe::with_measurement(workload::with_settings(file, hardware), times, catalog), settings);
}

} // namespace gpuadvise::advice
