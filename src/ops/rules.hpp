#pragma once

#include "ops/operations.hpp"

/// What the rules of several families share.
namespace gpuadvise::ops {

/// Removes the text up to the first `separator`, with that, and gives it.
std::string_view take_until(std::string_view& text, std::string_view separator);
/// A dense array. Numbers, lists of numbers and ranges become one.
Tensor as_array(const Site& site, const Value& value);
/// Calls another row by its bare name.
Value call(const Site& site, std::string_view name, std::vector<Value> arguments);

} // namespace gpuadvise::ops
