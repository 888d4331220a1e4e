#pragma once

#include "decision/condition_names.hpp"

#include <cstddef>
#include <string>
#include <vector>

/// The tables of what conditions can name. docs/adr.md lists the same.
namespace gpuadvise::advice {

/// The hardware, the answer and the file's own keys.
std::vector<ConditionName> job_names(const workload::Workload& workload,
                                     const study::Result& result);
/// `prefix` is "stages.NAME.".
std::vector<ConditionName> stage_names(const std::string& prefix,
                                       const workload::Workload& workload,
                                       const study::Result& result, std::size_t position);
std::vector<ConditionName> array_names(const std::string& prefix,
                                       const workload::Workload& workload,
                                       const study::Result& result, std::size_t position);

} // namespace gpuadvise::advice
