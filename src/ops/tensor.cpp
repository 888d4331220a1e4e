#include "ops/tensor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace gpuadvise::ops {

double product(std::span<const double> sizes) {
    double result = 1;
    for (const double size : sizes) {
        result *= size;
    }
    return result;
}

double Tensor::elements() const {
    return product(shape);
}

double Tensor::distinct() const {
    double count = 1;
    double reach = 1;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        count *= strides[axis] > 0 ? shape[axis] : std::min(1.0, shape[axis]);
        reach += (shape[axis] - 1) * strides[axis];
    }
    // Beyond 2^53 the sum is rounded, and must not pass for an overlap.
    return count > 0 && reach < count * (1 - 1e-12) ? reach : count;
}

double Tensor::bytes() const {
    if (nonzeros > 0) {
        const double index = bytes_of(DType::int32);
        return nonzeros * (bytes_of(dtype) + index) + (shape.front() + 1) * index;
    }
    return elements() * bytes_of(dtype);
}

bool Tensor::contiguous() const {
    double expected = 1;
    for (std::size_t axis = rank(); axis-- > 0;) {
        if (shape[axis] > 1 && strides[axis] != expected) {
            return false;
        }
        expected *= std::max(1.0, shape[axis]);
    }
    return true;
}

Shape row_major(const Shape& shape) {
    Shape strides(shape.size());
    double stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        strides[axis] = stride;
        stride *= std::max(1.0, shape[axis]);
    }
    return strides;
}

std::string shape_text(const Shape& shape) {
    std::string text = "(";
    for (const double size : shape) {
        text += fmt::format("{}{:.15g}", text.size() > 1 ? ", " : "", size);
    }
    return text + (shape.size() == 1 ? ",)" : ")");
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
    Shape result = a.size() >= b.size() ? a : b;
    const Shape& other = a.size() >= b.size() ? b : a;
    const std::size_t offset = result.size() - other.size();
    for (std::size_t axis = 0; axis < other.size(); ++axis) {
        double& size = result[offset + axis];
        if (size == 1) {
            size = other[axis];
        } else if (other[axis] != 1 && other[axis] != size) {
            return std::nullopt;
        }
    }
    return result;
}

DType floating(DType type) {
    if (!is_integral(type)) {
        return type;
    }
    if (bytes_of(type) == 1) {
        return DType::fp16;
    }
    return bytes_of(type) == 2 ? DType::fp32 : DType::fp64;
}

DType real_part(DType type) {
    if (!is_complex(type)) {
        return type;
    }
    return type == DType::complex64 ? DType::fp32 : DType::fp64;
}

DType complex_of(DType type) {
    return real_part(floating(type)) == DType::fp64 ? DType::complex128 : DType::complex64;
}

DType higher(DType a, DType b) {
    const auto rank = [](DType type) {
        const bool sized = is_integral(type) && type != DType::boolean;
        return std::tuple(!is_integral(type), sized ? bytes_of(type) : 0, !is_unsigned(type), type);
    };
    return rank(a) < rank(b) ? b : a;
}

DType promote(DType a, DType b) {
    if (a == b) {
        return a;
    }
    const DType high = higher(a, b);
    const DType low = high == a ? b : a;
    if (low == DType::boolean) {
        return high;
    }
    if (is_integral(high)) {
        const DType positive = is_unsigned(high) ? high : low;
        if (is_unsigned(low) == is_unsigned(high) || bytes_of(positive) < bytes_of(high)) {
            return high;
        }
        // The signed type that holds both is twice as wide.
        constexpr std::array twice{DType::int16, DType::int32, DType::int64, DType::fp64};
        return twice.at(static_cast<std::size_t>(std::log2(bytes_of(high))));
    }
    if (low == DType::bf16 && high == DType::fp16) {
        return DType::fp32;
    }
    const DType needed = real_part(floating(low));
    const DType real = bytes_of(needed) > bytes_of(real_part(high)) ? needed : real_part(high);
    return is_complex(high) ? complex_of(real) : real;
}

double stride_along(const Tensor& tensor, std::size_t axis, std::size_t rank) {
    const std::size_t missing = rank - tensor.rank();
    return axis < missing || tensor.shape[axis - missing] == 1 ? 0 : tensor.strides[axis - missing];
}

Walk walk(const Shape& shape, std::span<const Tensor* const> operands) {
    const std::size_t rank = shape.size();
    // Innermost axis first. Libraries follow the memory order of the first full-sized operand.
    std::vector<std::size_t> order;
    for (std::size_t axis = rank; axis-- > 0;) {
        if (shape[axis] != 1) {
            order.push_back(axis);
        }
    }
    const auto leader = std::find_if(operands.begin(), operands.end(), [&](const Tensor* tensor) {
        return tensor->shape == shape && tensor->distinct() == tensor->elements();
    });
    if (leader != operands.end() && !(*leader)->contiguous()) {
        std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
            return (*leader)->strides[a] < (*leader)->strides[b];
        });
    }

    Walk result{Shape(rank, 1), 1, std::nullopt};
    double stride = 1;
    bool merging = true;
    for (const std::size_t axis : order) {
        if (!result.inner_axis) {
            result.inner_axis = axis;
        }
        const std::size_t inner = *result.inner_axis;
        merging =
            merging && std::all_of(operands.begin(), operands.end(), [&](const Tensor* tensor) {
                return stride_along(*tensor, axis, rank) ==
                       stride_along(*tensor, inner, rank) * stride;
            });
        result.strides[axis] = stride;
        stride *= shape[axis];
        result.run = merging ? std::max(stride, 1.0) : result.run;
    }
    return result;
}

} // namespace gpuadvise::ops
