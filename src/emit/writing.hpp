#pragma once

#include "gpuadvise/core/dtype.hpp"
#include "gpuadvise/expr/expression.hpp"

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// The small pieces that generated code is made of. A user's text reaches a script only through
/// `python_string`, `python_comment` and `identifier_like`.
namespace gpuadvise::emit {

using Lines = std::vector<std::string>;

/// Thrown for what a stage's runtime cannot run.
struct Unwritable {
    std::string what; ///< a phrase: "fft()", "a sparse matrix"
};

/// A separator at the very end starts no further piece.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const Lines& items, std::string_view separator = ", ");
std::string indented(const Lines& lines, std::size_t spaces);
/// Changes each name or number in `text` that does not follow a dot. `change` also gets what
/// follows.
std::string replace_words(
    std::string_view text,
    const std::function<std::string(std::string_view word, std::string_view rest)>& change);

std::string python_string(std::string_view text);  ///< in double quotes, and all ASCII
std::string python_strings(const Lines& texts);    ///< a list of them
std::string python_comment(std::string_view text); ///< wrapped lines
std::string python_tuple(const Lines& items);
std::string python_shape(const std::vector<double>& shape);
std::string numpy_name(DType type); ///< "float32"

/// How tightly an expression holds together, as in Python.
enum class Binding : std::uint8_t { choice, comparison, bits, sum, product, sign, power, atom };

/// An expression's text.
struct Code {
    std::string text;
    Binding binding = Binding::atom;

    /// In brackets, unless it binds at least as tightly as `least`.
    [[nodiscard]] std::string within(Binding least) const;
    /// A name or an unsigned number, which costs nothing to write twice.
    [[nodiscard]] bool is_plain() const;
};

/// As Python spells it, which for a finite number is also how C++ does.
Code literal(double value, bool integer = true);
/// An operator's sign, which is the same in C++ where C++ has it.
Code sign_of(expr::Operator op);
/// Brackets go wherever Python or C++ needs them.
Code infix(const Code& left, expr::Operator op, const Code& right);
Code call_of(std::string_view function, const std::vector<Code>& arguments);

/// Valid in Python and C++, and free in a stage's function.
std::string identifier_like(std::string_view wish);

/// Gives out identifiers that differ from one another.
class Identifiers {
public:
    /// `base`, or that with a number after it.
    std::string fresh(const std::string& base);

private:
    std::set<std::string> taken_;
};

} // namespace gpuadvise::emit
