#include "ops/old.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

// Views, and the operations that only move or make elements.
namespace gpuadvise::ops {
namespace {

Value as_view(const Site& site, Tensor tensor) {
    site.builder.count_view();
    tensor.nameless = false;
    return Value::of(std::move(tensor));
}

std::vector<std::size_t> axes_in_order(std::size_t rank) {
    std::vector<std::size_t> order(rank);
    std::iota(order.begin(), order.end(), std::size_t{0});
    return order;
}

std::ptrdiff_t offset_of(std::size_t axis) {
    return static_cast<std::ptrdiff_t>(axis);
}

Shape created_shape(const Entry& entry, const OldArguments& arguments) {
    if (entry.name.ends_with("_like")) {
        return arguments.array(0).shape;
    }
    const Value* first = arguments.find(0, "shape size");
    if (entry.name == "full" && first != nullptr && first->is_number()) {
        return {arguments.site.whole(*first, "a size")};
    }
    Shape shape = arguments.sizes(0);
    if (entry.name == "eye" && shape.size() == 1) {
        shape.push_back(shape.front());
    }
    if (std::any_of(shape.begin(), shape.end(), [](double size) { return size < 1; })) {
        arguments.site.fail(fmt::format("shape {} has a size below 1", shape_text(shape)),
                            fmt::format("{}() takes the sizes of its result", entry.name));
    }
    return shape;
}

} // namespace

Tensor permuted(const Tensor& tensor, std::span<const std::size_t> order) {
    Tensor result = tensor;
    for (std::size_t axis = 0; axis < order.size(); ++axis) {
        result.shape[axis] = tensor.shape[order[axis]];
        result.strides[axis] = tensor.strides[order[axis]];
    }
    result.nameless = false;
    return result;
}

Tensor reversed_axes(const Tensor& tensor) {
    Tensor result = tensor;
    std::reverse(result.shape.begin(), result.shape.end());
    std::reverse(result.strides.begin(), result.strides.end());
    result.nameless = false;
    return result;
}

Tensor reshaped(const Site& site, const Tensor& tensor, const Shape& shape) {
    Tensor result = tensor.contiguous() ? tensor : site.builder.copy(tensor, tensor.dtype);
    result.shape = shape;
    result.strides = row_major(shape);
    return result;
}

namespace rules {

Value reshape(const Entry& entry, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Tensor& operand = arguments.array(0);
    Shape asked = entry.name == "reshape" ? arguments.sizes(1) : Shape{-1};
    if (const Value* start = arguments.find(1, "start_dim");
        start != nullptr && entry.name == "flatten") {
        asked.insert(asked.begin(), operand.shape.begin(),
                     operand.shape.begin() + offset_of(site.axis(*start, operand.rank())));
    }
    Shape shape = asked;
    if (const auto open = std::find(shape.begin(), shape.end(), -1); open != shape.end()) {
        *open = 1;
        *open = std::round(operand.elements() / std::max(1.0, product(shape)));
    }
    const bool negative =
        std::any_of(shape.begin(), shape.end(), [](double size) { return size < 0; });
    if (negative ||
        !(std::abs(product(shape) - operand.elements()) <= 1e-14 * operand.elements())) {
        site.fail(
            fmt::format("cannot reshape {} into {}", shape_text(operand.shape), shape_text(asked)),
            "the sizes must have the same product; one of them may be -1");
    }
    return as_view(site, reshaped(site, operand, shape));
}

Value transpose(const Entry& entry, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Tensor& operand = arguments.array(0);
    std::vector<std::size_t> given;
    const Value* axes = arguments.find(1, "axes");
    if (axes == nullptr && entry.name == "transpose") {
        return as_view(site, reversed_axes(operand));
    }
    const bool listed = axes != nullptr && axes->is == Value::Is::tuple;
    for (const Value& axis : listed ? std::span(axes->items) : arguments.positional().subspan(1)) {
        given.push_back(site.axis(axis, operand.rank()));
    }
    std::vector<std::size_t> order = axes_in_order(operand.rank());
    // Two axes are swapped: that is swapaxes, and PyTorch's transpose.
    if (given.size() == 2 && !listed) {
        std::swap(order[given[0]], order[given[1]]);
        return as_view(site, permuted(operand, order));
    }
    if (!std::is_permutation(given.begin(), given.end(), order.begin(), order.end())) {
        site.fail(fmt::format("the axes do not fit shape {}", shape_text(operand.shape)),
                  "name every axis once, or two to swap");
    }
    return as_view(site, permuted(operand, given));
}

Value expand_dims(const Entry& /*entry*/, const OldArguments& arguments) {
    Tensor view = arguments.array(0);
    const std::ptrdiff_t axis =
        offset_of(arguments.site.axis(arguments.at(1, "axis dim"), view.rank() + 1));
    view.shape.insert(view.shape.begin() + axis, 1);
    view.strides.insert(view.strides.begin() + axis, 1);
    return as_view(arguments.site, std::move(view));
}

Value squeeze(const Entry& /*entry*/, const OldArguments& arguments) {
    Tensor view = arguments.array(0);
    const std::optional<std::size_t> only = arguments.axis(1, view.rank());
    for (std::size_t axis = view.rank(); axis-- > 0;) {
        if (view.shape[axis] == 1 && only.value_or(axis) == axis) {
            view.shape.erase(view.shape.begin() + offset_of(axis));
            view.strides.erase(view.strides.begin() + offset_of(axis));
        }
    }
    return as_view(arguments.site, std::move(view));
}

Value flip(const Entry& /*entry*/, const OldArguments& arguments) {
    Tensor view = arguments.array(0);
    view.part = true;
    return as_view(arguments.site, std::move(view));
}

Value join(const Entry& entry, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Value& parts = arguments.at(0);
    if (parts.is != Value::Is::tuple || parts.items.empty()) {
        site.fail(fmt::format("{}() needs a list of arrays", entry.name),
                  fmt::format("write {}([a, b], axis=0)", entry.name));
    }
    const bool stacks = entry.name == "stack";
    const Tensor& first = site.dense(parts.items.front());
    const Value* given = arguments.find(1, "axis dim");
    const std::size_t axis = site.axis(given != nullptr ? *given : Value::of(0, DType::int64),
                                       first.rank() + (stacks ? 1 : 0));
    std::vector<const Tensor*> operands;
    DType dtype = first.dtype;
    double size = 0;
    for (const Value& part : parts.items) {
        const Tensor& tensor = site.dense(part);
        Shape comparable = tensor.shape;
        size += stacks || tensor.rank() != first.rank()
                    ? 1
                    : std::exchange(comparable[axis], first.shape[axis]);
        if (comparable != first.shape) {
            site.fail(fmt::format("cannot join shapes {} and {}", shape_text(first.shape),
                                  shape_text(tensor.shape)),
                      stacks ? "they must be the same" : "they may differ only along the axis");
        }
        operands.push_back(&tensor);
        dtype = site.promote(dtype, tensor.dtype);
    }
    Shape shape = first.shape;
    if (stacks) {
        shape.insert(shape.begin() + offset_of(axis), size);
    }
    shape[axis] = size;
    const auto count = static_cast<double>(operands.size());
    const double run = std::max(1.0, product(std::span(shape).subspan(axis)) / count);
    Work work{.dtype = dtype, .elements = product(shape), .indexed = true, .passes = count};
    (run > 1 ? work.rows : work.strided) = work.elements / run;
    Tensor result = site.builder.routine(work, operands, std::move(shape), dtype);
    site.builder.last().function = Function::join;
    site.builder.last().evaluations = work.elements;
    return Value::of(std::move(result));
}

Value roll(const Entry& /*entry*/, const OldArguments& arguments) {
    const Tensor& operand = arguments.array(0);
    const Value& shift = arguments.at(1, "shift shifts");
    const Value* axes = arguments.find(2, "axis dims");
    double run = operand.elements();
    if (axes != nullptr) {
        for (const Value& axis :
             axes->is == Value::Is::tuple ? std::span(axes->items) : std::span(axes, 1)) {
            run = std::min(
                run,
                product(
                    std::span(operand.shape).subspan(arguments.site.axis(axis, operand.rank()))));
        }
    }
    // Each shifted axis cuts the array in two, and every piece is copied on its own.
    const double pieces = 2 * std::max(1.0, static_cast<double>(shift.items.size()));
    const Work work{.dtype = operand.dtype,
                    .elements = operand.elements(),
                    .rows = 2 * operand.elements() / std::max(1.0, run),
                    .indexed = true,
                    .passes = pieces};
    const std::array operands{&operand};
    Tensor result = arguments.site.builder.routine(work, operands, operand.shape, operand.dtype);
    arguments.site.builder.last().function = Function::join;
    arguments.site.builder.last().evaluations = work.elements;
    return Value::of(std::move(result));
}

Value create(const Entry& entry, const OldArguments& arguments) {
    const bool like = entry.name.ends_with("_like");
    const Shape shape = created_shape(entry, arguments);
    const DType dtype = arguments.dtype(like ? arguments.array(0).dtype : arguments.site.precision);
    Tensor result = arguments.site.builder.map(entry.function, {}, shape, dtype, dtype);
    result.batch_wide = like && arguments.array(0).batch_wide;
    return Value::of(std::move(result));
}

Value sequence(const Entry& entry, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const std::span<const Value> given = arguments.positional();
    static_cast<void>(arguments.at(0));
    DType dtype = site.precision;
    double count = 50; // NumPy's default for linspace
    if (entry.name == "linspace") {
        const Value* steps = arguments.find(2, "num steps");
        count = steps != nullptr ? site.whole(*steps, "the number of points") : count;
    } else {
        const double start = given.size() > 1 ? given[0].number : 0;
        const double step = given.size() > 2 ? given[2].number : 1;
        count = std::ceil((given[given.size() > 1 ? 1 : 0].number - start) / step);
        const bool whole = std::all_of(given.begin(), given.end(), [](const Value& value) {
            return is_integral(value.tensor.dtype);
        });
        dtype = whole ? DType::int64 : dtype;
    }
    if (!(count >= 1)) {
        site.fail(fmt::format("{}() gives no elements", entry.name),
                  "its arguments must be numbers or params");
    }
    dtype = arguments.dtype(dtype);
    return Value::of(site.builder.map(Function::arithmetic, {}, {count}, dtype, dtype));
}

Value length(const Entry& /*entry*/, const OldArguments& arguments) {
    const Value& operand = arguments.at(0);
    if (!operand.is_array() || operand.tensor.shape.empty()) {
        arguments.site.fail("len() needs an array with at least one axis",
                            "use a param for the size");
    }
    return Value::of(operand.tensor.shape.front(), DType::int64);
}

} // namespace rules
} // namespace gpuadvise::ops
