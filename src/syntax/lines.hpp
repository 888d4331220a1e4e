#pragma once

#include "syntax/lexer.hpp"
#include "syntax/statements.hpp"

/// One line of code to statements. Its tokens finish with an `end`.
namespace gpuadvise::expr {

/// `=`, `+=` and their kin, but no comparison.
bool is_assignment(const Token& token);
/// `for`, `while`, `if`, `elif` or `def`, up to its colon.
Statement parse_head(const Input& input, std::span<const Token> tokens);
/// Any other line. One that costs nothing adds no statement, and an import may add several.
void parse_line(const Input& input, std::span<const Token> tokens, std::vector<Statement>& into);

} // namespace gpuadvise::expr
