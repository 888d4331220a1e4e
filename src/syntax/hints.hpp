#pragma once

#include "syntax/lexer.hpp"

#include <span>

namespace gpuadvise::expr {

/// A word of Python that cannot be a name in code: `for`, `not`.
bool is_python_keyword(std::string_view word);

/// The error for the token at `position`, with what its writer is likely to have meant.
InputError unexpected_token(const Input& input, std::span<const Token> tokens, std::size_t position,
                            std::string_view expected);

} // namespace gpuadvise::expr
