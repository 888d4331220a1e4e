#pragma once

#include "gpuadvise/advice/decision.hpp"

#include <optional>

/// What the estimates say about the choice, which the gate and the record must agree on.
namespace gpuadvise::advice {

/// It refers to the answers that it was made from.
struct Judgement {
    const study::Result* result = nullptr; ///< on the decision's card, or else on the best
    /// Never vram_exceeded: a job that does not fit is judged by its better fall-back.
    study::Verdict against_cpu = study::Verdict::too_close;
    const BaselineAnswer* baseline = nullptr; ///< the quickest, if there is one
    study::Verdict against_baseline = study::Verdict::gpu;
    std::optional<ConditionOutcome> until; ///< of the decision's bound

    /// Against whichever is harder to beat.
    [[nodiscard]] study::Verdict overall() const;
};

/// As Judgement::against_cpu.
study::Verdict verdict_with_fallback(const study::Result& result, double min_speedup);

/// The position of the decision's card among `results`; empty if it names none or one that is not
/// there. Throws InputError for a name that is unknown or stands for several cards.
std::optional<std::size_t> decided_card(const workload::Decision& decision,
                                        const std::vector<study::Result>& results,
                                        const profiles::Catalog& catalog);

/// Throws InputError.
Judgement judge(const workload::Workload& workload, const study::Answer& answer,
                const DecisionAnswer& decided, const profiles::Catalog& catalog);

} // namespace gpuadvise::advice
