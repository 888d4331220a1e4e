#pragma once

#include "ops/operations.hpp"

#include <limits>

/// What the rules of several families share.
namespace gpuadvise::ops {

using F = Function;
using Axes = std::vector<std::size_t>;

/// A number that only the data could tell.
inline Value unknown_number(DType dtype) {
    return Value::of(std::numeric_limits<double>::quiet_NaN(), dtype);
}
inline Value opaque(std::string_view what) {
    return {.is = Value::Is::opaque, .text = what};
}
inline bool is_sparse(const Value& value) {
    return value.is_array() && value.tensor.nonzeros > 0;
}

// arguments.cpp
/// Removes the text up to the first `separator`, with that, and gives it.
std::string_view take_until(std::string_view& text, std::string_view separator);

// operations.cpp
/// Calls another row by its bare name.
Value call(const Site& site, std::string_view name, std::vector<Value> arguments);
/// Puts `result` into `target`, as out= does.
Value store_in(const Site& site, const Tensor& target, const Value& result);

// attributes.cpp
/// A bare max, min, sort or lstsq gives one array, and marks it in Value::text. Where the code goes
/// straight on to ask for the others, this gives the tuple that PyTorch or NumPy would have.
std::optional<Value> further_results(const Site& site, const Value& value);
/// np.mgrid[...], np.r_[...], or one of several keys.
Value opaque_subscript(const Site& site, const Value& base, std::span<const Value> indices);

// refusals.cpp
[[noreturn]] void fail_unknown(const Site& site, std::string_view name);

// numbers.cpp
bool all_numbers(std::span<const Value> values);
Value fold_operator(const Site& site, expr::Operator op, std::span<const Value> operands);
/// The value of the called function for plain numbers, such as sqrt(2) or min(n, 100).
Value fold(const Arguments& arguments, std::span<const Value> operands);
Value tuple_of(const Shape& sizes);

// elementwise.cpp
DType result_type(Gives gives, DType computed);
/// What a maths function gives in the site's library.
DType inexact(const Site& site, DType type);
/// What a mean gives, and a true division.
DType mean_type(const Site& site, DType type);
/// `op` is the operator that it is written as, if any.
Value elementwise(const Site& site, Function function, Gives gives, std::span<const Value> operands,
                  double weight = 1, expr::Operator op = expr::Operator::none);

// creation.cpp
/// A dense array. Numbers, lists and ranges become one.
Tensor as_array(const Site& site, const Value& value);
Tensor generated(const Site& site, Function function, const Shape& shape, DType dtype);
Shape checked_sizes(const Arguments& arguments, std::string_view parameter);

// layout.cpp
Value as_view(const Site& site, Tensor tensor);
Axes axes_of(const Site& site, const Value& given, std::size_t rank);
Tensor permuted(const Tensor& tensor, std::span<const std::size_t> order);
Tensor reversed_axes(const Tensor& tensor);
/// A view where the strides allow one, and else a copy.
Tensor reshaped(const Site& site, const Tensor& tensor, const Shape& shape);
Tensor flattened(const Site& site, const Tensor& tensor);
Tensor with_axis(Tensor tensor, std::size_t axis);
/// `length` elements of one axis.
Tensor narrowed(Tensor tensor, std::size_t axis, double length);
Tensor expanded(const Site& site, const Tensor& tensor, const Shape& shape);
Tensor diagonal_of(const Tensor& tensor, double offset, std::size_t first, std::size_t second);
Shape without(Shape shape, std::size_t axis);

// joins.cpp
Tensor joined(const Site& site, std::span<const Tensor> parts, std::size_t axis, bool stacks);

// indexing.cpp
/// How many elements of a mask are true. The host waits for that count.
double count_true(const Site& site, const Tensor& mask);
/// Reads `table` at `lookups` unpredictable places.
Tensor gathered(const Site& site, const Tensor& table, Builder::Operands indices, Shape shape,
                DType dtype, double lookups);

// reductions.cpp
/// The axes that the parameter "axis" names: one, a tuple, or by default all.
std::vector<bool> reduced_axes(const Arguments& arguments, std::size_t rank);
/// Work along one axis, or along the flattened array where there is none.
Work work_along(Kind kind, const Tensor& operand, std::optional<std::size_t> axis);
/// Turns the reduction or sort that made `values` into one that gives their positions too.
Value with_positions(const Site& site, const Tensor& values);

// products.cpp
Work product_work(DType dtype, double batch, double m, double n, double k);
Value matrix_product(const Site& site, const Value& left, const Value& right);
[[noreturn]] void fail_product(const Site& site, const Tensor& a, const Tensor& b);

// einsum.cpp
Value einsum_rule(const Arguments& arguments);

// sparse.cpp
/// An operator, or @, with a sparse operand.
Value sparse_operator(const Site& site, expr::Operator op, std::span<const Value> operands);
Value sparse_rows(const Site& site, const Tensor& matrix, std::span<const Value> indices);

// factorisations.cpp
/// Of the first argument, without its singular vectors.
Tensor singular_values(const Arguments& arguments);
/// What lstsq() gives, from its solution.
Value least_squares_results(const Site& site, const Tensor& solution);

// transforms.cpp
/// The next length with no prime factor above 5.
double fast_length(double length);

// filters.cpp
/// `taps` multiply-adds for each element of the result.
Tensor windowed(const Site& site, Builder::Operands operands, Shape shape, DType dtype,
                double taps);

Family arithmetic_family();
Family maths_family();
Family numbers_family();
Family reductions_family();
Family statistics_family();
Family ordering_family();
Family views_family();
Family joins_family();
Family gathers_family();
Family creation_family();
Family random_family();
Family products_family();
Family sparse_family();
Family factorisations_family();
Family transforms_family();
Family filters_family();
Family signals_family();
Family neighbours_family();
Family host_family();

} // namespace gpuadvise::ops
