#include "gpuadvise/advice/cost.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/values.hpp"
#include "report/answer_sections.hpp"
#include "report/money.hpp"
#include "report/parts.hpp"

#include <fmt/core.h>

#include "study/alternatives.hpp"
#include <algorithm>
#include <array>
#include <cmath>

namespace gpuadvise::report {
namespace {

/// Adds `phrase` to a list of phrases.
void add_phrase(std::string& list, const std::string& phrase, std::string_view joint = ", ") {
    if (!phrase.empty()) {
        list += list.empty() ? phrase : std::string(joint) + phrase;
    }
}

Fact job_fact(const workload::Workload& workload, const study::Result& result,
              const Allowance& allowance) {
    std::string sizes;
    if (result.items > 0) {
        sizes = count_of(result.items, "item");
        if (result.batches.gpu > 1) {
            sizes += " in batches of " + format_count(result.batch_size.gpu);
        }
    }
    add_phrase(sizes, result.iterations > 1 ? count_of(result.iterations, "iteration") : "");
    // The types of a trace are in its code.
    const bool narrower = workload.traced && workload.precision == DType::fp64 && !result.uses_fp64;
    add_phrase(sizes, narrower ? "no fp64 on the GPU" : std::string(name_of(workload.precision)));
    const std::size_t room = fact_width - std::min(fact_width, display_width(" · " + sizes));
    std::string line = shorten(
        workload.name, allowance.is_full() ? Allowance::all : std::max<std::size_t>(room, 16));
    add_phrase(line, sizes, " · ");
    return {"Job", {line}};
}

/// "48 s (44–53 s), 2,400 items/s · Core i9-13900H, 20 threads, jax"
Text side_line(const Interval& seconds, double items, std::string machine, double workers,
               const std::string& runtime) {
    Text line = strong(format_time(seconds));
    if (items > 0) {
        line += ", " + format_number(per(items, seconds).mid, 2) + " items/s";
    }
    add_phrase(machine, workers > 1 ? count_of(workers, "worker") : "");
    add_phrase(machine, runtime);
    return line + " · " + machine;
}

void add_times(Facts& facts, const Findings& findings, const Allowance& allowance) {
    const study::Result& result = findings.answer.results.front();
    const std::string sockets = result.cpu->sockets > 1 && result.cpu->offer.provider.empty()
                                    ? format_count(result.cpu->sockets) + " × "
                                    : "";
    const std::string cpu = sockets + shorten(result.cpu->name, allowance.name_width) + ", " +
                            count_of(result.threads, "thread");
    std::string gpu = shorten(result.gpu->name, allowance.name_width);
    if (const auto& host = result.gpu->host; host && result.gpu->offer.provider.empty()) {
        gpu += " in " + shorten(host->name, allowance.name_width);
    } else if (host) {
        gpu += fmt::format(" ({}{}{})", shorten(result.gpu->card, allowance.name_width),
                           result.gpu->card.empty() ? "" : ", ",
                           count_of(host->total_threads(), "vCPU"));
    }
    add_phrase(gpu, result.link().name + (result.link().as_given ? " link" : ""));
    facts.items.push_back({"CPU",
                           {side_line(result.cpu_seconds, result.items, cpu, result.workers.cpu,
                                      findings.runtimes.cpu.name)}});
    if (!result.cannot_tell.empty()) {
        return;
    }
    facts.items.push_back({"GPU",
                           {side_line(result.gpu_seconds, result.items, gpu, result.workers.gpu,
                                      (result.foreign_library.empty() ? "" : "a port like ") +
                                          findings.runtimes.gpu.name)}});
    facts.items.push_back({"Speed-up",
                           {strong(speedup_cell(result.speedup).text.plain()) +
                            fmt::format("{} · worth having from {}x · ranges are 80% intervals",
                                        result.fits() ? "" : " if streamed",
                                        format_number(findings.workload.min_speedup))}});
}

Fact memory_fact(const study::Result& result, const Allowance& allowance) {
    const study::Vram& vram = result.vram;
    Text line(format_bytes(vram.needed_bytes) + " needed", result.fits() ? Tone::plain : Tone::bad);
    line += " of " + format_bytes(vram.usable_bytes) +
            (result.cards > 1 ? " usable on each card" : " usable");
    if (const double cards = result.cards_needed(); cards > 1) {
        line += ": the memory of " + count_of(cards, "such card");
    }
    if (result.workers.gpu > result.cards) {
        line += fmt::format(", after {} for {}", format_bytes(vram.context_bytes),
                            count_of(std::ceil(result.workers.gpu / result.cards), "context"));
    }
    std::string largest;
    const std::size_t shown = allowance.is_full() ? 5 : 1;
    for (std::size_t i = 0; i < std::min(vram.largest.size(), shown); ++i) {
        add_phrase(largest, shorten(vram.largest[i].name, allowance.name_width) + " " +
                                format_bytes(vram.largest[i].bytes));
    }
    return {"Memory", {largest.empty() ? line : line + " · largest: " + largest}};
}

Fact fallback_fact(const study::Fallback& fallback) {
    Text streaming =
        fmt::format("stream through the GPU in {}: {}", count_of(fallback.pieces, "piece"),
                    format_time(fallback.streaming_seconds));
    Text staying = "stay on the CPU: " + format_time(fallback.cpu_seconds);
    if (!fallback.streaming_is_better) {
        std::swap(streaming, staying);
    }
    return {"Fall-backs", {streaming + ", " + strong("the better"), staying}};
}

bool hides_start_up(const study::Result& result, const Allowance& allowance) {
    const workload::BySide<double>& start = result.start_up_seconds;
    return !allowance.extras && start.cpu + start.gpu > 0 &&
           start.gpu < 0.1 * result.gpu_seconds.mid;
}

void add_start_up(Facts& facts, const workload::Workload& workload, const study::Result& result,
                  const Allowance& allowance) {
    const workload::BySide<double>& start = result.start_up_seconds;
    if (start.cpu + start.gpu <= 0 || hides_start_up(result, allowance)) {
        return;
    }
    Text line = fmt::format("{} on the CPU, {} on the GPU · ", format_seconds(start.cpu, 2),
                            format_seconds(start.gpu, 2));
    line += workload.cold_start ? "counted above"
                                : "counted only with " + code("--set cold_start=true");
    facts.items.push_back({"Start-up", {line}});
}

/// Cost, payback, and the limits on time.
void add_money(Facts& facts, const workload::Workload& workload, const study::Result& result) {
    const workload::Budget& budget = workload.decision.budget;
    const auto add = [&](const char* label, std::initializer_list<std::string> phrases) {
        Fact fact{label};
        std::ranges::copy_if(phrases, std::back_inserter(fact.lines),
                             [](const std::string& phrase) { return !phrase.empty(); });
        if (!fact.lines.empty()) {
            facts.items.push_back(std::move(fact));
        }
    };
    add("Deadline", {deadline_phrase(result, budget)});
    add("Latency", {latency_phrase(result), largest_batch_phrase(result, budget)});
    const auto economics = study::economics_of(workload, result);
    if (!economics) {
        return;
    }
    std::string verdict;
    if (economics->ratio) {
        constexpr std::array words{"the GPU is the cheaper", "the CPU is the cheaper",
                                   "a tie"}; // by Verdict
        verdict = words.at(static_cast<std::size_t>(economics->cheaper));
    }
    if (const std::optional<double>& paying = economics->paying_speedup) {
        add_phrase(verdict, "break-even at a speed-up of " + format_speedup(*paying), "; ");
    }
    std::string cost = cost_phrase(*economics);
    add_phrase(cost, verdict, " · ");
    add("Cost", {cost});
    const auto price = [&](const std::optional<study::Bill>& bill) {
        return bill && (bill->tariff.origin != "price_per_hour" || result.gpu->host)
                   ? bill->machine + ": " + price_phrase(bill->tariff, economics->currency)
                   : "";
    };
    add("Prices", {price(economics->cpu), price(economics->gpu)});
    add("Payback", {payback_phrase(*economics, budget)});
    add("Buying", {buying_phrase(*economics)});
}

Fact energy_fact(const advice::Energy& energy) {
    const double larger = std::max(energy.cpu, energy.gpu);
    Unit unit{"J", 1};
    for (const Unit& next : {Unit{"Wh", 3600}, Unit{"kWh", 3.6e6}}) {
        unit = larger >= next.size ? next : unit;
    }
    return {"Energy",
            {fmt::format(
                "at most {1} {0} on the CPU, {2} {0} with the GPU · upper bounds, from rated power",
                unit.name, format_number(energy.cpu / unit.size, 2),
                format_number(energy.gpu / unit.size, 2))}};
}

std::string settling_measurement(const Findings& findings) {
    if (!findings.advice.empty() && !findings.advice.front().measurement.empty()) {
        return findings.advice.front().measurement;
    }
    const std::vector<study::Doubt>& doubts = findings.answer.results.front().doubts;
    return doubts.empty() ? "" : doubts.front().measurement;
}

/// The assumptions name these too, but a screen may have cut them. `assumed` is what it kept.
void add_defaults(std::vector<Text>& lines, const std::string& part,
                  const profiles::Profile& profile, const std::string& assumed) {
    std::string list;
    for (const std::string& key : profile.defaulted) {
        const profiles::Figure* figure = profile.figure(key);
        const std::string phrase = figure != nullptr ? key + " " + figure->text : key;
        add_phrase(list, assumed.find(phrase) == std::string::npos ? phrase : "");
    }
    if (!list.empty()) {
        lines.emplace_back(part + " " + list);
    }
}

/// On a screen, as many phrases as fit, run together.
std::vector<Text> assumption_lines(const std::vector<std::string>& assumptions,
                                   const Allowance& allowance) {
    if (allowance.is_full()) {
        std::vector<Text> lines;
        std::ranges::transform(assumptions, std::back_inserter(lines),
                               [](const std::string& one) { return sentence(one); });
        return lines;
    }
    constexpr std::size_t room_for_count = 20;
    std::string line;
    std::size_t shown = 0;
    for (const std::string& phrase : assumptions) {
        if (shown > 0 && display_width(line) + display_width(phrase) + room_for_count >
                             allowance.assumption_width) {
            return {line + muted(fmt::format(" · {} more: --full", assumptions.size() - shown))};
        }
        add_phrase(line, shorten(phrase, 2 * allowance.assumption_width), "; ");
        ++shown;
    }
    return line.empty() ? std::vector<Text>() : std::vector<Text>{line};
}

std::vector<Text> warning_lines(const study::Answer& answer, const Allowance& allowance) {
    std::vector<std::string> warnings = warnings_of(answer);
    const study::Result& best = answer.results.front();
    std::erase(warnings, best.cannot_tell);
    for (const std::string& shown : leading_warnings(best)) {
        std::erase(warnings, shown);
    }
    std::vector<Text> lines;
    for (std::size_t i = 0; i < std::min(warnings.size(), allowance.warnings); ++i) {
        lines.push_back(sentence(warnings[i], Tone::caution));
    }
    if (lines.size() < warnings.size()) {
        lines.back() += muted(fmt::format(" · {} more: --full", warnings.size() - lines.size()));
    }
    return lines;
}

} // namespace

std::vector<std::string> cut_from_summary(const study::Result& result, const Allowance& allowance) {
    std::vector<std::string> cut;
    if (hides_start_up(result, allowance)) {
        cut.emplace_back("start-up");
    }

    return cut;
}

Document summary_section(const Findings& findings, const Allowance& allowance) {
    const workload::Workload& workload = findings.workload;
    const study::Result& result = findings.answer.results.front();
    Facts times{{job_fact(workload, result, allowance)}};
    add_times(times, findings, allowance);
    const bool brief = findings.answer.market && !allowance.is_full(); // the ranking needs the room
    if (const std::string measurement = settling_measurement(findings);
        result.verdict == study::Verdict::too_close && !brief && !measurement.empty()) {
        times.items.push_back({"To settle", {sentence(measurement, Tone::caution)}});
    }

    if (!result.cannot_tell.empty()) {
        return Document().add(std::move(times));
    }
    Facts needs{{memory_fact(result, allowance)}};
    if (result.batch_capped) {
        needs.items.push_back(
            {"Batches",
             {Text("capped at " + count_of(result.batch_size.gpu, "item"), Tone::caution) +
              fmt::format(" to fit the GPU with {} in reserve: {}",
                          format_percent(workload.reserve),
                          count_of(result.batches.gpu, "batch", "batches"))}});
    }
    if (result.fallback) {
        needs.items.push_back(fallback_fact(*result.fallback));
    }
    add_start_up(needs, workload, result, allowance);
    add_money(needs, workload, result);
    if (const auto energy = advice::energy_of(result); energy && allowance.is_full()) {
        needs.items.push_back(energy_fact(*energy));
    }
    Document section;
    if (brief) {
        std::ranges::move(needs.items, std::back_inserter(times.items));
        return section.add(std::move(times));
    }
    return section.add(std::move(times)).add(time_bar(result)).add(std::move(needs));
}

Facts caveats(const Findings& findings, const Allowance& allowance) {
    const study::Result& result = findings.answer.results.front();
    Fact detected{"Detected"};
    for (const std::string& found : {result.cpu->detected, result.gpu->detected}) {
        if (!found.empty()) {
            detected.lines.emplace_back(found);
        }
    }
    Fact defaults{"Defaults"};
    if (findings.workload.gpus.empty() && result.cannot_tell.empty()) {
        defaults.lines.push_back("no GPU was named, so these are common ones: try " +
                                 code("--gpu NAME") + " or " + code("--gpu all"));
    }
    const Fact assumed{"Assumed", assumption_lines(result.assumptions, allowance)};
    std::string said;
    for (const Text& line : assumed.lines) {
        said += line.plain();
    }
    add_defaults(defaults.lines, "CPU", *result.cpu, said);
    add_defaults(defaults.lines, "GPU", *result.gpu, said);

    Facts facts{
        {detected, defaults, assumed, {"Warning", warning_lines(findings.answer, allowance)}}};
    std::erase_if(facts.items, [](const Fact& fact) { return fact.lines.empty(); });
    return facts;
}

} // namespace gpuadvise::report
