#pragma once

#include "ops/value.hpp"

namespace gpuadvise::ops {

struct Slice {
    double start = 0;
    double step = 1;
    double length = 0;
};

/// What a slice takes from `size` items, by Python's rules. Its bounds must be known.
Slice slice_of(const Site& site, const Value& slice, double size);

} // namespace gpuadvise::ops
