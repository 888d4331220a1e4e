#include "gpuadvise/expr/expression.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"
#include "syntax/expansion.hpp"
#include "syntax/parser.hpp"
#include "syntax/places.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::expr {
namespace {

Expression make_expression(std::string_view text, std::vector<Node> nodes, Place place) {
    return Expression(std::make_shared<const Expression::Tree>(
        Expression::Tree{std::string(text), std::move(nodes), std::move(place)}));
}

Expression parse_whole(const Input& input) {
    const std::vector<Token> tokens = tokenise(input);
    Parser parser(input, tokens, 0);
    std::vector<Node> nodes = parser.expression();
    parser.expect_end();
    return make_expression(input.text, std::move(nodes), input.place_of(0, input.text.size()));
}

/// `=`, `+=` and their kin, but no comparison.
bool is_assignment(const Token& token) {
    return token.kind == TokenKind::symbol && token.text.ends_with('=') &&
           binary_operator(token.text) == Operator::none;
}

/// The assignment outside all brackets, or null.
const Token* find_assignment(std::span<const Token> tokens) {
    int depth = 0;
    for (const Token& token : tokens) {
        depth += token.is("(") || token.is("[") ? 1 : 0;
        depth -= token.is(")") || token.is("]") ? 1 : 0;
        if (depth == 0 && is_assignment(token)) {
            return &token;
        }
    }
    return nullptr;
}

class StatementParser {
public:
    StatementParser(const Input& input, std::span<const Token> tokens, std::string_view text,
                    Place place)
        : input_(&input), tokens_(tokens), parser_(input, tokens, tokens.front().offset),
          text_(text), place_(std::move(place)) {}

    Statement run() {
        if (const Token* assignment = find_assignment(tokens_)) {
            read_targets(*assignment);
            read_operator(*assignment);
        }
        statement_.value = make_expression(text_, parser_.expression_list(), place_);
        if (is_assignment(parser_.next())) {
            input_->fail(parser_.next(), "a statement takes one assignment",
                         "write two statements, or compare with ==");
        }
        parser_.expect_end();
        return std::move(statement_);
    }

private:
    void read_targets(const Token& assignment) {
        const bool bracketed = parser_.accept("(") || parser_.accept("[");
        const auto at_end = [&] {
            return &parser_.next() == &assignment ||
                   (bracketed && (parser_.next().is(")") || parser_.next().is("]")));
        };
        read_target();
        while (parser_.accept(",") && !at_end()) {
            read_target();
        }
        if (bracketed) {
            parser_.accept(tokens_.front().is("(") ? ")" : "]");
        }
        if (&parser_.next() != &assignment) {
            parser_.expect_end();
        }
    }

    void read_target() {
        if (statement_.targets.size() == dimension_limit) {
            input_->fail(parser_.next(), fmt::format("a statement assigns to more than the limit "
                                                     "of {} names",
                                                     dimension_limit));
        }
        const Expression target = make_expression(text_, parser_.expression(), place_);
        const Node& root = target.root();
        const Node& base =
            root.kind == NodeKind::subscript ? target.nodes()[root.children.front()] : root;
        if (base.kind != NodeKind::name) {
            throw InputError(target.place_of(root),
                             "cannot assign to " + in_quotes(target.text_of(root)),
                             "assign to a name, or to a part of one: x[1:-1, 0] = ...");
        }
        statement_.targets.push_back(target);
    }

    void read_operator(const Token& assignment) {
        if (!assignment.is("=")) {
            statement_.update = binary_operator(assignment.text.substr(0, assignment.length - 1));
            if (statement_.update == Operator::none) {
                parser_.expect_end();
            }
            if (statement_.targets.size() > 1) {
                input_->fail(assignment, in_quotes(assignment.text) + " updates only one name");
            }
        }
        parser_.skip();
    }

    const Input* input_;
    std::span<const Token> tokens_;
    Parser parser_;
    std::string_view text_;
    Place place_;
    Statement statement_;
};

/// Pasted code often starts with imports, which cost nothing.
bool is_import(std::span<const Token> tokens) {
    return (tokens[0].is("import") || tokens[0].is("from")) && tokens[1].kind == TokenKind::name;
}

} // namespace

Expression parse_count(std::string_view text, const Place& place) {
    return parse_whole({text, place, Dialect::count});
}

Expression parse_condition(std::string_view text, const Place& place) {
    return parse_whole({text, place, Dialect::condition});
}

std::vector<Statement> parse_code(std::string_view text, const Place& place) {
    const Input input{text, place, Dialect::code};
    const std::vector<Token> all = tokenise(input);
    std::vector<Statement> statements;
    // What follows the last statement, in the text and in the file. Each is walked only once.
    std::size_t done = 0;
    Place remaining = inside_quotes(place);
    for (auto first = all.begin(); first != all.end();) {
        const auto end = std::find_if(
            first, all.end(), [](const Token& token) { return token.kind == TokenKind::end; });
        const std::span<const Token> tokens(first, end + 1);
        first = end + 1;
        if (tokens.size() == 1 || is_import(tokens)) {
            continue;
        }
        const std::size_t offset = tokens.front().offset;
        const std::size_t length = (end - 1)->end() - offset;
        const Place here = place_within(remaining, text.substr(done), offset - done, length);
        append_expanded(StatementParser(input, tokens, text.substr(offset, length), here).run(),
                        here, statements);
        if (here.length < remaining.length) {
            remaining.length -= here.offset + here.length - remaining.offset;
            remaining.offset = here.offset + here.length;
            done = offset + length;
        }
    }
    return statements;
}

} // namespace gpuadvise::expr
