#include "ops/old.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::ops {
namespace {

/// The axes that an argument names: one, a tuple, or by default all.
std::vector<bool> reduced_axes(const OldArguments& arguments, std::size_t position,
                               std::size_t rank) {
    const Value* given = arguments.find(position, "axis dim");
    std::vector<bool> axes(rank, given == nullptr);
    if (given != nullptr) {
        const bool several = given->is == Value::Is::tuple;
        for (const Value& axis : several ? std::span(given->items) : std::span(given, 1)) {
            axes[arguments.site.axis(axis, rank)] = true;
        }
    }
    return axes;
}

bool keeps_axes(const OldArguments& arguments) {
    return arguments.flag(keyword_only, "keepdims keepdim");
}

DType mean_type(DType type) {
    return is_integral(type) ? DType::fp64 : type;
}

Tensor combine(const Site& site, Function function, Tensor a, Tensor b, bool in_place) {
    a.nameless = in_place;
    b.nameless = false;
    const std::array operands{Value::of(std::move(a)), Value::of(std::move(b))};
    return elementwise(site, function, Gives::same, operands).tensor;
}

/// Work along one axis, or along the flattened array where there is none.
Work along(Kind kind, const Tensor& operand, std::optional<std::size_t> axis) {
    Work work{.kind = kind, .dtype = operand.dtype, .elements = operand.elements()};
    work.length = std::max(1.0, work.elements);
    if (axis) {
        along_axis(work, operand, *axis);
    }
    work.flops = work.elements;
    work.strided = work.inner > 1 ? work.elements : 0;
    return work;
}

std::size_t last_axis(const OldArguments& arguments) {
    const std::size_t rank = arguments.array(0).rank();
    const Value* given = arguments.find(1, "axis dim");
    return arguments.site.axis(given != nullptr ? *given : Value::of(-1, DType::int64), rank);
}

} // namespace

namespace rules {

Value reduction(const Entry& entry, const OldArguments& arguments) {
    if (arguments.at(0).is_number() && arguments.positional().back().is_number()) {
        return fold(arguments);
    }
    // Python's and PyTorch's max(a, b), where b cannot be an axis.
    const std::span<const Value> given = arguments.positional();
    const bool of_two = has_word("max min", entry.name) && given.size() == 2;
    if (of_two &&
        (given[1].is_array() || (given[1].is_number() && !is_integral(given[1].tensor.dtype)))) {
        return elementwise(arguments.site, Function::arithmetic, Gives::same, given);
    }
    const Tensor& operand = arguments.array(0);
    if (of_two && operand.rank() == 0) {
        arguments.site.fail("the second argument is an axis here, and the first is one number",
                            entry.name == "max" ? "write maximum(a, b)" : "write minimum(a, b)");
    }
    const DType usual = entry.gives == Gives::floating ? mean_type(operand.dtype)
                                                       : result_type(entry.gives, operand.dtype);
    return Value::of(arguments.site.builder.reduce(entry.function, operand,
                                                   reduced_axes(arguments, 1, operand.rank()),
                                                   keeps_axes(arguments), arguments.dtype(usual)));
}

Value variance(const Entry& entry, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Tensor& operand = arguments.array(0);
    const std::vector<bool> axes = reduced_axes(arguments, 1, operand.rank());
    const DType dtype = arguments.dtype(mean_type(operand.dtype));
    const Tensor mean = site.builder.reduce(Function::sum, operand, axes, true, dtype);
    const Tensor deviation = combine(site, Function::arithmetic, operand, mean, false);
    const Tensor squares = combine(site, Function::arithmetic, deviation, deviation, true);
    const Tensor sum =
        site.builder.reduce(Function::sum, squares, axes, keeps_axes(arguments), real_part(dtype));
    site.builder.last().untuned = true;
    return Value::of(
        site.builder.map(entry.name == "std" ? Function::sqrt : Function::divide, sum, sum.dtype));
}

Value norm(const Entry& /*entry*/, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Tensor& operand = arguments.array(0);
    const DType dtype = real_part(mean_type(operand.dtype));
    const Value* order = arguments.find(1, "ord p");
    if (operand.rank() == 2 && arguments.find(2, "axis dim") == nullptr && order != nullptr &&
        (order->text == "nuc" || std::abs(order->number) == 2) && site.node.text != "vector_norm") {
        return Value::of(
            site.builder.reduce(Function::sum, singular_values(arguments), {true}, false, dtype));
    }
    if (arguments.find(2, "axis dim") == nullptr && !keeps_axes(arguments) &&
        !is_integral(operand.dtype)) {
        const Value flat = Value::of(reshaped(site, operand, {operand.elements()}));
        return Value::of(
            site.builder.map(Function::sqrt, matrix_product(site, flat, flat).tensor, dtype));
    }
    const Tensor squares = site.builder.map(Function::arithmetic, operand, dtype);
    const Tensor sum =
        site.builder.reduce(Function::sum, squares, reduced_axes(arguments, 2, operand.rank()),
                            keeps_axes(arguments), dtype);
    return Value::of(site.builder.map(Function::sqrt, sum, dtype));
}

Value softmax(const Entry& entry, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Tensor& operand = arguments.array(0);
    const std::vector<bool> axes = reduced_axes(arguments, 1, operand.rank());
    const DType dtype = mean_type(operand.dtype);
    const Tensor peak = site.builder.reduce(Function::extreme, operand, axes, true, operand.dtype);
    const Tensor shifted = combine(site, Function::arithmetic, operand, peak, false);
    const Tensor weights = site.builder.map(Function::exp, shifted, dtype);
    const bool normalises = entry.name == "softmax";
    const Tensor sum = site.builder.reduce(Function::sum, weights, axes,
                                           normalises || keeps_axes(arguments), dtype);
    return Value::of(normalises ? combine(site, Function::divide, weights, sum, false)
                                : site.builder.map(Function::log, sum, dtype));
}

Value scan(const Entry& /*entry*/, const OldArguments& arguments) {
    const Tensor& operand = arguments.array(0);
    const std::optional<std::size_t> axis = arguments.axis(1, operand.rank());
    const std::array operands{&operand};
    return Value::of(arguments.site.builder.routine(
        along(Kind::scan, operand, axis), operands,
        axis ? operand.shape : Shape{operand.elements()},
        arguments.dtype(result_type(Gives::widened, operand.dtype))));
}

Value sort(const Entry& entry, const OldArguments& arguments) {
    const Tensor& operand = arguments.array(0);
    Work work = along(Kind::sort, operand, last_axis(arguments));
    work.flops = work.elements * std::log2(work.length + 1);
    work.with_indices = entry.gives == Gives::index;
    // A radix sort holds second copies of the keys, and two arrays of positions.
    work.workspace = operand.bytes() + 3 * work.elements * bytes_of(DType::int64);
    const std::array operands{&operand};
    return Value::of(arguments.site.builder.routine(work, operands, operand.shape,
                                                    result_type(entry.gives, operand.dtype)));
}

Value diff(const Entry& /*entry*/, const OldArguments& arguments) {
    Tensor shorter = arguments.array(0);
    double& size = shorter.shape[last_axis(arguments)];
    size = std::max(0.0, size - 1);
    shorter.part = true;
    return Value::of(combine(arguments.site, Function::arithmetic, shorter, shorter, false));
}

} // namespace rules
} // namespace gpuadvise::ops
