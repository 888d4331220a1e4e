#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/values.hpp"
#include "render/layout.hpp"
#include "report/answer_sections.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::report {
namespace {

/// Adds `text` to the last line where that takes no further line of the screen, or else below it.
void add_beside(std::vector<Text>& lines, const Text& text, const char* joint = " · ") {
    const Text joined = lines.back() + joint + text;
    if (wrap(joined, fact_width).size() == wrap(lines.back(), fact_width).size()) {
        lines.back() = joined;
    } else {
        lines.push_back(text);
    }
}

/// One piece where that fits a line, so that it can be copied; else a piece for each `--set`.
void add_settings(std::vector<Text>& lines, const workload::Settings& set, std::size_t most_lines) {
    if (set.empty()) {
        return;
    }
    Text pieces = code(format_settings(set));
    if (display_width(pieces.plain()) > fact_width) {
        pieces = {};
        for (const workload::Setting& setting : set) {
            pieces += (pieces.empty() ? "" : " ") + code(format_settings({setting}));
        }
    }
    const std::vector<Text> wrapped = wrap(pieces, fact_width);
    const bool too_wide = std::any_of(wrapped.begin(), wrapped.end(), [](const Text& line) {
        return display_width(line.plain()) > fact_width;
    });
    if (most_lines != Allowance::all && (too_wide || wrapped.size() > most_lines)) {
        pieces = muted("settings: --full");
    }
    add_beside(lines, pieces);
}

/// A change of precision may change the job's answer, so it never goes without a warning.
bool is_risky(const advice::Remedy& remedy) {
    return std::any_of(remedy.set.begin(), remedy.set.end(), [](const workload::Setting& setting) {
        return setting.key == "precision" || setting.key.ends_with(".dtype");
    });
}

/// The new time comes first: a change that helps both versions saves time and leaves the verdict.
Text outcome_text(const study::Result& result) {
    const std::string range = " (" + format_speedup(result.speedup) + ")";
    std::string verdict = result.fits() ? result.text() : "still out-of-core" + range;
    if (result.verdict == study::Verdict::cpu_only) {
        verdict += range;
    }
    return format_seconds(result.gpu_seconds.mid, 2) + ", " +
           Text(verdict, tone_of(result.verdict));
}

Fact remedy_fact(std::string label, const advice::Remedy& remedy, const Allowance& allowance) {
    const std::size_t name_width = allowance.is_full() ? Allowance::all : 2 * fact_width - 40;
    Fact fact{std::move(label), {shorten(remedy.name, name_width)}};
    add_beside(fact.lines, "→ " + outcome_text(remedy.result), " ");
    add_settings(fact.lines, remedy.set, allowance.setting_lines);
    if (allowance.notes && !remedy.note.empty()) {
        const bool warns = is_risky(remedy) || remedy.lowers_speedup;
        add_beside(fact.lines, Text(remedy.note, warns ? Tone::caution : Tone::muted));
        return fact;
    }
    if (remedy.lowers_speedup) {
        add_beside(fact.lines, Text("lowers the speed-up", Tone::caution));
    }
    if (is_risky(remedy)) {
        add_beside(fact.lines, Text("check range and precision", Tone::caution));
    }
    return fact;
}

Fact sentence_fact(std::string label, const std::string& sentence, const workload::Settings& set,
                   const Allowance& allowance) {
    const bool has_stop = !set.empty() && sentence.ends_with('.');
    Fact fact{std::move(label), {sentence.substr(0, sentence.size() - (has_stop ? 1 : 0))}};
    add_settings(fact.lines, set, allowance.setting_lines);
    return fact;
}

std::string ceiling_text(const std::optional<Interval>& speedup) {
    constexpr double beyond_reach = 1e4;
    return speedup && speedup->mid < beyond_reach ? format_speedup(speedup->mid) : "no limit";
}

} // namespace

Document help_section(const advice::Advice& advice, const Allowance& allowance) {
    // A remedy's own settings are among the last things to go, and its notes need no repeating.
    Allowance single = allowance;
    single.setting_lines = std::max<std::size_t>(allowance.setting_lines, 2);
    Allowance combined = allowance;
    combined.notes = allowance.is_full();

    Facts facts;
    for (std::size_t i = 0; i < std::min(advice.remedies.size(), allowance.remedies); ++i) {
        facts.items.push_back(
            remedy_fact(fmt::format("Remedy {}", i + 1), advice.remedies[i], single));
    }
    if (facts.items.empty()) {
        facts.items.push_back(
            {"Remedies", {"no single change to the GPU version gains enough to matter"}});
    }
    if (advice.combination && allowance.outlook) {
        facts.items.push_back(remedy_fact("Combined", *advice.combination, combined));
    }
    if (advice.size) {
        facts.items.push_back(
            sentence_fact("Size", advice.size->text, advice.size->set, allowance));
    }
    constexpr double telling = 1.1;
    if (advice.rival && (allowance.is_full() || advice.rival->remedy.gain >= telling ||
                         advice.rival->share_of_gain >= 0.5)) {
        facts.items.push_back(
            sentence_fact("CPU rival", advice.rival->text, advice.rival->remedy.set, allowance));
    }
    if (allowance.outlook) {
        facts.items.push_back(
            {"Ceilings",
             {fmt::format("{} with free transfers, {} with infinitely fast kernels",
                          ceiling_text(advice.ceilings.free_transfers),
                          ceiling_text(advice.ceilings.instant_kernels))}});
    }
    if (allowance.is_full() && !advice.untried.empty()) {
        facts.items.push_back({"Not tried", {advice.untried.begin(), advice.untried.end()}});
    }
    Document section;
    const std::size_t count = advice.remedies.size();
    section.add(Heading{list_title("What would help", std::min(count, allowance.remedies), count)})
        .add(std::move(facts));
    return section;
}

} // namespace gpuadvise::report
