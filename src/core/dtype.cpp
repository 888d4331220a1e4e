#include "gpuadvise/core/dtype.hpp"

#include "core/text.hpp"

#include <array>

namespace gpuadvise {
namespace {

struct DTypeFacts {
    double bytes;
    std::array<std::string_view, 6> names; ///< the usual one first
};

// In the order of the enum.
constexpr std::array<DTypeFacts, 15> dtype_facts{{
    {1, {"bool", "boolean", "bool_"}},
    {1, {"uint8", "u8", "ubyte"}},
    {1, {"int8", "i8"}},
    {2, {"int16", "i16", "short"}},
    {4, {"int32", "i32"}},
    {8, {"int64", "i64", "long"}},
    {2, {"bf16", "bfloat16"}},
    {2, {"fp16", "float16", "f16", "half"}},
    {4, {"fp32", "float32", "f32", "single", "real*4"}},
    {8, {"fp64", "float64", "f64", "double", "real*8"}},
    {8, {"complex64", "c64", "cfloat", "csingle"}},
    {16, {"complex128", "c128", "cdouble"}},
    {2, {"uint16", "u16", "ushort"}},
    {4, {"uint32", "u32"}},
    {8, {"uint64", "u64"}},
}};

} // namespace

double bytes_of(DType type) {
    return dtype_facts.at(static_cast<std::size_t>(type)).bytes;
}

std::string_view name_of(DType type) {
    return dtype_facts.at(static_cast<std::size_t>(type)).names.front();
}

std::optional<DType> dtype_named(std::string_view name) {
    std::string form = keyword_form(name);
    for (const std::string_view prefix : {"np.", "numpy.", "jnp.", "cp.", "torch."}) {
        if (form.starts_with(prefix)) {
            form.erase(0, prefix.size());
        }
    }
    for (std::size_t i = 0; i < dtype_facts.size() && !form.empty(); ++i) {
        for (const std::string_view spelling : dtype_facts.at(i).names) {
            if (spelling == form) {
                return static_cast<DType>(i);
            }
        }
    }
    return std::nullopt;
}

} // namespace gpuadvise
