#pragma once

#include "gpuadvise/core/json.hpp"
#include "machine/cuda.hpp"

namespace gpuadvise::probe {

/// As a workload's `gpu` object, without what changes from one minute to the next.
json::Value describe_card(const Card& card);

} // namespace gpuadvise::probe
