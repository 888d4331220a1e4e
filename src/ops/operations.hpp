#pragma once

#include "ops/row.hpp"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What a program asks of the table of operations.
namespace gpuadvise::ops {

std::span<const Family> families();

/// The row that a bare name means, or else a method; null if there is none.
const Row* find_operation(std::string_view name);
/// Whether call_operation() has a row for this function or method.
bool is_operation(std::string_view module, std::string_view name, bool method);
/// Calls `site.module`.`name`, or with `site.method` a method of the first argument. `name` may
/// have dots: np.add.at is "add.at" in "numpy", or "at" in "numpy.add".
Value call_operation(const Site& site, std::string_view name, std::vector<Value> arguments);

Value apply_operator(const Site& site, expr::Operator op, std::span<const Value> operands);
/// Also `fp32[64, n]`, an operand of that type and shape which is already where the stage runs.
Value subscript(const Site& site, const Value& base, std::span<const Value> indices);
/// `whole[indices] = value`, or with `accumulate` an update such as +=. Gives the new `whole`.
Tensor assign(const Site& site, const Tensor& whole, std::span<const Value> indices,
              const Value& value, bool accumulate);
/// x.T, x.shape, pair.values
Value attribute(const Site& site, const Value& owner, std::string_view name);
/// `target op= value`. Gives the new target, which is the old one written into if that is an array.
Value update(const Site& site, expr::Operator op, const Value& target, const Value& value);
/// The `count` values that `a, b = value` assigns, where `value` is not a tuple.
std::vector<Value> unpack(const Site& site, const Value& value, std::size_t count);
/// np.pi, np.newaxis, torch.float32; with an empty module, the bare names pi, inf, float32 ...
std::optional<Value> library_constant(std::string_view module, std::string_view name,
                                      DType precision);

/// A call of a function or a method, as a program has it.
struct Written {
    Library library = Library::numpy; ///< see Site
    std::string_view module;
    std::string_view name;
    bool method = false;
    std::span<const Value> arguments;
};

/// The row that answers a call, with its parameters matched to the arguments.
struct Match {
    const Row* row = nullptr;         ///< null if no row has the name
    Library library = Library::numpy; ///< whose meaning it has
    bool native = false;              ///< that library has this very function or method
    bool in_place = false;            ///< x.f_(...)
    std::size_t skipped = 0;          ///< 1 where the receiver is a generator, which is no argument
    std::vector<Parameter> parameters;
    std::string fault; ///< why the arguments do not fit
};
Match match(const Written& call);

/// One Python expression over the row's parameters, `result_shape`, `result_dtype` and the runner's
/// `xp`, such as "torch.sum(a, dim=axis, keepdim=keepdims)". Empty where the library has none.
std::string spelling(const Row& row, Library library);

} // namespace gpuadvise::ops
