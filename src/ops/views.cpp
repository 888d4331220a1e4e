#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

// The rows that give other shapes to the same memory.
namespace gpuadvise::ops {
namespace {

Axes axes_in_order(std::size_t rank) {
    Axes order(rank);
    std::iota(order.begin(), order.end(), std::size_t{0});
    return order;
}

std::ptrdiff_t offset_of(std::size_t axis) {
    return static_cast<std::ptrdiff_t>(axis);
}

Value reshape_to(const Site& site, const Tensor& operand, const Shape& asked) {
    Shape shape = asked;
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        *open = std::round(operand.elements() / std::max(1.0, product(shape)));
    }
    if (std::ranges::any_of(shape, [](double size) { return size < 0; }) ||
        !(std::abs(product(shape) - operand.elements()) <= 1e-14 * operand.elements())) {
        site.fail(
            fmt::format("cannot reshape {} into {}", shape_text(operand.shape), shape_text(asked)),
            "the sizes must have the same product; one of them may be -1");
    }
    return as_view(site, reshaped(site, operand, shape));
}

Value reshape_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    Shape shape = arguments.sizes("shape");
    if (arguments["order"].text != "F") {
        return reshape_to(site, operand, shape);
    }
    std::ranges::reverse(shape);
    return Value::of(reversed_axes(reshape_to(site, reversed_axes(operand), shape).tensor));
}

Value retyped(const Arguments& arguments) {
    Tensor view = arguments.array("a");
    const DType dtype = arguments.dtype(view.dtype);
    const double ratio = bytes_of(view.dtype) / bytes_of(dtype);
    if (ratio != 1) {
        if (view.rank() == 0 || !view.contiguous() ||
            std::fmod(view.shape.back() * ratio, 1) != 0) {
            arguments.site.fail("the last axis cannot be viewed as that type", "use astype()");
        }
        view.shape.back() *= ratio;
        view.strides = row_major(view.shape);
    }
    view.dtype = dtype;
    return as_view(arguments.site, std::move(view));
}

Value ravel_rule(const Arguments& arguments) {
    const Tensor operand = arguments.array("a");
    return as_view(arguments.site,
                   flattened(arguments.site,
                             arguments["order"].text == "F" ? reversed_axes(operand) : operand));
}

Value flat_copy(const Arguments& arguments) {
    const Tensor operand = arguments.array("a");
    if (arguments.first().is_array() && arguments["order"].is_number()) { // PyTorch's start_dim
        return call(arguments.site, "flatten", {arguments.first(), arguments["order"]});
    }
    Tensor copy = arguments.site.builder.copy(operand, operand.dtype);
    copy.shape = {copy.elements()};
    copy.strides = {1};
    return Value::of(std::move(copy));
}

Value merged_axes(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    Shape shape = operand.rank() > 0 ? operand.shape : Shape{1};
    const std::size_t first = site.axis(arguments["start_dim"], shape.size());
    const std::size_t last = std::max(first, site.axis(arguments["end_dim"], shape.size()));
    shape[first] = product(std::span(shape).subspan(first, last - first + 1));
    shape.erase(shape.begin() + offset_of(first + 1), shape.begin() + offset_of(last + 1));
    return reshape_to(site, operand, shape);
}

Value transposed_axes(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    const Shape sizes = arguments.sizes("axes");
    if (sizes.empty()) {
        return as_view(site, reversed_axes(operand));
    }
    const Axes given = axes_of(site, tuple_of(sizes), operand.rank());
    Axes order = axes_in_order(operand.rank());
    // Two loose axes are swapped, as in PyTorch, unless NumPy is named and they are all there are.
    const bool swaps = arguments["axes"].items.size() == 2 && arguments.name != "permute" &&
                       (arguments.bare() || operand.rank() != 2);
    if (swaps) {
        std::swap(order[given[0]], order[given[1]]);
    } else if (!std::ranges::is_permutation(given, order)) {
        site.fail(fmt::format("the axes do not fit shape {}", shape_text(operand.shape)),
                  "name every axis once, or two to swap");
    }
    return as_view(site, permuted(operand, swaps ? order : given));
}

Value swapped_axes(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    Axes order = axes_in_order(operand.rank());
    const std::size_t first = site.axis(arguments["axis1"], operand.rank());
    const std::size_t second = site.axis(arguments["axis2"], operand.rank());
    std::swap(order[first], order[second]);
    return as_view(site, permuted(operand, order));
}

