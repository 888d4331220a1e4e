#pragma once

#include "emit/flow.hpp"
#include "emit/writing.hpp"

namespace gpuadvise::emit {

/// Writes calls in the words of one array library. NumPy's also serve CuPy.
class ArrayCode {
public:
    /// `variables` has the identifier of each variable, or the text that stands in its place.
    ArrayCode(ops::Library library, const std::map<std::uint32_t, Code>& variables)
        : library_(library), variables_(&variables) {}

    /// Whether the library has the function or method that a step calls.
    [[nodiscard]] bool has(const Step& step) const;
    /// The value of a step that writes into no array. Throws Unwritable.
    [[nodiscard]] Code expression(const Step& step) const;
    /// A step that writes into its target. Throws Unwritable.
    [[nodiscard]] std::string change(const Step& step) const;

private:
    [[nodiscard]] Code code(const Value& value, bool whole = false) const;
    [[nodiscard]] std::string entries(std::span<const Value> index) const;
    [[nodiscard]] Code index(std::span<const Value> index) const;
    [[nodiscard]] Code operation(const Call& call) const;
    [[nodiscard]] Code attribute(const Call& call) const;
    [[nodiscard]] Code on_host(const Step& step) const;
    [[nodiscard]] Code changed_copy(const Call& call) const;
    [[nodiscard]] bool stays_as_written(const Step& step) const;
    [[nodiscard]] Code as_written(const Call& call) const;
    [[nodiscard]] Code translated(const Step& step) const;

    ops::Library library_;
    const std::map<std::uint32_t, Code>* variables_;
};

} // namespace gpuadvise::emit
