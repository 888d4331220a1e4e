#pragma once

#include "emit/number.hpp"
#include "gpuadvise/expr/expression.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

/// Array code with its spellings taken out: names are looked up, methods are calls, aliases and
/// keywords have NumPy's names, and plain numbers are worked out. Every writer starts from this.
namespace gpuadvise::probe {

struct Type {
    Shape shape;
    DType dtype = DType::fp64;
    bool sparse = false;

    bool operator==(const Type&) const = default;
};

struct Term {
    enum class Kind : std::uint8_t {
        number,    ///< `value`; `text` is a param's identifier, or empty
        literal,   ///< Python's `text`: True, 2j, a string
        dtype,     ///< `type.dtype`
        none,      ///< None, or a bound left out of a slice
        ellipsis,  ///< ...
        array,     ///< the user's name in `text`, with its `type`
        operation, ///< `op` on one child or two
        call,      ///< the operation `text`: its arguments by position, then its keywords
        keyword,   ///< `text`=child
        attribute, ///< child.`text`
        subscript, ///< the array, then an index
        index,     ///< the entries between square brackets
        slice,     ///< start, stop, step
        tuple,
    };

    Kind kind = Kind::none;
    std::string text;
    std::vector<Term> children;
    expr::Operator op = expr::Operator::none;
    std::optional<Number> value; ///< of a real number that does not depend on any array's values
    Type type;

    /// A keyword argument of a call, or null.
    [[nodiscard]] const Term* option(std::string_view name) const;
    /// Calls `visit` on this and on every term inside it.
    template <typename Visit> void walk(const Visit& visit) const {
        visit(*this);
        for (const Term& child : children) {
            child.walk(visit);
        }
    }
    [[nodiscard]] bool has_array() const;
};

Term number_term(const Number& value, std::string identifier = {});

/// What each name means at one point of the job.
struct Meanings {
    std::map<std::string, Term> names;
    DType precision = DType::fp64;
};

/// Throws InputError for an expression that is nested too deeply for Python to compile.
Term term_of(const expr::Expression& expression, const Meanings& meanings);

/// The call of an operation, under any of its names, with arguments as a user may give them.
Term call_term(std::string_view name, std::vector<Term> arguments, DType precision);

/// The value of an operator or a function of plain numbers; nothing for one that is not known.
std::optional<Number> folded(expr::Operator op, const Number& a, const Number& b);
std::optional<Number> folded(std::string_view function, const std::vector<Term>& arguments);

/// The C library's name for a function of real numbers; empty if it has none.
std::string_view c_function(std::string_view function);

} // namespace gpuadvise::probe
