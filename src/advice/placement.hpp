#pragma once

#include "gpuadvise/study/answer.hpp"
#include "gpuadvise/workload/workload.hpp"

#include <vector>

namespace gpuadvise::advice {

/// For each stage of a traced workload, whether to have it on the GPU. It searches with the stages'
/// times in `result` and a rough price for copies, so the outcome still has to be evaluated.
std::vector<bool> cheapest_placement(const workload::Workload& workload,
                                     const study::Result& result);

} // namespace gpuadvise::advice
