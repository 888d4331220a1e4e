#pragma once

#include "gpuadvise/core/error.hpp"

#include <cstdint>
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
};

struct Token {
    TokenKind kind = TokenKind::end;
    std::string_view text; ///< a symbol in its usual spelling: "*" for ×, and "**" for ^ in a count
    std::uint32_t offset = 0;
    std::uint32_t length = 0;

    [[nodiscard]] bool is(std::string_view word) const {
        return kind != TokenKind::text && text == word;
    }
    [[nodiscard]] std::uint32_t end() const { return offset + length; }
};

/// A text to parse, and where it stands in its file.
struct Input {
    std::string_view text;
    Place place;
    Dialect dialect = Dialect::count;

    [[nodiscard]] Place place_of(std::size_t offset, std::size_t length) const;
    [[noreturn]] void fail(const Token& token, std::string message, std::string fix = {}) const;
};

/// The last token is always an `end`. Throws InputError.
std::vector<Token> tokenise(const Input& input);

} // namespace gpuadvise::expr
