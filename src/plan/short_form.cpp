#include "plan/short_form.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::plan {
namespace {

// The distances keep J's columns apart.
constexpr std::string_view first_degree =
    "r = 1e-9 * data\ndistance = abs(data[:, None] - theta)\nJ = 0.5 * distance + 0.5\n";
constexpr std::string_view next_degree = "J = J * distance + 0.5\n";

/// Two operations go to the distances, and two to each degree.
double further_degrees(double flops, double entries) {
    return std::max(0.0, flops / entries / 2 - 2);
}

workload::Workload polynomial() {
    const std::string code =
        fmt::format("{}for _ in range(degrees): {}", first_degree, next_degree);
    // As in a traced line, the trips need not be whole.
    return {.arrays = {{.name = "data"}, {.name = "theta"}},
            .stages = {{.code = expr::parse_code(code, {}), .at = "the short form"}},
            .outputs = {{.text = "r"}, {.text = "J"}}};
}

} // namespace

bool is_jacobian(const workload::Workload& workload, const workload::Stage& stage) {
    return workload.short_form && &stage == workload.stages.data() && stage.code.empty() &&
           stage.flops;
}

Kernels jacobian_kernels(const Kernel& whole, const Tensor& jacobian,
                         const profiles::Traits& traits, bool on_gpu) {
    static const workload::Workload stand_in = polynomial();
    static const Symbols symbols(stand_in);
    const auto vector_of = [&](double size) {
        return std::make_shared<const Value>(
            Value::of({.shape = {size}, .strides = {1}, .dtype = whole.dtype}));
    };
    const double columns = jacobian.shape.empty() ? 1 : jacobian.shape.back();
    std::vector<SharedValue> values{vector_of(jacobian.elements() / columns), vector_of(columns)};
    values.resize(symbols.size());
    const workload::Scope scope{{"degrees", further_degrees(whole.flops, jacobian.elements())}};
    const Lowered lowered =
        lower(stand_in.stages.front(),
              {.symbols = symbols, .values = values, .scope = scope, .precision = whole.dtype});
    Kernels kernels = kernels_of(lowered.graph, traits, on_gpu);
    for (Kernel& kernel : kernels.list) {
        kernel.label = whole.label;
    }
    return kernels;
}

workload::Workload with_jacobian_code(workload::Workload workload) {
    workload::Stage& stage = workload.stages.front();
    if (!is_jacobian(workload, stage)) {
        return workload;
    }
    const workload::Scope scope = scope_for(workload, 1);
    const double entries = declared_value(workload.arrays.back(), scope).tensor.elements();
    // Written out, as a script would compile a loop's body apart.
    const double degrees = std::round(further_degrees(stage.flops->value(scope), entries));
    if (constexpr double most = 5000; degrees < most) {
        std::string code(first_degree);
        for (int degree = 0; degree < degrees; ++degree) {
            code += next_degree;
        }
        stage.code = expr::parse_code(code, stage.place);
    }
    return workload;
}

} // namespace gpuadvise::plan
