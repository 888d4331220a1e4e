#pragma once

#include "gpuadvise/profiles/catalog.hpp"
#include "gpuadvise/study/answer.hpp"
#include "gpuadvise/workload/workload.hpp"

#include <optional>
#include <string>
#include <vector>

/// What would change a verdict. Every figure is that of the changed workload, evaluated again.
namespace gpuadvise::advice {

/// One change, or several that pay only together.
struct Remedy {
    std::vector<std::string> ids; ///< one stable name for each change: "pin", "overlap"
    std::string name;             ///< an instruction in lower case: "keep J on the GPU"
    std::string note;             ///< how to do it or what it risks, in sentences; may be empty
    workload::Settings set;       ///< reproduces `result` when passed to `--set`
    study::Result result;         ///< without details
    double seconds_saved = 0;     ///< by the version that it changes; never negative
    double gain = 1;              ///< that version's time before, over its time after
    bool makes_it_fit = false;    ///< the job did not fit the GPU's memory, and now does
    bool lowers_speedup = false;  ///< the CPU version gains more from it; `note` says so
};

/// A better CPU version, with no GPU at all.
struct Rival {
    Remedy remedy;            ///< its saving and gain are those of the CPU version
    double share_of_gain = 0; ///< of the time that the GPU version saves; 1 or more beats the GPU
    bool gets_most = false;   ///< the GPU pays today, and this gains more than the GPU then adds
    std::string text;         ///< all this in words
};

/// The size from which the GPU pays, or for a job that does not fit the largest that does.
struct SizeHint {
    std::string key; ///< a param, or "items"
    double current = 0;
    double value = 0;
    workload::Settings set; ///< with the remedies that it needs; reproduces `result`
    study::Result result;
    std::string text; ///< one sentence
};

/// The speed-up if one cost vanished. Empty where nothing else is left, so that it has no limit.
struct Ceilings {
    std::optional<Interval> free_transfers;
    std::optional<Interval> instant_kernels;
};

struct Advice {
    /// Changes to the GPU version or its hardware, by falling time saved. Each gains at least 5%,
    /// or makes the job fit.
    std::vector<Remedy> remedies;
    /// The best that several do together on this GPU, where that beats each of its parts.
    std::optional<Remedy> combination;
    std::optional<Rival> rival;
    std::optional<SizeHint> size;
    Ceilings ceilings;
    /// For a close call, an instruction: the measurement that would narrow the interval most.
    std::string measurement;
    /// Changes that made the workload invalid, each with the error.
    std::vector<std::string> untried;
};

/// `result` is one result of `evaluate(workload, catalog)`, with details. The work is a bounded
/// number of evaluations, however many stages there are.
Advice advise(const workload::Workload& workload, const study::Result& result,
              const profiles::Catalog& catalog);

} // namespace gpuadvise::advice
