#pragma once

#include "study/version.hpp"

#include <optional>

namespace gpuadvise::study {

/// What the evaluations of one workload under many settings can share: the graphs of its code, and
/// the job as it was timed. It changes no answer. The catalog must be the same for them all.
class Memo {
public:
    explicit Memo(const workload::Workload& workload);

    /// To apply the settings to.
    [[nodiscard]] const workload::Workload& base() const { return base_; }
    /// Empty unless the workload's code reads just as the base's does.
    std::span<plan::KeptGraphs> graphs_for(const workload::Workload& workload,
                                           const plan::Symbols& symbols);
    /// The CPU version of the workload's `as_timed`; null unless that is the base's.
    const Version* timed_version(const workload::Workload& workload,
                                 const profiles::Catalog& catalog);

private:
    workload::Workload base_;
    plan::Symbols symbols_;
    std::vector<plan::KeptGraphs> graphs_;
    std::optional<Setup> timed_setup_;
    std::optional<Version> timed_;
};

} // namespace gpuadvise::study
