#include "ops/names.hpp"
#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

// Attributes, constants, and objects that are only subscripted.
namespace gpuadvise::ops {
namespace {

std::optional<Value> field_of(const Value& tuple, std::string_view name) {
    std::string_view fields = tuple.text;
    for (const Value& item : tuple.items) {
        if (take_until(fields, " ") == name) {
            return item;
        }
    }
    return std::nullopt;
}

/// Of np.finfo() and np.iinfo().
std::optional<Value> limit_of(DType type, std::string_view name) {
    const double bits = 8 * bytes_of(real_part(type));
    double largest = std::exp2(is_unsigned(type) ? bits : bits - 1) - 1;
    double digits = 0;
    double exponent = 0;
    if (!is_integral(type)) {
        const double exponent_bits = type == DType::fp16 ? 5 : (bits == 64 ? 11 : 8);
        digits = bits - exponent_bits - 1;
        exponent = std::exp2(exponent_bits - 1) - 1;
        largest = (2 - std::exp2(-digits)) * std::exp2(exponent);
    }
    const DType dtype = is_integral(type) ? DType::int64 : DType::fp64;
    if (name == "max" || name == "min") {
        const double least = is_unsigned(type) ? 0 : -largest - (is_integral(type) ? 1 : 0);
        return Value::of(name == "max" ? largest : least, dtype);
    }
    if (name == "eps" || name == "tiny") {
        return Value::of(std::exp2(name == "eps" ? -digits : 1 - exponent), dtype);
    }
    return name == "bits" ? std::optional(Value::integer(bits)) : std::nullopt;
}

std::optional<Value> figure_of(const Tensor& tensor, std::string_view name) {
    if (name == "shape") {
        return tuple_of(tensor.shape);
    }
    if (has_word("size nnz", name)) {
        return Value::integer(tensor.nonzeros > 0 ? tensor.nonzeros : tensor.elements());
    }
    if (name == "ndim") {
        return Value::integer(static_cast<double>(tensor.rank()));
    }
    if (has_word("itemsize nbytes", name)) {
        return Value::integer(name == "nbytes" ? tensor.bytes() : bytes_of(tensor.dtype));
    }
    if (has_word("dtype type", name)) {
        return Value::type(tensor.dtype);
    }
    if (has_word("is_cuda requires_grad", name)) {
        return Value::truth(name == "is_cuda");
    }
    return name == "device" ? std::optional(opaque("device")) : std::nullopt;
}

std::optional<Value> view_of(const Site& site, const Value& owner, std::string_view name) {
    const Tensor& tensor = owner.tensor;
    if (name == "real" || name == "imag") {
        return call(site, name, {owner});
    }
    if (has_word("T H mT mH", name)) {
        if (owner.is_number()) {
            return owner;
        }
        const Value turned =
            name.size() == 1 || is_sparse(owner)
                ? as_view(site, reversed_axes(tensor))
                : call(site, "swapaxes", {owner, Value::integer(-1), Value::integer(-2)});
        // PyTorch conjugates lazily, inside whatever reads the view.
        const bool conjugates =
            name.ends_with('H') && is_complex(tensor.dtype) && site.runs() != Library::torch;
        return conjugates ? call(site, "conj", {turned}) : turned;
    }
    if (is_sparse(owner) && has_word("data indices indptr", name)) {
        Tensor part = tensor;
        part.shape = {name == "indptr" ? tensor.shape[0] + 1 : tensor.nonzeros};
        part.strides = {1};
        part.nonzeros = 0;
        part.dtype = name == "data" ? tensor.dtype : DType::int32;
        part.part = true;
        return as_view(site, std::move(part));
    }
    if (name == "flat") {
        return as_view(site, flattened(site, site.dense(owner)));
    }
    if (name == "at") {
        return Value{.is = Value::Is::at, .tensor = site.dense(owner)};
    }
    return name == "data" ? std::optional(owner) : std::nullopt;
}

/// The points of one slice of np.mgrid or np.r_.
Value points_of(const Site& site, const Value& slice) {
    if (slice.is != Value::Is::slice) {
        site.fail("a grid is made of slices", "write np.mgrid[0:n, 0:m]");
    }
    const Value start = slice.items[0].is_none() ? Value::integer(0) : slice.items[0];
    const Value step = slice.items[2].is_none() ? Value::integer(1) : slice.items[2];
    if (is_complex(step.tensor.dtype)) {
        site.fail("the count of an imaginary step is not read", "write np.meshgrid of np.linspace");
    }
    return call(site, "arange", {start, slice.items[1], step});
}

} // namespace

std::optional<Value> further_results(const Site& site, const Value& value) {
    const std::vector<Operation>& operations = site.builder.graph().operations;
    if (!value.is_array() || value.text.empty() || !value.tensor.nameless || operations.empty() ||
        operations.back().result != value.tensor.buffer) {
        return std::nullopt;
    }
    return value.text == "solution" ? least_squares_results(site, value.tensor)
                                    : with_positions(site, value.tensor);
}

Value opaque_subscript(const Site& site, const Value& base, std::span<const Value> indices) {
    if (base.text == "s_") {
        return indices.size() == 1 ? indices[0] : Value::of({indices.begin(), indices.end()});
    }
    if (!has_word("mgrid ogrid r_ c_", base.text)) {
        return base;
    }
    const bool grid = base.text.ends_with("grid");
    std::vector<Value> lines;
    lines.reserve(indices.size() + 2);
    for (const Value& index : indices) {
        lines.push_back(grid || index.is == Value::Is::slice ? points_of(site, index)
                                                             : call(site, "atleast_1d", {index}));
    }
    if (!grid) {
        return call(site, base.text == "r_" ? "concatenate" : "column_stack", {Value::of(lines)});
    }
    if (lines.size() == 1) {
        return lines.front();
    }
    DType common = DType::int64;
    for (const Value& line : lines) {
        common = is_integral(line.tensor.dtype) ? common : line.tensor.dtype;
    }
    std::ranges::for_each(lines, [&](Value& line) { line.tensor.dtype = common; });
    lines.push_back(Value::keyword("indexing", {.is = Value::Is::text, .text = "ij"}));
    lines.push_back(Value::keyword(base.text == "ogrid" ? "sparse" : "copy",
                                   Value::truth(base.text == "ogrid")));
    Value grids = call(site, "meshgrid", std::move(lines));
    return base.text == "ogrid" ? grids : call(site, "stack", {grids});
}

Value attribute(const Site& site, const Value& owner, std::string_view name) {
    std::optional<Value> found;
    if (owner.is_tuple()) {
        found = field_of(owner, name);
    } else if (owner.is == Value::Is::opaque) {
        found = owner.text == "limits" ? limit_of(owner.tensor.dtype, name) : owner;
    } else if (owner.is == Value::Is::dtype) {
        found = figure_of(owner.tensor, name);
    } else if (owner.is_array() && !owner.text.empty() && has_word("values solution", name)) {
        found = Value::of(owner.tensor);
    } else if (const auto all = name == "indices" ? further_results(site, owner) : std::nullopt) {
        found = field_of(*all, name);
    } else if (owner.is_array() || owner.is_number()) {
        found = figure_of(owner.tensor, name);
        found = found ? found : view_of(site, owner, name);
    }
    if (!found && name == "grad") {
        fail_unknown(site, name);
    }
    if (!found) {
        site.fail(
            fmt::format("unknown attribute '.{}'", name),
            "arrays have .T, .shape, .size, .ndim, .real, .imag and .dtype; a method needs ()");
    }
    return *found;
}

std::vector<Value> unpack(const Site& site, const Value& value, std::size_t count) {
    std::vector<Value> items = value.items;
    if (value.is == Value::Is::opaque) {
        items.assign(count, value);
    } else if (const std::optional<Value> all = further_results(site, value)) {
        items = all->items;
    } else if (value.is_array() && value.tensor.rank() > 0 &&
               value.tensor.shape.front() == static_cast<double>(count)) {
        for (std::size_t row = 0; row < count; ++row) {
            const Value index = Value::integer(static_cast<double>(row));
            items.push_back(subscript(site, Value::of(value.tensor), {&index, 1}));
        }
    } else if (!value.is_tuple()) {
        items = {value};
    }
    if (items.size() != count) {
        site.fail(fmt::format("{} names cannot take {} result(s)", count, items.size()),
                  "give one name for each result");
    }
    return items;
}

std::optional<Value> library_constant(std::string_view module, std::string_view name,
                                      DType precision) {
    const Name from = module_name(module);
    if (!from.path.empty() || !(module.empty() || has_word("np jnp torch math scipy", from.root))) {
        return std::nullopt;
    }
    const bool bare = module.empty();
    if (has_word("pi e inf", name) || (!bare && has_word("tau Inf infty euler_gamma", name))) {
        const double finite = name.starts_with('e')
                                  ? (name == "e" ? std::numbers::e : std::numbers::egamma)
                                  : std::numbers::pi * (name == "tau" ? 2 : 1);
        return Value::of(name.substr(1, 2) == "nf" ? std::numeric_limits<double>::infinity()
                                                   : finite,
                         DType::fp64);
    }
    if (!bare && has_word("nan NaN", name)) {
        return unknown_number(DType::fp64);
    }
    if (!bare && name == "newaxis") {
        return Value{};
    }
    for (const std::string_view object : {"mgrid", "ogrid", "r_", "c_", "s_"}) {
        if (!bare && name == object) {
            return opaque(object);
        }
    }
    if (from.root == "torch" && (name == "float" || name == "int")) {
        return Value::type(name == "float" ? DType::fp32 : DType::int32);
    }
    if (has_word("int intp int_", name)) {
        return Value::type(DType::int64);
    }
    if (has_word("float float_ complex", name)) {
        return Value::type(name == "complex" ? complex_of(precision) : precision);
    }
    const std::optional<DType> dtype = dtype_named(name == "intc" ? "int32" : name);
    return dtype ? std::optional(Value::type(*dtype)) : std::nullopt;
}

} // namespace gpuadvise::ops
