#include "syntax/definitions.hpp"

#include <array>

namespace gpuadvise::expr {
namespace {

// A body has the function's shape and about its cost. It need not have its value.
constexpr auto definition_table = std::to_array<Definition>({
    {"add", "a, b", "a + b"},
    {"subtract sub", "a, b", "a - b"},
    {"multiply mul", "a, b", "a * b"},
    {"divide div true_divide", "a, b", "a / b"},
    {"negative neg", "x", "-x"},
    {"reciprocal", "x", "1 / x"},
    {"add.outer", "a, b", "a[..., None] + ravel(b)"},
    {"subtract.outer", "a, b", "a[..., None] - ravel(b)"},
    {"deg2rad radians", "x", "x * 0.0174533"},
    {"rad2deg degrees", "x", "x * 57.29578"},
    {"sinc", "x", "sin(3.14159 * x) / x"},
    {"logaddexp", "a, b", "log(exp(a) + exp(b))"},
    {"gammaln lgamma", "x", "x * log(x)"},
    {"lerp", "start, end, weight", "start + weight * (end - start)"},
    {"isinf", "x", "~isfinite(x)"},
    {"isclose", "a, b, rtol=0, atol=1e-8", "abs(a - b) <= atol"},
    {"nan_to_num", "x, nan=0", "where(isfinite(x), x, nan)"},
    {"masked_fill", "x, mask, value", "where(mask, value, x)"},
    {"clamp_min", "x, min", "maximum(x, min)"},
    {"clamp_max", "x, max", "minimum(x, max)"},

    {"nansum", "x, axis=None, keepdims=False",
     "sum(where(isnan(x), 0, x), axis, keepdims=keepdims)"},
    {"nanmean", "x, axis=None, keepdims=False",
     "mean(where(isnan(x), 0, x), axis, keepdims=keepdims)"},
    {"nanmax", "x, axis=None, keepdims=False", "max(x, axis, keepdims=keepdims)"},
    {"nanmin", "x, axis=None, keepdims=False", "min(x, axis, keepdims=keepdims)"},
    {"count_nonzero", "x, axis=None", "sum(x != 0, axis)"},
    {"ptp", "x, axis=None", "max(x, axis) - min(x, axis)"},
    {"average", "x, axis=None", "mean(x, axis)"},
    {"average", "x, axis=None, weights=1", "sum(x * weights, axis) / sum(weights)"},
    {"median", "x", "max(sort(ravel(x)))"},
    {"median", "x, axis, keepdims=False", "max(sort(x, axis), axis, keepdims=keepdims)"},
    {"percentile quantile", "x, q", "max(sort(ravel(x))) * q"},
    {"percentile quantile", "x, q, axis, keepdims=False",
     "max(sort(x, axis), axis, keepdims=keepdims) * q"},
    {"trapezoid trapz", "x, dx=1, axis=-1", "sum(x, axis)"},
    {"maximum.accumulate minimum.accumulate", "x, axis=0", "cumsum(x, axis)"},

    {"asarray as_tensor detach", "x", "x"},
    {"contiguous ascontiguousarray", "x", "reshape(x, x.shape)"},
    {"t", "x", "x.T"},
    {"size numel", "x", "x.size"},
    {"size", "x, axis", "x.shape[axis]"},
    {"take", "x, indices", "ravel(x)[indices]"},
    {"fftshift ifftshift", "x", "roll(x, 1)"},
    {"fftshift ifftshift", "x, axis", "roll(x, 1, axis)"},
    {"fftfreq", "n, d=1", "arange(n) / (n * d)"},
    {"rfftfreq", "n, d=1", "arange(n // 2 + 1) / (n * d)"},
    {"triu tril", "x, k=0", "where(arange(x.shape[-2])[:, None] + k <= arange(x.shape[-1]), x, 0)"},
    {"to type", "x, dtype", "astype(x, dtype)"},
    {".float", "x", "astype(x, 'float32')"},
    {".double", "x", "astype(x, 'float64')"},
    {".half", "x", "astype(x, 'float16')"},
    {".long", "x", "astype(x, 'int64')"},

    {"full_like", "x, fill_value", "ones_like(x)"},
    {"randn_like", "x", "normal(x.shape, dtype=x.dtype)"},
    {"rand_like", "x", "uniform(x.shape, dtype=x.dtype)"},
    {"random random_sample", "size", "uniform(size)"},
    {"randint integers", "low, high, size", "astype(uniform(size) * high, 'int64')"},
    {"jax.random.normal", "key, shape", "normal(shape)"},
    {"jax.random.uniform", "key, shape, minval=0, maxval=1", "uniform(shape)"},
    {"random.normal rng.normal", "loc, scale, size", "normal(size)"},
    {"random.uniform rng.uniform", "low, high, size", "uniform(size)"},

    {"vdot", "a, b", "dot(ravel(a), ravel(b))"},
    {"trace", "x", "einsum('ii', x)"},
    {"diagonal", "x", "einsum('ii->i', x)"},
    {"cross", "a, b", "roll(a, 1, -1) * b - a * roll(b, 1, -1)"},
    {"cov", "x", "x @ x.T / x.shape[1] - mean(x, 1)"},
    {"cdist", "a, b",
     "sqrt(sum(a * a, -1)[..., None] + sum(b * b, -1)[..., None, :] - 2 * (a @ b.mT))"},
    {"linear", "x, weight", "x @ weight.T"},
    {"linear", "x, weight, bias", "x @ weight.T + bias"},

    {"gelu silu swish", "x, approximate=None", "x * sigmoid(x)"},
    {"softplus", "x", "log1p(exp(x))"},
    {"logsigmoid log_sigmoid", "x", "log(sigmoid(x))"},
    {"leaky_relu", "x, negative_slope=0.01", "maximum(x, negative_slope * x)"},
    {"log_softmax", "x, axis=-1", "x - logsumexp(x, axis, keepdims=True)"},
    {"normalize", "x, p=2, axis=1", "x / norm(x, axis=axis, keepdims=True)"},
    {"layer_norm", "x, normalized_shape, weight=1, bias=0, eps=0",
     "(x - mean(x, -1, keepdims=True)) / norm(x, axis=-1, keepdims=True)"},
    {"mse_loss", "a, b", "mean((a - b) ** 2)"},
});

} // namespace

std::span<const Definition> definitions() {
    return definition_table;
}

} // namespace gpuadvise::expr
