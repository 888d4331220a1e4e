#include "ops/layout.hpp"

#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

// The shapes and strides of views, which the rules of every family use.
namespace gpuadvise::ops {
namespace {

/// A view can split any axis, and can merge those that follow each other in memory.
std::optional<Shape> strides_of_view(const Tensor& tensor, const Shape& shape) {
    Shape strides(shape.size(), 1);
    std::size_t old = tensor.rank();
    double left = 1; // of the run of old axes that is being split
    double stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        while (std::fmod(left, shape[axis]) != 0) {
            if (old-- == 0) {
                return std::nullopt;
            }
            if (left == 1) {
                stride = tensor.strides[old];
            } else if (tensor.shape[old] > 1 && tensor.strides[old] != stride * left) {
                return std::nullopt;
            }
            left *= tensor.shape[old];
        }
        strides[axis] = stride;
        stride *= shape[axis];
        left /= shape[axis];
    }
    return strides;
}

} // namespace

Slice slice_of(const Site& site, const Value& slice, double size) {
    if (!slice.items[2].is_none() && site.whole(slice.items[2], "a slice's step") == 0) {
        site.fail("a slice's step is zero", "leave it out for a step of 1");
    }
    for (const Value& bound : std::span(slice.items).first(2)) {
        static_cast<void>(bound.is_none() ? 0 : site.whole(bound, "a slice's bound"));
    }
    return slice_of(slice, size);
}

Slice slice_of(const Value& slice, double size) {
    const double step = slice.items[2].is_none() ? 1 : slice.items[2].number;
    const double least = step > 0 ? 0 : -1;
    const auto bound = [&](const Value& given, bool upper) {
        if (given.is_none()) {
            return least + (upper ? size : 0);
        }
        const double at = given.number;
        return std::clamp(at < 0 ? at + size : at, least, least + size);
    };
    const double start = bound(slice.items[0], step < 0);
    const double stop = bound(slice.items[1], step > 0);
    return {start, step, std::max(0.0, std::ceil((stop - start) / step))};
}

Value as_view(const Site& site, Tensor tensor) {
    site.builder.count_view();
    tensor.nameless = false;
    return Value::of(std::move(tensor));
}

Axes axes_of(const Site& site, const Value& given, std::size_t rank) {
    Axes axes;
    const bool nested = given.items.size() == 1 && given.items.front().is_tuple();
    for (const Value& axis : (nested ? given.items.front() : given).each()) {
        axes.push_back(site.axis(axis, rank));
    }
    return axes;
}

Shape without(Shape shape, std::size_t axis) {
    shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
    return shape;
}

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
    std::ranges::reverse(result.shape);
    std::ranges::reverse(result.strides);
    result.nameless = false;
    return result;
}

Tensor reshaped(const Site& site, const Tensor& tensor, const Shape& shape) {
    const bool plain = tensor.contiguous() || tensor.elements() == 0;
    const std::optional<Shape> strides = plain ? row_major(shape) : strides_of_view(tensor, shape);
    Tensor result = strides ? tensor : site.builder.copy(tensor, tensor.dtype);
    result.shape = shape;
    result.strides = strides ? *strides : row_major(shape);
    return result;
}

Tensor flattened(const Site& site, const Tensor& tensor) {
    return reshaped(site, tensor.contiguous() ? tensor : site.builder.copy(tensor, tensor.dtype),
                    {tensor.elements()});
}

Tensor with_axis(Tensor tensor, std::size_t axis) {
    tensor.shape.insert(tensor.shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    tensor.strides.insert(tensor.strides.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    tensor.nameless = false;
    return tensor;
}

Tensor narrowed(Tensor tensor, std::size_t axis, double length) {
    tensor.part = tensor.part || length != tensor.shape[axis];
    tensor.shape[axis] = length;
    tensor.nameless = false;
    return tensor;
}

Tensor expanded(const Site& site, const Tensor& tensor, const Shape& shape) {
    if (site.broadcast(tensor.shape, shape) != shape ||
        std::ranges::any_of(shape, [](double size) { return size < 0; })) {
        site.fail(
            fmt::format("cannot broadcast {} to {}", shape_text(tensor.shape), shape_text(shape)),
            "only axes of size 1 can grow");
    }
    Tensor view = tensor;
    view.shape = shape;
    view.strides.resize(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        view.strides[axis] = shape[axis] == 1 ? 1 : stride_along(tensor, axis, shape.size());
    }
    view.nameless = false;
    return view;
}

Tensor diagonal_of(const Tensor& tensor, double offset, std::size_t first, std::size_t second) {
    Tensor view = tensor;
    const auto [low, high] = std::minmax(first, second);
    view.shape = without(without(tensor.shape, high), low);
    view.strides = without(without(tensor.strides, high), low);
    view.shape.push_back(std::max(0.0, std::min(tensor.shape[first] + std::min(offset, 0.0),
                                                tensor.shape[second] - std::max(offset, 0.0))));
    view.strides.push_back(tensor.strides[first] + tensor.strides[second]);
    view.part = true;
    view.nameless = false;
    return view;
}

} // namespace gpuadvise::ops
