#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// scipy.ndimage
namespace gpuadvise::ops {
namespace {

/// One pass along an axis, in double precision as in SciPy unless the image is fp32.
Tensor filtered(const Site& site, const Tensor& input, std::size_t axis, double taps, DType dtype) {
    Work work{.kind = Kind::filter,
              .dtype = input.dtype == DType::fp32 ? DType::fp32 : DType::fp64};
    along_axis(work, input, axis);
    site.check_size({taps});
    work.k = taps;
    work.flops = 2 * work.k * work.elements;
    work.strided = input.strides[axis] > 1 ? work.elements : 0;
    const std::array operands{&input};
    return site.builder.routine(work, operands, input.shape, dtype);
}

DType output_type(const Arguments& arguments, const Tensor& input) {
    const Value& out = arguments["out"];
    return out.is == Value::Is::dtype ? out.tensor.dtype : input.dtype;
}

/// A parameter that is one number, or one for each filtered axis; 0 for the other axes.
Shape for_each_axis(const Arguments& arguments, std::string_view parameter, const Tensor& input) {
    const std::vector<bool> axes = reduced_axes(arguments, input.rank());
    const std::span<const Value> given = arguments[parameter].each();
    const bool usable = std::ranges::all_of(given, [](const Value& value) {
        return value.is_number() && value.number >= 0 && value.number < 1e15;
    });
    if (!usable || (given.size() != 1 && std::ssize(given) != std::ranges::count(axes, true))) {
        arguments.site.fail(
            fmt::format("{} does not fit shape {}", parameter, shape_text(input.shape)),
            "give one number, or one for each axis");
    }
    Shape values(input.rank());
    for (std::size_t axis = 0, next = 0; axis < values.size(); ++axis) {
        values[axis] = axes[axis] ? given[next++ % given.size()].number : 0;
    }
    return values;
}

Value gaussian_rule(const Arguments& arguments) {
    Tensor result = arguments.array("input");
    const DType dtype = output_type(arguments, result);
    const Shape sigmas = for_each_axis(arguments, "sigma", result);
    const double reach = arguments["truncate"].number > 0 ? arguments["truncate"].number : 4;
    for (std::size_t axis = 0; axis < sigmas.size(); ++axis) {
        if (sigmas[axis] > 0) {
            result = filtered(arguments.site, result, axis,
                              2 * std::floor(reach * sigmas[axis] + 0.5) + 1, dtype);
        }
    }
    return Value::of(std::move(result));
}

/// Means, least and largest values over a box keep a running figure, so on a CPU its size hardly
/// matters.
Value box_rule(const Arguments& arguments) {
    Tensor result = arguments.array("input");
    const DType dtype = output_type(arguments, result);
    const Shape sizes = for_each_axis(arguments, "size", result);
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        if (sizes[axis] > 1) {
            result = filtered(arguments.site, result, axis,
                              arguments.row.weight + std::sqrt(sizes[axis]), dtype);
        }
    }
    return Value::of(std::move(result));
}

Value line_rule(const Arguments& arguments) {
    const Tensor input = arguments.array("input");
    return Value::of(
        filtered(arguments.site, input, arguments.site.axis(arguments["axis"], input.rank()),
                 arguments.array("weights").elements(), output_type(arguments, input)));
}

/// Three taps along every axis; laplace() adds the passes up, where the others chain them.
Value derivative_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor input = arguments.array("input");
    const bool adds = arguments.name == "laplace";
    Tensor result = input;
    for (std::size_t axis = 0; axis < input.rank(); ++axis) {
        const Tensor pass =
            filtered(site, adds ? input : result, axis, 3, output_type(arguments, input));
        result = adds && axis > 0
                     ? update(site, expr::Operator::add, Value::of(result), Value::of(pass)).tensor
                     : pass;
    }
    return Value::of(std::move(result));
}

