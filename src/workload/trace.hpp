#pragma once

#include "gpuadvise/workload/trace.hpp"
#include "workload/values.hpp"

namespace gpuadvise::workload {

namespace keys {
inline constexpr auto traced = words(
    "command", "directory", "function", "include", "size", "time_limit", "single_run", "compiled",
    "stopped", "cpu_time", "start_up", "accounted", "sources", "notes", "machine", "digest");
} // namespace keys

inline constexpr std::size_t most_traced_sizes = 2;

std::shared_ptr<const Trace> read_trace(const json::Value& value, const std::string& key,
                                        Faults& faults);

} // namespace gpuadvise::workload
