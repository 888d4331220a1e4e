#include "report/market.hpp"

#include "gpuadvise/core/format.hpp"
#include "gpuadvise/study/intervals.hpp"
#include "report/answer_sections.hpp"
#include "report/money.hpp"
#include "report/parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace gpuadvise::report {
namespace {

using study::Contender;
using study::Lineup;
using study::Market;

using PickOf = study::Pick Lineup::*;

struct Podium {
    const char* key;
    const char* title;
    Lineup workload::BySide<Lineup>::*side;
    PickOf pick;
};

constexpr std::array<Podium, 4> market_places{{
    {"cheapest_gpu", "Cheapest GPU", &workload::BySide<Lineup>::gpu, &Lineup::cheapest},
    {"cheapest_cpu", "Cheapest CPU", &workload::BySide<Lineup>::cpu, &Lineup::cheapest},
    {"quickest_gpu", "Quickest GPU", &workload::BySide<Lineup>::gpu, &Lineup::quickest},
    {"quickest_cpu", "Quickest CPU", &workload::BySide<Lineup>::cpu, &Lineup::quickest},
}};

const Contender* winner_of(const Lineup& field, PickOf pick) {
    return (field.*pick).empty() ? nullptr : &field.candidates[(field.*pick).front()];
}

/// `ratio` is the CPU's figure over the GPU's.
std::string overall_winner(const Market& market, PickOf pick,
                           const std::optional<Interval>& ratio) {
    const Contender* cpu = winner_of(market.fields.cpu, pick);
    const Contender* gpu = winner_of(market.fields.gpu, pick);
    std::string without = cpu != nullptr ? cpu->bill.machine + " (no GPU)" : "";
    if (gpu == nullptr || (ratio && ratio->high < 1)) {
        return without;
    }
    return ratio && ratio->low < 1 ? gpu->bill.machine + " ties with " + without
                                   : gpu->bill.machine;
}

std::string compared(const Interval& ratio, const char* gain, const char* loss, const char* tie) {
    if (ratio.low >= 1) {
        return fmt::format(fmt::runtime(gain), format_speedup(ratio));
    }
    return ratio.high < 1 ? fmt::format(fmt::runtime(loss), format_speedup(per(1, ratio)))
                          : fmt::format(fmt::runtime(tie), format_speedup(ratio));
}

/// Why none of a field qualifies.
std::string none_qualifies(const Market& market, const Lineup& field, const std::string& kind) {
    const auto quickest = std::ranges::min_element(field.candidates, {}, [](const Contender& one) {
        return std::pair(!one.fits, one.seconds.mid);
    });
    if (!quickest->fits || !market.deadline) {
        return "The job fits the memory of no " + kind + " machine.";
    }
    return fmt::format(
        "No {} machine is sure to meet the deadline of {}: the quickest, {}, takes {}.", kind,
        format_seconds(*market.deadline), quickest->bill.machine, format_time(quickest->seconds));
}

/// The machine that would be the cheapest, if more were known of its platform.
std::string passed_over(const Lineup& field) {
    const auto other = std::ranges::find_if(field.candidates, [&](const Contender& one) {
        return one.qualifies() && one.bill.cost.mid < field.candidates.front().bill.cost.mid;
    });
    return other == field.candidates.end()
               ? ""
               : fmt::format(" {} may cost less, but is passed over: few timings cover {}'s cards.",
                             other->bill.machine,
                             other->gpu->vendor.empty() ? "its maker" : other->gpu->vendor);
}

std::string described(const Contender& one) {
    constexpr std::size_t widest = 22;
    std::string parts = one.hardware;
    while (parts.size() > widest && parts.find(' ') != std::string::npos) {
        parts.erase(parts.rfind(' ')); // a card's last words say least
    }
    parts += one.workers > 0 ? (parts.empty() ? "" : ", ") + count_of(one.workers, "worker") : "";
    return parts.empty() ? one.bill.machine : one.bill.machine + " (" + parts + ")";
}

json::Value tied_ids(const Lineup& field, PickOf pick) {
    json::Value ids = json::array();
    for (const std::size_t at : std::span(field.*pick).subspan(1)) {
        ids.items.push_back(json::string(field.candidates[at].id));
    }
    return ids;
}

/// It names the cheapest of them.
Cell ties_cell(const Lineup& field, PickOf pick) {
    const study::Pick& all = field.*pick;
    std::string text = all.size() > 1 ? field.candidates[all[1]].bill.machine : "–";
    text += all.size() > 2 ? fmt::format(", {} more", all.size() - 2) : "";
    return {text, tied_ids(field, pick)};
}

json::Value candidate_json(const Contender& one) {
    return json::object({{"id", json::string(one.id)},
                         {"hardware", json::string(one.hardware)},
                         {"seconds", to_json(one.seconds)},
                         {"cost", to_json(one.bill.cost)},
                         {"price", tariff_json(one.bill.tariff)},
                         {"workers", one.workers > 0 ? json::number(one.workers) : json::Value()},
                         {"fits", json::boolean(one.fits)},
                         {"in_time", json::boolean(one.in_time)},
                         {"thin_evidence", json::boolean(one.thin_evidence)}});
}

CostUnit unit_of(const Market& market) {
    return {market.fields.gpu.candidates.front().bill.cost.mid, market.currency};
}

Cell standing_cell(const Contender& one, const study::Result& result) {
    if (!result.cannot_tell.empty() || result.impossible) {
        return muted(result.impossible ? "no such machine" : "cannot tell");
    }
    if (!one.fits) {
        return Text(result.fits() ? "RAM exceeded" : "VRAM exceeded", Tone::bad);
    }
    if (one.in_time && one.thin_evidence) {
        return Text("few timings", Tone::caution);
    }
    return one.in_time ? Text(std::string(limit_name(result.bound)))
                       : Text("too slow", Tone::caution);
}

} // namespace

