#pragma once

#include "decision/condition_names.hpp"
#include "gpuadvise/expr/expression.hpp"

namespace gpuadvise::advice {

/// Throws InputError where the number that `name` is compared with has a unit of another kind, or
/// lacks one and so is far too small: `gpu.memory >= 24` would always hold.
void check_unit(const ConditionName& name, const expr::Node& number, const Place& place);

} // namespace gpuadvise::advice
