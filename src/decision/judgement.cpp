#include "decision/judgement.hpp"

#include "gpuadvise/core/error.hpp"

#include <algorithm>

namespace gpuadvise::advice {
namespace {

int favour_of(study::Verdict verdict) {
    return verdict == study::Verdict::gpu ? 1 : (verdict == study::Verdict::cpu_only ? -1 : 0);
}

Judgement judge_card(std::size_t card, double min_speedup, const study::Answer& answer,
                     const DecisionAnswer& decided) {
    const study::Result& result = answer.results[card];
    Judgement judgement{&result, verdict_with_fallback(result, min_speedup)};
    for (const BaselineAnswer& baseline : decided.baselines) {
        if (baseline.result == card && (judgement.baseline == nullptr ||
                                        baseline.speedup.mid < judgement.baseline->speedup.mid)) {
            judgement.baseline = &baseline;
            judgement.against_baseline = result.cannot_tell.empty()
                                             ? study::verdict_for(baseline.speedup, min_speedup)
                                             : study::Verdict::too_close;
        }
    }
    return judgement;
}

} // namespace

study::Verdict Judgement::overall() const {
    return std::ranges::min(against_cpu, against_baseline, {}, favour_of);
}

study::Verdict verdict_with_fallback(const study::Result& result, double min_speedup) {
    return result.fits() ? result.verdict : study::verdict_for(result.speedup, min_speedup);
}

std::optional<std::size_t> decided_card(const workload::Decision& decision,
                                        const std::vector<study::Result>& results,
                                        const profiles::Catalog& catalog) {
    if (!decision.card) {
        return std::nullopt;
    }
    const auto cards = catalog.gpus(*decision.card);
    if (cards.size() != 1) {
        throw InputError(decision.card->place, "'decision.gpu' must name one card, not several",
                         "'gpuadvise profiles gpu' lists the names");
    }
    // The file's own entry for that card may change its figures, and then counts.
    for (const bool by_name : {true, false}) {
        const auto found = std::ranges::find_if(results, [&](const study::Result& result) {
            return result.gpu->id == cards[0]->id &&
                   (!by_name || result.gpu->name == cards[0]->name);
        });
        if (found != results.end()) {
            return static_cast<std::size_t>(found - results.begin());
        }
    }
    return std::nullopt;
}

Judgement judge(const workload::Workload& workload, const study::Answer& answer,
                const DecisionAnswer& decided, const profiles::Catalog& catalog) {
    const workload::Decision& decision = workload.decision;
    const std::optional<std::size_t> card = decided_card(decision, answer.results, catalog);
    if (decision.card && !card) {
        throw InputError(decision.card->place,
                         "the job has no estimate on the card that its decision names",
                         "list that card under \"gpu\", and check that it has the job's precision");
    }
    Judgement best = judge_card(card.value_or(0), workload.min_speedup, answer, decided);
    const auto rank = [](const Judgement& one) {
        return std::pair(favour_of(one.against_cpu), favour_of(one.overall()));
    };
    for (std::size_t at = 1; !card && at < answer.results.size(); ++at) {
        const Judgement other = judge_card(at, workload.min_speedup, answer, decided);
        if (!other.result->impossible && rank(other) > rank(best)) {
            best = other;
        }
    }
    if (decision.until) {
        best.until = test_condition(decision.until->when, workload, *best.result, catalog);
    }
    return best;
}

} // namespace gpuadvise::advice
