#include "gpuadvise/core/format.hpp"
#include "report/money.hpp"
#include "report/record_tables.hpp"
#include "study/limits.hpp"

#include <array>
#include <cmath>

namespace gpuadvise::report {
namespace {

json::Value finite_or_null(double value) {
    return std::isfinite(value) ? json::number(value) : json::Value();
}

/// Null for never.
json::Value ends_json(const Interval& value) {
    return json::object({{"low", finite_or_null(value.low)},
                         {"mid", finite_or_null(value.mid)},
                         {"high", finite_or_null(value.high)}});
}

json::Value text_or_null(const std::string& text) {
    return text.empty() ? json::Value() : json::string(text);
}

json::Value cost_json(const study::Economics& economics) {
    const auto cost = [](const std::optional<study::Bill>& bill) {
        return bill ? to_json(bill->cost) : json::Value();
    };
    const auto price = [](const std::optional<study::Bill>& bill) {
        return bill ? tariff_json(bill->tariff).set("machine", json::string(bill->machine))
                    : json::Value();
    };
    return json::object(
        {{"cpu", cost(economics.cpu)},
         {"gpu", cost(economics.gpu)},
         {"paying_speedup",
          economics.paying_speedup ? json::number(*economics.paying_speedup) : json::Value()},
         {"cheaper", economics.cpu && economics.gpu
                         ? json::string(std::string(name_of(economics.cheaper)))
                         : json::Value()},
         {"ratio", economics.ratio ? to_json(*economics.ratio) : json::Value()},
         {"cheapest", economics.cheapest ? json::boolean(*economics.cheapest) : json::Value()},
         {"quickest", economics.quickest ? json::boolean(*economics.quickest) : json::Value()},
         {"best_cpu", economics.best_cpu ? to_json(*economics.best_cpu) : json::Value()},
         {"currency", text_or_null(economics.currency)},
         {"prices", json::object({{"cpu", price(economics.cpu)}, {"gpu", price(economics.gpu)}})}});
}

json::Value payback_json(const study::Payback& payback) {
    return json::object({{"monthly_saving", to_json(payback.monthly_saving)},
                         {"outlay", to_json(payback.outlay)},
                         {"months", payback.months ? ends_json(*payback.months) : json::Value()},
                         {"never", json::boolean(payback.monthly_saving.high <= 0)}});
}

json::Value buying_json(const study::Buying& buying) {
    return json::object(
        {{"against", text_or_null(buying.rented)},
         {"price", tariff_json(buying.tariff)},
         {"hours_per_month", ends_json(buying.hours_per_month)},
         {"runs_per_month", ends_json(buying.runs_per_month)},
         {"never", json::boolean(buying.hours_per_month.low > study::hours_a_month)}});
}

json::Value latency_json(const study::Latency& side, double batch) {
    return json::object({{"batch_size", json::number(batch)},
                         {"seconds", to_json(side.seconds)},
                         {"largest_batch",
                          side.largest_batch ? json::number(*side.largest_batch) : json::Value()}});
}

Cell use_cell(const std::optional<study::Buying>& buying) {
    if (!buying) {
        return {};
    }
    const Interval& hours = buying->hours_per_month;
    return {(hours.mid > study::hours_a_month ? "never" : format_number(hours.mid, 2)) +
                (buying->rented.empty() ? "" : " (against " + buying->rented + ")"),
            ends_json(hours)};
}

} // namespace

json::Value tariff_json(const study::Tariff& tariff) {
    const auto amount = [](double price) {
        return price > 0 ? json::number(price) : json::Value();
    };
    return json::object({{"per_hour", amount(tariff.rent)},
                         {"purchase", amount(tariff.purchase)},
                         {"source", text_or_null(tariff.origin)},
                         {"region", text_or_null(tariff.region)},
                         {"date", text_or_null(tariff.date)}});
}

void add_money_json(json::Value& entry, const workload::Workload& workload,
                    const study::Result& result) {
    const auto economics = study::economics_of(workload, result);
    entry.set("cost", economics ? cost_json(*economics) : json::Value());
    entry.set("payback",
              economics && economics->payback ? payback_json(*economics->payback) : json::Value());
    entry.set("buying",
              economics && economics->buying ? buying_json(*economics->buying) : json::Value());
    const std::optional<double>& deadline = workload.decision.budget.deadline;
    entry.set(
        "meets_deadline",
        deadline
            ? json::object({{"cpu", json::boolean(study::meets(deadline, result.cpu_seconds))},
                            {"gpu", result.cannot_tell.empty()
                                        ? json::boolean(study::meets(deadline, result.gpu_seconds))
                                        : json::Value()}})
            : json::Value());
    entry.set(
        "latency",
        result.latency
            ? json::object({{"cpu", latency_json(result.latency->cpu, result.batch_size.cpu)},
                            {"gpu", latency_json(result.latency->gpu, result.batch_size.gpu)}})
            : json::Value());
}

Table record_cost_table(const Record& record) {
    std::vector<std::pair<const study::Result*, std::shared_ptr<const study::Economics>>> priced;
    for (const study::Result& result : record.answer.results) {
        if (auto economics = study::economics_of(record.workload, result);
            economics && economics->gpu && result.cannot_tell.empty()) {
            priced.emplace_back(&result, std::move(economics));
        }
    }
    if (priced.empty()) {
        return {};
    }
    const study::Economics& first = *priced.front().second;
    const std::string& currency = first.currency;
    const Unit unit = CostUnit(first.gpu.value().cost.mid, currency).column();
    const bool saves = first.payback.has_value();
    const bool buys =
        std::ranges::any_of(priced, [](auto& one) { return one.second->buying.has_value(); });
    Table table{
        {{"machine", "Machine"}, {"price", "Price"}, number_column("cost", "Cost", unit.name)}};
    const auto add = [&](Cell name, const study::Bill& bill) -> std::vector<Cell>& {
        const Interval shown{bill.cost.low / unit.size, bill.cost.mid / unit.size,
                             bill.cost.high / unit.size};
        return table.rows.emplace_back(
            std::vector<Cell>{std::move(name),
                              {price_phrase(bill.tariff, currency), tariff_json(bill.tariff)},
                              {format_estimate(shown), bill.cost}});
    };
    if (first.cpu) {
        add({first.cpu->machine + " (CPU)", json::string(first.cpu->machine)}, *first.cpu);
        table.columns.push_back({"cheaper", "Cheaper"});
    }
    if (saves) {
        table.columns.push_back(number_column("monthly_saving", "Saving a month", currency));
        table.columns.push_back({"payback_months", "Pays back in"});
    }
    if (buys) {
        table.columns.push_back({"buying_hours_per_month", "Buying wins from", "hours a month"});
    }
    for (const auto& [result, economics] : priced) {
        std::vector<Cell>& row = add(profile_cell(*result->gpu), economics->gpu.value());
        if (first.cpu) {
            constexpr std::array words{"GPU", "CPU", "a tie"}; // by Verdict
            row.emplace_back(words.at(static_cast<std::size_t>(economics->cheaper)),
                             json::string(std::string(name_of(economics->cheaper))));
        }
        if (const auto& payback = economics->payback; saves && payback) {
            const Interval& saving = payback->monthly_saving;
            row.emplace_back(format_number(saving.mid, 2) + ends_of(saving), saving);
            row.push_back(payback->months
                              ? Cell(months_phrase(*payback->months), ends_json(*payback->months))
                              : Cell());
        }
        if (buys) {
            row.resize(table.columns.size() - 1);
            row.push_back(use_cell(economics->buying));
        }
    }
    return table;
}

Table record_latency_table(const Record& record) {
    const std::optional<double>& budget = record.workload.decision.budget.latency;
    Table table{{{"machine", "Machine"},
                 number_column("batch_size", "Batch"),
                 number_column("seconds", "One batch")}};
    if (budget) {
        table.columns.push_back(
            number_column("largest_batch", "Largest within " + format_seconds(*budget)));
    }
    const auto add = [&](Cell name, const study::Latency& side, double batch) {
        table.rows.push_back({std::move(name),
                              {format_count(batch), batch},
                              {format_time(side.seconds), side.seconds}});
        if (const auto& largest = side.largest_batch) {
            table.rows.back().emplace_back(*largest > 0 ? format_count(*largest) : "none",
                                           *largest);
        }
    };
    for (const study::Result& result : record.answer.results) {
        if (result.latency && table.rows.empty()) {
            add({result.cpu->name + " (CPU)", json::string(result.cpu->id)}, result.latency->cpu,
                result.batch_size.cpu);
        }
        if (result.latency) {
            add(profile_cell(*result.gpu), result.latency->gpu, result.batch_size.gpu);
        }
    }
    return table;
}

} // namespace gpuadvise::report
