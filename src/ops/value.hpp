#pragma once

#include "core/text.hpp"
#include "gpuadvise/expr/expression.hpp"
#include "ops/graph.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::ops {

/// What a piece of array code evaluates to. Numbers are known; arrays have only a shape and a type.
struct Value {
    enum class Is : std::uint8_t {
        none,
        ellipsis,
        number,
        array,
        text,
        dtype,
        slice,
        tuple,
        keyword,
        at,
        opaque,   ///< a device, a generator or a key: `text` says which. It costs nothing
        module,   ///< `text` is its dotted name; also a library's function that is not yet called
        function, ///< one of the user's; `number` is its position in the program
        range,    ///< `items` are the start, the stop and the step
    };

    Is is = Is::none;
    Tensor tensor;     ///< of an array; its dtype also holds that of a number, or the dtype itself
    double number = 0; ///< NaN where only the data could tell
    std::string_view text; ///< of a string or a keyword; a named tuple's fields
    std::vector<Value>
        items; ///< of a tuple or a slice; a keyword's value; the indices of x.at[...]

    std::uint32_t follows = 0; ///< a bit for each enclosing loop whose variable it depends on
    bool typed = false;        ///< a NumPy scalar, which unlike a Python number can widen an array

    static Value of(Tensor tensor) { return {.is = Is::array, .tensor = std::move(tensor)}; }
    static Value of(double number, DType dtype) {
        return {.is = Is::number, .tensor = {.dtype = dtype}, .number = number};
    }
    static Value of(std::vector<Value> items) {
        return {.is = Is::tuple, .items = std::move(items)};
    }
    static Value integer(double number) { return of(number, DType::int64); }
    static Value truth(bool holds) { return of(holds ? 1 : 0, DType::boolean); }
    static Value type(DType dtype) { return {.is = Is::dtype, .tensor = {.dtype = dtype}}; }
    /// A tuple whose items are also attributes; `fields` has spaces between them.
    static Value named(std::string_view fields, std::vector<Value> items) {
        return {.is = Is::tuple, .text = fields, .items = std::move(items)};
    }
    static Value keyword(std::string_view name, Value value) {
        return {.is = Is::keyword, .text = name, .items = {std::move(value)}};
    }
    [[nodiscard]] bool is_none() const { return is == Is::none; }
    [[nodiscard]] bool is_tuple() const { return is == Is::tuple; }
    /// The items of a tuple, or else the value alone.
    [[nodiscard]] std::span<const Value> each() const {
        return is_tuple() ? std::span(items) : std::span(this, 1);
    }
    [[nodiscard]] bool is_array() const { return is == Is::array; }
    [[nodiscard]] bool is_number() const { return is == Is::number; }
};

/// The array library whose meanings hold.
enum class Library : std::uint8_t { numpy, torch, jax };

struct Site;

/// What a rule may ask of the program that calls it.
class Caller {
public:
    /// The share of a mask that is true, or of the values that are distinct: the file's figure for
    /// the code at `site`, or else `usual`, which the report then names as assumed.
    virtual double share(const Site& site, double usual) = 0;
    /// Evaluates a function of a few lines of Python, as a part of the call at `site`. Its names
    /// are `bound`, and the functions of the table. The text must outlive the program.
    virtual Value run(const Site& site, std::string_view body,
                      std::vector<std::pair<std::string_view, Value>> bound) = 0;

protected:
    ~Caller() = default;
};

/// The node being evaluated, with what its rule needs: the builder, and a way to fail.
struct Site {
    Builder& builder;
    const expr::Expression& expression;
    const expr::Node& node;
    std::string_view stage;
    DType precision;
    bool keeps_float_width = false;   ///< see profiles::Traits
    Library library = Library::numpy; ///< of the stage's runtime; NumPy for hand-written loops
    /// Where a function is from, with imports resolved: "numpy.linalg", "torch.nn.functional",
    /// "scipy.ndimage", "jax.numpy", "math". CuPy counts as NumPy, and cupyx.scipy as SciPy.
    /// Empty for a method, and for a bare name that no import explains.
    std::string_view module;
    bool method = false; ///< the first argument is the receiver
    Caller* caller = nullptr;
    /// The library that runs the code, where a remedy tries another than the one it is written for.
    std::optional<Library> tried;

    [[nodiscard]] Library runs() const { return tried.value_or(library); }
    /// Whose rules for types hold.
    [[nodiscard]] Library types() const;
    /// The type in which this stage's library combines arrays of two types.
    [[nodiscard]] DType promote(DType a, DType b) const;
    [[noreturn]] void fail(std::string_view message, std::string fix = {}) const;
    /// A dense array, or an error.
    [[nodiscard]] const Tensor& dense(const Value& value) const;
    [[nodiscard]] double whole(const Value& value, std::string_view what) const;
    /// Counts from the end when negative.
    [[nodiscard]] std::size_t axis(const Value& value, std::size_t rank) const;
    [[nodiscard]] Shape broadcast(const Shape& a, const Shape& b) const;
    [[nodiscard]] DType dtype(const Value& value) const;
    void check_size(const Shape& shape) const;
};

} // namespace gpuadvise::ops