Value moved_axes(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    const std::size_t rank = operand.rank();
    const Axes from = axes_of(site, arguments["source"], rank);
    const Axes to = axes_of(site, arguments["destination"], rank);
    Axes order(rank, rank);
    for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
        order[to[i]] = from[i];
    }
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const auto open = std::ranges::find(order, rank);
        if (open != order.end() && std::ranges::find(from, axis) == from.end()) {
            *open = axis;
        }
    }
    if (from.size() != to.size() || !std::ranges::is_permutation(order, axes_in_order(rank))) {
        site.fail("the source and the destination do not fit", "name each axis once in both");
    }
    return as_view(site, permuted(operand, order));
}

Value added_axes(const Arguments& arguments) {
    Tensor view = arguments.array("a");
    const Value& given = arguments["axis"];
    Axes axes = axes_of(arguments.site, given, view.rank() + given.each().size());
    std::ranges::sort(axes);
    for (const std::size_t axis : axes) {
        view = with_axis(view, std::min(axis, view.rank()));
    }
    return as_view(arguments.site, std::move(view));
}

Value at_least(const Arguments& arguments) {
    Tensor view = arguments.array("a");
    while (static_cast<double>(view.rank()) < arguments.row.weight) {
        view = with_axis(view, view.rank() == 2 ? 2 : 0);
    }
    return as_view(arguments.site, std::move(view));
}

Value squeezed(const Arguments& arguments) {
    Tensor view = arguments.array("a");
    const std::vector<bool> axes = reduced_axes(arguments, view.rank());
    for (std::size_t axis = view.rank(); axis-- > 0;) {
        if (view.shape[axis] == 1 && axes[axis]) {
            view.shape = without(view.shape, axis);
            view.strides = without(view.strides, axis);
        }
    }
    return as_view(arguments.site, std::move(view));
}

Value flipped(const Arguments& arguments) {
    Tensor view = arguments.array("a");
    view.part = true;
    if (arguments.library == Library::torch) { // which has no negative strides
        return Value::of(arguments.site.builder.copy(view, view.dtype));
    }
    return as_view(arguments.site, std::move(view));
}

Value broadcast_rule(const Arguments& arguments) {
    const Tensor operand = arguments.array("a");
    Shape shape = arguments.sizes("shape");
    for (std::size_t back = 1; back <= std::min(shape.size(), operand.rank()); ++back) {
        double& size = shape[shape.size() - back];
        size = size == -1 ? operand.shape[operand.rank() - back] : size;
    }
    return as_view(arguments.site, expanded(arguments.site, operand, shape));
}

Value broadcast_all(const Arguments& arguments) {
    const Site& site = arguments.site;
    std::vector<Value> results;
    Shape shape;
    for (const Value& given : arguments.first().items) {
        results.push_back(Value::of(as_array(site, given)));
        shape = site.broadcast(shape, results.back().tensor.shape);
    }
    for (Value& result : results) {
        result = as_view(site, expanded(site, result.tensor, shape));
    }
    return Value::of(std::move(results));
}

Value diagonal_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    const std::size_t first = site.axis(arguments["axis1"], operand.rank());
    const std::size_t second = site.axis(arguments["axis2"], operand.rank());
    if (first == second) {
        site.fail("a diagonal needs two different axes", "check the array's shape");
    }
    return as_view(site, diagonal_of(operand, arguments.whole("offset"), first, second));
}

Value windows(const Arguments& arguments) {
    const Site& site = arguments.site;
    Tensor view = arguments.array("a");
    const Shape sizes = arguments.sizes("window_shape");
    const Value* given = arguments.find("axis");
    const Axes axes =
        given != nullptr ? axes_of(site, *given, view.rank()) : axes_in_order(view.rank());
    const double step = arguments.given("step") ? arguments.whole("step") : 1;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        if (sizes.size() != axes.size() || sizes[i] < 0 || sizes[i] > view.shape[axes[i]] ||
            step < 1) {
            site.fail(fmt::format("the window does not fit shape {}", shape_text(view.shape)),
                      "give one size for each axis, no longer than the axis");
        }
        view.shape.push_back(sizes[i]);
        view.strides.push_back(view.strides[axes[i]]);
        view.shape[axes[i]] = std::floor((view.shape[axes[i]] - sizes[i]) / step) + 1;
        view.strides[axes[i]] *= step;
    }
    view.part = true;
    return as_view(site, std::move(view));
}

