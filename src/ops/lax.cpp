#include "ops/networks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// The primitives of a jaxpr that no function of jax.numpy stands for.
namespace gpuadvise::ops {
namespace layers {
namespace {

/// The sizes of some axes of an operand, which are marked as `taken`.
Shape take_axes(const Site& site, const Tensor& tensor, const Value& axes,
                std::vector<bool>& taken) {
    Shape sizes;
    for (const Value& item : axes.each()) {
        const std::size_t axis = site.axis(item, tensor.rank());
        taken[axis] = true;
        sizes.push_back(tensor.shape[axis]);
    }
    return sizes;
}

/// XLA takes the operands in any order of axes, so nothing is transposed first.
Value dot_general(const Arguments& arguments) {
    const Site& site = arguments.site;
    const std::span<const Value> numbers = arguments["dimension_numbers"].each();
    const Tensors operands{arguments.array("lhs"), arguments.array("rhs")};
    const auto fail = [&] {
        site.fail(fmt::format("these axes of shapes {} and {} cannot be multiplied",
                              shape_text(operands[0].shape), shape_text(operands[1].shape)),
                  "give ((summed on the left, on the right), (batch on the left, on the right))");
    };
    if (numbers.size() != 2 || numbers[0].items.size() != 2 || numbers[1].items.size() != 2) {
        fail();
    }
    std::array<Shape, 2> summed;
    std::array<Shape, 2> batch;
    std::array<Shape, 2> free;
    for (std::size_t side = 0; side < 2; ++side) {
        const Tensor& operand = operands[side];
        std::vector<bool> taken(operand.rank());
        summed[side] = take_axes(site, operand, numbers[0].items[side], taken);
        batch[side] = take_axes(site, operand, numbers[1].items[side], taken);
        for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
            if (!taken[axis]) {
                free[side].push_back(operand.shape[axis]);
            }
        }
    }
    if (summed[0] != summed[1] || batch[0] != batch[1]) {
        fail();
    }
    Shape shape = batch[0];
    shape.insert(shape.end(), free[0].begin(), free[0].end());
    shape.insert(shape.end(), free[1].begin(), free[1].end());
    site.check_size(shape);
    const DType dtype = arguments.dtype(site.promote(operands[0].dtype, operands[1].dtype));
    Work work{.kind = Kind::product,
              .dtype = site.promote(operands[0].dtype, operands[1].dtype),
              .elements = product(shape),
              .outer = std::max(1.0, product(batch[0])),
              .m = product(free[0]),
              .n = product(free[1]),
              .k = product(summed[0])};
    // It turns an outer product into a loop, and a product with a vector into a reduction.
    if (work.k == 1) {
        return Value::of(loop(site, operands, shape, dtype));
    }
    if (work.m == 1 || work.n == 1) {
        const Tensors larger_first = work.n == 1 ? operands : Tensors{operands[1], operands[0]};
        return Value::of(totals(site, larger_first, work.elements, shape, dtype));
    }
    work.flops = (is_complex(work.dtype) ? 8 : 2) * work.elements * work.k;
    return Value::of(kernel(site, work, operands, shape, dtype));
}

/// The part of `whole` that a slice of these sizes covers, wherever it starts.
Tensor window_of(const Site& site, const Tensor& whole, const Shape& sizes) {
    const bool fits = std::ranges::equal(
        sizes, whole.shape, [](double size, double room) { return size >= 0 && size <= room; });
    if (!fits) {
        site.fail(fmt::format("a slice of {} does not fit in shape {}", shape_text(sizes),
                              shape_text(whole.shape)),
                  "give a size for each axis");
    }
    Tensor window = whole;
    window.shape = sizes;
    window.part = true;
    return window;
}

Value dynamic_slice(const Arguments& arguments) {
    const Tensor window =
        window_of(arguments.site, arguments.array("x"), arguments.sizes("slice_sizes"));
    Tensors operands = arrays_in(arguments["start_indices"]);
    operands.insert(operands.begin(), window);
    return Value::of(loop(arguments.site, operands, window.shape, window.dtype, Function::copy));
}

Value dynamic_update_slice(const Arguments& arguments) {
    const Tensor whole = arguments.array("x");
    Tensors operands = arrays_in(arguments["start_indices"]);
    operands.insert(operands.begin(), arguments.array("update"));
    const Tensor window = window_of(arguments.site, whole, operands.front().shape);
    loop(arguments.site, operands, window.shape, whole.dtype, Function::copy);
    return Value::of(arguments.site.builder.write_into(whole));
}

/// Any layout, stride or dilation: only the counts matter.
Value any_convolution(const Arguments& arguments) {
    const Tensors operands{arguments.array("lhs"), arguments.array("rhs")};
    const Tensor type = arguments.array("result");
    const double channels = std::max(1.0, arguments.whole("channels"));
    const double sparsity = std::max(1.0, arguments.whole("lhs_dilation"));
    Work work = convolution_work(operands[0].dtype, type.elements(),
                                 channels / std::max(1.0, arguments.whole("groups")),
                                 operands[1].elements() / channels / sparsity);
    work.workspace = operands[0].bytes() + type.bytes();
    return Value::of(kernel(arguments.site, work, operands, type.shape, type.dtype));
}

constexpr std::array lax_rows{
    row("lax.dot_general", "lhs, rhs, dimension_numbers, *, dtype|preferred_element_type=None",
        dot_general),
    row("lax.dynamic_slice", "x, start_indices, slice_sizes", dynamic_slice),
    row("lax.dynamic_update_slice", "x, update, start_indices", dynamic_update_slice),
    row("lax.convolution", "lhs, rhs, *, result, channels, groups=1, lhs_dilation=1",
        any_convolution)
        .spelled("all: -"),
};

} // namespace
} // namespace layers

Family lax_family() {
    return {"Primitives of JAX", layers::lax_rows};
}

} // namespace gpuadvise::ops
