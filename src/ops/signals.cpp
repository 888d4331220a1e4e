#include "ops/old.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

// Fourier transforms, filters and convolutions.
namespace gpuadvise::ops {
namespace {

std::span<const Value> one_or_many(const Value& value) {
    return value.is == Value::Is::tuple ? std::span(value.items) : std::span(&value, 1);
}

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

std::vector<std::size_t> transformed_axes(const Entry& entry, const OldArguments& arguments,
                                          std::size_t rank) {
    std::vector<std::size_t> axes;
    if (const Value* given = arguments.find(2, "axis axes dim")) {
        for (const Value& axis : one_or_many(*given)) {
            axes.push_back(arguments.site.axis(axis, rank));
        }
    } else {
        const std::size_t count = entry.weight > 0 ? static_cast<std::size_t>(entry.weight) : rank;
        for (std::size_t back = count; back > 0 && count <= rank; --back) {
            axes.push_back(rank - back);
        }
    }
    if (axes.empty()) {
        arguments.site.fail(fmt::format("{}() needs more axes than shape {} has", entry.name,
                                        shape_text(arguments.array(0).shape)),
                            "check the array's shape");
    }
    return axes;
}

/// A convolution's stride or padding, as one number or one for each axis.
double convolution_option(const OldArguments& arguments, std::string_view keyword, std::size_t axis,
                          double otherwise) {
    const Value* given = arguments.find(keyword_only, keyword);
    if (given == nullptr || given->is == Value::Is::text) {
        return otherwise;
    }
    const std::span<const Value> values = one_or_many(*given);
    const double least = keyword == "stride" ? 1 : 0;
    if (values.empty() || arguments.site.whole(values[axis % values.size()], keyword) < least) {
        arguments.site.fail(fmt::format("{} must be {} or more", keyword, least),
                            "give one number, or two");
    }
    return values[axis % values.size()].number;
}

} // namespace

namespace rules {

Value transform(const Entry& entry, const OldArguments& arguments) {
    const Tensor& operand = arguments.array(0);
    const std::vector<std::size_t> axes = transformed_axes(entry, arguments, operand.rank());
    const bool from_real = entry.name.starts_with("rfft");
    const bool to_real = entry.name.starts_with("irfft");
    Shape shape = operand.shape;
    if (to_real) {
        shape[axes.back()] = std::max(1.0, 2 * (shape[axes.back()] - 1));
    }
    if (const Value* lengths = arguments.find(1, "n s")) {
        const std::span<const Value> values = one_or_many(*lengths);
        for (std::size_t i = 0; i < std::min(values.size(), axes.size()); ++i) {
            shape[axes[i]] = std::max(1.0, arguments.site.whole(values[i], "a transform's length"));
        }
    }
    arguments.site.check_size(shape);
    const DType dtype = complex_of(is_integral(operand.dtype) ? DType::fp64 : operand.dtype);
    Work work{.kind = Kind::transform,
              .dtype = dtype,
              .elements = product(shape) / (from_real || to_real ? 2 : 1),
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
    Builder& builder = arguments.site.builder;
    const Tensor input =
        from_real || operand.dtype == dtype ? operand : builder.map(Function::copy, operand, dtype);
    const std::array operands{&input};
    return Value::of(
        builder.routine(work, operands, std::move(shape), to_real ? real_part(dtype) : dtype));
}

Value gaussian_filter(const Entry& /*entry*/, const OldArguments& arguments) {
    Tensor result = arguments.array(0);
    const std::span<const Value> sigmas = one_or_many(arguments.at(1, "sigma"));
    const bool usable = std::all_of(sigmas.begin(), sigmas.end(), [](const Value& sigma) {
        return sigma.is_number() && sigma.number >= 0 && sigma.number < 1e15;
    });
    if (!usable || (sigmas.size() != 1 && sigmas.size() != result.rank())) {
        arguments.site.fail(fmt::format("sigma does not fit shape {}", shape_text(result.shape)),
                            "give one number, or one for each axis");
    }
    // One pass for each axis, in double precision, cut off at four sigmas as in SciPy.
    for (std::size_t axis = 0; axis < result.rank(); ++axis) {
        const double sigma = sigmas[axis % sigmas.size()].number;
        if (sigma > 0) {
            Work work{.kind = Kind::filter,
                      .dtype = result.dtype == DType::fp32 ? DType::fp32 : DType::fp64};
            along_axis(work, result, axis);
            work.k = 2 * std::floor(4 * sigma + 0.5) + 1;
            work.flops = 2 * work.k * work.elements;
            work.strided = result.strides[axis] > 1 ? work.elements : 0;
            const Tensor input = result;
            const std::array operands{&input};
            result = arguments.site.builder.routine(work, operands, input.shape, input.dtype);
        }
    }
    return Value::of(std::move(result));
}

Value conv2d(const Entry& /*entry*/, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Tensor& image = arguments.array(0);
    const Tensor& weights = arguments.array(1);
    const bool plain = image.rank() == 2 && weights.rank() == 2;
    const auto fail = [&] {
        site.fail(fmt::format("conv2d() cannot take shapes {} and {}", shape_text(image.shape),
                              shape_text(weights.shape)),
                  "it takes (N, C, H, W) with (K, C, h, w), or (H, W) with (h, w)");
    };
    if (!plain &&
        (image.rank() != 4 || weights.rank() != 4 || image.shape[1] != weights.shape[1])) {
        fail();
    }
    const Value* padding = arguments.find(keyword_only, "padding");
    const bool same = padding != nullptr && padding->text == "same";
    Shape shape = plain ? Shape{} : Shape{image.shape[0], weights.shape[0]};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const double taps = weights.shape[weights.rank() - 2 + axis];
        const double room =
            image.shape[image.rank() - 2 + axis] - taps +
            2 * convolution_option(arguments, "padding", axis, same ? (taps - 1) / 2 : 0);
        if (room < 0) {
            fail();
        }
        shape.push_back(std::floor(room / convolution_option(arguments, "stride", axis, 1)) + 1);
    }
    const DType dtype = promote(image.dtype, weights.dtype);
    Work work{.kind = plain ? Kind::stencil : Kind::convolution,
              .dtype = dtype,
              .elements = product(shape)};
    work.n = plain ? 1 : std::max(1.0, weights.shape[0]);
    work.m = work.elements / work.n;
    work.k = weights.elements() / work.n;
    work.flops = 2 * work.elements * work.k;
    work.workspace = plain ? 0 : image.bytes() + work.elements * bytes_of(dtype);
    const std::array operands{&image, &weights};
    return Value::of(site.builder.routine(work, operands, std::move(shape), dtype));
}

} // namespace rules
} // namespace gpuadvise::ops
