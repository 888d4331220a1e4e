#pragma once

#include "gpuadvise/core/error.hpp"
#include "gpuadvise/workload/workload.hpp"
#include "ops/value.hpp"

#include <span>
#include <string_view>

/// The functions of array code. Each is one entry in the table in operations.cpp, whose rule
/// checks the shapes and appends the counts to the stage's graph.
namespace gpuadvise::ops {

/// What type an elementwise function or a reduction gives.
enum class Gives : std::uint8_t { same, floating, boolean, real, index, widened };

struct Entry;
using Rule = Value (*)(const Entry&, const Arguments&);

struct Entry {
    std::string_view name;
    std::string_view aliases; ///< with spaces between them
    Rule rule = nullptr;
    std::size_t arguments = 1; ///< at most, by position
    std::string_view keywords;
    Function function = Function::arithmetic;
    Gives gives = Gives::same;
    double weight = 1; ///< evaluations of `function` an element; for a transform, its axes
    /// Where NumPy and CuPy write it in Python: about how many operators on tiny arrays that costs.
    double wrapper_steps = 0;
};

std::span<const Entry> operation_table();
const Entry* find_operation(std::string_view name);
Value call_operation(const Site& site, std::string_view name, std::vector<Value> arguments);
/// Planning stops at its first fault. This adds the unknown functions of the code after it.
InputError with_unknown_functions(const InputError& error, const workload::Workload& workload);

// elementwise.cpp
DType result_type(Gives gives, DType computed);
Value elementwise(const Site& site, Function function, Gives gives, std::span<const Value> operands,
                  double weight = 1);
Value apply_operator(const Site& site, expr::Operator op, std::span<const Value> operands);
/// The value of a function of plain numbers, such as sqrt(2) or min(n, 100).
Value fold(const Arguments& arguments);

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
Tensor singular_values(const Arguments& arguments);

// products.cpp
Value matrix_product(const Site& site, const Value& left, const Value& right);

namespace rules {
// elementwise.cpp
Value pointwise(const Entry&, const Arguments&);
Value power(const Entry&, const Arguments&);
Value clip(const Entry&, const Arguments&);
Value component(const Entry&, const Arguments&);
Value convert(const Entry&, const Arguments&);
// reductions.cpp
Value reduction(const Entry&, const Arguments&);
Value variance(const Entry&, const Arguments&);
Value norm(const Entry&, const Arguments&);
Value softmax(const Entry&, const Arguments&);
Value scan(const Entry&, const Arguments&);
Value sort(const Entry&, const Arguments&);
Value diff(const Entry&, const Arguments&);
// shapes.cpp
Value reshape(const Entry&, const Arguments&);
Value transpose(const Entry&, const Arguments&);
Value expand_dims(const Entry&, const Arguments&);
Value squeeze(const Entry&, const Arguments&);
Value flip(const Entry&, const Arguments&);
Value join(const Entry&, const Arguments&);
Value roll(const Entry&, const Arguments&);
Value create(const Entry&, const Arguments&);
Value sequence(const Entry&, const Arguments&);
Value length(const Entry&, const Arguments&);
// indexing.cpp
Value scatter_add(const Entry&, const Arguments&);
Value bincount(const Entry&, const Arguments&);
// products.cpp
Value matmul(const Entry&, const Arguments&);
Value outer(const Entry&, const Arguments&);
Value einsum(const Entry&, const Arguments&);
// factorisations.cpp
Value solve(const Entry&, const Arguments&);
Value square_factor(const Entry&, const Arguments&);
Value thin_factor(const Entry&, const Arguments&);
// signals.cpp
Value transform(const Entry&, const Arguments&);
Value gaussian_filter(const Entry&, const Arguments&);
Value conv2d(const Entry&, const Arguments&);
} // namespace rules

} // namespace gpuadvise::ops
