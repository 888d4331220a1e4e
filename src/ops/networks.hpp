#pragma once

#include "ops/rules.hpp"

/// What the layers of networks share with the calls that a trace writes.
namespace gpuadvise::ops::layers {

using Tensors = std::vector<Tensor>;

/// The arrays among a value's items. Numbers and None are left out.
Tensors arrays_in(const Value& value);
/// Builder::routine(), with `work` done by `each` evaluations of `function` an element.
Tensor kernel(const Site& site, const Work& work, const Tensors& operands, const Shape& shape,
              DType dtype, Function function = Function::copy, double each = 0);
/// One loop over the result, which reads each operand once.
Tensor loop(const Site& site, const Tensors& operands, const Shape& shape, DType dtype,
            Function function = Function::arithmetic, double each = 1);
/// One kernel that sums the first operand into `groups` totals, in `sweeps` over it.
Tensor totals(const Site& site, const Tensors& operands, double groups, const Shape& shape,
              DType dtype, double sweeps = 1);
/// A convolution as a product: `outputs` elements in `channels`, with `taps` weights for each.
Work convolution_work(DType dtype, double outputs, double channels, double taps);

/// Host work that starts no kernel, in multiples of what making a view costs.
inline void dispatch(const Site& site, double count) {
    if (site.runs() == Library::torch) {
        site.builder.count_view(count);
    }
}

// networks_windows.cpp. A row's weight is its number of spatial axes.
Value convolution(const Arguments& arguments);
Value convolution_backward(const Arguments& arguments);
Value pooling(const Arguments& arguments);
Value adaptive_pooling(const Arguments& arguments);
Value interpolation(const Arguments& arguments);

// networks_sequences.cpp. A recurrent row's weight is its number of gates.
Value attention(const Arguments& arguments);
Value attention_backward(const Arguments& arguments);
Value recurrent(const Arguments& arguments);

} // namespace gpuadvise::ops::layers
