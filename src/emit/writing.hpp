#pragma once

#include "core/text.hpp"
#include "gpuadvise/core/dtype.hpp"

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// The small pieces that generated code is made of. A user's text reaches a script only through
/// `python_string`, `python_comment` and `Identifiers`.
namespace gpuadvise::probe {

constexpr bool is_word_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}
/// The letters, digits and underscores that start at `position`.
std::string_view word_at(std::string_view text, std::size_t position);
/// A separator at the very end starts no further piece.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& items, std::string_view separator = ", ");
std::string indented(const std::vector<std::string>& lines, std::size_t spaces);

std::string python_string(std::string_view text); ///< in double quotes, and all ASCII
std::string python_strings(const std::vector<std::string>& texts); ///< a list of them
std::string python_comment(std::string_view text);                 ///< wrapped lines
std::string python_dtype(DType type);                              ///< NumPy's name, as a string

/// How tightly an expression holds together, as in Python.
enum class Binding : std::uint8_t { choice, comparison, bits, sum, product, sign, power, atom };

/// An expression's text.
struct Code {
    std::string text;
    Binding binding = Binding::atom;

    /// In brackets, unless it binds at least as tightly as `least`.
    [[nodiscard]] std::string within(Binding least) const;
};

/// Brackets go wherever Python or C++ needs them.
Code infix(const Code& left, std::string_view sign, const Code& right, Binding binding);
Code call_of(std::string_view function, const std::vector<Code>& arguments);

/// Gives out identifiers that are valid in Python and C++, and clash with no other.
class Identifiers {
public:
    Identifiers();

    /// As near to `wish` as is free.
    std::string fresh(std::string_view wish);
    /// The same for each call with one array's name.
    const std::string& array(const std::string& name);

private:
    std::set<std::string, std::less<>> taken_;
    std::map<std::string, int> suffixes_;
    std::map<std::string, std::string> arrays_;
};

} // namespace gpuadvise::probe