/// Filters that look at a whole window. The row's weight is the cost of a tap, against a
/// multiply-add.
Value window_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    Tensor result = arguments.array("input");
    const bool binary = arguments.row.gives == Gives::boolean;
    double taps = 2 * static_cast<double>(result.rank()) + 1; // the cross of nearest neighbours
    if (arguments.find("weights") != nullptr) {
        taps = arguments.array("weights").elements();
    } else if (!binary) {
        taps = 1;
        for (const double size : for_each_axis(arguments, "size", result)) {
            taps *= std::max(1.0, size);
        }
    }
    const DType dtype = binary ? DType::boolean : output_type(arguments, result);
    const double iterations =
        arguments.given("iterations") ? std::max(1.0, arguments.whole("iterations")) : 1;
    const bool twice = arguments.name.ends_with("opening") || arguments.name.ends_with("closing");
    for (int pass = twice ? 2 : 1; pass > 0; --pass) {
        const Tensor input = result;
        const std::array operands{&input};
        result =
            windowed(site, operands, input.shape, dtype, taps * arguments.row.weight * iterations);
    }
    return Value::of(std::move(result));
}

Value extreme_filter(const Arguments& arguments) {
    return arguments.find("weights") != nullptr ? window_rule(arguments) : box_rule(arguments);
}

Shape resampled_shape(const Arguments& arguments, const Tensor& input) {
    Shape shape = input.shape;
    if (arguments.find("output_shape") != nullptr) {
        return checked_sizes(arguments, "output_shape");
    }
    if (arguments.name == "zoom") {
        const Shape factors = for_each_axis(arguments, "zoom", input);
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            shape[axis] = std::nearbyint(shape[axis] * factors[axis]);
        }
    } else if (arguments.name == "rotate" && arguments.flag("reshape") && shape.size() > 1) {
        const double degrees = arguments["angle"].number;
        const double angle =
            (std::isfinite(degrees) && arguments["angle"].is_number() ? degrees : 45) *
            std::atan(1.0) / 45;
        const double sine = std::abs(std::sin(angle));
        const double cosine = std::abs(std::cos(angle));
        shape[0] = std::floor(input.shape[0] * cosine + input.shape[1] * sine + 0.5);
        shape[1] = std::floor(input.shape[0] * sine + input.shape[1] * cosine + 0.5);
    }
    return shape;
}

/// A spline of order k reads (k + 1)^axes neighbours, after a recursive filter along each axis.
Value resampled(const Arguments& arguments) {
    const Site& site = arguments.site;
    Tensor input = arguments.array("input");
    const DType dtype = output_type(arguments, input);
    const double order = std::clamp(arguments.whole("order"), 0.0, 5.0);
    Shape shape = resampled_shape(arguments, input);
    std::vector<Tensor> read;
    if (arguments.given("coordinates")) {
        read.push_back(arguments.array("coordinates"));
        shape = without(read[0].shape, site.axis(Value::integer(0), read[0].rank()));
    }
    for (std::size_t axis = 0; order > 1 && arguments.flag("prefilter") && axis < input.rank();
         ++axis) {
        input = filtered(site, input, axis, 10, DType::fp64);
    }
    std::vector<const Tensor*> operands{&input};
    if (!read.empty()) {
        operands.push_back(read.data());
    }
    const auto axes = static_cast<double>(input.rank());
    // Mapping a coordinate, with its edges and weights, takes about as long as this many taps.
    const double taps_an_axis = read.empty() ? 4 : 8;
    return Value::of(
        windowed(site, operands, shape, dtype, std::pow(order + 1, axes) + taps_an_axis * axes));
}

constexpr std::string_view window_options =
    "input, size=None, weights|footprint=None, out|output=None, "
    "mode='reflect', cval=0.0, origin=0";
constexpr std::string_view by_structure =
    "input, weights|structure=None, iterations=1, *, border_value=0";

constexpr Row spline(std::string_view names, std::string_view signature) {
    return row(names, signature, resampled).steps(10);
}

