#pragma once

#include "gpuadvise/expr/expression.hpp"

namespace gpuadvise::expr {

/// The statement with one library's turns of phrase in their plain form: `x.add_(v)` as `x += v`,
/// `v, i = x.max(dim=1)` as two statements, and `key = random.PRNGKey(0)` as none.
/// Throws InputError.
std::vector<Statement> without_idioms(Statement statement, const Place& place);

} // namespace gpuadvise::expr
