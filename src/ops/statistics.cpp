#include "ops/rules.hpp"

#include <array>

// Functions that the libraries themselves write in array code.
namespace gpuadvise::ops {
namespace {

/// Central differences inside, and one-sided ones at both ends, for each axis.
Value gradient_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("f");
    const std::vector<bool> axes = reduced_axes(arguments, operand.rank());
    std::vector<Value> results;
    for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
        if (!axes[axis]) {
            continue;
        }
        const Value whole = call(
            site, "empty", {tuple_of(operand.shape), Value::type(mean_type(site, operand.dtype))});
        Tensor result = whole.tensor;
        for (const double length : {std::max(0.0, operand.shape[axis] - 2), 1.0, 1.0}) {
            const Value side = Value::of(narrowed(operand, axis, length));
            const Value slope = call(
                site, "divide", {call(site, "subtract", {side, side}), Value::of(2, DType::fp64)});
            result.buffer = assign(site, narrowed(result, axis, length), {}, slope, false).buffer;
        }
        results.push_back(Value::of(std::move(result)));
    }
    const bool single = results.size() == 1 && arguments.library != Library::torch;
    return single ? results.front() : Value::of(std::move(results));
}

/// NumPy works a covariance out in fp64, whatever it is given.
Value covariance(const Arguments& arguments) {
    const DType type = arguments.array("m").dtype;
    const DType dtype = arguments.site.types() == Library::numpy ? promote(type, DType::fp64)
                                                                 : inexact(arguments.site, type);
    const Value matrix = arguments.run(
        "x = atleast_2d(m)\n"
        "x = x if rowvar or m.ndim == 1 else x.T\n"
        "if y is not None:\n"
        "    x = concatenate((x, atleast_2d(y) if rowvar or y.ndim == 1 else y.T))\n"
        "x = asarray(x, dtype)\n"
        "x = x - mean(x, 1, keepdims=True)\n"
        "return x @ x.T / x.shape[1]",
        {{"dtype", Value::type(arguments.dtype(dtype))},
         {"y", arguments["y"]},
         {"rowvar", Value::truth(!arguments.given("rowvar") || arguments.flag("rowvar"))}});
    return arguments.run(
        arguments.name == "cov"
            ? "squeeze(c)"
            : "s = sqrt(diagonal(c))\nreturn squeeze(clip(c / s[:, None] / s, -1, 1))",
        {{"c", matrix}});
}

constexpr std::string_view nan_options = "a, axis=None, *, keepdims=False";
constexpr std::string_view nan_spread_options = "a, axis=None, *, ddof=0, keepdims=False";

constexpr std::array statistics_rows{
    row("nansum *nansum", nan_options, "sum(where(isnan(a), 0, a), axis, keepdims=keepdims)")
        .fused(in_torch),
    row("nanmean *nanmean", nan_options, "mean(where(isnan(a), 0, a), axis, keepdims=keepdims)")
        .steps(10),
    row("nanmax +nanmax", nan_options, "amax(a, axis, keepdims=keepdims)").steps(5),
    row("nanmin +nanmin", nan_options, "amin(a, axis, keepdims=keepdims)").steps(5),
    row("+nanvar", nan_spread_options, "var(where(isnan(a), 0, a), axis, keepdims=keepdims)")
        .steps(10),
    row("+nanstd", nan_spread_options, "std(where(isnan(a), 0, a), axis, keepdims=keepdims)")
        .steps(10),
    row("*count_nonzero", nan_options,
        "sum(a if a.dtype == 'bool' else a != 0, axis, keepdims=keepdims)"),
    row("ptp +ptp", nan_options,
        "amax(a, axis, keepdims=keepdims) - amin(a, axis, keepdims=keepdims)"),
    row("torch.aminmax", "a, *, axis=None, keepdims=False",
        "(amin(a, axis, keepdims=keepdims), amax(a, axis, keepdims=keepdims))")
        .fused(in_torch),
    row("torch.var_mean torch.std_mean", "a, axis=None, *, correction|unbiased=1, keepdims=False",
        "(var(a, axis, keepdims=keepdims), mean(a, axis, keepdims=keepdims))")
        .fused(in_torch)
        .spelled("torch: torch.var_mean(a, dim=axis, keepdim=keepdims)"),
    row("average +average", "a, axis=None, weights=None, *, keepdims=False",
        "if weights is None:\n"
        "    return mean(a, axis, keepdims=keepdims)\n"
        "w = asarray(weights)\n"
        "if w.ndim == a.ndim:\n"
        "    return sum(a * w, axis, keepdims=keepdims) / sum(w, axis, keepdims=keepdims)\n"
        "w = w.reshape(w.shape + (1,) * (a.ndim - 1 - axis % a.ndim))\n"
        "return sum(a * w, axis, keepdims=keepdims) / sum(w)")
        .steps(8),
    row("cov *cov", "m, y=None, rowvar=True, bias=False, ddof=None, *, dtype=None", covariance)
        .steps(20)
        .torch("m, *, ddof|correction=1"),
    row("*corrcoef", "m|x, y=None, rowvar=True, *, dtype=None", covariance).steps(30).torch("m"),
    row("trapezoid trapz *trapezoid scipy.integrate.trapezoid", "y, x=None, dx=1.0, axis=-1",
        "v = moveaxis(y, axis, -1)\n"
        "if x is not None:\n"
        "    dx = diff(x if x.ndim == 1 else moveaxis(x, axis, -1))\n"
        "return sum(dx * (v[..., 1:] + v[..., :-1]) / 2.0, -1)")
        .steps(5),
    row("*gradient", "f, *spacing, axis=None, edge_order=1", gradient_rule)
        .steps(20)
        .spelled("numpy jax: $gradient(f, axis=axis); torch: torch.gradient(f, dim=axis)"),
    row("+polyval", "p, x",
        "y = zeros_like(x)\nfor k in range(len(p)):\n    y = y * x + p[k]\nreturn y"),
    row("+polyfit", "x, y, deg", "np.linalg.lstsq(vander(x, deg + 1), y)[0]").steps(30),
    row("*allclose", "a, b|other, rtol=1e-5, atol=1e-8, equal_nan=False",
        "bool(all(isclose(a, b, rtol, atol)))"),
    row("+array_equal torch.equal", "a, b|other", "a.shape == b.shape and bool(all(a == b))"),
    row("+unwrap", "x|p, *, axis=-1, period=6.283",
        "d = (x - roll(x, 1, axis)) * 1.0\n"
        "return x + cumsum(where(abs(d) < pi, 0, (d + pi) % period - pi - d), axis)"),
};

} // namespace

Family statistics_family() {
    return {"Statistics and calculus", statistics_rows};
}

} // namespace gpuadvise::ops
