#include "gpuadvise/report/answer.hpp"

#include "gpuadvise/advice/cause.hpp"
#include "gpuadvise/report/decision.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/plots.hpp"
#include "gpuadvise/report/render.hpp"
#include "gpuadvise/report/values.hpp"
#include "profiles/runtime.hpp"
#include "report/answer_sections.hpp"
#include "report/lines.hpp"
#include "report/market.hpp"
#include "report/parts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "study/alternatives.hpp"
#include <algorithm>
#include <array>
#include <set>

namespace gpuadvise::report {
namespace {

constexpr std::ptrdiff_t screen_lines = 35;
/// A decision's tables are never cut, so a screen that has them is longer.
constexpr std::ptrdiff_t decision_screen_lines = 40;

/// From roomy to tight. The first with which the report fits the screen is used. The heaviest stage
/// always stays.
constexpr auto screen_allowances = std::to_array<Allowance>({
    {8, 6, 3, 4, 350, 36, 3, true, true},
    {8, 5, 3, 3, 260, 36, 2, false, true},
    {5, 4, 3, 3, 170, 36, 2, false, true},
    {5, 3, 3, 2, 170, 32, 2, false, false},
    {5, 3, 3, 2, 85, 32, 2, false, false},
    {3, 3, 3, 2, 85, 32, 1, false, false},
    {3, 2, 3, 1, 85, 32, 1, false, false},
    {2, 2, 3, 1, 85, 32, 1, false, false},
    {2, 2, 3, 1, 85, 32, 1, false, false, false},
    {2, 2, 2, 1, 85, 32, 1, false, false, false},
    {2, 1, 2, 1, 85, 32, 1, false, false, false},
    {0, 1, 2, 1, 85, 32, 1, false, false, false},
    {0, 1, 1, 1, 85, 32, 1, false, false, false},
});

/// What a screen leaves out without a mark in its own place.
std::vector<std::string> unmarked_cuts(const Findings& findings, const Allowance& allowance) {
    const study::Result& best = findings.answer.results.front();
    std::vector<std::string> cut = cut_from_summary(best, allowance);
    if (allowance.gpus == 0 && findings.answer.results.size() > 1) {
        cut.emplace_back("other GPUs");
    }
    if (findings.answer.market) {
        cut.emplace_back("stages, remedies");
        return cut;
    }
    if (!allowance.outlook && !findings.advice.empty()) {
        cut.emplace_back(findings.advice.front().combination ? "combination, ceilings"
                                                             : "ceilings");
    }
    if (!allowance.notes && !findings.advice.empty()) {
        const std::vector<advice::Remedy>& remedies = findings.advice.front().remedies;
        if (std::any_of(remedies.begin(), remedies.end(),
                        [](const advice::Remedy& remedy) { return !remedy.note.empty(); })) {
            cut.emplace_back("notes");
        }
    }
    return cut;
}

/// The end of a screen: the decision's tables, the caveats, and a line for what was left out.
Document screen_ending(const Findings& findings, const Allowance& allowance) {
    const workload::Decision& decision = findings.workload.decision;
    const std::vector<std::string> cut = unmarked_cuts(findings, allowance);
    advice::DecisionAnswer decided = findings.decided;
    std::erase_if(decided.baselines, [](const auto& baseline) { return baseline.result > 0; });
    Facts facts = caveats(findings, allowance);
    if (!cut.empty()) {
        facts.items.push_back(
            {"Left out", {muted(fmt::format("{}: --full", fmt::join(cut, ", ")))}});
    }
    Document ending = decision_sections(decision, findings.answer, std::move(decided), true);
    ending.add(std::move(facts));
    return ending;
}

/// A page is read apart from the command that made it, so its heading names the job.
Document verdict_section(const Findings& findings, const Allowance& allowance, bool page) {
    const study::Result& best = findings.answer.results.front();
    Text verdict(best.text(), tone_of(best.verdict));
    const study::Market* market = findings.answer.market.get();
    if (const std::size_t count = findings.answer.results.size();
        count > 1 && best.cannot_tell.empty() && market == nullptr) {
        verdict += " · best of " + count_of(count, "GPU") + ": " +
                   shorten(best.gpu->name, allowance.name_width);
        const auto ties = std::ranges::count_if(findings.answer.results, [&](const auto& other) {
            return &other != &best && study::is_as_quick(other, best);
        });
        verdict += ties > 0 ? fmt::format(", tied with {} more", ties) : "";
    }
    Document section;
    const std::string job = job_title(findings.workload);
    const Text heading = market != nullptr ? strong(market_heading(*market)) : verdict;
    section.title =
        (job.empty() ? "" : job + ": ") + (market != nullptr ? heading.plain() : best.text());
    section.add(Heading{page && !job.empty() ? job + ": " + heading : heading, 1});
    if (market != nullptr) {
        section.add(Paragraph{market_sentence(*market)});
        if (Table best_of_each = market_table(*market); !best_of_each.rows.empty()) {
            section.add(std::move(best_of_each));
        }
        if (page) {
            section.add(Picture{"Cost against time", market_svg(*market, "")});
        }
        section.add(Heading{shorten(best.gpu->name, allowance.name_width) + " against " +
                            shorten(best.cpu->name, allowance.name_width) + ": " + verdict});
    }
    if (market == nullptr || allowance.is_full()) {
        section.add(Paragraph{advice::cause_sentence(findings.workload, best)});
    }
    Fact doubts{"Warning"};
    for (const std::string& warning : leading_warnings(best)) {
        doubts.lines.emplace_back(warning, Tone::caution);
    }
    if (!doubts.lines.empty()) {
        section.add(Facts{{std::move(doubts)}});
    }
    return section;
}

Document assembled(const Findings& findings, const Allowance& allowance, bool pictures) {
    const study::Result& best = findings.answer.results.front();
    Document whole = verdict_section(findings, allowance, pictures);
    whole.append(costliest_section(findings)).append(summary_section(findings, allowance));
    const bool traced = findings.workload.traced != nullptr;
    if (!best.cannot_tell.empty()) {
        whole.append(traced ? lines_section(findings, allowance) : Document());
        // Every figure of the GPU version would be a guess.
        return whole
            .append(decision_sections(findings.workload.decision, findings.answer, findings.decided,
                                      !allowance.is_full()))
            .add(caveats(findings, allowance));
    }
    if (pictures) {
        whole.add(Picture{"Where the time goes", breakdown_svg(best)});
    }
    whole.append(measured_section(findings, allowance));
    whole.append(ranking_section(findings, allowance));
    if (findings.answer.market && !allowance.is_full()) {
        return whole.append(screen_ending(findings, allowance));
    }
    whole.append(traced ? lines_section(findings, allowance) : stages_section(best, allowance));
    if (pictures) {
        whole.append(traced ? source_section(findings) : Document());
        whole.add(Picture{"Roofline", roofline_svg(best)});
    }
    if (!findings.advice.empty()) {
        whole.append(help_section(findings.advice.front(), allowance));
    }
    if (!allowance.is_full()) {
        whole.append(screen_ending(findings, allowance));
        return whole;
    }
    whole.append(
        decision_sections(findings.workload.decision, findings.answer, findings.decided, false));
    whole.append(copies_section(best)).append(doubts_section(best));
    if (Facts facts = caveats(findings, allowance); !facts.items.empty()) {
        whole.add(Heading{"What this rests on"}).add(std::move(facts));
    }
    return whole;
}

Document screenful(const Findings& findings) {
    const advice::DecisionAnswer& decided = findings.decided;
    const bool has_tables = findings.answer.market || !decided.scenarios.empty() ||
                            !decided.baselines.empty() || !decided.revisit.gpus.empty();
    Document screen;
    for (const Allowance& allowance : screen_allowances) {
        screen = assembled(findings, allowance, false);
        const std::string text = to_text(screen);
        if (std::count(text.begin(), text.end(), '\n') <=
            (has_tables ? decision_screen_lines : screen_lines)) {
            break;
        }
    }
    return screen;
}

/// One half of a runtime: its library's name, and the figures that that side uses.
profiles::Profile runtime_half(const profiles::Runtime& runtime, bool gpu) {
    profiles::Profile half{runtime.id, gpu ? runtime.gpu.name : runtime.cpu.name};
    for (const profiles::Figure& figure : runtime.figures) {
        if (figure.key.starts_with("gpu.") == gpu) {
            half.figures.push_back(figure);
        }
    }
    return half;
}

} // namespace

workload::BySide<profiles::Profile> runtimes_of(const workload::Workload& workload,
                                                const profiles::Catalog& catalog) {
    return {runtime_half(*catalog.runtime(workload.runtime.cpu.text), false),
            runtime_half(*catalog.runtime(workload.runtime.gpu.text), true)};
}

Document answer_document(const Findings& findings, Extent extent) {
    Document whole = extent == Extent::screen
                         ? screenful(findings)
                         : assembled(findings, {}, extent == Extent::illustrated);
    whole.append(working_section(findings));
    return whole;
}

std::vector<std::string> warnings_of(const study::Answer& answer) {
    std::vector<std::string> warnings;
    std::set<std::string_view> seen;
    for (const auto* list : {&answer.results.front().warnings, &answer.warnings}) {
        for (const std::string& warning : *list) {
            if (seen.insert(warning).second) {
                warnings.push_back(warning);
            }
        }
    }
    return warnings;
}

} // namespace gpuadvise::report
