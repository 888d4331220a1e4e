#include "ops/networks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

// Layers that slide a window over an image: convolutions, pooling and resizing.
namespace gpuadvise::ops::layers {
namespace {

/// cuDNN looks up a plan for the shapes, and takes memory for a workspace.
constexpr double plan_dispatches = 5;

/// A setting that is one number, or one for each spatial axis.
double window_setting(const Arguments& arguments, std::string_view name, std::size_t axis,
                      double least, double otherwise) {
    const Value* given = arguments.find(name);
    if (given == nullptr || given->is == Value::Is::text || given->each().empty()) {
        return otherwise;
    }
    const std::size_t count = given->each().size();
    const double value = arguments.site.whole(given->each()[axis % count], name);
    if (value < least || (count != 1 && static_cast<double>(count) != arguments.row.weight)) {
        arguments.site.fail(fmt::format("{} must be {} or more", name, least),
                            "give one number, or one for each axis of the window");
    }
    return value;
}

/// How many axes stand before the spatial ones: channels, and perhaps a batch before those.
std::size_t leading_axes(const Arguments& arguments, const Tensor& image) {
    const auto spatial = static_cast<std::size_t>(arguments.row.weight);
    if (image.rank() != spatial + 1 && image.rank() != spatial + 2) {
        arguments.site.fail(
            fmt::format("{}() cannot take shape {}", arguments.name, shape_text(image.shape)),
            fmt::format("it takes a batch, channels and {} more axes", spatial));
    }
    return image.rank() - spatial;
}

Shape first_axes(const Tensor& tensor, std::size_t count) {
    return {tensor.shape.begin(), tensor.shape.begin() + static_cast<std::ptrdiff_t>(count)};
}

bool is_three_by_three(const Tensor& weights) {
    return weights.rank() == 4 && weights.shape[2] == 3 && weights.shape[3] == 3;
}

/// cuDNN's tensor-core kernels want the channels last, so it copies the image, the weights and the
/// result. A 1 x 1 window that skips nothing is a plain product, and a filter for each channel
/// runs in a kernel of PyTorch's own: measurements/probes shows no workspace for those.
bool needs_reordering(const Tensor& image, const Tensor& weights, const Shape& result) {
    const bool pointwise = weights.elements() == weights.shape[0] * weights.shape[1];
    return weights.shape[1] > 1 && !(pointwise && image.shape.back() == result.back());
}

Tensor convolve(const Site& site, Work work, const Tensors& operands, const Shape& shape) {
    if (work.reorders) {
        work.workspace =
            operands[0].bytes() + operands[1].bytes() + product(shape) * bytes_of(work.dtype);
    }
    dispatch(site, plan_dispatches);
    return kernel(site, work, operands, shape, work.dtype);
}

} // namespace

Work convolution_work(DType dtype, double outputs, double channels, double taps) {
    return {.kind = Kind::convolution,
            .dtype = dtype,
            .elements = outputs,
            .flops = 2 * outputs * taps,
            .m = outputs / std::max(1.0, channels),
            .n = std::max(1.0, channels),
            .k = taps};
}

Value convolution(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor image = arguments.array("x");
    const Tensor weights = arguments.array("weight");
    const auto spatial = static_cast<std::size_t>(arguments.row.weight);
    const bool transposed = arguments.name.starts_with("conv_transpose");
    const bool plain = arguments.bare() && spatial == 2 && image.rank() == 2 && weights.rank() == 2;
    const double groups = arguments.whole("groups");
    const auto fail = [&] {
        site.fail(fmt::format("{}() cannot take shapes {} and {}", arguments.name,
                              shape_text(image.shape), shape_text(weights.shape)),
                  transposed ? "it takes (N, C, ...) with (C, K / groups, ...)"
                             : "it takes (N, C, ...) with (K, C / groups, ...), and a window "
                               "that fits in the padded image");
    };
    if (!plain && (weights.rank() != spatial + 2 || image.rank() <= spatial || groups < 1 ||
                   std::fmod(weights.shape[0], groups) != 0)) {
        fail();
    }
    Shape shape = first_axes(image, plain ? 0 : leading_axes(arguments, image));
    if (!plain) {
        if (shape.back() != (transposed ? weights.shape[0] : weights.shape[1] * groups)) {
            fail();
        }
        shape.back() = transposed ? weights.shape[1] * groups : weights.shape[0];
    }
    const double channels = plain ? 1 : shape.back();
    const bool same = arguments["padding"].text == "same";
    bool small_window = spatial == 2 && groups == 1 && is_three_by_three(weights);
    for (std::size_t axis = 0; axis < spatial; ++axis) {
        const double size = image.shape[image.rank() - spatial + axis];
        const double reach = (weights.shape[weights.rank() - spatial + axis] - 1) *
                             window_setting(arguments, "dilation", axis, 1, 1);
        const double margins = same ? reach : 2 * window_setting(arguments, "padding", axis, 0, 0);
        const double stride = window_setting(arguments, "stride", axis, 1, 1);
        shape.push_back(1 + (transposed
                                 ? (size - 1) * stride - margins + reach +
                                       window_setting(arguments, "output_padding", axis, 0, 0)
                                 : std::floor((size + margins - reach - 1) / stride)));
        small_window = small_window && stride == 1 && reach == 2;
        if (shape.back() < 1) {
            fail();
        }
    }
    site.check_size(shape);
    const DType dtype = promote(image.dtype, weights.dtype);
    // Transposed, every element of the image meets one filter; otherwise every result does.
    const double meetings = transposed ? image.elements() : product(shape);
    const double taps = weights.elements() / (plain ? 1 : std::max(1.0, weights.shape[0]));
    Work work = convolution_work(dtype, product(shape), channels / groups,
                                 taps * meetings / std::max(1.0, product(shape)));
    work.kind = plain ? Kind::stencil : work.kind;
    work.small_window = small_window;
    work.reorders = !plain && needs_reordering(image, weights, shape);
    Tensor result = plain ? kernel(site, work, {image, weights}, shape, dtype)
                          : convolve(site, work, {image, weights}, shape);
    if (arguments.find("bias") != nullptr) {
        loop(site, {result, arguments.array("bias")}, shape, dtype);
        result = site.builder.write_into(result);
    }
    return Value::of(std::move(result));
}

/// The gradients of the image and of the weights each take the arithmetic of the forward pass.
Value convolution_backward(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor gradient = arguments.array("gradient");
    const Tensor image = arguments.array("x");
    const Tensor weights = arguments.array("weight");
    const std::span<const Value> wanted = arguments["wanted"].each();
    if (weights.rank() < 3 || gradient.rank() != weights.rank() || image.rank() != weights.rank() ||
        wanted.size() != 3) {
        site.fail("these are not the gradient, image and weights of a convolution",
                  "trace the program again");
    }
    const Tensor& outputs = arguments.flag("transposed") ? image : gradient;
    const double products =
        outputs.elements() * weights.elements() / std::max(1.0, weights.shape[0]);
    std::vector<Value> results;
    for (const Tensor* target : {&image, &weights}) {
        if (wanted[target == &image ? 0 : 1].number != 0) {
            const double columns =
                std::min(weights.shape[1], weights.shape[target == &image ? 1 : 0]);
            Work work = convolution_work(gradient.dtype, target->elements(), columns,
                                         products / std::max(1.0, target->elements()));
            work.small_window = is_three_by_three(weights) && image.rank() == 4 &&
                                image.shape[1] == weights.shape[1] &&
                                std::abs(image.shape[2] - gradient.shape[2]) <= 2;
            work.reorders = needs_reordering(image, weights, gradient.shape);
            // The gradient is read and written once more, on its way into cuDNN's layout.
            Tensors operands{gradient, target == &image ? weights : image};
            operands.resize(work.reorders ? 4 : 2, gradient);
            dispatch(site, plan_dispatches);
            results.push_back(Value::of(convolve(site, work, operands, target->shape)));
        }
    }
    if (wanted[2].number != 0) {
        const double channels = gradient.shape[1];
        results.push_back(
            Value::of(totals(site, {gradient}, channels, {channels}, gradient.dtype)));
    }
    return Value::of(std::move(results));
}

namespace {

Value pooled(const Arguments& arguments, const Tensor& image, const Shape& shape, double window) {
    const Site& site = arguments.site;
    site.check_size(shape);
    Tensor result = loop(site, {image}, shape, image.dtype, arguments.row.function, window);
    // Finding a window's bounds and walking it in scalar code cost far more than the sums. Fitted
    // to the pooling rows of measurements/operations-b.
    site.builder.last().evaluations = product(shape) * (150 + 30 * window);
    if (arguments.row.function != Function::extreme || site.runs() != Library::torch) {
        return Value::of(std::move(result));
    }
    // PyTorch finds the positions whether or not they are asked for.
    Tensor positions = site.builder.also(shape, DType::int64);
    return arguments.flag("return_indices")
               ? Value::of({Value::of(std::move(result)), Value::of(std::move(positions))})
               : Value::of(std::move(result));
}

} // namespace

Value pooling(const Arguments& arguments) {
    const Tensor image = arguments.array("x");
    const std::size_t leading = leading_axes(arguments, image);
    Shape shape = first_axes(image, leading);
    double window = 1;
    for (std::size_t axis = 0; leading + axis < image.rank(); ++axis) {
        const double size = image.shape[leading + axis];
        const double taps = window_setting(arguments, "kernel_size", axis, 1, 1);
        const double stride = window_setting(arguments, "stride", axis, 1, taps);
        const double margin = window_setting(arguments, "padding", axis, 0, 0);
        const double reach = (taps - 1) * window_setting(arguments, "dilation", axis, 1, 1);
        const double room = (size + 2 * margin - reach - 1) / stride;
        // A last, partial window must start inside the image.
        const bool partial =
            arguments.flag("ceil_mode") && std::ceil(room) * stride < size + margin;
        shape.push_back(1 + (partial ? std::ceil(room) : std::floor(room)));
        if (shape.back() < 1) {
            arguments.site.fail(
                fmt::format("the window does not fit in shape {}", shape_text(image.shape)),
                "give a smaller kernel_size, or padding");
        }
        window *= taps;
    }
    return pooled(arguments, image, shape, window);
}

Value adaptive_pooling(const Arguments& arguments) {
    const Tensor image = arguments.array("x");
    const std::size_t leading = leading_axes(arguments, image);
    const std::span<const Value> sizes = arguments["output_size"].each();
    Shape shape = image.shape;
    for (std::size_t axis = 0; leading + axis < image.rank() && !sizes.empty(); ++axis) {
        if (const Value& size = sizes[axis % sizes.size()]; !size.is_none()) {
            shape[leading + axis] = std::max(0.0, arguments.site.whole(size, "output_size"));
        }
    }
    if (product(shape) == product(first_axes(image, leading)) &&
        arguments.row.function == Function::sum) {
        return Value::of(totals(arguments.site, {image}, product(shape), shape, image.dtype));
    }
    return pooled(arguments, image, shape, image.elements() / std::max(1.0, product(shape)));
}

Value interpolation(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor image = arguments.array("x");
    const bool scaled = arguments.find("size") == nullptr;
    const std::span<const Value> given = arguments[scaled ? "scale_factor" : "size"].each();
    const bool usable = std::ranges::all_of(
        given, [](const Value& value) { return value.is_number() && value.number > 0; });
    if (image.rank() < 3 || !usable || (given.size() != 1 && given.size() + 2 != image.rank())) {
        site.fail(fmt::format("interpolate() cannot resize shape {}", shape_text(image.shape)),
                  "give (N, C, ...), and a size or scale_factor for the axes after those");
    }
    const std::string_view mode = arguments["mode"].text;
    const double neighbours = mode.ends_with("cubic") ? 4 : (mode.ends_with("linear") ? 2 : 1);
    Shape shape = image.shape;
    double taps = 1;
    for (std::size_t axis = 2; axis < shape.size(); ++axis) {
        shape[axis] =
            std::floor(given[(axis - 2) % given.size()].number * (scaled ? shape[axis] : 1));
        taps *= neighbours;
    }
    site.check_size(shape);
    Tensor result = loop(site, {image}, shape, image.dtype, Function::arithmetic, 2 * taps);
    if (neighbours > 1 && site.runs() == Library::torch) {
        // A GPU thread takes one pixel, and loops over the batch and the channels.
        site.builder.last().parallelism = product(Shape(shape.begin() + 2, shape.end()));
    }
    return Value::of(std::move(result));
}

} // namespace gpuadvise::ops::layers
