#include "gpuadvise/expr/expression.hpp"

#include "syntax/parser.hpp"
#include "syntax/statements.hpp"

#include <array>

namespace gpuadvise::expr {
namespace {

Expression parse_whole(std::string_view text, const Place& place, Dialect dialect) {
    const std::array pieces{Piece{0, place}};
    const Input input(text, pieces, dialect);
    const std::vector<Token> tokens = tokenise(input);
    Parser parser(input, tokens, 0);
    std::vector<Node> nodes = parser.expression();
    parser.expect_end();
    return Expression(std::make_shared<const Expression::Tree>(
        Expression::Tree{std::string(text), std::move(nodes), input.place_of(0, text.size())}));
}

} // namespace

Expression parse_count(std::string_view text, const Place& place) {
    return parse_whole(text, place, Dialect::count);
}

Expression parse_condition(std::string_view text, const Place& place) {
    return parse_whole(text, place, Dialect::condition);
}

std::vector<Statement> parse_code(std::string_view text, const Place& place) {
    const std::array pieces{Piece{0, place}};
    std::vector<Statement> statements = parse_statements(text, pieces);
    require_readable(statements);
    std::erase_if(statements, [](const Statement& statement) {
        return statement.kind == StatementKind::imports;
    });
    return statements;
}

} // namespace gpuadvise::expr
