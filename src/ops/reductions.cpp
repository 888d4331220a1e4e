#include "ops/rules.hpp"

#include <algorithm>
#include <array>
#include <cmath>

// Reductions and scans.
namespace gpuadvise::ops {
namespace {

DType reduced_type(const Arguments& arguments, DType type) {
    const Gives gives = arguments.row.gives;
    if (gives == Gives::widened && is_unsigned(type) && arguments.site.types() != Library::torch) {
        return arguments.dtype(DType::uint64);
    }
    return arguments.dtype(gives == Gives::floating ? mean_type(arguments.site, type)
                                                    : result_type(gives, type));
}

Tensor combine(const Site& site, Function function, Tensor a, Tensor b, bool in_place) {
    a.nameless = in_place;
    b.nameless = false;
    const std::array operands{Value::of(std::move(a)), Value::of(std::move(b))};
    return elementwise(site, function, Gives::same, operands).tensor;
}

Value reduction(const Arguments& arguments) {
    const Value& given = arguments.first();
    if (!given.is_array() && all_numbers(given.each())) {
        return fold(arguments, given.each());
    }
    if (given.is_tuple() && arguments.bare() && arguments.name == "sum" && given.text.empty()) {
        return arguments.run("total = a[0]\nfor x in a[1:]:\n    total = total + x\nreturn total");
    }
    const Tensor operand = arguments.array("a");
    return Value::of(arguments.site.builder.reduce(
        arguments.row.function, operand, reduced_axes(arguments, operand.rank()),
        arguments.flag("keepdims"), reduced_type(arguments, operand.dtype)));
}

/// PyTorch's max(x, dim).
Value extreme_pair(const Arguments& arguments) {
    Value values = reduction(arguments);
    if (arguments.written("axis") || !values.is_array()) {
        values.text = "pair"; // NumPy's spelling, so it is likely to be used as NumPy's result is
        return values;
    }
    return with_positions(arguments.site, values.tensor);
}

Value numpy_extreme(const Arguments& arguments) {
    return arguments.written("dim") && arguments.site.method && !arguments.name.starts_with('a')
               ? extreme_pair(arguments)
               : reduction(arguments);
}

/// Python's max(a, b), except that a whole number after an array with axes is an axis.
Value bare_extreme(const Arguments& arguments) {
    const bool most = arguments.name == "max";
    const Value& first = arguments.first();
    const std::vector<Value>& others = arguments["others"].items;
    std::vector<Value> all(first.each().begin(), first.each().end());
    all.insert(all.end(), others.begin(), others.end());
    if (!all.empty() && all_numbers(all)) {
        return fold(arguments, all);
    }
    const bool by_axis = others.size() == 1 && first.tensor.rank() > 0 && !others[0].is_array() &&
                         (!others[0].is_number() || is_integral(others[0].tensor.dtype));
    if (by_axis || all.size() <= 1) {
        Value values = arguments.run(most ? "amax(a, axis, keepdims=keepdims)"
                                          : "amin(a, axis, keepdims=keepdims)",
                                     {{"a", all.size() == 1 ? all[0] : first},
                                      {"axis", by_axis ? others[0] : arguments["axis"]}});
        values.text = arguments.written("dim") ? "pair" : "values";
        return values;
    }
    Value result = all.front();
    for (const Value& next : std::span(all).subspan(1)) {
        result =
            arguments.run(most ? "maximum(a, b)" : "minimum(a, b)", {{"a", result}, {"b", next}});
    }
    return result;
}

Value variance(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    const std::vector<bool> axes = reduced_axes(arguments, operand.rank());
    const DType dtype = arguments.dtype(mean_type(site, operand.dtype));
    const Tensor mean = site.builder.reduce(F::sum, operand, axes, true, dtype);
    const Tensor deviation = combine(site, F::arithmetic, operand, mean, false);
    const Tensor squares = combine(site, F::arithmetic, deviation, deviation, true);
    const Tensor sum =
        site.builder.reduce(F::sum, squares, axes, arguments.flag("keepdims"), real_part(dtype));
    site.builder.last().untuned = true;
    return Value::of(site.builder.map(arguments.row.function, sum, sum.dtype));
}

Value vector_norm(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    const DType dtype = real_part(mean_type(site, operand.dtype));
    const double order = arguments["ord"].is_number() ? arguments["ord"].number : 2;
    const bool keeps = arguments.flag("keepdims");
    if (order == 2 && arguments.find("axis") == nullptr && !keeps && !is_integral(operand.dtype)) {
        const Value flat = Value::of(flattened(site, operand));
        return Value::of(site.builder.map(F::sqrt, matrix_product(site, flat, flat).tensor, dtype));
    }
    const bool plain = order == 2 || order == 1 || order == 0 || std::isinf(order);
    const Tensor powers = site.builder.map(plain ? F::arithmetic : F::power, operand, dtype);
    const Tensor sum = site.builder.reduce(std::isinf(order) ? F::extreme : F::sum, powers,
                                           reduced_axes(arguments, operand.rank()), keeps, dtype);
    return Value::of(
        plain && order != 2 ? sum : site.builder.map(plain ? F::sqrt : F::power, sum, dtype));
}

Value any_norm(const Arguments& arguments) {
    const Value& order = arguments["ord"];
    const Tensor& operand = arguments.first().tensor;
    const bool of_matrix = arguments.find("axis") == nullptr ? operand.rank() == 2
                                                             : arguments["axis"].items.size() == 2;
    if (!of_matrix || (order.text != "nuc" && std::abs(order.number) != 2)) {
        return vector_norm(arguments);
    }
    const Tensor values = singular_values(arguments);
    std::vector<bool> axes(values.rank());
    axes.back() = true;
    Tensor result = arguments.site.builder.reduce(F::sum, values, axes, false, values.dtype);
    for (int kept = arguments.flag("keepdims") ? 2 : 0; kept > 0; --kept) {
        result = with_axis(result, result.rank());
    }
    return Value::of(std::move(result));
}

Value softmax_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    const std::vector<bool> axes = reduced_axes(arguments, operand.rank());
    const bool as_exp = site.module == "scipy.special" && arguments.name != "logsumexp";
    const DType dtype =
        arguments.dtype(as_exp ? floating(operand.dtype) : mean_type(site, operand.dtype));
    const Tensor peak = site.builder.reduce(F::extreme, operand, axes, true, operand.dtype);
    const Tensor shifted = combine(site, F::arithmetic, operand, peak, false);
    const Tensor weights = site.builder.map(F::exp, shifted, dtype);
    const bool reduces = arguments.name == "logsumexp";
    const Tensor sum =
        site.builder.reduce(F::sum, weights, axes, !reduces || arguments.flag("keepdims"), dtype);
    if (arguments.name == "softmax") {
        return Value::of(combine(site, F::divide, weights, sum, false));
    }
    const Tensor logarithm = site.builder.map(F::log, sum, dtype);
    return Value::of(reduces ? logarithm : combine(site, F::arithmetic, shifted, logarithm, false));
}

Value scan_rule(const Arguments& arguments) {
    const Tensor operand = arguments.array("a");
    const std::optional<std::size_t> axis = arguments.axis(operand.rank());
    const bool keeps_type =
        arguments.site.types() == Library::jax && operand.dtype != DType::boolean;
    const std::array operands{&operand};
    const Tensor result = arguments.site.builder.routine(
        work_along(Kind::scan, operand, axis), operands,
        axis ? operand.shape : Shape{operand.elements()},
        keeps_type ? arguments.dtype(operand.dtype) : reduced_type(arguments, operand.dtype));
    if (!has_word("cummax cummin", arguments.name)) {
        return Value::of(result);
    }
    return Value::named(
        "values indices",
        {Value::of(result), Value::of(arguments.site.builder.also(result.shape, DType::int64))});
}

Value differences(const Arguments& arguments) {
    const Site& site = arguments.site;
    Tensor result = arguments.array("a");
    const std::size_t axis = site.axis(arguments["axis"], result.rank());
    std::vector<Tensor> parts{result};
    for (const std::string_view end : {"prepend", "append"}) {
        if (arguments.find(end) != nullptr) {
            const Tensor more = arguments.array(end);
            parts.push_back(
                more.rank() > 0 ? more : expanded(site, more, narrowed(result, axis, 1).shape));
        }
    }
    result = parts.size() > 1 ? joined(site, parts, axis, false) : result;
    constexpr double most_orders = 64;
    const double order = arguments.whole("n");
    if (order > most_orders) {
        site.fail("diff() is beyond the limit of 64 orders", "the axis is given as axis=");
    }
    for (int done = 0; done < order; ++done) {
        const Tensor shorter = narrowed(result, axis, std::max(0.0, result.shape[axis] - 1));
        result = combine(site, F::arithmetic, shorter, shorter, false);
    }
    return Value::of(std::move(result));
}

Value segment_sums(const Arguments& arguments) {
    const Tensor operand = arguments.array("a");
    const Tensor starts = arguments.array("index");
    const std::size_t axis = arguments.site.axis(arguments["axis"], operand.rank());
    Shape shape = operand.shape;
    shape[axis] = starts.elements();
    const std::array operands{&operand, &starts};
    return Value::of(arguments.site.builder.routine(work_along(Kind::scan, operand, axis), operands,
                                                    shape, reduced_type(arguments, operand.dtype)));
}

constexpr std::string_view summing =
    "a, axis=None, dtype=None, out=None, keepdims=False, initial=None, where=None";
constexpr std::string_view picking =
    "a, axis=None, out=None, keepdims=False, initial=None, where=None";
constexpr std::string_view torch_reducing = "a, axis=None, keepdims=False, *, dtype=None";
constexpr std::string_view spreading =
    "a, axis=None, dtype=None, out=None, ddof|correction=0, keepdims=False, *, unbiased=None";
constexpr std::string_view torch_spreading =
    "a, axis=None, unbiased=None, keepdims=False, *, ddof|correction=1";
constexpr std::string_view by_ufunc = "a, axis=0, dtype=None, out=None, keepdims=False";
constexpr std::string_view python_extreme = "a, *others, axis=None, keepdims=False, default=None";
constexpr std::string_view scanning = "a, axis=None, dtype=None, out=None";

constexpr Row reducing(std::string_view names, std::string_view signature, Function function,
                       Gives gives, Rule rule = reduction) {
    return row(names, signature, rule).costs(function, gives).torch(torch_reducing);
}

constexpr std::array reduction_rows{
    reducing("sum *sum", summing, F::sum, Gives::widened),
    reducing("prod *prod", summing, F::sum, Gives::widened),
    reducing("mean *mean", summing, F::sum, Gives::floating)
        .steps(3)
        .spelled("torch: torch.mean(a, dim=axis, keepdim=keepdims, dtype=result_dtype)"),
    row("max", python_extreme, bare_extreme),
    row("min", python_extreme, bare_extreme),
    reducing("amax +max *amax", picking, F::extreme, Gives::same, numpy_extreme),
    reducing("amin +min *amin", picking, F::extreme, Gives::same, numpy_extreme),
    row("torch.max", "a", reduction).costs(F::extreme).spelled("all: $max(a)"),
    row("torch.min", "a", reduction).costs(F::extreme).spelled("all: $min(a)"),
    row("torch.max", "a, other: array", "maximum(a, other)"),
    row("torch.min", "a, other: array", "minimum(a, other)"),
    row("torch.max", "a, axis, keepdims=False", extreme_pair)
        .costs(F::extreme)
        .spelled(
            "numpy jax: ($max(a, axis, keepdims=keepdims), $argmax(a, axis, keepdims=keepdims))"),
    row("torch.min", "a, axis, keepdims=False", extreme_pair)
        .costs(F::extreme)
        .spelled(
            "numpy jax: ($min(a, axis, keepdims=keepdims), $argmin(a, axis, keepdims=keepdims))"),
    reducing("any *any", picking, F::extreme, Gives::boolean),
    reducing("all *all", picking, F::extreme, Gives::boolean),
    reducing("argmin *argmin +nanargmin", picking, F::arg_extreme, Gives::index),
    reducing("argmax *argmax +nanargmax", picking, F::arg_extreme, Gives::index),
    row("np.add.reduce jnp.add.reduce np.multiply.reduce", by_ufunc, reduction)
        .costs(F::sum, Gives::widened)
        .spelled("torch: torch.sum(a, axis, keepdims)"),
    row("np.maximum.reduce jnp.maximum.reduce np.minimum.reduce", by_ufunc, reduction)
        .costs(F::extreme)
        .spelled("torch: torch.amax(a, axis, keepdims)"),
    row("np.add.reduceat", "a, index|indices, axis=0", segment_sums).costs(F::sum, Gives::widened),
    row("var *var", spreading, variance)
        .costs(F::divide)
        .steps(15)
        .torch(torch_spreading)
        .spelled("torch: torch.var(a, dim=axis, correction=int(ddof), keepdim=keepdims); "
                 "numpy jax: $var(a, axis=axis, dtype=dtype, ddof=ddof, keepdims=keepdims)"),
    row("std *std", spreading, variance)
        .costs(F::sqrt)
        .steps(15)
        .torch(torch_spreading)
        .spelled("torch: torch.std(a, dim=axis, correction=int(ddof), keepdim=keepdims); "
                 "numpy jax: $std(a, axis=axis, dtype=dtype, ddof=ddof, keepdims=keepdims)"),
    row("norm *linalg.norm scipy.linalg.norm", "a|x, ord|p=None, axis=None, keepdims=False",
        any_norm)
        .steps(1)
        .spelled("torch: torch.linalg.norm(a, ord=ord, dim=axis, keepdim=keepdims)"),
    row("vector_norm *linalg.vector_norm torch.norm .norm",
        "a|x, ord|p=2, axis=None, keepdims=False", vector_norm)
        .steps(1)
        .spelled("torch: torch.linalg.vector_norm(a, ord=ord, dim=axis, keepdim=keepdims); "
                 "numpy: np.linalg.norm(a.ravel() if axis is None else a, None if ord == 2 else "
                 "ord, axis).reshape(result_shape)"),
    row("softmax scipy.special.softmax jsp.special.softmax", "a|x, axis=None, dtype=None",
        softmax_rule)
        .fused(in_torch)
        .spelled("torch: torch.softmax(a, axis) if axis is not None else "
                 "torch.softmax(a.ravel(), 0).reshape(a.shape); numpy: "
                 "scipy.special.softmax(a, axis); jax: jax.nn.softmax(a, axis)"),
    row("torch.softmax F.softmax torch.special.softmax jax.nn.softmax", "a|x, axis=-1, dtype=None",
        softmax_rule)
        .fused(in_torch)
        .spelled("numpy: scipy.special.softmax(a, axis); torch: torch.softmax(a, axis)"),
    row("log_softmax torch.log_softmax F.log_softmax jax.nn.log_softmax",
        "a|x, axis=-1, dtype=None", softmax_rule)
        .fused(in_torch)
        .spelled("numpy: scipy.special.log_softmax(a, axis); torch: torch.log_softmax(a, axis)"),
    row("scipy.special.log_softmax", "a|x, axis=None", softmax_rule),
    row("logsumexp scipy.special.logsumexp torch.logsumexp jsp.special.logsumexp jax.nn.logsumexp",
        "a, axis=None, b=None, keepdims=False", softmax_rule)
        .torch(torch_reducing)
        .spelled("torch: torch.logsumexp(a, tuple(range(a.ndim)) if axis is None else axis, "
                 "keepdim=keepdims)"),

    row("cumsum *cumsum", scanning, scan_rule)
        .costs(F::sum, Gives::widened)
        .spelled("torch: torch.cumsum(a.ravel() if axis is None else a, axis or 0, dtype=dtype)"),
    row("cumprod *cumprod", scanning, scan_rule)
        .costs(F::sum, Gives::widened)
        .spelled("torch: torch.cumprod(a.ravel() if axis is None else a, axis or 0, dtype=dtype)"),
    row("np.add.accumulate np.multiply.accumulate", "a, axis=0, dtype=None, out=None", scan_rule)
        .costs(F::sum, Gives::widened)
        .spelled("torch jax: $cumsum(a, axis)"),
    row("np.maximum.accumulate jnp.maximum.accumulate", "a, axis=0, dtype=None, out=None",
        scan_rule)
        .spelled("torch: torch.cummax(a, axis).values"),
    row("np.minimum.accumulate jnp.minimum.accumulate", "a, axis=0, dtype=None, out=None",
        scan_rule)
        .spelled("torch: torch.cummin(a, axis).values"),
    row("torch.cummax torch.cummin", "a, axis", scan_rule),
    row("torch.logcumsumexp", "a, axis", "log(cumsum(exp(a), axis))").fused(in_torch),
    row("diff *diff", "a, n=1, axis=-1, prepend=None, append=None", differences).steps(3),
};

} // namespace

std::vector<bool> reduced_axes(const Arguments& arguments, std::size_t rank) {
    const Value* given = arguments.find("axis");
    std::vector<bool> axes(rank, given == nullptr);
    if (given != nullptr && rank > 0) {
        for (const std::size_t axis : axes_of(arguments.site, *given, rank)) {
            axes[axis] = true;
        }
    }
    return axes;
}

Work work_along(Kind kind, const Tensor& operand, std::optional<std::size_t> axis) {
    Work work{.kind = kind, .dtype = operand.dtype, .elements = operand.elements()};
    work.length = std::max(1.0, work.elements);
    if (axis) {
        along_axis(work, operand, *axis);
    }
    work.flops = work.elements;
    work.strided = work.inner > 1 ? work.elements : 0;
    return work;
}

Value with_positions(const Site& site, const Tensor& values) {
    Operation& operation = site.builder.last();
    operation.with_indices = operation.kind == Kind::sort;
    operation.function = operation.kind == Kind::reduce ? F::arg_extreme : operation.function;
    return Value::named(
        "values indices",
        {Value::of(values), Value::of(site.builder.also(values.shape, DType::int64))});
}

Family reductions_family() {
    return {"Reductions and scans", reduction_rows};
}

} // namespace gpuadvise::ops
