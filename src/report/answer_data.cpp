#include "gpuadvise/advice/cause.hpp"
#include "gpuadvise/advice/cost.hpp"
#include "gpuadvise/report/decision.hpp"
#include "gpuadvise/report/values.hpp"
#include "report/answer_sections.hpp"
#include "report/lines.hpp"
#include "report/market.hpp"
#include "report/money.hpp"
#include "report/parts.hpp"

#include <utility>

namespace gpuadvise::report {
namespace {

/// Null where there is nothing.
template <typename T, typename Convert>
json::Value optional_json(const std::optional<T>& value, Convert convert) {
    return value ? convert(*value) : json::Value();
}

json::Value bound_json(const std::optional<Interval>& interval) {
    return interval ? to_json(*interval) : json::Value();
}

/// What a changed workload gives: `fields`, its `set`, and the summary of its result.
json::Value change_json(json::Value fields, const workload::Settings& set,
                        const study::Result& result) {
    fields.set("set", to_json(set));
    for (json::Member& member : summary_json(result).members) {
        fields.members.push_back(std::move(member));
    }
    return fields;
}

json::Value remedy_json(const advice::Remedy& remedy) {
    return change_json(json::object({{"name", json::string(remedy.name)},
                                     {"ids", strings_json(remedy.ids)},
                                     {"note", json::string(remedy.note)},
                                     {"seconds_saved", json::number(remedy.seconds_saved)},
                                     {"gain", json::number(remedy.gain)},
                                     {"makes_it_fit", json::boolean(remedy.makes_it_fit)}}),
                       remedy.set, remedy.result);
}

json::Value rival_json(const advice::Rival& rival) {
    json::Value object = remedy_json(rival.remedy);
    object.set("text", json::string(rival.text));
    object.set("share_of_gain", json::number(rival.share_of_gain));
    object.set("gets_most", json::boolean(rival.gets_most));
    return object;
}

json::Value size_json(const advice::SizeHint& size) {
    return change_json(json::object({{"text", json::string(size.text)},
                                     {"key", json::string(size.key)},
                                     {"current", json::number(size.current)},
                                     {"value", json::number(size.value)}}),
                       size.set, size.result);
}

void add_advice_json(json::Value& entry, const advice::Advice& advice) {
    json::Value remedies = json::array();
    for (const advice::Remedy& remedy : advice.remedies) {
        remedies.items.push_back(remedy_json(remedy));
    }
    entry.set("remedies", std::move(remedies));
    entry.set("combination", optional_json(advice.combination, remedy_json));
    entry.set("cpu_rival", optional_json(advice.rival, rival_json));
    entry.set("size", optional_json(advice.size, size_json));
    entry.set("ceilings",
              json::object({{"free_transfers", bound_json(advice.ceilings.free_transfers)},
                            {"instant_kernels", bound_json(advice.ceilings.instant_kernels)}}));
    entry.set("untried", strings_json(advice.untried));
    entry.set("measurement",
              advice.measurement.empty() ? json::Value() : json::string(advice.measurement));
}

json::Value causes_json(const std::vector<advice::Cause>& causes) {
    json::Value list = json::array();
    for (const advice::Cause& cause : causes) {
        list.items.push_back(json::object({{"kind", json::string(std::string(name_of(cause.kind)))},
                                           {"title", json::string(cause.title)},
                                           {"text", json::string(cause.text)},
                                           {"share", json::number(cause.share)},
                                           {"favours_gpu", json::boolean(cause.favours_gpu)}}));
    }
    return list;
}

json::Value energy_json(const advice::Energy& energy) {
    return json::object({{"cpu", json::number(energy.cpu)}, {"gpu", json::number(energy.gpu)}});
}

json::Value figures_json(const Findings& findings, const study::Result& result) {
    json::Value parts = json::object();
    for (const auto& [key, part, profile] : profiles_of(findings, result)) {
        json::Value list = json::array();
        for (const profiles::Figure& figure : profile->figures) {
            list.items.push_back(
                json::object({{"key", json::string(figure.key)},
                              {"text", json::string(figure.text)},
                              {"basis", json::string(std::string(name_of(figure.basis)))},
                              {"source", json::string(figure.source)}}));
        }
        parts.set(std::string(key), std::move(list));
    }
    return parts;
}

json::Value entry_json(const Findings& findings, std::size_t position) {
    const study::Result& result = findings.answer.results[position];
    json::Value entry = to_json(result);
    entry.set("cause", json::string(advice::cause_sentence(findings.workload, result)));
    entry.set("causes", causes_json(advice::causes_of(findings.workload, result)));
    if (position < findings.advice.size()) {
        add_advice_json(entry, findings.advice[position]);
    }
    add_money_json(entry, findings.workload, result);
    entry.set("energy_joules_at_most", optional_json(advice::energy_of(result), energy_json));
    if (!result.working.empty()) {
        entry.set("figures", figures_json(findings, result));
    }
    return entry;
}

/// A column of the CSV, and the path of its value in a result's JSON, so that the two agree.
struct CsvField {
    std::string key;
    std::vector<std::string> path;
};

std::vector<CsvField> csv_fields() {
    std::vector<CsvField> fields{{"gpu", {"gpu"}},
                                 {"cpu", {"cpu"}},
                                 {"verdict", {"verdict", "kind"}},
                                 {"verdict_text", {"verdict", "text"}},
                                 {"speedup", {"speedup"}},
                                 {"cpu_seconds", {"cpu_seconds"}},
                                 {"gpu_seconds", {"gpu_seconds"}},
                                 {"bound", {"bound"}}};
    for (const std::string key : {"needed_bytes", "usable_bytes", "context_bytes"}) {
        fields.push_back({"vram_" + key, {"vram", key}});
    }
    for (const std::string key :
         {"compute", "memory", "launch", "upload", "download", "sync", "host", "io", "start_up"}) {
        fields.push_back({key + "_seconds", {"breakdown", key}});
    }
    for (const std::string side : {"cpu", "gpu"}) {
        fields.push_back({side + "_items_per_second", {"items_per_second", side, "mid"}});
        fields.push_back({side + "_cost", {"cost", side, "mid"}});
        fields.push_back({side + "_joules_at_most", {"energy_joules_at_most", side}});
    }
    fields.insert(fields.end(),
                  {{"paying_speedup", {"cost", "paying_speedup"}},
                   {"batch_size", {"job", "batch_size", "gpu"}},
                   {"batch_capped", {"job", "batch_capped"}},
                   {"fallback", {"fallback", "better"}},
                   {"free_transfers_speedup", {"ceilings", "free_transfers", "mid"}},
                   {"instant_kernels_speedup", {"ceilings", "instant_kernels", "mid"}},
                   {"cause", {"cause"}},
                   {"measurement", {"measurement"}}});
    for (const CsvField& change : std::vector<CsvField>{{"remedy_1", {"remedies", "0"}},
                                                        {"remedy_2", {"remedies", "1"}},
                                                        {"remedy_3", {"remedies", "2"}},
                                                        {"combination", {"combination"}},
                                                        {"cpu_rival", {"cpu_rival"}}}) {
        for (CsvField part : std::vector<CsvField>{{"", {"name"}},
                                                   {"_set", {"set"}},
                                                   {"_verdict", {"verdict", "kind"}},
                                                   {"_speedup", {"speedup", "mid"}}}) {
            part.path.insert(part.path.begin(), change.path.begin(), change.path.end());
            fields.push_back({change.key + part.key, part.path});
        }
    }
    return fields;
}

/// They stand last, so that the columns before them keep their places.
std::vector<CsvField> money_fields() {
    std::vector<CsvField> fields{{"cards", {"job", "cards"}},
                                 {"cards_needed", {"vram", "cards_needed"}},
                                 {"currency", {"cost", "currency"}},
                                 {"cheaper", {"cost", "cheaper"}},
                                 {"cheapest", {"cost", "cheapest"}},
                                 {"quickest", {"cost", "quickest"}},
                                 {"best_cpu_cost", {"cost", "best_cpu", "mid"}},
                                 {"buying_hours_per_month", {"buying", "hours_per_month", "mid"}}};
    for (const std::string end : {"low", "mid", "high"}) {
        fields.push_back({"monthly_saving_" + end, {"payback", "monthly_saving", end}});
        fields.push_back({"payback_months_" + end, {"payback", "months", end}});
    }
    for (const std::string side : {"cpu", "gpu"}) {
        fields.insert(fields.end(),
                      {{side + "_price_per_hour", {"cost", "prices", side, "per_hour"}},
                       {side + "_price_region", {"cost", "prices", side, "region"}},
                       {side + "_price_date", {"cost", "prices", side, "date"}},
                       {side + "_meets_deadline", {"meets_deadline", side}},
                       {side + "_latency_seconds", {"latency", side, "seconds", "mid"}},
                       {side + "_largest_batch", {"latency", side, "largest_batch"}}});
    }
    return fields;
}

/// Null where the path ends early. A step into an array is one digit.
json::Value value_at(const json::Value& root, const std::vector<std::string>& path) {
    const json::Value* value = &root;
    for (const std::string& step : path) {
        const auto index = static_cast<std::size_t>(step.front() - '0');
        value = index < value->items.size() ? &value->items[index] : value->find(step);
        if (value == nullptr) {
            return {};
        }
    }
    return *value;
}

} // namespace

json::Value answer_json(const Findings& findings) {
    json::Value results = json::array();
    for (std::size_t i = 0; i < findings.answer.results.size(); ++i) {
        results.items.push_back(entry_json(findings, i));
    }
    json::Value whole = json::object({{"version", json::number(1)},
                                      {"name", json::string(findings.workload.name)},
                                      {"min_speedup", json::number(findings.workload.min_speedup)},
                                      {"warnings", strings_json(findings.answer.warnings)}});
    if (findings.unanchored) {
        whole.set("measured", measured_json(findings));
    }
    if (findings.workload.traced) {
        whole.set("traced", traced_json(findings));
    }
    if (findings.answer.market) {
        whole.set("ranking", market_json(*findings.answer.market));
    }
    whole.set("results", std::move(results));
    add_decision_json(whole, findings.workload.decision, findings.answer, findings.decided);
    return whole;
}

Table answer_table(const Findings& findings) {
    if (!findings.answer.results.front().working.empty()) {
        return working_table(findings);
    }
    std::vector<json::Value> entries;
    for (std::size_t i = 0; i < findings.answer.results.size(); ++i) {
        entries.push_back(entry_json(findings, i));
    }
    Table table;
    table.rows.resize(entries.size());
    const auto add = [&](const std::vector<CsvField>& fields) {
        for (const CsvField& field : fields) {
            table.columns.push_back({field.key, field.key});
            for (std::size_t i = 0; i < entries.size(); ++i) {
                table.rows[i].emplace_back(Text(), value_at(entries[i], field.path));
            }
        }
    };
    add(csv_fields());
    if (findings.unanchored) {
        add_measured_columns(table, findings);
    }
    add_decision_columns(table, findings.workload.decision, findings.answer, findings.decided);
    add(money_fields());
    return table;
}

} // namespace gpuadvise::report
