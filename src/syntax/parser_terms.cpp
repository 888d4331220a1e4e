#include "core/quantity.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "syntax/hints.hpp"
#include "syntax/libraries.hpp"
#include "syntax/parser.hpp"

#include <charconv>
#include <cmath>

// What operators work on: numbers, names, brackets, calls and subscripts.
namespace gpuadvise::expr {
namespace {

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
    const std::string_view closer = opening.is("(") ? ")" : "]";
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
