#pragma once

#include "gpuadvise/workload/workload.hpp"

#include <vector>

namespace gpuadvise::plan {

/// The order of a job: for each batch, for each iteration, through each stage's `loops`, the stage.
struct Nest {
    enum class Is : std::uint8_t { job, batches, iterations, loop, stage };

    Is is = Is::job;
    std::size_t stage = 0;
    const workload::Count* trips = nullptr; ///< of a loop
    std::vector<Nest> inner;
};

/// A `job` or `batch` stage runs before the loop inside it if it is listed before that loop's first
/// stage, and otherwise after it. Refers to `workload`.
Nest nest_of(const workload::Workload& workload);

} // namespace gpuadvise::plan
