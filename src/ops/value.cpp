#include "ops/value.hpp"

#include "gpuadvise/core/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::ops {

void Site::fail(std::string_view message, std::string fix) const {
    throw InputError(expression.place_of(node), fmt::format("stage '{}', code: {}", stage, message),
                     std::move(fix));
}

Library Site::types() const {
    return keeps_float_width && runs() == Library::numpy ? Library::torch : runs();
}

DType Site::promote(DType a, DType b) const {
    if (types() != Library::numpy && is_integral(a) != is_integral(b)) {
        return is_integral(a) ? b : a;
    }
    return ops::promote(a, b);
}

const Tensor& Site::dense(const Value& value) const {
    if (value.is_tuple() && value.text == "values indices") {
        return value.items.front().tensor;
    }
    if (!value.is_array()) {
        fail("an array is needed here", "declare it under \"arrays\", or compute it from one");
    }
    if (value.tensor.nonzeros > 0) {
        fail("this needs a dense array, not a sparse matrix", "write A @ x, or A.toarray()");
    }
    return value.tensor;
}

double Site::whole(const Value& value, std::string_view what) const {
    if (value.is_array() || (value.is_number() && std::isnan(value.number))) {
        fail(fmt::format("{} depends on the data here", what),
             "use a number or params, or measure a run with 'gpuadvise trace'");
    }
    if (!value.is_number() || std::isinf(value.number) ||
        value.number != std::floor(value.number)) {
        fail(fmt::format("{} must be a whole number", what),
             "use a number or params, with // for division");
    }
    return value.number;
}

std::size_t Site::axis(const Value& value, std::size_t rank) const {
    const double axis = whole(value, "an axis");
    const auto count = static_cast<double>(rank);
    if (axis < -count || axis >= count) {
        fail(fmt::format("axis {} is out of range for an array of {} dimensions", axis, rank),
             "axes count from 0");
    }
    return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Shape Site::broadcast(const Shape& a, const Shape& b) const {
    std::optional<Shape> shape = ops::broadcast(a, b);
    if (!shape) {
        fail(fmt::format("shapes {} and {} do not broadcast", shape_text(a), shape_text(b)),
             "sizes must match from the last axis, or be 1; x[:, None] adds an axis");
    }
    return *shape;
}

DType Site::dtype(const Value& value) const {
    if (value.is == Value::Is::dtype) {
        return value.tensor.dtype;
    }
    const std::optional<DType> named = dtype_named(value.text);
    if (value.is != Value::Is::text || !named) {
        fail("a type is needed here", "write float32, float64, int32 or the like");
    }
    return *named;
}

void Site::check_size(const Shape& shape) const {
    constexpr std::size_t most_dimensions = 32;
    if (shape.size() > most_dimensions) {
        fail("the result has more than the limit of 32 dimensions", "merge axes with reshape");
    }
    if (std::ranges::any_of(shape, [](double size) { return size < 0; })) {
        fail(fmt::format("shape {} has a size below 0", shape_text(shape)), "check the sizes");
    }
    // An empty array has no elements, so its other sizes are limited by themselves.
    double elements = 1;
    for (const double size : shape) {
        elements *= size == 0 ? 1 : size;
    }
    if (!(elements <= most_elements)) {
        fail(fmt::format("shape {} is beyond the limit of 1e60 elements", shape_text(shape)),
             "check the sizes");
    }
}

} // namespace gpuadvise::ops
