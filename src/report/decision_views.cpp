#include "gpuadvise/report/decision.hpp"

#include "gpuadvise/advice/check.hpp"
#include "gpuadvise/report/render.hpp"
#include "report/record_tables.hpp"
#include "study/economics.hpp"

#include <fmt/core.h>

namespace gpuadvise::report {
namespace {

Cell baseline_verdict_cell(const advice::BaselineAnswer& baseline) {
    const bool stands = baseline.verdict == study::Verdict::cpu_only;
    return {
        Text(stands ? "Baseline stands" : study::verdict_text(baseline.verdict, baseline.speedup),
             tone_of(baseline.verdict)),
        json::string(std::string(stands ? "baseline" : study::name_of(baseline.verdict)))};
}

/// The report has named its GPU already, and the row then fits a terminal.
void remove_gpu_column(Table& baselines) {
    baselines.columns.erase(baselines.columns.begin() + 1);
    for (std::vector<Cell>& row : baselines.rows) {
        row.erase(row.begin() + 1);
    }
}

/// The GPUs on which one condition reads the same.
struct SameOutcome {
    const advice::ConditionOutcome* outcome;
    std::string values;
    std::vector<const profiles::Gpu*> gpus;
};

std::vector<SameOutcome> group_outcomes(const advice::Revisit& revisit, std::size_t condition) {
    std::vector<SameOutcome> groups;
    for (const advice::RevisitOnGpu& on_gpu : revisit.gpus) {
        const advice::ConditionOutcome& outcome = on_gpu.outcomes[condition];
        const std::string values = outcome.readings.size() == 1 ? outcome.readings.front().text
                                                                : advice::readings_text(outcome);
        auto group = std::find_if(groups.begin(), groups.end(), [&](const SameOutcome& other) {
            return other.outcome->met == outcome.met && other.values == values;
        });
        if (group == groups.end()) {
            group = groups.insert(group, {&outcome, values});
        }
        group->gpus.push_back(on_gpu.gpu.get());
    }
    return groups;
}

Cell gpu_group_cell(const SameOutcome& group, std::size_t all) {
    constexpr std::size_t most_named = 3;
    std::string names;
    json::Value ids = json::array();
    for (const profiles::Gpu* gpu : group.gpus) {
        if (ids.items.size() < most_named) {
            names += (names.empty() ? "" : ", ") + gpu->name;
        }
        ids.items.push_back(json::string(gpu->id));
    }
    if (group.gpus.size() > most_named) {
        names += fmt::format(" and {} more", group.gpus.size() - most_named);
    }
    return {group.gpus.size() == all ? "all" : names, std::move(ids)};
}

json::Value readings_json(const advice::ConditionOutcome& outcome) {
    json::Value values = json::object();
    for (const advice::Reading& reading : outcome.readings) {
        values.set(reading.name, reading.value);
    }
    return values;
}

json::Value scenarios_json(const advice::DecisionAnswer& decided) {
    json::Value scenarios = json::array();
    for (const advice::ScenarioAnswer& scenario : decided.scenarios) {
        json::Value results = json::array();
        for (const study::Result& result : scenario.results) {
            results.items.push_back(summary_json(result));
            if (!scenario.prices.empty()) {
                std::vector<Cell> costs;
                add_cost_cells(costs, scenario.prices[results.items.size() - 1], result);
                results.items.back().set(
                    "cost", json::object({{"cpu", *costs[0].value}, {"gpu", *costs[1].value}}));
            }
        }
        scenarios.items.push_back(json::object({{"name", json::string(scenario.name)},
                                                {"note", json::string(scenario.note)},
                                                {"results", std::move(results)}}));
    }
    return scenarios;
}

json::Value revisit_json(const workload::Decision& decision, const advice::Revisit& revisit) {
    json::Value conditions = json::array();
    for (std::size_t at = 0; at < decision.revisit.size(); ++at) {
        json::Value results = json::array();
        for (const advice::RevisitOnGpu& on_gpu : revisit.gpus) {
            results.items.push_back(json::object({{"gpu", json::string(on_gpu.gpu->id)},
                                                  {"met", json::boolean(on_gpu.outcomes[at].met)},
                                                  {"values", readings_json(on_gpu.outcomes[at])}}));
        }
        conditions.items.push_back(
            json::object({{"name", json::string(decision.revisit[at].name)},
                          {"when", json::string(decision.revisit[at].when.text())},
                          {"results", std::move(results)}}));
    }
    const advice::RevisitOnGpu& nearest = *revisit.nearest();
    return json::object({{"needs", json::string(decision.revisit_on_any ? "any" : "all")},
                         {"tripped", json::boolean(nearest.tripped)},
                         {"gpu", json::string(nearest.gpu->id)},
                         {"met", json::number(static_cast<double>(nearest.met))},
                         {"conditions", std::move(conditions)}});
}

} // namespace

Table scenarios_table(const workload::Decision& decision, const advice::DecisionAnswer& decided) {
    Table table{
        {{"scenario", "Upgrade path"}, {"gpu", "GPU"}, ratio_column(), {"verdict", "Verdict"}}};
    const bool priced =
        std::ranges::any_of(decided.scenarios, [](const auto& one) { return !one.prices.empty(); });
    if (priced) {
        const auto& known =
            std::ranges::find_if(decided.scenarios, [](auto& one) { return !one.prices.empty(); })
                ->results.front()
                .economics;
        add_cost_columns(table, known ? known->currency : decision.currency);
    }
    table.columns.push_back({"note", "Effort"});
    for (const advice::ScenarioAnswer& scenario : decided.scenarios) {
        for (std::size_t at = 0; at < scenario.results.size(); ++at) {
            const study::Result& result = scenario.results[at];
            table.rows.push_back({scenario.name, profile_cell(*result.gpu),
                                  ratio_cell(result.speedup), verdict_cell(result)});
            if (!scenario.prices.empty()) {
                add_cost_cells(table.rows.back(), scenario.prices[at], result);
            }
            table.rows.back().resize(table.columns.size() - 1);
            table.rows.back().emplace_back(scenario.note);
        }
    }
    return table;
}

Table baselines_table(const study::Answer& answer, const advice::DecisionAnswer& decided) {
    const double items = answer.results.front().items;
    const Unit unit =
        items > 0 ? Unit{"items/s"} : time_unit(answer.results.front().gpu_seconds.mid);
    const std::string measure = items > 0 ? "_items_per_second" : "_seconds";
    Table table{{{"baseline", "Against"},
                 {"gpu", "GPU"},
                 number_column("baseline" + measure, "Baseline", unit.name),
                 number_column("gpu" + measure, "GPU", unit.name),
                 ratio_column(),
                 {"verdict", "Verdict"}}};
    const auto cell = [&](const Interval& seconds) {
        return unit.cell(items > 0 ? per(items, seconds) : seconds);
    };
    for (const advice::BaselineAnswer& baseline : decided.baselines) {
        const study::Result& result = answer.results[baseline.result];
        table.rows.push_back({baseline.name, profile_cell(*result.gpu), cell(baseline.seconds),
                              cell(result.gpu_seconds), ratio_cell(baseline.speedup),
                              baseline_verdict_cell(baseline)});
    }
    return table;
}

Table revisit_table(const workload::Decision& decision, const advice::Revisit& revisit) {
    const bool several_gpus = revisit.gpus.size() > 1;
    Table table{{{"condition", "Condition"},
                 {"when", "Test"},
                 {"values", "Current value"},
                 {"met", "Met"}}};
    if (several_gpus) {
        table.columns.push_back({"gpus", "On"});
    }
    for (std::size_t at = 0; at < decision.revisit.size(); ++at) {
        const workload::Condition& condition = decision.revisit[at];
        const bool named = condition.name != condition.when.text();
        for (const SameOutcome& group : group_outcomes(revisit, at)) {
            table.rows.push_back({Cell(named ? condition.name : std::to_string(at + 1),
                                       json::string(condition.name)),
                                  code(condition.when.text()),
                                  Cell(group.values, readings_json(*group.outcome)),
                                  yes_no_cell(group.outcome->met)});
            if (several_gpus) {
                table.rows.back().push_back(gpu_group_cell(group, revisit.gpus.size()));
            }
        }
    }
    return table;
}

Document decision_sections(const workload::Decision& decision, const study::Answer& answer,
                           advice::DecisionAnswer decided, bool brief) {
    Document document;
    const std::string progress =
        decided.revisit.gpus.empty() ? "" : advice::revisit_text(decision, decided.revisit);
    if (brief) {
        for (advice::ScenarioAnswer& scenario : decided.scenarios) {
            scenario.results.resize(1);
            scenario.prices.clear();
        }
        std::erase_if(decided.baselines, [](const auto& baseline) { return baseline.result > 0; });
    }
    if (!decided.scenarios.empty()) {

        if (!brief) {
            document.add(Heading{"Scenarios"});
        }
        document.add(scenarios_table(decision, decided));
    }
    if (!decided.baselines.empty()) {
        Table baselines = baselines_table(answer, decided);
        if (brief) {
            remove_gpu_column(baselines);
        } else {
            document.add(Heading{"Baselines"});
        }
        document.add(std::move(baselines));
    }
    if (const advice::RevisitOnGpu* nearest = decided.revisit.nearest()) {
        document.add(Heading{"Revisit: " + progress})
            .add(revisit_table(decision, brief ? advice::Revisit{{*nearest}} : decided.revisit));
    }
    return document;
}

void add_decision_columns(Table& table, const workload::Decision& decision,
                          const study::Answer& answer, const advice::DecisionAnswer& decided) {
    const std::size_t rows = answer.results.size();
    for (std::size_t row = 0; row < rows; ++row) {
        const auto add = [&](const std::string& key, Cell cell) {
            if (row == 0) {
                table.columns.push_back({key, key});
            }
            table.rows[row].push_back(std::move(cell));
        };
        for (std::size_t at = 0; at < decided.scenarios.size(); ++at) {
            const std::vector<study::Result>& results = decided.scenarios[at].results;
            const auto same = std::find_if(results.begin(), results.end(), [&](const auto& result) {
                return result.gpu->id == answer.results[row].gpu->id;
            });
            const study::Result& result = same == results.end() ? results.front() : *same;
            const std::string key = fmt::format("scenario_{}", at + 1);
            add(key, decided.scenarios[at].name);
            add(key + "_gpu", profile_cell(*result.gpu));
            add(key + "_verdict", verdict_cell(result));
            add(key + "_speedup", ratio_cell(result.speedup));
        }
        for (std::size_t at = 0; at < decided.baselines.size() / rows; ++at) {
            const advice::BaselineAnswer& baseline = decided.baselines[at * rows + row];
            const std::string key = fmt::format("baseline_{}", at + 1);
            add(key, baseline.name);
            add(key + "_verdict", baseline_verdict_cell(baseline));
            add(key + "_speedup", ratio_cell(baseline.speedup));
        }
        if (row < decided.revisit.gpus.size()) {
            const advice::RevisitOnGpu& on_gpu = decided.revisit.gpus[row];
            for (std::size_t at = 0; at < on_gpu.outcomes.size(); ++at) {
                const std::string key = fmt::format("condition_{}", at + 1);
                add(key, decision.revisit[at].name);
                add(key + "_values", {Text(), readings_json(on_gpu.outcomes[at])});
                add(key + "_met", yes_no_cell(on_gpu.outcomes[at].met));
            }
            add("revisit_tripped", yes_no_cell(on_gpu.tripped));
        }
    }
}

void add_decision_json(json::Value& object, const workload::Decision& decision,
                       const study::Answer& answer, const advice::DecisionAnswer& decided) {
    if (decision.choice) {
        object.set("decision",
                   json::string(*decision.choice == workload::Choice::gpu ? "gpu" : "cpu-only"));
    }
    if (!decided.scenarios.empty()) {
        object.set("scenarios", scenarios_json(decided));
    }
    if (!decided.baselines.empty()) {
        json::Value baselines = to_json(baselines_table(answer, decided));
        for (std::size_t at = 0; at < baselines.items.size(); ++at) {
            baselines.items[at].members.front().key = "name";
            baselines.items[at].set("baseline_seconds", to_json(decided.baselines[at].seconds));
        }
        object.set("baselines", std::move(baselines));
    }
    if (!decided.revisit.gpus.empty()) {
        object.set("revisit", revisit_json(decision, decided.revisit));
    }
}

} // namespace gpuadvise::report
