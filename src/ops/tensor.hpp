#pragma once

#include "gpuadvise/core/dtype.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// Shapes, strides and types, by NumPy's rules. Sizes are doubles, so they never wrap.
namespace gpuadvise::ops {

using Shape = std::vector<double>;

/// The cube of this, times any loop count, is still finite.
inline constexpr double most_elements = 1e60;

/// An array, or a view of one.
struct Tensor {
    Shape shape;
    Shape strides; ///< in elements
    DType dtype = DType::fp64;
    std::uint32_t buffer = 0;
    double nonzeros = 0; ///< above 0 for a CSR matrix
    bool banded = false;
    bool part = false;          ///< a slice of its buffer
    bool nameless = false;      ///< an operator's result that nothing else refers to
    bool negatives = false;     ///< its elements are likely to have both signs
    bool batch_wide = false;    ///< it comes from a batched array
    bool one_item = false;      ///< it comes from item 0 of a batched array alone
    std::uint32_t variable = 0; ///< numbers the values of a program; a rule leaves it alone

    [[nodiscard]] std::size_t rank() const { return shape.size(); }
    [[nodiscard]] double elements() const;
    /// Fewer than elements() where a view repeats them, as a broadcast or a sliding window does.
    [[nodiscard]] double distinct() const;
    [[nodiscard]] double bytes() const;
    [[nodiscard]] bool contiguous() const; ///< in row-major order
};

double product(std::span<const double> sizes);
Shape row_major(const Shape& shape);
std::string shape_text(const Shape& shape); ///< "(200000, 200)"
std::optional<Shape> broadcast(const Shape& a, const Shape& b);

constexpr bool is_unsigned(DType type) {
    return type == DType::uint8 || type >= DType::uint16;
}
/// The one of higher rank, which unlike promote() is always one of the two.
DType higher(DType a, DType b);
DType promote(DType a, DType b);
DType floating(DType type); ///< what a maths function gives
DType real_part(DType type);
DType complex_of(DType type);

/// How a loop over `shape` walks its operands.
struct Walk {
    Shape strides;  ///< of a result that keeps the operands' order in memory
    double run = 1; ///< the length of the inner loop, after merging axes that all operands allow
    std::optional<std::size_t> inner_axis;
};
Walk walk(const Shape& shape, std::span<const Tensor* const> operands);

/// An operand's stride along an axis of the loop's `rank` axes; 0 where it is broadcast.
double stride_along(const Tensor& tensor, std::size_t axis, std::size_t rank);

} // namespace gpuadvise::ops
