#pragma once

#include "gpuadvise/core/error.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::expr {

enum class Dialect : std::uint8_t { count, condition, code };

enum class TokenKind : std::uint8_t {
    number,
    name,
    text,   ///< in quotes
    symbol, ///< an operator or punctuation
    end,    ///< of a statement, or of the whole text
    bad,    ///< the parser says what is wrong with it, so that only code in use is refused
};

struct Token {
    TokenKind kind = TokenKind::end;
    std::string_view text; ///< a symbol in its usual spelling: "*" for ×, and "**" for ^ in a count
    std::uint32_t offset = 0;
    std::uint32_t length = 0;

    [[nodiscard]] bool is(std::string_view word) const {
        return kind != TokenKind::text && text == word;
    }
    [[nodiscard]] bool opens() const { return is("(") || is("[") || is("{"); }
    [[nodiscard]] bool closes() const { return is(")") || is("]") || is("}"); }
    [[nodiscard]] std::uint32_t end() const { return offset + length; }
};

/// A part of a text that has a place of its own, such as one string of a JSON list.
struct Piece {
    std::size_t offset = 0; ///< in the text
    Place place;
};

/// A text to parse, and where it stands in its file.
class Input {
public:
    /// `pieces` rise from offset 0, and outlive this.
    Input(std::string_view whole, std::span<const Piece> pieces, Dialect read_as)
        : text(whole), dialect(read_as), pieces_(pieces) {}

    /// Quickest when asked in the order of the text.
    [[nodiscard]] Place place_of(std::size_t offset, std::size_t length) const;
    [[noreturn]] void fail(const Token& token, std::string message, std::string fix = {}) const;

    std::string_view text;
    Dialect dialect;

private:
    std::span<const Piece> pieces_;
    mutable const Piece* piece_ = nullptr;
    mutable Piece rest_; ///< what follows the last answer in `piece_`
};

/// The last token is always an `end`. Throws InputError at a limit.
std::vector<Token> tokenise(const Input& input);

} // namespace gpuadvise::expr
