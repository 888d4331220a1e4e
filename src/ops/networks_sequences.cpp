#include "ops/networks.hpp"

#include <fmt/core.h>

#include <algorithm>

// Layers over sequences: attention, and recurrent layers as cuDNN runs them.
namespace gpuadvise::ops::layers {
namespace {

/// Both products of attention in one kernel, which never stores the scores.
Work attention_work(const Arguments& arguments, const Tensors& inputs) {
    const Tensor& query = inputs[0];
    const Tensor& key = inputs[1];
    const Tensor& value = inputs[2];
    if (query.rank() < 2 || key.rank() < 2 || value.rank() < 2 ||
        query.shape.back() != key.shape.back() ||
        key.shape[key.rank() - 2] != value.shape[value.rank() - 2]) {
        arguments.site.fail(fmt::format("attention cannot take shapes {}, {} and {}",
                                        shape_text(query.shape), shape_text(key.shape),
                                        shape_text(value.shape)),
                            "it takes (..., L, E), (..., S, E) and (..., S, V)");
    }
    const double queries = query.elements() / std::max(1.0, query.shape.back());
    const double keys = key.shape[key.rank() - 2];
    // Under a causal mask, blocks above the diagonal are skipped.
    constexpr double block = 64;
    const double visited = arguments.flag("is_causal") ? std::min(keys, (keys + block) / 2) : keys;
    // An exponential and the running maximum and sum take about as long as this many operations.
    constexpr double softmax_flops = 60;
    const double each = 2 * (query.shape.back() + value.shape.back()) + softmax_flops;
    return {.kind = Kind::product,
            .dtype = query.dtype,
            .elements = queries * value.shape.back(),
            .flops = queries * visited * each,
            .m = queries,
            .n = value.shape.back(),
            .k = keys};
}

Tensors attention_inputs(const Arguments& arguments) {
    Tensors inputs{arguments.array("query"), arguments.array("key"), arguments.array("value")};
    if (arguments.find("attn_mask") != nullptr) {
        inputs.push_back(arguments.array("attn_mask"));
    }
    return inputs;
}

/// It chooses a back end, and takes memory for the row sums and the random state.
constexpr double attention_dispatches = 24;

/// One direction of one layer.
struct Recurrence {
    double steps = 0;
    double batch = 0;
    double hidden = 0;
    double gates = 0;
    DType dtype = DType::fp32;

    [[nodiscard]] double width() const { return gates * hidden; }

    /// cuDNN's products allow TF32, as its convolutions do.
    [[nodiscard]] Tensor multiply(const Site& site, const Tensor& input, double rows,
                                  double columns, double depth) const {
        const Tensor weights{.shape = {depth, columns},
                             .strides = {columns, 1},
                             .dtype = dtype,
                             .buffer =
                                 site.builder.import(nowhere, depth * columns * bytes_of(dtype))};
        return kernel(site, convolution_work(dtype, rows * columns, columns, depth),
                      {input, weights}, {rows, columns}, dtype);
    }

    /// The products with the state, one after another, and the gates between them.
    [[nodiscard]] Tensor run(const Site& site, const Tensor& input) const {
        const Tensor sums = multiply(site, input, steps * batch, width(), hidden);
        Operation& operation = site.builder.last();
        operation.m = batch;
        operation.rounds = steps;
        // Weights that fit in a block's registers stay there, and one kernel takes all the steps.
        // Larger ones take a library product and a kernel for the gates at every step.
        constexpr double widest_persistent = 128;
        if (hidden > widest_persistent) {
            constexpr double step_dispatches = 7;
            operation.helpers = 2 * steps;
            dispatch(site, step_dispatches * steps);
        }
        return loop(site, {sums}, {steps * batch, hidden}, dtype, Function::tanh, gates + 1);
    }
};

} // namespace

Value attention(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensors inputs = attention_inputs(arguments);
    const Work work = attention_work(arguments, inputs);
    if (site.runs() != Library::torch || work.is_wide()) { // no fused kernel takes fp64
        return arguments.run(arguments.row.body);
    }
    Shape shape = inputs[0].shape;
    shape.back() = inputs[2].shape.back();
    dispatch(site, attention_dispatches);
    return Value::of(kernel(site, work, inputs, shape, work.dtype));
}

/// It makes the scores again, so it has five products where the forward pass has two.
Value attention_backward(const Arguments& arguments) {
    const Site& site = arguments.site;
    Tensors inputs = attention_inputs(arguments);
    Work work = attention_work(arguments, inputs);
    work.flops *= 2.5;
    work.helpers = 2;
    inputs.push_back(inputs[0]); // for the result's gradient, and the result
    inputs.push_back(inputs[0]);
    dispatch(site, attention_dispatches);
    const Tensor query = kernel(site, work, inputs, inputs[0].shape, work.dtype);
    return Value::of({Value::of(query), Value::of(site.builder.also(inputs[1].shape, work.dtype)),
                      Value::of(site.builder.also(inputs[2].shape, work.dtype))});
}

Value recurrent(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor input = arguments.array("x");
    const double hidden = arguments.whole("hidden_size");
    const double depth = arguments.whole("num_layers");
    constexpr double deepest = 64;
    if ((input.rank() != 2 && input.rank() != 3) || hidden < 1 || depth < 1 || depth > deepest) {
        site.fail(fmt::format("{}() cannot take shape {} with {} layers of {}", arguments.name,
                              shape_text(input.shape), depth, hidden),
                  "it takes (steps, batch, features), a hidden_size, and 1 to 64 layers");
    }
    const int directions = arguments.flag("bidirectional") ? 2 : 1;
    const bool batch_first = arguments.flag("batch_first") && input.rank() == 3;
    const bool backward = arguments.name.ends_with("backward");
    const Recurrence layer{.steps = std::max(1.0, input.shape[batch_first ? 1 : 0]),
                           .batch = input.rank() == 3 ? input.shape[batch_first ? 0 : 1] : 1,
                           .hidden = hidden,
                           .gates = arguments.row.weight,
                           .dtype = input.dtype};
    Shape shape = input.shape;
    shape.back() = backward ? shape.back() : directions * hidden;
    site.check_size({layer.steps, layer.batch, layer.width(), hidden});
    // Descriptors are made for every call, and going back also for every weight's gradient.
    dispatch(site, backward ? 100 + 50 * depth * directions : 50 + 5 * depth * directions);
    const double rows = layer.steps * layer.batch;
    Tensor flow = input;
    for (int level = 0; level < depth; ++level) {
        const double features = level == 0 ? input.shape.back() : directions * hidden;
        const Tensor below = flow;
        for (int direction = 0; direction < directions; ++direction) {
            flow = layer.run(site, layer.multiply(site, below, rows, layer.width(), features));
            if (backward) { // the gradients of both matrices, and of the biases
                static_cast<void>(layer.multiply(site, flow, layer.width(), features, rows));
                static_cast<void>(layer.multiply(site, flow, layer.width(), hidden, rows));
                totals(site, {flow}, layer.width(), {layer.width()}, layer.dtype);
            }
        }
    }
    return Value::of(loop(site, {flow}, shape, layer.dtype, Function::copy));
}

} // namespace gpuadvise::ops::layers
