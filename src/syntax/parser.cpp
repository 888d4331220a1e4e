#include "syntax/parser.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"
#include "syntax/hints.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

// Operators and the forms that join expressions. The parser recurses, and `operation` enforces the
// nesting limit.
namespace gpuadvise::expr {
namespace {

struct Infix {
    std::string_view spelling;
    Operator op = Operator::none;
    int strength = 0;
};

constexpr int any_strength = 1;
constexpr int not_strength = 3;
constexpr int comparison_strength = 4;
constexpr int bit_strength = 5;
constexpr int sum_strength = 9;
constexpr int sign_strength = 11;

constexpr std::array<Infix, 23> infixes{{
    {"+", Operator::add, sum_strength},
    {"-", Operator::subtract, sum_strength},
    {"*", Operator::multiply, 10},
    {"/", Operator::divide, 10},
    {"//", Operator::floor_divide, 10},
    {"%", Operator::modulo, 10},
    {"@", Operator::matmul, 10},
    {"**", Operator::power, 12},
    {"<<", Operator::shift_left, 8},
    {">>", Operator::shift_right, 8},
    {"&", Operator::bit_and, 7},
    {"^", Operator::bit_xor, 6},
    {"|", Operator::bit_or, bit_strength},
    {"is", Operator::is, comparison_strength},
    {"in", Operator::in, comparison_strength},
    {"<", Operator::less, comparison_strength},
    {"<=", Operator::less_equal, comparison_strength},
    {">", Operator::greater, comparison_strength},
    {">=", Operator::greater_equal, comparison_strength},
    {"==", Operator::equal, comparison_strength},
    {"!=", Operator::not_equal, comparison_strength},
    {"and", Operator::logical_and, 2},
    {"or", Operator::logical_or, 1},
}};

Infix infix_spelled(std::string_view spelling) {
    for (const Infix& infix : infixes) {
        if (infix.spelling == spelling) {
            return infix;
        }
    }
    return {};
}

/// Conditions compare and join with `and` and `or`, and counts are only arithmetic.
Infix infix_of(const Token& token, Dialect dialect) {
    if (token.kind != TokenKind::name && token.kind != TokenKind::symbol) {
        return {};
    }
    if (dialect == Dialect::code) {
        return infix_spelled(token.is("not") ? "in" : token.text);
    }
    const Infix infix = infix_spelled(to_lower(token.text));
    const bool arithmetic = infix.strength >= sum_strength && infix.op != Operator::matmul;
    const bool logic = infix.strength < bit_strength && infix.op < Operator::is;
    return arithmetic || (logic && dialect == Dialect::condition) ? infix : Infix{};
}

std::string_view closer_of(const Token& opening) {
    if (opening.is("(")) {
        return ")";
    }
    return opening.is("[") ? "]" : "}";
}

} // namespace

Operator binary_operator(std::string_view spelling) {
    return infix_spelled(spelling).op;
}

Parser::Parser(const Input& input, std::span<const Token> tokens, std::uint32_t origin)
    : input_(&input), tokens_(tokens), origin_(origin) {}

std::vector<Node> Parser::expression() {
    whole();
    return std::exchange(nodes_, {});
}

std::vector<Node> Parser::expression_list() {
    listed(&Parser::item);
    return std::exchange(nodes_, {});
}

std::vector<Node> Parser::loop_targets() {
    listed(&Parser::target);
    return std::exchange(nodes_, {});
}

std::vector<Node> Parser::parameter_list() {
    const Token& opening = next();
    expect("(");
    Children names = parameters(")");
    close(opening);
    add({.kind = NodeKind::tuple, .children = std::move(names)}, opening);
    return std::exchange(nodes_, {});
}

bool Parser::accept(std::string_view word) {
    const bool found = next().is(word);
    at_ += found ? 1 : 0;
    return found;
}

void Parser::expect_end() const {
    if (next().kind != TokenKind::end) {
        unexpected("an operator");
    }
}

void Parser::unexpected(std::string_view expected) const {
    throw unexpected_token(*input_, tokens_, at_, expected);
}

void Parser::expect(std::string_view word) {
    if (!accept(word)) {
        unexpected(in_quotes(word));
    }
}

void Parser::close(const Token& opening) {
    if (next().kind == TokenKind::end) {
        input_->fail(opening, fmt::format("this '{}' is never closed", opening.text),
                     fmt::format("add '{}'", closer_of(opening)));
    }
    if (!accept(closer_of(opening))) {
        unexpected(fmt::format("an operator or '{}'", closer_of(opening)));
    }
}

// Brackets are counted by the lexer. A level of them takes up to four calls of `operation`, as in
// f(1 + 2 * -f(...)), and runs of signs, powers or conditionals nest without any bracket.
void Parser::descend() {
    if (++depth_ > 4 * (nesting_limit + 1)) {
        input_->fail(next(), too_deep());
    }
}

Parser::Index Parser::add(Node node, const Token& first) {
    node.offset = first.offset - origin_;
    node.length = &first == &next() ? 0 : tokens_[at_ - 1].end() - first.offset;
    nodes_.push_back(std::move(node));
    return static_cast<Index>(nodes_.size() - 1);
}

Parser::Index Parser::listed(Index (Parser::*read)()) {
    const Token& first = next();
    Children items{(this->*read)()};
    if (!next().is(",")) {
        return items.front();
    }
    while (accept(",") && next().kind != TokenKind::end && !next().is("=") && !next().is("in")) {
        items.push_back((this->*read)());
    }
    return add({.kind = NodeKind::tuple, .children = std::move(items)}, first);
}

Parser::Index Parser::target() {
    return next().is("*") ? item() : operation(bit_strength);
}

/// An entry of a list, or an argument.
Parser::Index Parser::item() {
    const Token& first = next();
    if (input_->dialect == Dialect::code && (accept("*") || accept("**"))) {
        return add({.kind = NodeKind::starred, .children = {operation(bit_strength)}}, first);
    }
    return whole();
}

Parser::Index Parser::whole() {
    const Token& first = next();
    if (input_->dialect != Dialect::code) {
        return operation(any_strength);
    }
    Node node{.kind = NodeKind::lambda};
    if (first.is("lambda") &&
        (tokens_[at_ + 1].kind == TokenKind::name || tokens_[at_ + 1].is(":"))) {
        skip();
        descend();
        node.children = parameters(":");
        expect(":");
    } else {
        const Index value = operation(any_strength);
        if (!accept("if")) {
            return value;
        }
        descend();
        node = {.kind = NodeKind::conditional, .children = {value, operation(any_strength)}};
        expect("else");
    }
    node.children.push_back(whole());
    --depth_;
    return add(std::move(node), first);
}

Parser::Children Parser::parameters(std::string_view closer) {
    Children names;
    while (!next().is(closer)) {
        const Token& first = next();
        const bool starred = accept("*") || accept("**") || accept("/");
        if (next().kind == TokenKind::name) {
            Node node{.kind = starred ? NodeKind::starred : NodeKind::name};
            node.text = std::string(starred ? first.text : "").append(tokens_[at_++].text);
            if (closer != ":" && accept(":")) { // an annotation, which is dropped
                const std::size_t before = nodes_.size();
                whole();
                nodes_.resize(before);
            }
            if (accept("=")) {
                node.kind = NodeKind::keyword;
                node.children = {whole()};
            }
            names.push_back(add(std::move(node), first));
        } else if (!starred) {
            unexpected("a parameter's name");
        }
        if (!accept(",")) {
            break;
        }
    }
    return names;
}

/// From its first `for` on. `[a for b in c for d in e]` is `[*[a for d in e] for b in c]`.
Parser::Index Parser::comprehension(Index element, const Token& first) {
    descend();
    expect("for");
    Children children{element, listed(&Parser::target)};
    expect("in");
    children.push_back(operation(any_strength));
    if (accept("if")) {
        children.push_back(operation(any_strength));
    }
    if (next().is("for")) {
        children.front() =
            add({.kind = NodeKind::starred, .children = {comprehension(element, first)}}, first);
    }
    --depth_;
    return add({.kind = NodeKind::comprehension, .children = std::move(children)}, first);
}

/// Reads an operator. Gives `logical_not` for `is not` and `not in`, and otherwise `none`.
Operator Parser::word_operator() {
    if (accept("not")) {
        expect("in");
        return Operator::logical_not;
    }
    const Token& word = tokens_[at_];
    // Far more often a power as other languages write it than an exclusive or.
    if (word.is("^") && (tokens_[at_ + 1].is("2") || tokens_[at_ + 1].is("3"))) {
        unexpected("an operator");
    }
    skip();
    return word.is("is") && accept("not") ? Operator::logical_not : Operator::none;
}

Parser::Index Parser::operation(int weakest) {
    descend();
    const Token& first = next();
    Index left = prefixed(weakest);
    std::optional<Index> compared; // the right side of the last comparison: b in a < b < c
    for (Infix infix = infix_of(next(), input_->dialect); infix.strength >= weakest;
         infix = infix_of(next(), input_->dialect)) {
        const bool chained = compared && infix.strength == comparison_strength;
        const Operator negation = word_operator();
        const Index right =
            operation(infix.op == Operator::power ? sign_strength : infix.strength + 1);
        Index result = add({.kind = NodeKind::binary,
                            .op = infix.op,
                            .children = {chained ? compared.value_or(left) : left, right}},
                           first);
        if (negation != Operator::none) {
            result = add({.kind = NodeKind::unary, .op = negation, .children = {result}}, first);
        }
        left = !chained ? result
                        : add({.kind = NodeKind::binary,
                               .op = Operator::logical_and,
                               .children = {left, result}},
                              first);
        compared = infix.strength == comparison_strength ? std::optional(right) : std::nullopt;
    }
    --depth_;
    return left;
}

Parser::Index Parser::prefixed(int weakest) {
    const Token& first = next();
    Operator op = Operator::none;
    if (first.is("-") || first.is("+")) {
        op = first.is("-") ? Operator::negate : Operator::plus;
    } else if (first.is("~") && input_->dialect == Dialect::code) {
        op = Operator::invert;
    } else if (input_->dialect != Dialect::count && weakest <= not_strength &&
               first.kind == TokenKind::name &&
               (input_->dialect == Dialect::code ? first.is("not")
                                                 : same_keyword(first.text, "not"))) {
        op = Operator::logical_not;
    } else {
        return postfixed();
    }
    skip();
    const Index operand = operation(op == Operator::logical_not ? not_strength : sign_strength);
    return add({.kind = NodeKind::unary, .op = op, .children = {operand}}, first);
}

} // namespace gpuadvise::expr
