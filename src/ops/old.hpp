#pragma once

#include "gpuadvise/core/error.hpp"
#include "gpuadvise/workload/workload.hpp"
#include "ops/row.hpp"

#include <span>
#include <string_view>

/// The functions of array code. Each is one entry in the table in operations.cpp, whose rule
/// checks the shapes and appends the counts to the stage's graph.
namespace gpuadvise::ops {

/// A function's arguments, by position or keyword.
class OldArguments {
public:
    OldArguments(const Site& at_site, std::string_view name, std::vector<Value> values);

    /// `keywords` lists the spellings of its keyword, with spaces between them.
    [[nodiscard]] const Value* find(std::size_t position, std::string_view keywords) const;
    [[nodiscard]] const Value& at(std::size_t position, std::string_view keywords = {}) const;
    [[nodiscard]] const Tensor& array(std::size_t position) const {
        return site.dense(at(position));
    }
    [[nodiscard]] bool flag(std::size_t position, std::string_view keywords) const;
    [[nodiscard]] DType dtype(DType otherwise) const;
    /// One axis, given by position or as axis= or dim=.
    [[nodiscard]] std::optional<std::size_t> axis(std::size_t position, std::size_t rank) const;
    /// Sizes from `position` on, as separate arguments or one tuple. -1 is allowed.
    [[nodiscard]] Shape sizes(std::size_t position) const;
    /// Refuses further positional arguments, and keywords other than those listed.
    void check(std::size_t most, std::string_view keywords) const;
    [[nodiscard]] std::span<const Value> positional() const {
        return {values_.data(), positional_};
    }

    const Site& site;
    std::string_view function;

private:
    std::vector<Value> values_;
    std::size_t positional_ = 0;
};

/// The position of an argument that can only be given by keyword.
inline constexpr std::size_t keyword_only = 1000;

struct Entry;
using OldRule = Value (*)(const Entry&, const OldArguments&);

struct Entry {
    std::string_view name;
    std::string_view aliases; ///< with spaces between them
    OldRule rule = nullptr;
    std::size_t arguments = 1; ///< at most, by position
    std::string_view keywords;
    Function function = Function::arithmetic;
    Gives gives = Gives::same;
    double weight = 1; ///< evaluations of `function` an element; for a transform, its axes
    /// Where NumPy and CuPy write it in Python: about how many operators on tiny arrays that costs.
    double wrapper_steps = 0;
};

std::span<const Entry> operation_table();
const Entry* find_old(std::string_view name);
Value call_old(const Site& site, std::string_view name, std::vector<Value> arguments);
/// Planning stops at its first fault. This adds the unknown functions of the code after it.
InputError with_unknown_functions(const InputError& error, const workload::Workload& workload);

// elementwise.cpp
DType result_type(Gives gives, DType computed);
Value elementwise(const Site& site, Function function, Gives gives, std::span<const Value> operands,
                  double weight = 1);
Value apply_operator(const Site& site, expr::Operator op, std::span<const Value> operands);
/// The value of a function of plain numbers, such as sqrt(2) or min(n, 100).
Value fold(const OldArguments& arguments);

// indexing.cpp
Value subscript(const Site& site, const Value& base, std::span<const Value> indices);
/// `whole[indices] = value`, or with `accumulate` a sum into it. Gives the new `whole`.
Tensor assign(const Site& site, const Tensor& whole, std::span<const Value> indices,
              const Value& value, bool accumulate);

// shapes.cpp
Tensor permuted(const Tensor& tensor, std::span<const std::size_t> order);
Tensor reversed_axes(const Tensor& tensor);
Tensor reshaped(const Site& site, const Tensor& tensor, const Shape& shape);

// factorisations.cpp
/// Of the first argument, without its singular vectors.
Tensor singular_values(const OldArguments& arguments);

// products.cpp
Value matrix_product(const Site& site, const Value& left, const Value& right);

namespace rules {
// elementwise.cpp
Value pointwise(const Entry&, const OldArguments&);
Value power(const Entry&, const OldArguments&);
Value clip(const Entry&, const OldArguments&);
Value component(const Entry&, const OldArguments&);
Value convert(const Entry&, const OldArguments&);
// reductions.cpp
Value reduction(const Entry&, const OldArguments&);
Value variance(const Entry&, const OldArguments&);
Value norm(const Entry&, const OldArguments&);
Value softmax(const Entry&, const OldArguments&);
Value scan(const Entry&, const OldArguments&);
Value sort(const Entry&, const OldArguments&);
Value diff(const Entry&, const OldArguments&);
// shapes.cpp
Value reshape(const Entry&, const OldArguments&);
Value transpose(const Entry&, const OldArguments&);
Value expand_dims(const Entry&, const OldArguments&);
Value squeeze(const Entry&, const OldArguments&);
Value flip(const Entry&, const OldArguments&);
Value join(const Entry&, const OldArguments&);
Value roll(const Entry&, const OldArguments&);
Value create(const Entry&, const OldArguments&);
Value sequence(const Entry&, const OldArguments&);
Value length(const Entry&, const OldArguments&);
// indexing.cpp
Value scatter_add(const Entry&, const OldArguments&);
Value bincount(const Entry&, const OldArguments&);
// products.cpp
Value matmul(const Entry&, const OldArguments&);
Value outer(const Entry&, const OldArguments&);
Value einsum(const Entry&, const OldArguments&);
// factorisations.cpp
Value solve(const Entry&, const OldArguments&);
Value square_factor(const Entry&, const OldArguments&);
Value thin_factor(const Entry&, const OldArguments&);
// signals.cpp
Value transform(const Entry&, const OldArguments&);
Value gaussian_filter(const Entry&, const OldArguments&);
Value conv2d(const Entry&, const OldArguments&);
} // namespace rules

} // namespace gpuadvise::ops
