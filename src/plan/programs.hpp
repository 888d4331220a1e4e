#pragma once

#include "gpuadvise/workload/workload.hpp"
#include "program/program.hpp"

namespace gpuadvise::plan {

/// The program of each stage's first run, on a batch of this size; 0 where the workload has no
/// items. It refers to `workload`. Throws InputError for bad code.
std::vector<program::Calls> programs_of(const workload::Workload& workload, double batch,
                                        bool keeps_float_width);

} // namespace gpuadvise::plan
