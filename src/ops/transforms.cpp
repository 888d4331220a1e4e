#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// Fourier transforms.
namespace gpuadvise::ops {
namespace {

/// Butterfly levels of a transform. A length with a large prime factor goes through Bluestein's
/// algorithm, which is two transforms of twice the length.
double transform_levels(double length) {
    double rest = length;
    for (const double prime : {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31}) {
        while (rest > 1 && std::fmod(rest, prime) == 0) {
            rest /= prime;
        }
    }
    constexpr double largest_direct_factor = 127;
    return std::log2(std::max(2.0, length)) * (rest > largest_direct_factor ? 4 : 1);
}

/// The row's weight is the number of axes; 0 is all, or as many as there are lengths.
Axes transformed_axes(const Arguments& arguments, const Tensor& operand) {
    const std::size_t rank = operand.rank();
    Axes axes;
    if (const Value* given = arguments.find("axis")) {
        axes = axes_of(arguments.site, *given, rank);
    } else {
        const std::size_t all =
            arguments.find("n") != nullptr ? arguments["n"].each().size() : rank;
        const std::size_t count =
            arguments.row.weight > 0 ? static_cast<std::size_t>(arguments.row.weight) : all;
        for (std::size_t back = count; back > 0 && count <= rank; --back) {
            axes.push_back(rank - back);
        }
    }
    if (axes.empty()) {
        arguments.site.fail(fmt::format("{}() needs more axes than shape {} has", arguments.name,
                                        shape_text(operand.shape)),
                            "check the array's shape");
    }
    return axes;
}

Value transform_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    const Axes axes = transformed_axes(arguments, operand);
    const bool cosine = arguments.name.find("fft") == std::string_view::npos;
    const bool from_real = arguments.name.starts_with("rfft");
    const bool to_real = arguments.name.starts_with("irfft");
    Shape shape = operand.shape;
    if (to_real) {
        shape[axes.back()] = std::max(1.0, 2 * (shape[axes.back()] - 1));
    }
    const Shape lengths = arguments.sizes("n");
    for (std::size_t i = 0; i < std::min(lengths.size(), axes.size()); ++i) {
        shape[axes[i]] = lengths[i] < 0 ? shape[axes[i]] : std::max(1.0, lengths[i]);
    }
    site.check_size(shape);
    const DType dtype = complex_of(mean_type(site, operand.dtype));
    Work work{.kind = Kind::transform,
              .dtype = dtype,
              .elements = product(shape) / (from_real || to_real || cosine ? 2 : 1),
              .passes = static_cast<double>(axes.size())};
    for (const std::size_t axis : axes) {
        work.flops += 5 * work.elements * transform_levels(shape[axis]);
        work.length = std::max(work.length, shape[axis]);
        work.strided += operand.strides[axis] > 1 ? work.elements : 0;
    }
    work.outer = std::max(1.0, product(shape) / work.length);
    work.workspace = axes.size() > 1 || work.length > 4096 ? work.elements * bytes_of(dtype) : 0;
    if (from_real) {
        shape[axes.back()] = std::floor(shape[axes.back()] / 2) + 1;
    }
    // A complex transform of real input converts it first.
    const bool direct = from_real || cosine || operand.dtype == dtype;
    const Tensor input = direct ? operand : site.builder.map(F::copy, operand, dtype);
    const std::array operands{&input};
    const bool real = to_real || (cosine && !is_complex(operand.dtype));
    return Value::of(
        site.builder.routine(work, operands, std::move(shape), real ? real_part(dtype) : dtype));
}

constexpr Row along_one(std::string_view names) {
    return row(names, "a|x, n=None, axis=None, norm=None", transform_rule);
}

constexpr Row along_many(std::string_view names, std::string_view spelled, double axes) {
    return row(names, "a|x, n|s=None, axis=None, norm=None", transform_rule)
        .costs(F::copy, Gives::same, axes)
        .spelled(spelled);
}

constexpr std::array transform_rows{
    along_one("fft *fft.fft"),
    along_one("ifft *fft.ifft"),
    along_one("rfft *fft.rfft"),
    along_one("irfft *fft.irfft"),
    along_many("fft2 *fft.fft2", "numpy jax: $fft.fft2(a, s=n, axes=axis)", 2),
    along_many("ifft2 *fft.ifft2", "numpy jax: $fft.ifft2(a, s=n, axes=axis)", 2),
    along_many("rfft2 *fft.rfft2", "numpy jax: $fft.rfft2(a, s=n, axes=axis)", 2),
    along_many("irfft2 *fft.irfft2", "numpy jax: $fft.irfft2(a, s=n, axes=axis)", 2),
    along_many("fftn *fft.fftn", "numpy jax: $fft.fftn(a, s=n, axes=axis)", 0),
    along_many("ifftn *fft.ifftn", "numpy jax: $fft.ifftn(a, s=n, axes=axis)", 0),
    along_many("rfftn *fft.rfftn", "numpy jax: $fft.rfftn(a, s=n, axes=axis)", 0),
    along_many("irfftn *fft.irfftn", "numpy jax: $fft.irfftn(a, s=n, axes=axis)", 0),
    row("scipy.fft.dct scipy.fft.idct scipy.fft.dst scipy.fft.idst jsp.fft.dct jsp.fft.idct",
        "a|x, type=2, n=None, axis=None, norm=None", transform_rule),
    row("scipy.fft.dctn scipy.fft.idctn scipy.fft.dstn scipy.fft.idstn jsp.fft.dctn jsp.fft.idctn",
        "a|x, type=2, n|s=None, axis=None, norm=None", transform_rule)
        .costs(F::copy, Gives::same, 0)
        .spelled("numpy: scipy.fft.dctn(a, s=n, axes=axis); jax: jsp.fft.dctn(a, s=n, axes=axis)"),
    row("scipy.fft.next_fast_len", "target, real=False",
        [](const Arguments& arguments) {
            return Value::integer(fast_length(arguments.whole("target")));
        }),
};

} // namespace

double fast_length(double length) {
    double best = std::exp2(std::ceil(std::log2(std::max(1.0, length))));
    constexpr int most_threes = 12;
    constexpr int most_fives = 8;
    for (int fives = 0; fives <= most_fives; ++fives) {
        for (int threes = 0; threes <= most_threes; ++threes) {
            const double odd = std::pow(3, threes) * std::pow(5, fives);
            best =
                std::min(best, odd * std::exp2(std::max(0.0, std::ceil(std::log2(length / odd)))));
        }
    }
    return best;
}

Family transforms_family() {
    return {"Transforms", transform_rows};
}

} // namespace gpuadvise::ops
