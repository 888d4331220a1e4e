#include "ops/networks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// The layers of networks. Each is written out, and PyTorch runs most of them as one kernel.
namespace gpuadvise::ops {
namespace layers {

Tensors arrays_in(const Value& value) {
    Tensors arrays;
    for (const Value& item : value.each()) {
        if (item.is_array()) {
            arrays.push_back(item.tensor);
        }
    }
    return arrays;
}

Tensor kernel(const Site& site, const Work& work, const Tensors& operands, const Shape& shape,
              DType dtype, Function function, double each) {
    std::vector<const Tensor*> pointers;
    pointers.reserve(operands.size());
    for (const Tensor& operand : operands) {
        pointers.push_back(&operand);
    }
    Tensor result = site.builder.routine(work, pointers, shape, dtype);
    Operation& operation = site.builder.last();
    operation.function = function;
    operation.evaluations = work.elements * each;
    operation.flops += function == Function::copy ? 0 : operation.evaluations;
    return result;
}

Tensor loop(const Site& site, const Tensors& operands, const Shape& shape, DType dtype,
            Function function, double each) {
    Work work{.dtype = dtype, .elements = product(shape)};
    work.indexed = std::ranges::any_of(operands, [&](const Tensor& operand) {
        return operand.elements() != work.elements && operand.elements() > 1;
    });
    Tensor result = kernel(site, work, operands, shape, dtype, function, each);
    for (std::size_t index = 0; index < operands.size(); ++index) {
        Access& access = site.builder.last().reads[index];
        access.aligned = operands[index].elements() == work.elements && !operands[index].part;
        access.reuse = std::max(1.0, work.elements / std::max(1.0, operands[index].elements()));
    }
    return result;
}

Tensor totals(const Site& site, const Tensors& operands, double groups, const Shape& shape,
              DType dtype, double sweeps) {
    const double elements = operands.empty() ? 1 : operands.front().elements();
    const Work work{.kind = Kind::reduce,
                    .dtype = dtype,
                    .elements = elements * sweeps,
                    .outer = std::max(1.0, groups),
                    .length = std::max(1.0, elements * sweeps / std::max(1.0, groups))};
    return kernel(site, work, operands, shape, dtype, Function::sum, 1);
}

namespace {

Value activation(const Arguments& arguments) {
    Value result = arguments.run(arguments.row.body);
    if (!arguments.flag("inplace") || !result.is_array()) {
        return result;
    }
    return Value::of(arguments.site.builder.write_into(arguments.array("x")));
}

constexpr Row with_rule(Row written, Rule rule) {
    written.rule = rule;
    return written;
}

constexpr Row activating(std::string_view names, std::string_view signature,
                         std::string_view body) {
    return with_rule(row(names, signature, body), activation).fused(in_torch);
}

Value gelu(const Arguments& arguments) {
    const Value& approximate = arguments["approximate"];
    const bool by_tanh = arguments.given("approximate")
                             ? approximate.text == "tanh" || approximate.number != 0
                             : arguments.site.module.starts_with("jax");
    Value x = arguments["x"];
    if (x.is_array() && is_integral(x.tensor.dtype)) {
        x.tensor = arguments.site.builder.copy(x.tensor, inexact(arguments.site, x.tensor.dtype));
    }
    return arguments.run(by_tanh ? "0.5 * x * (1 + tanh(0.79788 * (x + 0.044715 * x * x * x)))"
                                 : arguments.row.body,
                         {{"x", x}});
}

/// cuBLAS adds the bias as it stores the product.
Value linear(const Arguments& arguments) {
    if (arguments.find("bias") == nullptr) {
        return arguments.run("x @ weight.T");
    }
    if (arguments.site.runs() != Library::torch) {
        return arguments.run(arguments.row.body);
    }
    Value result = arguments.run("x @ weight.T");
    static_cast<void>(arguments.site.broadcast(result.tensor.shape, arguments.array("bias").shape));
    return result;
}

/// Scales `x` by statistics over `axes`, then by the weight and the bias.
Value normalised(const Arguments& arguments, const Tensor& x, const std::vector<bool>& axes,
                 bool centred) {
    const Site& site = arguments.site;
    Tensor moved = x;
    if (centred) {
        const Tensor mean = site.builder.reduce(Function::sum, x, axes, true, x.dtype);
        moved = loop(site, {x, mean}, x.shape, x.dtype);
    }
    const Tensor squares = loop(site, {moved}, x.shape, x.dtype);
    const Tensor variance = site.builder.reduce(Function::sum, squares, axes, true, x.dtype);
    const Tensor scale = loop(site, {variance}, variance.shape, x.dtype, Function::sqrt);
    Tensor result = loop(site, {moved, scale}, x.shape, x.dtype);
    for (const std::string_view name : {"weight", "bias"}) {
        if (arguments[name].is_array()) {
            result = loop(site, {result, arguments.array(name)}, x.shape, x.dtype);
        }
    }
    return Value::of(std::move(result));
}

/// Over the last axes. It keeps each row's mean and scale for the backward pass.
Value layer_norm(const Arguments& arguments) {
    const Tensor x = arguments.array("x");
    const Shape last = arguments.sizes("normalized_shape");
    if (last.size() > x.rank() || !std::equal(last.rbegin(), last.rend(), x.shape.rbegin())) {
        arguments.site.fail(
            fmt::format("shape {} does not end in {}", shape_text(x.shape), shape_text(last)),
            "normalized_shape is the sizes of the last axes");
    }
    std::vector<bool> axes(x.rank() - last.size(), false);
    axes.resize(x.rank(), true);
    dispatch(arguments.site, 4);
    return normalised(arguments, x, axes, arguments.name == "layer_norm");
}

Tensor with_channels(const Arguments& arguments) {
    Tensor x = arguments.array("x");
    if (x.rank() < 2) {
        arguments.site.fail(
            fmt::format("{}() cannot take shape {}", arguments.name, shape_text(x.shape)),
            "it takes (N, C, ...)");
    }
    return x;
}

Value batch_norm(const Arguments& arguments) {
    const Tensor x = with_channels(arguments);
    dispatch(arguments.site, 5);
    if (!arguments.flag("training")) {
        return Value::of(loop(arguments.site, {x}, x.shape, x.dtype, Function::arithmetic, 2));
    }
    if (arguments.site.runs() == Library::torch) { // a sweep each for mean, variance and result
        return Value::of(totals(arguments.site, {x, x}, x.shape[1], x.shape, x.dtype, 3));
    }
    std::vector<bool> axes(x.rank(), true);
    axes[1] = false;
    return normalised(arguments, x, axes, true);
}

/// Instance normalisation has a group for each channel.
Value group_norm(const Arguments& arguments) {
    const Tensor x = with_channels(arguments);
    const double groups =
        arguments.given("num_groups") ? arguments.whole("num_groups") : x.shape[1];
    if (groups < 1 || std::fmod(x.shape[1], groups) != 0) {
        arguments.site.fail(fmt::format("{} channels do not make {} groups", x.shape[1], groups),
                            "num_groups must divide the channels");
    }
    const Shape rows{x.shape[0] * groups};
    const Tensor moments = totals(arguments.site, {x}, rows[0], rows, x.dtype, 2);
    const Tensor scale = loop(arguments.site, {moments}, rows, x.dtype, Function::sqrt);
    dispatch(arguments.site, 6);
    return Value::of(loop(arguments.site, {x, scale}, x.shape, x.dtype, Function::arithmetic, 2));
}

Value reduced_loss(const Arguments& arguments, const Value& each) {
    const std::string_view reduction = arguments["reduction"].text;
    if (!has_word("none mean sum", reduction)) {
        arguments.site.fail(fmt::format("there is no reduction '{}'", reduction),
                            "write 'mean', 'sum' or 'none'");
    }
    return reduction == "none" ? each : call(arguments.site, reduction, {each});
}

/// One kernel for the elements, and one for their mean.
Value loss(const Arguments& arguments) {
    const std::size_t first = arguments.site.builder.graph().operations.size();
    const Value each = arguments.run(arguments.row.body);
    if (arguments.site.runs() == Library::torch) {
        arguments.site.builder.fuse_from(first);
    }
    arguments.site.builder.begin_call(arguments.row.name());
    dispatch(arguments.site, 8);
    return reduced_loss(arguments, each);
}

/// It reads one score for each target.
Value picked_loss(const Arguments& arguments) {
    const Site& site = arguments.site;
    Tensor scores = arguments.array("x");
    const Tensor target = arguments.array("target");
    const Value classes = Value::integer(scores.rank() > 1 ? 1 : 0);
    if (arguments.name == "cross_entropy") {
        scores = call(site, "log_softmax", {Value::of(scores), classes}).tensor;
        site.builder.begin_call(arguments.row.name());
        if (!is_integral(target.dtype)) { // the probability of each class
            return reduced_loss(
                arguments, arguments.run("sum(scores * target, classes)",
                                         {{"scores", Value::of(scores)}, {"classes", classes}}));
        }
    }
    Shape expected = scores.shape;
    if (!expected.empty()) {
        expected.erase(expected.begin() + static_cast<std::ptrdiff_t>(classes.number));
    }
    if (scores.rank() == 0 || expected != target.shape) {
        site.fail(fmt::format("{}() cannot take shapes {} and {}", arguments.name,
                              shape_text(scores.shape), shape_text(target.shape)),
                  "it takes scores of (N, C, ...) with class numbers of (N, ...)");
    }
    dispatch(site, 8);
    Tensor result = arguments["reduction"].text == "none"
                        ? loop(site, {target, scores}, target.shape, scores.dtype)
                        : totals(site, {target, scores}, 1, {}, scores.dtype);
    site.builder.last().reads.back().bytes = std::min(scores.bytes(), 8 * target.bytes());
    return Value::of(std::move(result));
}

Value one_hot(const Arguments& arguments) {
    const Tensor index = arguments.array("index");
    Shape shape = index.shape;
    shape.push_back(arguments.whole("num_classes"));
    if (shape.back() < 1) {
        arguments.site.fail("the number of classes depends on the data", "give num_classes");
    }
    arguments.site.check_size(shape);
    const DType usual = arguments.library == Library::jax ? arguments.site.precision : DType::int64;
    return Value::of(loop(arguments.site, {index}, shape, arguments.dtype(usual)));
}

/// One kernel draws the mask, applies it and stores it for the backward pass.
Value dropout(const Arguments& arguments) {
    if (!arguments.flag("training") || arguments["p"].number == 0) {
        return arguments["x"];
    }
    const Tensor x = arguments.array("x");
    const Tensor result = loop(arguments.site, {x}, x.shape, x.dtype, Function::uniform);
    dispatch(arguments.site, 4);
    return Value::of(arguments.flag("inplace") ? arguments.site.builder.write_into(x) : result);
}

constexpr Row convolving(std::string_view names, double axes) {
    return row(names, "x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1",
               convolution)
        .costs(Function::copy, Gives::same, axes);
}

constexpr Row spreading(std::string_view names, double axes) {
    return row(names,
               "x, weight, bias=None, stride=1, padding=0, output_padding=0, groups=1, dilation=1",
               convolution)
        .costs(Function::copy, Gives::same, axes);
}

constexpr Row largest(std::string_view names, double axes) {
    return row(names,
               "x, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False, "
               "return_indices=False",
               pooling)
        .costs(Function::extreme, Gives::same, axes);
}

constexpr Row averaging(std::string_view names, double axes) {
    return row(names,
               "x, kernel_size, stride=None, padding=0, ceil_mode=False, count_include_pad=True",
               pooling)
        .costs(Function::sum, Gives::same, axes);
}

constexpr Row adapting(std::string_view names, Function function, double axes) {
    return row(names, "x, output_size", adaptive_pooling).costs(function, Gives::same, axes);
}

constexpr Row recurring(std::string_view names, double gates, std::string_view spelling) {
    return row(names, "x, hidden_size, num_layers=1, bidirectional=False, batch_first=False",
               recurrent)
        .costs(Function::tanh, Gives::same, gates)
        .spelled(spelling);
}

constexpr Row losing(std::string_view names, std::string_view signature, std::string_view body) {
    return with_rule(row(names, signature, body), loss);
}

constexpr std::array layer_rows{
    with_rule(
        row("F.gelu jax.nn.gelu gelu", "x, approximate=None", "0.5 * x * (1 + erf(0.70711 * x))"),
        gelu)
        .fused(in_torch),
    activating("F.silu jax.nn.silu jax.nn.swish silu swish", "x, inplace=False",
               "x / (1 + exp(-x))"),
    activating("F.softplus jax.nn.softplus softplus", "x, beta=1, threshold=20", "log1p(exp(x))"),
    activating("F.logsigmoid jax.nn.log_sigmoid logsigmoid log_sigmoid", "x", "-log1p(exp(-x))"),
    activating("F.leaky_relu jax.nn.leaky_relu leaky_relu", "x, negative_slope=0.01, inplace=False",
               "maximum(x, negative_slope * x)"),
    activating("F.elu jax.nn.elu elu", "x, alpha=1, inplace=False",
               "where(x > 0, x, alpha * expm1(x))"),
    activating("F.mish jax.nn.mish mish", "x, inplace=False", "x * tanh(log1p(exp(x)))"),
    activating("F.relu6 jax.nn.relu6 relu6", "x, inplace=False", "minimum(maximum(x, 0), 6)"),

    with_rule(row("F.linear linear", "x, weight, bias=None", "x @ weight.T + bias"), linear),
    row("F.embedding embedding", "index, weight, padding_idx=None", "weight[index]"),
    row("F.one_hot jax.nn.one_hot one_hot", "index, num_classes, *, dtype=None", one_hot),
    row("F.dropout dropout", "x, p=0.5, training=True, inplace=False", dropout),

    row("F.normalize normalize", "x, p=2, axis=1, eps=1e-12",
        "x / maximum(norm(x, p, axis, keepdims=True), eps)"),
    row("F.layer_norm layer_norm", "x, normalized_shape, weight=None, bias=None, eps=1e-5",
        layer_norm)
        .fused(in_torch),
    row("F.rms_norm rms_norm", "x, normalized_shape, weight=None, eps=None", layer_norm)
        .fused(in_torch),
    row("F.batch_norm batch_norm",
        "x, running_mean, running_var, weight=None, bias=None, training=False, momentum=0.1, "
        "eps=1e-5",
        batch_norm)
        .fused(in_torch),
    row("F.group_norm group_norm", "x, num_groups, weight=None, bias=None, eps=1e-5", group_norm),
    row("F.instance_norm instance_norm", "x, *, weight=None, bias=None, eps=1e-5", group_norm),

    convolving("F.conv1d torch.conv1d conv1d", 1),
    convolving("F.conv2d torch.conv2d conv2d", 2)
        .spelled("all: xp.conv2d(x, weight, bias=bias, stride=stride, padding=padding, "
                 "dilation=dilation, groups=groups)"),
    convolving("F.conv3d torch.conv3d conv3d", 3),
    spreading("F.conv_transpose1d conv_transpose1d", 1),
    spreading("F.conv_transpose2d conv_transpose2d", 2),
    spreading("F.conv_transpose3d conv_transpose3d", 3),
    largest("F.max_pool1d max_pool1d", 1),
    largest("F.max_pool2d max_pool2d", 2),
    largest("F.max_pool3d max_pool3d", 3),
    averaging("F.avg_pool1d avg_pool1d", 1),
    averaging("F.avg_pool2d avg_pool2d", 2),
    averaging("F.avg_pool3d avg_pool3d", 3),
    adapting("F.adaptive_avg_pool1d adaptive_avg_pool1d", Function::sum, 1),
    adapting("F.adaptive_avg_pool2d adaptive_avg_pool2d", Function::sum, 2),
    adapting("F.adaptive_max_pool2d adaptive_max_pool2d", Function::extreme, 2),
    row("F.interpolate", "x, size=None, scale_factor=None, mode='nearest', align_corners=None",
        interpolation),

    with_rule(row("F.scaled_dot_product_attention scaled_dot_product_attention",
                  "query, key, value, attn_mask=None, dropout_p=0, is_causal=False, *, "
                  "scale=None",
                  "softmax(query @ key.mT * query.shape[-1] ** -0.5, -1) @ value"),
              attention),
    recurring("lstm", 4,
              "torch: xp.recurrent('LSTM', x, hidden_size, num_layers=num_layers, "
              "bidirectional=bidirectional, batch_first=batch_first)"),
    recurring("gru", 3,
              "torch: xp.recurrent('GRU', x, hidden_size, num_layers=num_layers, "
              "bidirectional=bidirectional, batch_first=batch_first)"),
    recurring("rnn", 1,
              "torch: xp.recurrent('RNN', x, hidden_size, num_layers=num_layers, "
              "bidirectional=bidirectional, batch_first=batch_first)"),

    losing("F.mse_loss mse_loss", "x, y|target, *, reduction='mean'", "(x - y) ** 2"),
    losing("F.l1_loss l1_loss", "x, y|target, *, reduction='mean'", "abs(x - y)"),
    losing("F.smooth_l1_loss smooth_l1_loss", "x, y|target, *, reduction='mean', beta=1",
           "d = abs(x - y)\nreturn where(d < beta, 0.5 * d * d / beta, d - 0.5 * beta)"),
    losing("F.binary_cross_entropy binary_cross_entropy", "x, y|target, *, reduction='mean'",
           "(y - 1) * log1p(-x) - y * log(x)"),
    losing("F.binary_cross_entropy_with_logits binary_cross_entropy_with_logits",
           "x, y|target, *, reduction='mean'", "(1 - y) * x + log1p(exp(-x))"),
    row("F.nll_loss nll_loss", "x, target, weight=None, *, ignore_index=-100, reduction='mean'",
        picked_loss),
    row("F.cross_entropy cross_entropy",
        "x, target, weight=None, *, ignore_index=-100, reduction='mean', label_smoothing=0",
        picked_loss),
};

} // namespace
} // namespace layers

Family networks_family() {
    return {"Layers of networks", layers::layer_rows};
}

} // namespace gpuadvise::ops
