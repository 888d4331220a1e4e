#include "ops/old.hpp"

#include "gpuadvise/core/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::ops {

void Site::fail(std::string_view message, std::string fix) const {
    throw InputError(expression.place_of(node), fmt::format("stage '{}', code: {}", stage, message),
                     std::move(fix));
}

DType Site::promote(DType a, DType b) const {
    if (keeps_float_width && is_integral(a) != is_integral(b)) {
        return is_integral(a) ? b : a;
    }
    return ops::promote(a, b);
}

const Tensor& Site::dense(const Value& value) const {
    if (!value.is_array()) {
        fail("an array is needed here", "declare it under \"arrays\", or compute it from one");
    }
    if (value.tensor.nonzeros > 0) {
        fail("a sparse matrix can only be multiplied", "write A @ x or A.T @ x");
    }
    return value.tensor;
}

double Site::whole(const Value& value, std::string_view what) const {
    if (!value.is_number() || value.number != std::floor(value.number)) {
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
    if (!(product(shape) <= most_elements)) {
        fail(fmt::format("shape {} is beyond the limit of 1e60 elements", shape_text(shape)),
             "check the sizes");
    }
}

OldArguments::OldArguments(const Site& at_site, std::string_view name, std::vector<Value> values)
    : site(at_site), function(name), values_(std::move(values)) {
    const auto keywords =
        std::stable_partition(values_.begin(), values_.end(),
                              [](const Value& value) { return value.is != Value::Is::keyword; });
    positional_ = static_cast<std::size_t>(keywords - values_.begin());
}

const Value* OldArguments::find(std::size_t position, std::string_view keywords) const {
    const Value* found = position < positional_ ? &values_[position] : nullptr;
    for (std::size_t i = positional_; i < values_.size(); ++i) {
        if (has_word(keywords, values_[i].text)) {
            found = &values_[i].items.front();
        }
    }
    return found != nullptr && found->is != Value::Is::none ? found : nullptr;
}

const Value& OldArguments::at(std::size_t position, std::string_view keywords) const {
    const Value* value = find(position, keywords);
    if (value == nullptr) {
        site.fail(fmt::format("{}() needs at least {} argument{}", function, position + 1,
                              position == 0 ? "" : "s"),
                  "call it as in NumPy");
    }
    return *value;
}

bool OldArguments::flag(std::size_t position, std::string_view keywords) const {
    const Value* value = find(position, keywords);
    return value != nullptr && site.whole(*value, "True or False") != 0;
}

DType OldArguments::dtype(DType otherwise) const {
    const Value* value = find(keyword_only, "dtype");
    return value != nullptr ? site.dtype(*value) : otherwise;
}

std::optional<std::size_t> OldArguments::axis(std::size_t position, std::size_t rank) const {
    const Value* value = find(position, "axis dim dims");
    return value != nullptr ? std::optional(site.axis(*value, rank)) : std::nullopt;
}

Shape OldArguments::sizes(std::size_t position) const {
    const Value* first = find(position, "shape size");
    Shape shape;
    if (first == nullptr) {
        return shape;
    }
    std::span<const Value> values(first, 1);
    if (first->is == Value::Is::tuple) {
        values = first->items;
    } else if (position < positional_ && first == &values_[position]) {
        values = positional().subspan(position);
    }
    for (const Value& value : values) {
        shape.push_back(site.whole(value, "a size"));
    }
    return shape;
}

void OldArguments::check(std::size_t most, std::string_view keywords) const {
    if (positional_ > most) {
        site.fail(fmt::format("{}() takes at most {} argument{} by position", function, most,
                              most == 1 ? "" : "s"),
                  "name the others, as in axis=0");
    }
    for (std::size_t i = positional_; i < values_.size(); ++i) {
        if (!has_word(keywords, values_[i].text)) {
            site.fail(fmt::format("{}() does not take '{}=' here", function, values_[i].text),
                      keywords.empty() ? "leave it out" : fmt::format("it takes: {}", keywords));
        }
    }
}

} // namespace gpuadvise::ops
