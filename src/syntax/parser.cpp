#include "syntax/parser.hpp"

#include "core/limits.hpp"
#include "core/quantity.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "syntax/hints.hpp"
#include "syntax/libraries.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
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

/// 0xff, 0o17 or 0b11; infinite if it is none of them.
double integer_in_base(std::string_view written) {
    std::string digits(written.substr(2));
    std::erase(digits, '_');
    std::uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    const int other_base = written[1] == 'o' ? 8 : 2;
    const auto read =
        std::from_chars(digits.data(), end, value, written[1] == 'x' ? 16 : other_base);
    return read.ec == std::errc() && read.ptr == end ? static_cast<double>(value) : HUGE_VAL;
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
    return operation(bit_strength);
}

/// An entry of a list, or an argument.
Parser::Index Parser::item() {
    const Token& first = next();
    if (input_->dialect == Dialect::code && (accept("*") || accept("**"))) {
        return add({.kind = NodeKind::starred, .children = {target()}}, first);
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
        } else if (opening.is("(") && nodes_[value].kind != NodeKind::number) {
            node = {.kind = NodeKind::invocation, .children = arguments({value})};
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
        std::string text(tokens_[at_++].text);
        while (code && next().kind == TokenKind::text) {
            text += tokens_[at_++].text;
        }
        return add({.kind = NodeKind::text, .text = std::move(text)}, first);
    }
    if (code && first.is("{")) {
        return dictionary();
    }
    if (code && accept("...")) {
        return add({.kind = NodeKind::ellipsis}, first);
    }
    unexpected("a number, a name or '('");
}

Parser::Index Parser::number() {
    const Token& first = tokens_[at_++];
    const bool in_base = first.text.find_first_of("xob") == 1;
    Node node{.integer = in_base || first.text.find_first_of(".eE") == std::string_view::npos};
    node.number =
        in_base ? integer_in_base(first.text) : parse_number(first.text).value_or(HUGE_VAL);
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
    std::string library;
    for (const Token& token : tokens_.subspan(at_, prefix > 0 ? prefix - 1 : 0)) {
        library += token.text;
    }
    at_ += prefix;
    std::string name(tokens_[at_++].text);
    while ((condition || prefix > 0) && next().is(".") &&
           tokens_[at_ + 1].kind == TokenKind::name) {
        name.append(".").append(tokens_[at_ + 1].text);
        at_ += 2;
    }
    Node node =
        next().is("(")
            ? Node{.kind = NodeKind::call, .text = std::move(name), .children = arguments({})}
            : node_for_word(std::move(name), input_->dialect);
    node.prefix = std::move(library);
    return add(std::move(node), first);
}

Parser::Index Parser::bracketed() {
    const Token& opening = tokens_[at_++];
    const bool code = input_->dialect == Dialect::code;
    const std::string_view closer = closer_of(opening);
    Children items;
    bool tuple = opening.is("[") || (code && next().is(closer));
    while (!code || !next().is(closer)) {
        const Token& first = next();
        items.push_back(item());
        if (code && items.size() == 1 && next().is("for")) {
            items.back() = comprehension(items.back(), first);
            tuple = false;
            break;
        }
        if (!code || !accept(",")) {
            break;
        }
        tuple = true;
    }
    close(opening);
    return tuple ? add({.kind = NodeKind::tuple,
                        .text = opening.is("[") ? "list" : "",
                        .children = std::move(items)},
                       opening)
                 : items.front();
}

Parser::Index Parser::dictionary() {
    const Token& opening = tokens_[at_++];
    Children entries;
    while (!next().is("}")) {
        const Token& key = next();
        if (key.kind != TokenKind::text) {
            unexpected("a key in quotes");
        }
        skip();
        expect(":");
        entries.push_back(
            add({.kind = NodeKind::keyword, .text = std::string(key.text), .children = {whole()}},
                key));
        if (!accept(",")) {
            break;
        }
    }
    close(opening);
    return add({.kind = NodeKind::tuple, .text = "dict", .children = std::move(entries)}, opening);
}

Parser::Index Parser::index() {
    const Token& first = next();
    const auto bound = [&](bool present) {
        present = present && !next().is(":") && !next().is(",") && !next().is("]");
        return present ? whole() : add({.kind = NodeKind::none}, next());
    };
    const Index start = first.is(":") ? bound(false) : item();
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
            const Index value = whole();
            before.push_back(add(
                {.kind = NodeKind::keyword, .text = std::string(first.text), .children = {value}},
                first));
        } else if (keywords && !first.is("**")) {
            input_->fail(first, "an argument without a name follows one with a name",
                         "put named arguments, such as axis=0, last");
        } else {
            const Index value = item();
            const bool generates = input_->dialect == Dialect::code && next().is("for");
            before.push_back(generates ? comprehension(value, first) : value);
        }
        if (!accept(",")) {
            break;
        }
    }
    close(opening);
    return before;
}

} // namespace gpuadvise::expr