std::string market_heading(const Market& market) {
    const std::string cheapest = overall_winner(market, &Lineup::cheapest, market.cost_ratio);
    if (cheapest.empty()) {
        const bool fits = std::ranges::any_of(market.fields.gpu.candidates, &Contender::fits) ||
                          std::ranges::any_of(market.fields.cpu.candidates, &Contender::fits);
        return fits ? "No machine is sure to meet the deadline" : "The job fits no machine";
    }
    return "Cheapest: " + cheapest +
           " · Quickest: " + overall_winner(market, &Lineup::quickest, market.speedup);
}

std::string market_sentence(const Market& market) {
    const auto& [cpu, gpu] = market.fields;
    std::string text;
    if (market.cost_ratio && market.speedup) {
        text =
            compared(*market.cost_ratio, "The cheapest CPU costs {} as much as the cheapest GPU",
                     "The cheapest GPU costs {} as much as the cheapest CPU",
                     "The cheapest CPU and GPU tie in cost ({})") +
            compared(*market.speedup, ", and the quickest GPU is {} as quick as the quickest CPU.",
                     ", and the quickest CPU is {} as quick as the quickest GPU.",
                     ", and the quickest of each tie in time ({}).");
    }
    for (const auto& [field, kind] : {std::pair(&gpu, "GPU"), std::pair(&cpu, "CPU")}) {
        if (field->cheapest.empty() && !field->candidates.empty()) {
            text += (text.empty() ? "" : " ") + none_qualifies(market, *field, kind);
        }
    }
    const auto counted = [](const Lineup& field) {
        return fmt::format("{} of {}",
                           std::ranges::count_if(field.candidates, &Contender::qualifies),
                           field.candidates.size());
    };
    return fmt::format(
        "{}{}{} priced machines with a GPU{} hold the job{}.{}", text, text.empty() ? "" : " ",
        counted(gpu), cpu.candidates.empty() ? "" : " and " + counted(cpu) + " without",
        market.deadline ? " and are sure to finish in " + format_seconds(*market.deadline) : "",
        passed_over(gpu));
}

Table market_table(const Market& market) {
    const Unit cost = unit_of(market).column();
    Table table{{{"place", "Best"},
                 {"machine", "Machine"},
                 number_column("seconds", "Time"),
                 number_column("cost", cost.name),
                 {"ties", "Ties with"}}};
    for (const Podium& place : market_places) {
        const Lineup& field = market.fields.*place.side;
        if (const Contender* best = winner_of(field, place.pick)) {
            table.rows.push_back({{place.title, json::string(place.key)},
                                  {described(*best), json::string(best->id)},
                                  {format_seconds(best->seconds.mid, 2), best->seconds},
                                  cost.cell(best->bill.cost),
                                  ties_cell(field, place.pick)});
        }
    }
    return table;
}

