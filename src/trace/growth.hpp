#pragma once

#include "gpuadvise/core/json.hpp"
#include "gpuadvise/workload/trace.hpp"

#include <string>

/// Tries a trace's formulas on the one other time that is known.
namespace gpuadvise::trace {

/// A warning if the workload, at the least of its traced sizes, is far from the `seconds` that the
/// program took there. Otherwise empty.
std::string growth_warning(const json::Value& document,
                           const std::vector<workload::Trace::Size>& sizes, double seconds);

} // namespace gpuadvise::trace
