#include "ops/graph.hpp"

#include <algorithm>
#include <utility>

namespace gpuadvise::ops {
namespace {

constexpr double cache_line = 64;
constexpr double far_stride = 32; ///< in elements: beyond the reach of a prefetcher

/// A slice with gaps still moves whole cache lines.
double delivered_bytes(const Tensor& tensor) {
    if (tensor.nonzeros > 0) {
        return tensor.bytes();
    }
    const double bytes = tensor.distinct() * bytes_of(tensor.dtype);
    if (!tensor.part) {
        return bytes;
    }
    double nearest = 0;
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
        if (tensor.shape[axis] > 1 && tensor.strides[axis] > 0 &&
            (nearest == 0 || tensor.strides[axis] < nearest)) {
            nearest = tensor.strides[axis];
        }
    }
    return bytes * std::clamp(nearest, 1.0, cache_line / bytes_of(tensor.dtype));
}

} // namespace

void along_axis(Work& work, const Tensor& tensor, std::size_t axis) {
    work.elements = tensor.elements();
    work.length = std::max(1.0, tensor.shape[axis]);
    work.inner = 1;
    for (std::size_t other = 0; other < tensor.rank(); ++other) {
        if (tensor.strides[other] > 0 && tensor.strides[other] < tensor.strides[axis]) {
            work.inner *= std::max(1.0, tensor.shape[other]);
        }
    }
    work.outer = std::max(1.0, work.elements / (work.length * work.inner));
    work.transposed = work.inner > far_stride && work.kind != Kind::reduce ? work.elements : 0;
}

void Builder::begin_call(std::string_view label) {
    label_ = label;
    ++call_;
}

void Builder::read() {
    graph_.segments.back().returns = true;
    wait();
}

void Builder::wait() {
    graph_.segments.back().waits = true;
    graph_.segments.push_back({.passes = graph_.segments.back().passes});
}

void Builder::note(Note::Is is, std::string text) {
    Note added{is, std::move(text)};
    if (std::ranges::find(graph_.notes, added) == graph_.notes.end()) {
        graph_.notes.push_back(std::move(added));
    }
}

double& Builder::share_of(std::uint32_t mask) {
    return shares_.try_emplace(mask, -1).first->second;
}

void Builder::fuse_from(std::size_t first) {
    for (Operation& operation : std::span(graph_.operations).subspan(first)) {
        operation.call = call_;
        operation.one_kernel = true;
    }
}

std::uint32_t Builder::latest(std::uint32_t buffer) {
    std::uint32_t newest = buffer;
    while (graph_.buffers[newest].successor != nowhere) {
        newest = graph_.buffers[newest].successor;
    }
    while (buffer != newest) { // shortens the chain for the next search
        buffer = std::exchange(graph_.buffers[buffer].successor, newest);
    }
    return newest;
}

std::uint32_t Builder::allocate(double bytes, std::uint32_t producer) {
    const auto index = static_cast<std::uint32_t>(graph_.buffers.size());
    graph_.buffers.push_back({.bytes = bytes, .producer = producer});
    return index;
}

std::uint32_t Builder::import(std::uint32_t symbol, double bytes) {
    const std::uint32_t index = allocate(bytes, nowhere);
    graph_.buffers[index].symbol = symbol;
    return index;
}

Tensor Builder::finish(Operation operation, Operands operands, Tensor result) {
    for (const Tensor* operand : operands) {
        result.batch_wide = result.batch_wide || operand->batch_wide;
        result.one_item = result.one_item || operand->one_item;
        result.negatives = result.negatives || operand->negatives;
    }
    result.one_item = result.one_item && !result.batch_wide;
    if (result.one_item && batch_ > 1) {
        operation.items = batch_;
        graph_.per_item = true;
    }
    const Function function = operation.function;
    result.negatives =
        (result.negatives && function != Function::exp && function != Function::sqrt) ||
        function == Function::normal || function == Function::trig || function == Function::log;
    result.nameless = true;
    result.buffer = allocate(result.bytes() * operation.items,
                             static_cast<std::uint32_t>(graph_.operations.size()));
    operation.result = result.buffer;
    operation.write_bytes = result.bytes();
    operation.label = label_;
    operation.call = call_;
    operation.segment = static_cast<std::uint32_t>(graph_.segments.size() - 1);
    graph_.operations.push_back(std::move(operation));
    return result;
}

