#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

/// Small operations on UTF-8 text. None depends on the locale.
namespace gpuadvise {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr char to_lower(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
std::string to_lower(std::string_view text);

struct Character {
    char32_t code = 0;
    std::size_t bytes = 0; ///< 0 where the text is empty or does not start with valid UTF-8
};
Character first_character(std::string_view text);
/// Control characters, and the marks that reorder the text around them.
bool is_control(char32_t code);
/// In a terminal: 0 for a combining mark, 2 for a wide character, else 1.
std::size_t columns_of(char32_t code);
std::size_t count_characters(std::string_view text);

/// The bytes of the white space that `text` starts with: one character, which may be a no-break,
/// thin or zero-width space. 0 if it starts with anything else.
std::size_t space_length(std::string_view text);
/// Without outer white space of any kind.
std::string_view trim(std::string_view text);

/// The bytes of the name that `text` starts with (letters of any script, digits and '_'), or 0.
std::size_t name_length(std::string_view text);
/// The bytes of the unsigned number that `text` starts with (1_000, .5, 2e-3), or 0.
std::size_t number_length(std::string_view text);

/// Keys and keywords ignore letter case, outer spaces, and '-' against '_'.
bool same_keyword(std::string_view a, std::string_view b);
/// Equal for two texts just when same_keyword holds: lower case, trimmed, with '_'.
std::string keyword_form(std::string_view text);

/// Whether `word` is one of `words`, which have `separator` between them.
bool has_word(std::string_view words, std::string_view word, char separator = ' ');

/// Safe for a terminal: control characters and broken UTF-8 become U+FFFD, white space a space.
std::string printable(std::string_view text);
/// A user's text for a message: 'text', printable, and cut short if it is very long.
std::string in_quotes(std::string_view text);
/// "a, b or c"
std::string join_words(std::span<const std::string_view> words, std::string_view last = "or");

} // namespace gpuadvise
