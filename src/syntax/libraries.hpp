#pragma once

#include "syntax/lexer.hpp"

#include <span>

namespace gpuadvise::expr {

/// How many of these tokens are a library prefix: 4 of `np . linalg . solve`. It is 0 where the
/// first is a user's array that is named like a library, as in `F.T` or `signal.sum()`. The tokens
/// finish with an `end`.
std::size_t library_prefix_length(std::span<const Token> tokens);

} // namespace gpuadvise::expr