Value component(const Arguments& arguments) {
    const Value& given = arguments.first();
    if (given.is_number()) {
        const DType dtype = real_part(given.tensor.dtype);
        return Value::of(arguments.name == "imag" && dtype == given.tensor.dtype ? 0 : given.number,
                         dtype);
    }
    Tensor view = arguments.array("a");
    if (is_complex(view.dtype)) {
        view.dtype = real_part(view.dtype);
        view.part = true;
        std::ranges::for_each(view.strides, [](double& stride) { stride *= 2; });
    } else if (arguments.name == "imag") {
        return Value::of(generated(arguments.site, F::copy, view.shape, view.dtype));
    }
    return as_view(arguments.site, std::move(view));
}

constexpr std::string_view by_reshape = "all: a.reshape(result_shape)";

constexpr std::array view_rows{
    row(".view", "a, dtype: dtype", retyped).spelled("all: a.view(result_dtype)"),
    row("reshape view *reshape .view", "a, *shape|newshape|size, order='C'", reshape_rule)
        .spelled(by_reshape),
    row("Tensor.view_as Tensor.reshape_as", "a, other", "reshape(a, other.shape)"),
    row("ravel *ravel", "a, order='C'", ravel_rule).spelled(by_reshape),
    row("ndarray.flatten", "a, order='C'", flat_copy)
        .spelled("all: a.flatten().reshape(result_shape)"),
    row("flatten torch.flatten Array.flatten", "a, start_dim=0, end_dim=-1", merged_axes)
        .spelled(by_reshape),
    row("torch.unflatten", "a, axis, sizes",
        "reshape(a, a.shape[:axis % a.ndim] + tuple(sizes) + a.shape[axis % a.ndim + 1:])"),
    row("swapaxes *swapaxes torch.transpose torch.swapdims", "a, axis1|dim0, axis2|dim1",
        swapped_axes),
    row("transpose permute +transpose +permute_dims torch.permute", "a, *axes|dims",
        transposed_axes)
        .spelled("all: xp.transpose(a, axes)"),
    row("t torch.t", "a", "a.T"),
    row("+matrix_transpose", "a", "a.mT"),
    row("*moveaxis torch.movedim", "a, source, destination", moved_axes),
    row("expand_dims unsqueeze +expand_dims torch.unsqueeze", "a, axis", added_axes)
        .spelled(by_reshape),
    row("squeeze *squeeze", "a, axis=None", squeezed).spelled(by_reshape),
    row("*atleast_1d", "a", at_least),
    row("*atleast_2d", "a", at_least).costs(F::copy, Gives::same, 2),
    row("*atleast_3d", "a", at_least).costs(F::copy, Gives::same, 3),
    row("flip *flip", "a|m, axis=None", flipped)
        .torch("a, *axis")
        .spelled("torch: torch.flip(a, np.atleast_1d(range(a.ndim) if axis is None else "
                 "axis).tolist())"),
    row("*fliplr", "a", flipped),
    row("*flipud", "a", flipped),
    row("+rot90", "a, k=1, axes=None",
        "flip(a) if k % 2 == 0 else swapaxes(flip(a), *((0, 1) if axes is None else axes))"),
    row("*broadcast_to Tensor.expand", "a, *shape|size", broadcast_rule)
        .spelled("all: $broadcast_to(a, result_shape)"),
    row("Tensor.expand_as", "a, other", "broadcast_to(a, other.shape)"),
    row("+broadcast_arrays torch.broadcast_tensors", "*arrays", broadcast_all),
    row("diagonal *diagonal", "a, offset=0, axis1|dim1=0, axis2|dim2=1", diagonal_rule),
    row("np.lib.stride_tricks.sliding_window_view", "a|x, window_shape, axis=None", windows)
        .steps(10),
    row("Tensor.unfold", "a, axis|dimension, window_shape|size, step", windows),
    row("torch.narrow", "a, axis, start, length",
        "a[(slice(None),) * (axis % a.ndim) + (slice(0, length),)]"),
    row("torch.select", "a, axis, index", "a[(slice(None),) * (axis % a.ndim) + (index,)]"),
    row("real *real", "a", component),
    row("imag *imag", "a", component),
    row("torch.view_as_real", "a", "a.view(a.real.dtype).reshape(a.shape + (2,))"),
    row("torch.view_as_complex", "a",
        "a.view('complex64' if a.dtype == 'float32' else 'complex128')[..., 0]"),
};

} // namespace

Family views_family() {
    return {"Views", view_rows};
}

} // namespace gpuadvise::ops