Tensor Builder::map(Function function, Operands operands, const Shape& shape, DType dtype,
                    DType result, double weight) {
    Walk order = walk(shape, operands);
    Operation operation;
    operation.dtype = dtype;
    operation.function = function;
    operation.elements = product(shape);
    operation.evaluations = operation.elements * weight;
    operation.flops = function == Function::copy ? 0 : operation.evaluations;
    operation.rows = operation.elements / order.run;
    operation.indexed = operation.rows > 1;
    operation.scalar = shape.empty();
    for (const Tensor* operand : operands) {
        const double stride =
            order.inner_axis ? stride_along(*operand, *order.inner_axis, shape.size()) : 0;
        const bool whole = operand->distinct() == operation.elements;
        // Converting an operand on the way in is as slow as gathering it.
        if (stride > 1 || (whole && operand->dtype != dtype && function != Function::select)) {
            operation.strided += operation.elements;
            operation.indexed = true;
        }
        operation.transposed += stride > far_stride ? operation.elements : 0;
        operation.reads.push_back({operand->buffer, delivered_bytes(*operand),
                                   operation.elements / std::max(1.0, operand->distinct()),
                                   whole && !operand->part && stride <= 1,
                                   whole && operand->nameless && operand->dtype == result &&
                                       function == Function::arithmetic});
    }
    return finish(std::move(operation), operands,
                  {.shape = shape, .strides = std::move(order.strides), .dtype = result});
}

Tensor Builder::map(Function function, const Tensor& operand, DType result) {
    const std::array operands{&operand};
    Tensor tensor = map(function, operands, operand.shape, promote(operand.dtype, result), result);
    last().reads.front().disposable = false;
    return tensor;
}

Tensor Builder::copy(const Tensor& operand, DType dtype) {
    Tensor tensor = map(Function::copy, operand, dtype);
    if (!tensor.contiguous()) {
        tensor.strides = row_major(tensor.shape);
        const bool same_rows = operand.strides.back() == 1;
        last().rows = same_rows ? last().elements / std::max(1.0, operand.shape.back()) : 0;
        last().strided = same_rows ? 0 : last().elements;
        last().transposed = operand.strides.back() > far_stride ? last().elements : 0;
        last().indexed = true;
        last().reads.front().aligned = false;
    }
    return tensor;
}

Tensor Builder::reduce(Function function, const Tensor& operand, const std::vector<bool>& axes,
                       bool keep_axes, DType result) {
    Operation operation;
    operation.kind = Kind::reduce;
    operation.dtype = operand.dtype;
    operation.function = function;
    operation.elements = operand.elements();
    operation.evaluations = operation.elements * (is_complex(operand.dtype) ? 2 : 1);
    operation.flops = operation.evaluations;
    operation.strided =
        operand.dtype == result || function != Function::sum ? 0 : operation.elements;
    Shape shape;
    double length = 1;
    std::optional<std::size_t> innermost;
    for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
        if (!axes[axis] || keep_axes) {
            shape.push_back(axes[axis] ? 1 : operand.shape[axis]);
        }
        if (axes[axis] && operand.shape[axis] > 1) {
            length *= operand.shape[axis];
            if (!innermost || operand.strides[axis] < operand.strides[*innermost]) {
                innermost = axis;
            }
        }
    }
    if (innermost) {
        along_axis(operation, operand, *innermost);
    } else {
        operation.inner = std::max(1.0, operation.elements); // over axes of 1, it is a plain copy
    }
    operation.length = length;
    operation.outer = std::max(1.0, operation.elements / (length * operation.inner));
    operation.rows = operation.inner > 1 ? operation.elements / operation.inner : 0;
    operation.reads.push_back({operand.buffer, delivered_bytes(operand), 1, !operand.part, false});
    const std::array operands{&operand};
    Shape strides = row_major(shape);
    return finish(std::move(operation), operands,
                  {.shape = std::move(shape), .strides = std::move(strides), .dtype = result});
}

Tensor Builder::routine(const Work& work, Operands operands, Shape shape, DType result) {
    Operation operation;
    static_cast<Work&>(operation) = work;
    for (const Tensor* operand : operands) {
        operation.reads.push_back({operand->buffer, delivered_bytes(*operand), 1, false, false});
    }
    Shape strides = row_major(shape);
    return finish(std::move(operation), operands,
                  {.shape = std::move(shape), .strides = std::move(strides), .dtype = result});
}

Tensor Builder::also(Shape shape, DType dtype) {
    Shape strides = row_major(shape);
    Tensor tensor{.shape = std::move(shape), .strides = std::move(strides), .dtype = dtype};
    tensor.buffer =
        allocate(tensor.bytes(), static_cast<std::uint32_t>(graph_.operations.size() - 1));
    last().write_bytes += tensor.bytes();
    return tensor;
}

Tensor Builder::write_into(const Tensor& whole) {
    Operation& operation = last();
    operation.base = whole.buffer;
    Buffer& version = graph_.buffers[operation.result];
    version.bytes = graph_.buffers[whole.buffer].bytes;
    graph_.buffers[whole.buffer].successor = operation.result;
    Tensor updated = whole;
    updated.nameless = false;
    updated.buffer = operation.result;
    return updated;
}

} // namespace gpuadvise::ops
