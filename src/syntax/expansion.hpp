#pragma once

#include "gpuadvise/expr/expression.hpp"

namespace gpuadvise::expr {

/// Appends `statement`, with its calls to definitions replaced by their bodies, and PyTorch's
/// `x.add_(v)` by `x += v`. An argument that a body uses twice is first given a name by a statement
/// of its own, so that it is computed once. `place` is that of the statement. Throws InputError.
void append_expanded(Statement statement, const Place& place, std::vector<Statement>& into);

} // namespace gpuadvise::expr
