#pragma once

#include "gpuadvise/report/record.hpp"

/// What a record says about money, and about the limits on time.
namespace gpuadvise::report {

/// The findings, which stand beside the decision.
void add_money_items(const Record& record, const study::Result& result, List& list);
/// The prices and the limits, which drive it.
void add_money_drivers(const workload::Workload& workload, const study::Result& result, List& list);

} // namespace gpuadvise::report
