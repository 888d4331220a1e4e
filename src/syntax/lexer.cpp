#include "syntax/lexer.hpp"

#include "core/limits.hpp"
#include "core/quantity.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "syntax/places.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpuadvise::expr {
namespace {

struct Spelling {
    std::string_view typed;
    std::string_view usual;
};

/// What word processors and web pages put in place of operators.
constexpr std::array<Spelling, 10> typographic_symbols{{{"×", "*"},
                                                        {"·", "*"},
                                                        {"⋅", "*"},
                                                        {"÷", "/"},
                                                        {"−", "-"},
                                                        {"–", "-"},
                                                        {"≤", "<="},
                                                        {"≥", ">="},
                                                        {"≠", "!="},
                                                        {"…", "..."}}};

/// The bytes of the ASCII operator or punctuation that `text` starts with, or 0.
std::size_t symbol_length(std::string_view text) {
    const char c = text.front();
    if (text.starts_with("...")) {
        return 3;
    }
    if (std::string_view("()[],:.~").find(c) != std::string_view::npos) {
        return 1;
    }
    if (std::string_view("+-*/%@<>=!&|^").find(c) == std::string_view::npos) {
        return 0;
    }
    const bool doubled = text.size() > 1 && text[1] == c &&
                         std::string_view("*/<>&|").find(c) != std::string_view::npos;
    const std::size_t length = doubled ? 2 : 1;
    return length + (text.substr(length).starts_with('=') ? 1 : 0);
}

class Lexer {
public:
    explicit Lexer(const Input& input) : input_(&input) {
        tokens_.reserve(std::min<std::size_t>(input.text.size() + 1, 32));
    }

    std::vector<Token> run() {
        while (at_ < input_->text.size()) {
            const std::string_view rest = input_->text.substr(at_);
            if (input_->dialect != Dialect::code || !take_layout(rest)) {
                take_token(rest);
            }
        }
        add(TokenKind::end, 0);
        return std::move(tokens_);
    }

private:
    [[nodiscard]] Token here(TokenKind kind, std::size_t length) const {
        return {kind, input_->text.substr(at_, length), static_cast<std::uint32_t>(at_),
                static_cast<std::uint32_t>(length)};
    }

    Token& add(TokenKind kind, std::size_t length) {
        if (tokens_.size() >= term_limit / 2) {
            input_->fail(here(kind, length),
                         fmt::format("this text has more than the limit of {} terms and operators",
                                     format_count(term_limit / 2.0)));
        }
        tokens_.push_back(here(kind, length));
        at_ += length;
        return tokens_.back();
    }

    /// Comments, and what ends or continues a statement.
    bool take_layout(std::string_view rest) {
        if (rest.front() == '#') {
            at_ += std::min(rest.find_first_of("\r\n"), rest.size());
        } else if (rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
            at_ += rest.find('\n') + 1;
        } else if (depth_ <= 0 && (rest[0] == '\n' || rest[0] == '\r' || rest[0] == ';')) {
            add(TokenKind::end, 1);
        } else {
            return false;
        }
        return true;
    }

    void take_token(std::string_view rest) {
        if (const std::size_t space = space_length(rest)) {
            at_ += space;
        } else if (const std::size_t name = name_length(rest)) {
            add(TokenKind::name, name);
        } else if (const std::size_t number = number_length(rest)) {
            take_number(rest, number);
        } else if (rest.front() == '\'' || rest.front() == '"') {
            take_text(rest);
        } else if (const std::size_t symbol = symbol_length(rest)) {
            take_symbol(symbol);
        } else {
            take_typographic(rest);
        }
    }

    void take_number(std::string_view rest, std::size_t length) {
        const Token& number = add(TokenKind::number, length);
        if (length < 2 || rest[0] != '0' || !is_digit(rest[1])) {
            return;
        }
        if (number.offset > 0 && input_->text[number.offset - 1] == ',') {
            throw comma_in_number(input_->place_of(number.offset - 1, length + 1),
                                  in_quotes(input_->text));
        }
        input_->fail(number, "the number " + in_quotes(number.text) + " starts with a zero",
                     "write thousands as 1000 or 1_000, with no space or comma");
    }

    void take_text(std::string_view rest) {
        const std::size_t close = rest.find(rest.front(), 1);
        if (close == std::string_view::npos) {
            input_->fail(here(TokenKind::text, 1), "this quote is never closed",
                         input_->dialect == Dialect::code ? "a transpose is written .T" : "");
        }
        add(TokenKind::text, close + 1).text = rest.substr(1, close - 1);
    }

    void take_symbol(std::size_t length) {
        Token& symbol = add(TokenKind::symbol, length);
        if (symbol.is("(") || symbol.is("[")) {
            if (++depth_ > static_cast<int>(nesting_limit)) {
                input_->fail(symbol, too_deep());
            }
        } else if (symbol.is(")") || symbol.is("]")) {
            --depth_;
        } else if (symbol.is("^") && input_->dialect != Dialect::code) {
            symbol.text = "**";
        }
    }

    void take_typographic(std::string_view rest) {
        for (const Spelling& spelling : typographic_symbols) {
            if (rest.starts_with(spelling.typed)) {
                add(TokenKind::symbol, spelling.typed.size()).text = spelling.usual;
                return;
            }
        }
        const Character c = first_character(rest);
        const Token token = here(TokenKind::symbol, std::max<std::size_t>(c.bytes, 1));
        std::string fix;
        if (c.code >= U'‘' && c.code <= U'„') {
            fix = "use straight quotes";
        } else if (c.code == U'²' || c.code == U'³') {
            fix = "write a power with **";
        } else if (c.code >= U'！' && c.code <= U'～') {
            fix = "it is a full-width character; retype it in ASCII";
        }
        input_->fail(token, "the character " + in_quotes(token.text) + " has no meaning here", fix);
    }

    const Input* input_;
    std::vector<Token> tokens_;
    std::size_t at_ = 0;
    int depth_ = 0;
};

} // namespace

Place Input::place_of(std::size_t offset, std::size_t length) const {
    return place_within(inside_quotes(place), text, offset, length);
}

void Input::fail(const Token& token, std::string message, std::string fix) const {
    throw InputError(place_of(token.offset, token.length), std::move(message), std::move(fix));
}

std::vector<Token> tokenise(const Input& input) {
    return Lexer(input).run();
}

} // namespace gpuadvise::expr
