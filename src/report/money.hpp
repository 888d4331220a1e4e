#pragma once

#include "gpuadvise/report/record.hpp"
#include "gpuadvise/report/values.hpp"
#include "study/economics.hpp"

/// Cost, payback, deadline and latency: in words, in tables and as data.
namespace gpuadvise::report {

/// So many jobs that their cost reads well: "USD per 1,000 jobs".
struct CostUnit {
    CostUnit(double typical_cost, std::string currency_name);

    [[nodiscard]] Unit column() const;
    [[nodiscard]] std::string amount(double cost) const;          ///< "0.42 USD"
    [[nodiscard]] std::string amount(const Interval& cost) const; ///< "0.42 USD (0.3–0.6)"

    std::string currency;
    double jobs = 1;
    std::string per = "a job";
};

/// " (2.5–9)", where the ends differ. An infinite end is never.
std::string ends_of(const Interval& value);
/// "0.8048 USD an hour (AWS us-east-1, 2026-07-20)"
std::string price_phrase(const study::Tariff& tariff, const std::string& currency);
/// "AWS us-east-1, 2026-07-20"; may be empty.
std::string price_source(const study::Tariff& tariff);
/// Each is a clause in lower case, and empty where the workload gives no grounds for it.
std::string cost_phrase(const study::Economics& economics);
std::string payback_phrase(const study::Economics& economics, const workload::Budget& budget);
std::string buying_phrase(const study::Economics& economics);
std::string deadline_phrase(const study::Result& result, const workload::Budget& budget);
std::string latency_phrase(const study::Result& result);
std::string largest_batch_phrase(const study::Result& result, const workload::Budget& budget);
/// "4 months (2.5–9)", or "never".
std::string months_phrase(const Interval& months);

/// Sets `cost`, `payback`, `buying`, `deadline` and `latency` in a result's JSON.
void add_money_json(json::Value& entry, const workload::Workload& workload,
                    const study::Result& result);
json::Value tariff_json(const study::Tariff& tariff);

/// A row for the CPU, and one for each GPU. Without prices, or without items, they have none.
Table record_cost_table(const Record& record);
Table record_latency_table(const Record& record);

} // namespace gpuadvise::report
