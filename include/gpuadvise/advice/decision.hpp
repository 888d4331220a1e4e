#pragma once

#include "gpuadvise/advice/condition.hpp"
#include "gpuadvise/profiles/catalog.hpp"
#include "gpuadvise/study/answer.hpp"
#include "gpuadvise/workload/workload.hpp"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// A workload's `scenarios`, `baselines` and `revisit` conditions, evaluated.
namespace gpuadvise::advice {

struct ScenarioAnswer {
    std::string name;
    std::string note;
    /// Without details, by falling speed-up. A sum has a result for each GPU that all its parts
    /// have. Verdicts are by the deciding file's `min_speedup`, unless the scenario sets its own.
    std::vector<study::Result> results;
    /// For each result, or empty: the scenario's own prices, or else the deciding file's.
    std::vector<workload::Prices> prices;
};

/// The GPU version on one GPU against one other way to do the job.
struct BaselineAnswer {
    std::string name;
    std::size_t result = 0; ///< a position in Answer::results
    Interval seconds;       ///< that the baseline takes for this job
    Interval speedup;       ///< of the GPU version over the baseline
    /// `cpu_only` here means that the GPU does not beat the baseline by `min_speedup`.
    study::Verdict verdict = study::Verdict::too_close;
};

/// The revisit conditions on one GPU.
struct RevisitOnGpu {
    std::shared_ptr<const profiles::Gpu> gpu;
    std::vector<ConditionOutcome> outcomes; ///< in the order of the conditions
    std::size_t met = 0;
    bool tripped = false;
};

struct Revisit {
    std::vector<RevisitOnGpu> gpus; ///< in the order of Answer::results; empty without conditions

    /// The first GPU on which the most conditions hold, or null.
    [[nodiscard]] const RevisitOnGpu* nearest() const;
    [[nodiscard]] bool tripped() const;
};

struct DecisionAnswer {
    std::vector<ScenarioAnswer> scenarios;
    std::vector<BaselineAnswer> baselines; ///< for each baseline, for each result
    Revisit revisit;

    /// The first baseline that no GPU clearly beats by `min_speedup`, with the GPU that comes
    /// nearest; or null.
    [[nodiscard]] const BaselineAnswer* unbeaten_baseline() const;
};

/// `answer` is that of `evaluate(workload, catalog)`. A condition about another file is tested on
/// this workload's GPUs. Throws InputError, also where files name each other in a circle.
DecisionAnswer evaluate_decision(const workload::Workload& workload, const study::Answer& answer,
                                 const profiles::Catalog& catalog);

/// Throws InputError if the workload, a scenario of it or a file that it names leaves a CPU or a
/// GPU to detection, so that its answer would differ between machines.
void require_named_hardware(const workload::Workload& workload);

} // namespace gpuadvise::advice
