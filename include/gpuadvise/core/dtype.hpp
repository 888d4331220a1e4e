#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gpuadvise {

/// The type of an array's elements. Up to complex128, by rising rank in type promotion.
enum class DType : std::uint8_t {
    boolean,
    uint8,
    int8,
    int16,
    int32,
    int64,
    bf16,
    fp16,
    fp32,
    fp64,
    complex64,
    complex128,
    uint16,
    uint32,
    uint64
};

double bytes_of(DType type);
std::string_view name_of(DType type); ///< "fp64", "bool", "complex64"
/// Any usual spelling: "fp64", "float64", "double", "f64". Not "complex", which needs a precision.
std::optional<DType> dtype_named(std::string_view name);

constexpr bool is_complex(DType type) {
    return type == DType::complex64 || type == DType::complex128;
}
constexpr bool is_integral(DType type) {
    return type <= DType::int64 || type >= DType::uint16;
}

} // namespace gpuadvise
