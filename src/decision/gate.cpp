#include "gpuadvise/advice/check.hpp"

#include "core/phrases.hpp"
#include "core/reading.hpp"
#include "gpuadvise/core/format.hpp"

#include <fmt/core.h>

#include "decision/judgement.hpp"
#include "decision/named_files.hpp"
#include "decision/sources.hpp"
#include "study/limits.hpp"
#include <algorithm>

namespace gpuadvise::advice {
namespace {

using study::Verdict;

std::string grounds_of(const Judgement& judgement, bool by_baseline) {
    const study::Result& result = *judgement.result;
    std::string text = fmt::format("the verdict on {} is {}", result.gpu->name, result.text());
    if (!result.fits()) {
        text +=
            ", and streamed it is " + phrases::times(result.speedup.mid) + " as fast as the CPU";
    }
    if (by_baseline) {
        text +=
            fmt::format(", but {} the speed of the baseline \"{}\"",
                        phrases::times(judgement.baseline->speedup.mid), judgement.baseline->name);
    }
    return text;
}

/// Who does not port stays with the quickest of the CPU and the baselines.
CheckFinding check_choice(const workload::Decision& decision, const Judgement& judgement) {
    const bool chose_gpu = decision.choice == workload::Choice::gpu;
    const Verdict verdict = chose_gpu ? judgement.against_cpu : judgement.overall();
    const bool against = verdict == (chose_gpu ? Verdict::cpu_only : Verdict::gpu);
    CheckFinding finding{CheckFinding::Subject::decision, Severity::pass, "decision", "stands",
                         decision.choice_place};
    std::string grounds = grounds_of(judgement, verdict != judgement.against_cpu);
    if (judgement.until && decision.until) {
        const bool reached = judgement.until->met;
        finding.severity = reached ? Severity::failure : Severity::pass;
        finding.text = reached ? "has reached its bound"
                               : (against ? "stands for its stated reason" : "stands");
        grounds += fmt::format("; it reopens when {} ({})", decision.until->when.text(),
                               readings_text(*judgement.until));
    } else if (verdict == Verdict::too_close) {
        finding.severity = Severity::warning;
        finding.text = "is in doubt";
    } else if (against) {
        finding.severity = Severity::failure;
        finding.text = "no longer holds";
        grounds += R"(. To keep it all the same, give the decision a "reason" and an "until")";
    }
    finding.text = fmt::format("the decision \"{}\" {}: {}", chose_gpu ? "gpu" : "cpu-only",
                               finding.text, grounds);
    return finding;
}

/// A move to the GPU passes on the best card, which the team may not have, and against the CPU,
/// which may not be what it runs today.
void add_doubts_about_gpu(const workload::Workload& workload, const study::Answer& answer,
                          const Judgement& judgement, std::vector<CheckFinding>& findings) {
    const Place& place = workload.decision.choice_place;
    if (judgement.against_baseline != Verdict::gpu) {
        findings.push_back(
            {CheckFinding::Subject::baseline, Severity::warning, "baseline",
             fmt::format(
                 "the {} is {} as fast as the baseline \"{}\", not clearly the {} asked for",
                 judgement.result->gpu->name, phrases::times(judgement.baseline->speedup.mid),
                 judgement.baseline->name, phrases::times(workload.min_speedup)),
             place});
    }
    std::vector<std::string> others;
    for (const study::Result& result : answer.results) {
        if (&result != judgement.result && result.verdict != Verdict::gpu) {
            others.push_back(result.gpu->name);
        }
    }
    if (!workload.decision.card && judgement.against_cpu == Verdict::gpu &&
        (workload.gpus.empty() || !others.empty())) {
        findings.push_back(
            {CheckFinding::Subject::card, Severity::warning, "card",
             fmt::format(
                 R"(the decision names no card, so it was judged on the best{}. Write "decision": {{"choice": "gpu", "gpu": "{}"}}, with the card that you have)",
                 others.empty()
                     ? " of some common ones"
                     : "; the job does not clearly pay or fit on the " + phrases::listed(others),
                 judgement.result->gpu->name),
             place});
    }
}

/// The version that was chosen has to keep the workload's own limits on time.
void check_limits(const workload::Decision& decision, const study::Result& result,
                  std::vector<CheckFinding>& findings) {
    const bool gpu = decision.choice == workload::Choice::gpu;
    const std::string& machine = gpu ? result.gpu->name : result.cpu->name;
    const auto check = [&](const char* key, const char* what, const Interval& seconds,
                           double limit) {
        const bool misses = study::misses(limit, seconds);
        const bool meets = study::meets(limit, seconds);
        findings.push_back(
            {CheckFinding::Subject::requirement,
             meets ? Severity::pass : (misses ? Severity::failure : Severity::warning), key,
             fmt::format("{} takes {} on the {}, which {} the {} of {}", what,
                         format_seconds(seconds.mid, 2), machine,
                         study::against_limit(limit, seconds), key, format_seconds(limit)),
             decision.choice_place});
    };
    if (decision.budget.deadline && (!gpu || result.cannot_tell.empty())) {
        check("deadline", "the job", gpu ? result.gpu_seconds : result.cpu_seconds,
              *decision.budget.deadline);
    }
    if (decision.budget.latency && result.latency) {
        check("latency_budget", "a batch",
              (gpu ? result.latency->gpu : result.latency->cpu).seconds, *decision.budget.latency);
    }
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
    const Judgement judgement = judge(workload, answer, decided, catalog);
    if (decision.choice) {
        findings.push_back(check_choice(decision, judgement));
        check_limits(decision, *judgement.result, findings);
    }
    if (decision.choice == workload::Choice::gpu) {
        add_doubts_about_gpu(workload, answer, judgement, findings);
    }
    if (const Revisit& revisit = decided.revisit; revisit.nearest() != nullptr) {
        findings.push_back({CheckFinding::Subject::revisit,
                            revisit.tripped() ? Severity::failure : Severity::pass, "revisit",
                            revisit_text(decision, revisit), decision.revisit.front().place});
    }
    if (findings.empty() && requirements.empty() && workload.traced) {
        findings.push_back(
            {CheckFinding::Subject::decision, Severity::pass, "decision",
             R"(the file has no "decision" and no "revisit", so no verdict is gated)"});
    }
    const NamedFiles files(workload);
    for (const workload::Workload* file : files.all()) {
        std::ranges::move(source_findings(*file), std::back_inserter(findings));
    }
    std::size_t count = 0;
    for (const auto* warnings : {&judgement.result->warnings, &answer.warnings}) {
        for (const std::string& warning : *warnings) {
            findings.push_back({CheckFinding::Subject::caveat, Severity::warning,
                                fmt::format("warning {}", ++count), warning});
        }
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
