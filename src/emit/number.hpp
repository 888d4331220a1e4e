#pragma once

#include "emit/writing.hpp"

#include <array>
#include <cstdint>
#include <vector>

namespace gpuadvise::probe {

enum class Language : std::uint8_t { python, cpp };

/// A number that is known before the job runs. It has a value for each size of batch that a
/// script meets: the full and the last one, on the CPU and on the GPU.
struct Number {
    std::array<double, 4> values{};
    bool integer = true;

    Number() = default;
    // NOLINTNEXTLINE(*-explicit-*): a plain number is the same in every batch
    Number(double value, bool is_integer = true)
        : values{value, value, value, value}, integer(is_integer) {}

    bool operator==(const Number& other) const { return values == other.values; }
    [[nodiscard]] bool is(double value) const { return *this == Number(value); }
    [[nodiscard]] bool varies() const { return !is(values[0]); }
    [[nodiscard]] double smallest() const;
    [[nodiscard]] double largest() const;
};

template <typename Function> Number each_of(const Number& a, const Number& b, Function function) {
    Number result(0, a.integer && b.integer);
    for (std::size_t i = 0; i < result.values.size(); ++i) {
        result.values[i] = function(a.values[i], b.values[i]);
    }
    return result;
}

Number operator+(const Number& a, const Number& b);
Number operator-(const Number& a, const Number& b);
Number operator*(const Number& a, const Number& b);

using Shape = std::vector<Number>;

Number elements_of(const Shape& shape);

/// A literal, `batch`, or a choice by the value of `batch`.
Code code_of(const Number& number, const Number& batch, Language language);
Code choice_of(const Code& condition, const Code& yes, const Code& no, Language language);
/// "[3, batch]"
std::string python_shape(const Shape& shape, const Number& batch);

} // namespace gpuadvise::probe
