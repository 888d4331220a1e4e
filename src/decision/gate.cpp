#include "gpuadvise/advice/check.hpp"

#include "core/phrases.hpp"
#include "core/reading.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::advice {
namespace {

const study::Result* first_with_verdict(const study::Answer& answer, study::Verdict verdict) {
    const auto found = std::find_if(answer.results.begin(), answer.results.end(),
                                    [&](const auto& result) { return result.verdict == verdict; });
    return found == answer.results.end() ? nullptr : &*found;
}

/// The GPUs of a list are alternatives, so the best verdict among them is the one that counts.
CheckFinding check_choice(workload::Choice choice, const Place& place,
                          const study::Answer& answer) {
    const study::Result* pays = first_with_verdict(answer, study::Verdict::gpu);
    const study::Result* close = first_with_verdict(answer, study::Verdict::too_close);
    const study::Result* undecided = close != nullptr ? close : &answer.results.front();
    const study::Result& best = pays != nullptr ? *pays : *undecided;
    const bool chose_gpu = choice == workload::Choice::gpu;

    CheckFinding finding{CheckFinding::Subject::decision, Severity::pass, "decision", "stands",
                         place};
    if (pays == nullptr && close != nullptr) {
        finding.severity = Severity::warning;
        finding.text = "is in doubt";
    } else if (chose_gpu != (pays != nullptr)) {
        finding.severity = Severity::failure;
        finding.text = "no longer holds";
    }
    finding.text =
        fmt::format("the decision \"{}\" {}: the verdict on {} is {}",
                    chose_gpu ? "gpu" : "cpu-only", finding.text, best.gpu->name, best.text());
    return finding;
}

CheckFinding check_requirement(const expr::Expression& requirement,
                               const workload::Workload& workload, const study::Answer& answer,
                               const profiles::Catalog& catalog) {
    constexpr std::size_t most_gpus_listed = 5;
    std::vector<std::string> on_all;
    std::vector<std::string> unmet;
    for (const study::Result& result : answer.results) {
        const ConditionOutcome outcome = test_condition(requirement, workload, result, catalog);
        on_all.push_back(fmt::format("{}{}on {}", readings_text(outcome),
                                     outcome.readings.empty() ? "" : " ", result.gpu->name));
        if (!outcome.met) {
            unmet.push_back(on_all.back());
        }
    }
    std::string text =
        fmt::format("{} {}", requirement.text(), unmet.empty() ? "holds" : "does not hold");
    const std::vector<std::string>& listed = unmet.empty() ? on_all : unmet;
    for (std::size_t at = 0; at < std::min(listed.size(), most_gpus_listed); ++at) {
        text += (at == 0 ? ": " : "; ") + listed[at];
    }
    if (listed.size() > most_gpus_listed) {
        text += fmt::format("; and on {} more", listed.size() - most_gpus_listed);
    }
    return {CheckFinding::Subject::requirement, unmet.empty() ? Severity::pass : Severity::failure,
            "require " + requirement.text(), text};
}

} // namespace

std::vector<CheckFinding> check_decision(const workload::Workload& workload,
                                         const study::Answer& answer, const DecisionAnswer& decided,
                                         const std::vector<expr::Expression>& requirements,
                                         const profiles::Catalog& catalog) {
    const workload::Decision& decision = workload.decision;
    std::vector<CheckFinding> findings;
    if (decision.choice) {
        findings.push_back(check_choice(*decision.choice, decision.choice_place, answer));
    }
    if (const BaselineAnswer* rival = decided.unbeaten_baseline();
        rival != nullptr && decision.choice == workload::Choice::gpu) {
        findings.push_back(
            {CheckFinding::Subject::baseline, Severity::warning, "baseline",
             fmt::format(
                 "the {} is {} as fast as the baseline \"{}\", not clearly the {} asked for",
                 answer.results[rival->result].gpu->name, phrases::times(rival->speedup.mid),
                 rival->name, phrases::times(workload.min_speedup)),
             decision.choice_place});
    }
    if (const Revisit& revisit = decided.revisit; revisit.nearest() != nullptr) {
        findings.push_back({CheckFinding::Subject::revisit,
                            revisit.tripped() ? Severity::failure : Severity::pass, "revisit",
                            revisit_text(decision, revisit), decision.revisit.front().place});
    }
    Faults faults;
    for (const expr::Expression& requirement : requirements) {
        faults.attempt(
            [&] { findings.push_back(check_requirement(requirement, workload, answer, catalog)); });
    }
    faults.throw_if_any();
    return findings;
}

Severity worst_of(const std::vector<CheckFinding>& findings) {
    Severity worst = Severity::pass;
    for (const CheckFinding& finding : findings) {
        worst = std::max(worst, finding.severity);
    }
    return worst;
}

std::string revisit_text(const workload::Decision& decision, const Revisit& revisit) {
    const RevisitOnGpu& nearest = *revisit.nearest();
    const std::size_t count = nearest.outcomes.size();
    std::string text =
        fmt::format("{} of {} condition{} met", nearest.met, count, count == 1 ? "" : "s");
    if (revisit.gpus.size() > 1) {
        text += " on " + nearest.gpu->name;
    }
    if (nearest.tripped) {
        text += ", which reopens the decision";
    } else if (count > 1) {
        text += decision.revisit_on_any ? " (it takes any one)" : " (it takes all)";
    }
    return text;
}

std::string readings_text(const ConditionOutcome& outcome) {
    std::string text;
    for (const Reading& reading : outcome.readings) {
        text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", reading.name, reading.text);
    }
    return text;
}

} // namespace gpuadvise::advice
