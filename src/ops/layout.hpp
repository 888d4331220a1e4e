#pragma once

#include "ops/value.hpp"

namespace gpuadvise::ops {

struct Slice {
    double start = 0;
    double step = 1;
    double length = 0;
};

/// What a slice takes from `size` items, by Python's rules.
Slice slice_of(const Value& slice, double size);
/// The same, or an error unless its parts are whole numbers.
Slice slice_of(const Site& site, const Value& slice, double size);

} // namespace gpuadvise::ops
