#include "core/reading.hpp"
#include "core/text.hpp"
#include "decision/named_files.hpp"
#include "gpuadvise/advice/decision.hpp"
#include "gpuadvise/workload/read.hpp"

#include <fmt/core.h>

// A decision's answer has to be the same on every machine.
namespace gpuadvise::advice {
namespace {

void refuse_detected_part(const json::Value& spec, std::string_view part, Faults& faults) {
    const json::Value* name = spec.kind == json::Value::Kind::object ? spec.find("profile") : &spec;
    if (name != nullptr && same_keyword(name->string, "local")) {
        faults.add(name->place,
                   fmt::format("'{}' is left to detection, so the answer would differ between "
                               "machines",
                               part),
                   "name the part, or save this machine's profile with 'gpuadvise calibrate' and "
                   "give that file's path");
    }
}

void refuse_detection(const workload::Workload& workload, const Place& place, Faults& faults) {
    if (workload.cpu) {
        refuse_detected_part(*workload.cpu, "cpu", faults);
    } else {
        faults.add(place,
                   "the workload names no 'cpu' and leaves it to detection, so the answer would "
                   "differ between machines",
                   R"(add one, such as "cpu": "EPYC 7763"; 'gpuadvise profiles' lists the names)");
    }
    for (const json::Value& gpu : workload.gpus) {
        refuse_detected_part(gpu, "gpu", faults);
        if (const json::Value* host = gpu.find("host")) {
            refuse_detected_part(*host, "gpu.host", faults);
        }
    }
}

} // namespace

void require_named_hardware(const workload::Workload& workload) {
    Faults faults;
    Place start = workload.document ? workload.document->place : Place{};
    start.length = 1;
    refuse_detection(workload, start, faults);
    faults.throw_if_any();

    const NamedFiles files(workload);
    if (workload.decision.card) {
        refuse_detected_part(*workload.decision.card, "gpu", faults);
    }
    for (const workload::Scenario& scenario : workload.decision.scenarios) {
        faults.attempt([&] {
            refuse_detection(scenario_workload(scenario, workload, files),
                             scenario.workload ? scenario.workload->place : scenario.place, faults);
        });
    }

    for (const workload::Baseline& baseline : workload.decision.baselines) {
        if (baseline.workload) {
            refuse_detection(workload::with_settings(files.get(baseline.workload), baseline.set),
                             baseline.workload->place, faults);
        }
    }
    for (const workload::Condition& condition : workload.decision.revisit) {
        if (condition.workload) {
            refuse_detection(files.get(condition.workload), condition.workload->place, faults);
        }
    }
    faults.throw_if_any();
}

} // namespace gpuadvise::advice
