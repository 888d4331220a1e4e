#include "syntax/lexer.hpp"

#include "core/limits.hpp"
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
    if (std::string_view("()[]{},:.~").find(c) != std::string_view::npos) {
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
    /// The brackets in `unclosed` end with their lines, where the parser then names them.
    explicit Lexer(const Input& input, std::vector<std::uint32_t> unclosed = {})
        : input_(&input), unclosed_(std::move(unclosed)) {
        tokens_.reserve(std::min<std::size_t>(input.text.size() + 1, 32));
    }

    std::vector<Token> run() {
        while (at_ < input_->text.size()) {
            const std::string_view rest = input_->text.substr(at_);
            if (input_->dialect != Dialect::code || !take_layout(rest)) {
                take_token(rest);
            }
        }
        if (input_->dialect == Dialect::code && !open_.empty() && unclosed_.empty()) {
            return Lexer(*input_, open_).run();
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
        } else if (open_.empty() && (rest[0] == '\n' || rest[0] == '\r' || rest[0] == ';')) {
            add(TokenKind::end, 1);
        } else {
            return false;
        }
        return true;
    }

    void take_token(std::string_view rest) {
        const bool code = input_->dialect == Dialect::code;
        if (const std::size_t space = space_length(rest)) {
            at_ += space;
        } else if (const std::size_t name = name_length(rest)) {
            if (code && starts_with_quote(rest.substr(name)) &&
                has_word("r b f u rb br rf fr", to_lower(rest.substr(0, name)))) {
                take_text(rest, name);
            } else {
                add(TokenKind::name, name);
            }
        } else if (code &&
                   (rest.starts_with("0x") || rest.starts_with("0b") || rest.starts_with("0o"))) {
            add(TokenKind::number, 1 + name_length(rest.substr(1)));
        } else if (const std::size_t number = number_length(rest)) {
            const bool zero_first = number > 1 && rest[0] == '0' && is_digit(rest[1]);
            add(zero_first ? TokenKind::bad : TokenKind::number, number);
        } else if (starts_with_quote(rest)) {
            take_text(rest, 0);
        } else if (const std::size_t symbol = symbol_length(rest)) {
            take_symbol(symbol);
        } else {
            take_typographic(rest);
        }
    }

    static bool starts_with_quote(std::string_view text) {
        return text.starts_with('\'') || text.starts_with('"');
    }

    /// `prefix` letters stand before the quote.
    void take_text(std::string_view rest, std::size_t prefix) {
        const bool code = input_->dialect == Dialect::code;
        const bool triple = code && rest.substr(prefix).starts_with(std::string(3, rest[prefix]));
        const std::string_view quote = rest.substr(prefix, triple ? 3 : 1);
        const std::size_t start = prefix + quote.size();
        std::size_t close = start;
        while (close < rest.size() && !rest.substr(close).starts_with(quote) &&
               (triple || !code || rest[close] != '\n')) {
            close += code && rest[close] == '\\' ? 2 : 1;
        }
        if (close >= rest.size() || rest[close] == '\n') {
            at_ += prefix;
            add(TokenKind::bad, quote.size());
            return;
        }
        add(TokenKind::text, close + quote.size()).text = rest.substr(start, close - start);
    }

    void take_symbol(std::size_t length) {
        Token& symbol = add(TokenKind::symbol, length);
        if (symbol.opens()) {
            if (!std::ranges::binary_search(unclosed_, symbol.offset)) {
                open_.push_back(symbol.offset);
            }
            if (open_.size() > nesting_limit) {
                input_->fail(symbol, too_deep());
            }
        } else if (symbol.closes() && !open_.empty()) {
            open_.pop_back();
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
        add(TokenKind::bad, std::max<std::size_t>(first_character(rest).bytes, 1));
    }

    const Input* input_;
    std::vector<Token> tokens_;
    std::size_t at_ = 0;
    std::vector<std::uint32_t> open_; ///< offsets of brackets
    std::vector<std::uint32_t> unclosed_;
};

} // namespace

Place Input::place_of(std::size_t offset, std::size_t length) const {
    const Piece* piece = &*std::prev(std::ranges::upper_bound(pieces_, offset, {}, &Piece::offset));
    if (piece != piece_ || offset < rest_.offset) {
        piece_ = piece;
        rest_ = {piece->offset, inside_quotes(piece->place)};
    }
    const std::size_t end = piece == &pieces_.back() ? text.size() : std::next(piece)->offset - 1;
    Place found = place_within(rest_.place, text.substr(rest_.offset, end - rest_.offset),
                               offset - rest_.offset, std::min(length, end - offset));
    if (found.offset > rest_.place.offset) {
        rest_.place.length -= found.offset - rest_.place.offset;
        rest_.place.offset = found.offset;
        rest_.offset = offset;
    }
    return found;
}

void Input::fail(const Token& token, std::string message, std::string fix) const {
    throw InputError(place_of(token.offset, token.length), std::move(message), std::move(fix));
}

std::vector<Token> tokenise(const Input& input) {
    return Lexer(input).run();
}

} // namespace gpuadvise::expr
