#pragma once

#include "gpuadvise/expr/expression.hpp"

#include <span>

/// The arithmetic of counts, on doubles and by Python's rules.
namespace gpuadvise::expr {

/// The value of a number, sign, arithmetic or call node, given the values of the nodes before it.
/// Throws InputError for an unknown function, a division by zero or a result that is not finite.
double calculate(const Expression& expression, const Node& node, std::span<const double> values);

} // namespace gpuadvise::expr
