#include "syntax/parser.hpp"

#include "core/limits.hpp"
#include "core/quantity.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "syntax/hints.hpp"
#include "syntax/libraries.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

// The parser recurses, and `operation` enforces the nesting limit.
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
constexpr int sign_strength = 9;

constexpr std::array<Infix, 18> infixes{{
    {"+", Operator::add, 7},
    {"-", Operator::subtract, 7},
    {"*", Operator::multiply, 8},
    {"/", Operator::divide, 8},
    {"//", Operator::floor_divide, 8},
    {"%", Operator::modulo, 8},
    {"@", Operator::matmul, 8},
    {"**", Operator::power, 10},
    {"&", Operator::bit_and, 6},
    {"|", Operator::bit_or, 5},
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

/// Conditions join with `and` and `or`, code with & and |, and counts are only arithmetic.
Infix infix_of(const Token& token, Dialect dialect) {
    if (token.kind == TokenKind::name && dialect == Dialect::condition) {
        return infix_spelled(to_lower(token.text));
    }
    const Infix infix = token.kind == TokenKind::symbol ? infix_spelled(token.text) : Infix{};
    const bool for_arrays = infix.op == Operator::matmul || infix.op == Operator::bit_and ||
                            infix.op == Operator::bit_or;
    if ((for_arrays && dialect != Dialect::code) ||
        (infix.strength == comparison_strength && dialect == Dialect::count)) {
        return {};
    }
    return infix;
}

Node node_for_word(std::string word, Dialect dialect) {
    const bool loose = dialect == Dialect::condition;
    if (word == "True" || (loose && word == "true")) {
        return {.kind = NodeKind::boolean, .number = 1};
    }
    if (word == "False" || (loose && word == "false")) {
        return {.kind = NodeKind::boolean};
    }
    if (dialect == Dialect::code && (word == "None" || word == "newaxis")) {
        return {.kind = NodeKind::none};
    }
    return {.kind = NodeKind::name, .text = std::move(word)};
}

} // namespace

Operator binary_operator(std::string_view spelling) {
    return infix_spelled(spelling).op;
}

Parser::Parser(const Input& input, std::span<const Token> tokens, std::uint32_t origin)
    : input_(&input), tokens_(tokens), origin_(origin) {}

std::vector<Node> Parser::expression() {
    operation(any_strength);
    return std::exchange(nodes_, {});
}

std::vector<Node> Parser::expression_list() {
    nodes_.reserve(tokens_.size() - at_);
    const Token& first = next();
    const Index head = operation(any_strength);
    if (next().is(",")) {
        Children items{head};
        while (accept(",") && next().kind != TokenKind::end) {
            items.push_back(operation(any_strength));
        }
        add({.kind = NodeKind::tuple, .children = std::move(items)}, first);
    }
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

void Parser::close(const Token& opening) {
    const std::string_view closer = opening.is("(") ? ")" : "]";
    if (next().kind == TokenKind::end) {
        input_->fail(opening, fmt::format("this '{}' is never closed", opening.text),
                     fmt::format("add '{}'", closer));
    }
    if (!accept(closer)) {
        unexpected(fmt::format("an operator or '{}'", closer));
    }
}

Parser::Index Parser::add(Node node, const Token& first) {
    node.offset = first.offset - origin_;
    node.length = &first == &next() ? 0 : tokens_[at_ - 1].end() - first.offset;
    nodes_.push_back(std::move(node));
    return static_cast<Index>(nodes_.size() - 1);
}

Parser::Index Parser::operation(int weakest) {
    // Brackets are counted by the lexer. A level of them takes up to four calls here, as in
    // f(1 + 2 * -f(...)), and runs of signs or powers nest without any bracket.
    if (++depth_ > 4 * (nesting_limit + 1)) {
        input_->fail(next(), too_deep());
    }
    const Token& first = next();
    Index left = prefixed(weakest);
    std::optional<Index> compared; // the right side of the last comparison: b in a < b < c
    for (Infix infix = infix_of(next(), input_->dialect); infix.strength >= weakest;
         infix = infix_of(next(), input_->dialect)) {
        const bool chained = compared && infix.strength == comparison_strength;
        if (chained && input_->dialect == Dialect::code) {
            input_->fail(next(), "arrays cannot be compared in a chain",
                         "write (a < b) & (b < c), with the brackets");
        }
        skip();
        const Index right =
            operation(infix.op == Operator::power ? sign_strength : infix.strength + 1);
        const Index result = add({.kind = NodeKind::binary,
                                  .op = infix.op,
                                  .children = {chained ? compared.value_or(left) : left, right}},
                                 first);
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
    } else if (input_->dialect == Dialect::condition && weakest <= not_strength &&
               first.kind == TokenKind::name && same_keyword(first.text, "not")) {
        op = Operator::logical_not;
    } else {
        return postfixed();
    }
    skip();
    const Index operand = operation(op == Operator::logical_not ? not_strength : sign_strength);
    return add({.kind = NodeKind::unary, .op = op, .children = {operand}}, first);
}

Parser::Index Parser::postfixed() {
    const Token& first = next();
    Index value = primary();
    while (input_->dialect == Dialect::code) {
        const Token& opening = next();
        Node node{.kind = NodeKind::subscript};
        if (accept("[")) {
            node.children = {value, index()};
            while (accept(",") && !next().is("]")) {
                node.children.push_back(index());
            }
            close(opening);
        } else if (accept(".")) {
            if (next().kind != TokenKind::name) {
                unexpected("a name after '.'");
            }
            node.text = tokens_[at_++].text;
            node.kind = next().is("(") ? NodeKind::method : NodeKind::attribute;
            node.children = next().is("(") ? arguments({value}) : Children{value};
        } else {
            break;
        }
        value = add(std::move(node), first);
    }
    return value;
}

Parser::Index Parser::primary() {
    const Token& first = next();
    const bool code = input_->dialect == Dialect::code;
    if (first.kind == TokenKind::number) {
        return number();
    }
    if (first.kind == TokenKind::name && !(code && is_python_keyword(first.text))) {
        return named();
    }
    if (first.is("(") || (code && first.is("["))) {
        return bracketed();
    }
    if (first.kind == TokenKind::text && input_->dialect != Dialect::count) {
        skip();
        return add({.kind = NodeKind::text, .text = std::string(first.text)}, first);
    }
    if (code && accept("...")) {
        return add({.kind = NodeKind::ellipsis}, first);
    }
    unexpected("a number, a name or '('");
}

Parser::Index Parser::number() {
    const Token& first = tokens_[at_++];
    Node node{.integer = first.text.find_first_of(".eE") == std::string_view::npos};
    node.number = parse_number(first.text).value_or(HUGE_VAL);
    if (input_->dialect == Dialect::condition) {
        node.number *= unit(node.text);
    } else if (input_->dialect == Dialect::code && next().offset == first.end() &&
               (accept("j") || accept("J"))) {
        node.kind = NodeKind::imaginary;
        node.integer = false;
    }
    if (!std::isfinite(node.number)) {
        input_->fail(first, "the number " + in_quotes(first.text) + " is out of range",
                     "numbers must be finite, from 1e-308 to 1e308 in size");
    }
    return add(std::move(node), first);
}

/// The unit after a number in a condition, as in `gpu.memory >= 40 GB`; 1 if there is none.
double Parser::unit(std::string& spelling) {
    const Token& first = next();
    if (first.kind != TokenKind::name || !unit_named(first.text, Dimension::count)) {
        return 1;
    }
    spelling = first.text;
    skip();
    if (next().is("/") && tokens_[at_ + 1].is("s")) {
        spelling += "/s";
        at_ += 2;
    }
    const Unit found = unit_named(spelling, Dimension::count).value_or(Unit{});
    if (found.dimension == Dimension::count) {
        input_->fail(first, in_quotes(spelling) + " is no known unit");
    }
    if (found.bits && found.dimension == Dimension::bytes) {
        input_->fail(first, in_quotes(spelling) + " means bits: bits or bytes?",
                     "for bytes write a capital B, as in GB");
    }
    return found.scale;
}

Parser::Index Parser::named() {
    const Token& first = next();
    const bool condition = input_->dialect == Dialect::condition;
    const std::size_t prefix = condition ? 0 : library_prefix_length(tokens_.subspan(at_));
    at_ += prefix;
    std::string name(tokens_[at_++].text);
    while ((condition || prefix > 0) && next().is(".") &&
           tokens_[at_ + 1].kind == TokenKind::name) {
        name.append(".").append(tokens_[at_ + 1].text);
        at_ += 2;
    }
    if (next().is("(")) {
        Children children = arguments({});
        return add(
            {.kind = NodeKind::call, .text = std::move(name), .children = std::move(children)},
            first);
    }
    return add(node_for_word(std::move(name), input_->dialect), first);
}

Parser::Index Parser::bracketed() {
    const Token& opening = tokens_[at_++];
    const bool code = input_->dialect == Dialect::code;
    const std::string_view closer = opening.is("(") ? ")" : "]";
    Children items;
    bool tuple = opening.is("[") || (code && next().is(closer));
    while (!code || !next().is(closer)) {
        items.push_back(operation(any_strength));
        if (!code || !accept(",")) {
            break;
        }
        tuple = true;
    }
    close(opening);
    return tuple ? add({.kind = NodeKind::tuple, .children = std::move(items)}, opening)
                 : items.front();
}

Parser::Index Parser::index() {
    const Token& first = next();
    const auto bound = [&](bool present) {
        present = present && !next().is(":") && !next().is(",") && !next().is("]");
        return present ? operation(any_strength) : add({.kind = NodeKind::none}, next());
    };
    const Index start = first.is(":") ? bound(false) : operation(any_strength);
    if (!accept(":")) {
        return start;
    }
    const Index stop = bound(true);
    const Index step = bound(accept(":"));
    return add({.kind = NodeKind::slice, .children = {start, stop, step}}, first);
}

Parser::Children Parser::arguments(Children before) {
    const Token& opening = tokens_[at_++];
    bool keywords = false;
    while (!next().is(")") && next().kind != TokenKind::end) {
        const Token& first = next();
        if (input_->dialect == Dialect::code && first.kind == TokenKind::name &&
            tokens_[at_ + 1].is("=")) {
            at_ += 2;
            keywords = true;
            const Index value = operation(any_strength);
            before.push_back(add(
                {.kind = NodeKind::keyword, .text = std::string(first.text), .children = {value}},
                first));
        } else if (keywords) {
            input_->fail(first, "an argument without a name follows one with a name",
                         "put named arguments, such as axis=0, last");
        } else {
            before.push_back(operation(any_strength));
        }
        if (!accept(",")) {
            break;
        }
    }
    close(opening);
    return before;
}

} // namespace gpuadvise::expr
