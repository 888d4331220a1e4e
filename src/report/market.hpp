#pragma once

#include "gpuadvise/report/record.hpp"
#include "study/market.hpp"

/// The ranking of machines that each have a price.
namespace gpuadvise::report {

/// "Cheapest: g6.xlarge · Quickest: p5.4xlarge", over GPUs and CPUs alike.
std::string market_heading(const study::Market& market);
/// How the best GPU compares with the best CPU, in cost and in time.
std::string market_sentence(const study::Market& market);
/// The cheapest and the quickest of each kind, with their ties.
Table market_table(const study::Market& market);
/// Where the prices are from.
std::string market_sources(const study::Market& market);
/// The first `most` GPUs. `results` are those of the same answer.
Table market_ranking(const study::Market& market, const std::vector<study::Result>& results,
                     std::size_t most);
json::Value market_json(const study::Market& market);
/// Cost against time.
std::string market_svg(const study::Market& market, const std::string& title);

/// A document has no room for a row on every instance. This keeps the record's first result, the
/// cheapest few, the quickest, and the one that is nearest to reopening the decision.
Record shortlisted(const Record& record);

} // namespace gpuadvise::report