constexpr std::array filter_rows{
    row("gaussian_filter scipy.ndimage.gaussian_filter",
        "input, sigma, order=0, out|output=None, mode='reflect', cval=0.0, truncate=4.0, *, "
        "axis=None",
        gaussian_rule)
        .spelled("all: xp.gaussian_filter(input, sigma)"),
    row("scipy.ndimage.gaussian_filter1d",
        "input, sigma, axis=-1, order=0, out|output=None, mode='reflect', cval=0.0, truncate=4.0",
        gaussian_rule),
    row("scipy.ndimage.gaussian_laplace scipy.ndimage.gaussian_gradient_magnitude",
        "input, sigma, *, mode='reflect'",
        "total = gaussian_filter(input, sigma)\nfor axis in range(1, input.ndim):\n"
        "    total += gaussian_filter(input, sigma)\nreturn total"),
    row("scipy.ndimage.uniform_filter",
        "input, size=3, out|output=None, mode='reflect', cval=0.0, origin=0", box_rule),
    row("scipy.ndimage.uniform_filter1d",
        "input, size, axis=-1, out|output=None, mode='reflect', cval=0.0, origin=0", box_rule),
    row("scipy.ndimage.maximum_filter1d scipy.ndimage.minimum_filter1d",
        "input, size, axis=-1, out|output=None, mode='reflect', cval=0.0, origin=0", box_rule)
        .costs(F::copy, Gives::same, 12),
    row("scipy.ndimage.maximum_filter scipy.ndimage.minimum_filter scipy.ndimage.grey_dilation "
        "scipy.ndimage.grey_erosion",
        window_options, extreme_filter)
        .costs(F::copy, Gives::same, 12)
        .spelled("numpy: scipy.ndimage.maximum_filter(input, size, weights)"),
    row("scipy.ndimage.median_filter", window_options, window_rule)
        .costs(F::copy, Gives::same, 5)
        .spelled("numpy: scipy.ndimage.median_filter(input, size, weights)"),
    row("scipy.ndimage.percentile_filter scipy.ndimage.rank_filter",
        "input, percentile|rank, size=None, weights|footprint=None, *, mode='reflect'", window_rule)
        .costs(F::copy, Gives::same, 5)
        .spelled("numpy: scipy.ndimage.median_filter(input, size, weights)"),
    row("scipy.ndimage.correlate1d scipy.ndimage.convolve1d",
        "input, weights, axis=-1, out|output=None, mode='reflect', cval=0.0, origin=0", line_rule),
    row("scipy.ndimage.correlate scipy.ndimage.convolve",
        "input, weights, out|output=None, mode='reflect', cval=0.0, origin=0", window_rule)
        .costs(F::copy, Gives::same, 0.3),
    row("scipy.ndimage.sobel scipy.ndimage.prewitt",
        "input, axis=-1, out|output=None, mode='reflect', cval=0.0", derivative_rule),
    row("scipy.ndimage.laplace", "input, out|output=None, mode='reflect', cval=0.0",
        derivative_rule),
    row("scipy.ndimage.binary_erosion scipy.ndimage.binary_dilation scipy.ndimage.binary_opening "
        "scipy.ndimage.binary_closing",
        by_structure, window_rule)
        .costs(F::copy, Gives::boolean)
        .steps(60)
        .spelled("numpy: scipy.ndimage.binary_erosion(input, weights, iterations)"),
    spline(
        "scipy.ndimage.map_coordinates jsp.ndimage.map_coordinates",
        "input, coordinates, out|output=None, order=3, mode='constant', cval=0.0, prefilter=True"),
    spline("scipy.ndimage.zoom", "input, zoom, out|output=None, order=3, mode='constant', "
                                 "cval=0.0, prefilter=True, *, grid_mode=False"),
    spline("scipy.ndimage.shift",
           "input, shift, out|output=None, order=3, mode='constant', cval=0.0, prefilter=True"),
    spline("scipy.ndimage.rotate", "input, angle, *, reshape=True, out|output=None, order=3, "
                                   "mode='constant', cval=0.0, prefilter=True"),
    spline("scipy.ndimage.affine_transform",
           "input, matrix, offset=0.0, output_shape=None, out|output=None, order=3, "
           "mode='constant', cval=0.0, prefilter=True"),
};

} // namespace

Tensor windowed(const Site& site, Builder::Operands operands, Shape shape, DType dtype,
                double taps) {
    site.check_size(shape);
    site.check_size({taps});
    const Work work{.kind = Kind::stencil,
                    .dtype = dtype,
                    .elements = product(shape),
                    .flops = 2 * product(shape) * taps,
                    .m = product(shape),
                    .n = 1,
                    .k = taps};
    return site.builder.routine(work, operands, std::move(shape), dtype);
}

Family filters_family() {
    return {"Images", filter_rows};
}

} // namespace gpuadvise::ops
