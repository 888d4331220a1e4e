#pragma once

#include "gpuadvise/expr/expression.hpp"
#include "syntax/lexer.hpp"

namespace gpuadvise::expr {

/// Python's statements and blocks. What has no cost is dropped: docstrings, annotations,
/// decorators, `assert`, `raise` and the handlers of a `try`. A line that cannot be read becomes a
/// statement of kind `unreadable`. Throws InputError at a limit.
std::vector<Statement> parse_statements(std::string_view text, std::span<const Piece> pieces);

/// Throws an InputError that lists the unreadable statements, if there are any.
void require_readable(std::span<const Statement> statements);

/// A statement with no parts, whose value is a text that stands at `place`.
Statement marker(StatementKind kind, std::string name, std::string text, Place place);

/// The name that a node looks up: `np` for np.linalg.solve(...). Empty for other kinds of node.
std::string_view root_name(const Node& node);
/// The position of the `*b` in `a, *b`, or else the number of items.
std::size_t starred_among(const Expression& expression, const Node& tuple);
/// The last `def` of this name, or null.
const Statement* function_named(std::span<const Statement> code, std::string_view name);
/// Whether `part` occurs in `code`, whatever the spaces in either.
bool contains_code(std::string_view code, std::string_view part);

/// Calls `visit` on each statement, and on those inside it.
template <typename Visit>
void for_each_statement(std::span<const Statement> statements, const Visit& visit) {
    for (const Statement& statement : statements) {
        visit(statement);
        for_each_statement(statement.body, visit);
        for_each_statement(statement.otherwise, visit);
    }
}

/// Calls `visit` on every value and target in the statements, and in those inside them.
template <typename Visit>
void for_each_expression(std::span<const Statement> statements, const Visit& visit) {
    for_each_statement(statements, [&](const Statement& statement) {
        visit(statement.value);
        for (const Expression& target : statement.targets) {
            visit(target);
        }
    });
}

} // namespace gpuadvise::expr