std::string market_sources(const Market& market) {
    std::set<std::string> sources;
    for (const Lineup* field : {&market.fields.gpu, &market.fields.cpu}) {
        for (const Contender& one : field->candidates) {
            const std::string source = price_source(one.bill.tariff);
            sources.insert(source.empty() ? "as stated" : source);
        }
    }
    std::string text;
    for (const std::string& source : sources) {
        text += (text.empty() ? "" : "; ") + source;
    }
    return text;
}

Table market_ranking(const Market& market, const std::vector<study::Result>& results,
                     std::size_t most) {
    const std::vector<Contender>& all = market.fields.gpu.candidates;
    const std::size_t shown = std::min(most, all.size());
    const Unit cost = unit_of(market).column();
    Table table{{{"gpu", list_title("By cost", shown, all.size())},
                 number_column("seconds", "Time"),
                 number_column("speedup", "Speed-up"),
                 number_column("price", "An hour"),
                 number_column("cost", cost.name),
                 {"bound", "Limited by"}}};
    for (const Contender& one : std::span(all).first(shown)) {
        const study::Result& result = *std::ranges::find(results, one.gpu, &study::Result::gpu);
        table.rows.push_back({described(one), format_seconds(one.seconds.mid, 2),
                              format_speedup(study::ratio_of(result.cpu_time, one.bill.time)),
                              one.bill.rented() ? format_number(one.bill.tariff.rent, 3) : "bought",
                              cost.cell(one.bill.cost), standing_cell(one, result)});
    }
    return table;
}

json::Value market_json(const Market& market) {
    json::Value whole = json::object({{"text", json::string(market_heading(market))},
                                      {"currency", json::string(market.currency)}});
    for (const Podium& place : market_places) {
        const Lineup& field = market.fields.*place.side;
        const Contender* best = winner_of(field, place.pick);
        whole.set(place.key, best != nullptr
                                 ? candidate_json(*best).set("ties", tied_ids(field, place.pick))
                                 : json::Value());
    }
    whole.set("cost_ratio", market.cost_ratio ? to_json(*market.cost_ratio) : json::Value());
    whole.set("speedup", market.speedup ? to_json(*market.speedup) : json::Value());
    for (const auto& [key, field] :
         {std::pair("gpus", &market.fields.gpu), std::pair("cpus", &market.fields.cpu)}) {
        json::Value list = json::array();
        std::ranges::transform(field->candidates, std::back_inserter(list.items), candidate_json);
        whole.set(key, std::move(list));
    }
    return whole;
}

Record shortlisted(const Record& record) {
    constexpr std::size_t cheapest_few = 4;
    const study::Answer& answer = record.answer;
    if (!answer.market) {
        return record;
    }
    const Lineup& field = answer.market->fields.gpu;
    std::set<const profiles::Gpu*> kept{answer.results.front().gpu.get()};
    for (std::size_t at = 0; at < std::min(cheapest_few, field.candidates.size()); ++at) {
        kept.insert(field.candidates[at].gpu.get());
    }
    if (const Contender* quickest = winner_of(field, &Lineup::quickest)) {
        kept.insert(quickest->gpu.get());
    }
    if (const advice::RevisitOnGpu* nearest = record.decided.revisit.nearest()) {
        kept.insert(nearest->gpu.get());
    }
    Record brief{
        record.workload, record.catalog, {{}, answer.warnings, answer.market}, record.decided};
    std::map<std::size_t, std::size_t> moved;
    for (std::size_t at = 0; at < answer.results.size(); ++at) {
        if (kept.contains(answer.results[at].gpu.get())) {
            moved[at] = brief.answer.results.size();
            brief.answer.results.push_back(answer.results[at]);
        }
    }
    advice::DecisionAnswer& decided = brief.decided;
    std::erase_if(decided.revisit.gpus,
                  [&](const auto& on) { return !kept.contains(on.gpu.get()); });
    std::erase_if(decided.baselines, [&](const auto& one) { return !moved.contains(one.result); });
    for (advice::BaselineAnswer& baseline : decided.baselines) {
        baseline.result = moved[baseline.result];
    }
    for (advice::ScenarioAnswer& scenario : decided.scenarios) {
        scenario.results.resize(1);
    }
    return brief;
}

} // namespace gpuadvise::report
