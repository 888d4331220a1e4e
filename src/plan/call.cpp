#include "gpuadvise/core/error.hpp"
#include "plan/plan.hpp"
#include "plan/short_form.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::plan {
namespace {

std::span<const expr::Node> nodes_of(const workload::Count& count) {
    return count.expression.empty() ? std::span<const expr::Node>() : count.expression.nodes();
}

/// A count that does not mention `batch` is for the file's own batch, so it follows a changed one.
double count_for_batch(const std::optional<workload::Count>& count, const Request& request,
                       const workload::Stage& stage, const Environment& environment) {
    if (!count) {
        return 0;
    }
    const bool per_batch = request.items > 0 && stage.each != workload::Each::job;
    return count->value(environment.scope) *
           (per_batch ? request.stated_batch.scale(*count, environment.batch) : 1);
}

std::vector<Binding> bindings_of(const std::vector<workload::Name>& names,
                                 const Environment& environment) {
    std::vector<Binding> bindings;
    for (const workload::Name& name : names) {
        const std::uint32_t symbol = environment.symbols.find(name.text);
        const SharedValue& value = environment.values[symbol];
        if (!is_defined(value)) {
            throw InputError(name.place, fmt::format("'{}' is not an array yet", name.text),
                             "declare it under \"arrays\"");
        }
        bindings.push_back({symbol, value, bytes_in(*value)});
    }
    return bindings;
}

/// What a traced line's code reads or writes, and the arrays that the stage names beside it.
std::vector<Binding> with_flows(std::vector<Binding> bindings,
                                const std::vector<workload::Name>& names,
                                const Environment& environment) {
    for (Binding& flow : bindings_of(names, environment)) {
        if (std::ranges::find(bindings, flow.symbol, &Binding::symbol) == bindings.end()) {
            bindings.push_back(std::move(flow));
        }
    }
    return bindings;
}

/// Counted arithmetic is in fp64 if one of the stage's arrays is, and not if they are all narrower.
DType precision_of(const Call& call, DType usual) {
    DType precision = usual;
    for (const std::vector<Binding>* bindings : {&call.reads, &call.writes}) {
        for (const Binding& binding : *bindings) {
            const DType type = real_part(binding.value->tensor.dtype);
            if (type == DType::fp64) {
                return type;
            }
            precision = usual == DType::fp64 && !is_integral(type) ? DType::fp32 : precision;
        }
    }
    return precision;
}

Kernel counted_kernel(const Request& request, const Call& call, const Environment& environment) {
    const workload::Stage& stage = request.workload.stages[call.stage];
    Kernel kernel;
    kernel.kind = Kind::counts;
    kernel.dtype = stage.flops ? precision_of(call, environment.precision) : DType::fp32;
    kernel.label = stage.name;
    kernel.flops = count_for_batch(stage.flops, request, stage, environment);
    kernel.parallelism = count_for_batch(stage.parallelism, request, stage, environment);
    kernel.passes = stage.kernels ? std::max(1.0, stage.kernels->value(environment.scope)) : 1;
    // Without "bytes", it touches each of its arrays once.
    kernel.read_bytes =
        stage.bytes ? count_for_batch(stage.bytes, request, stage, environment) : call.array_bytes;
    kernel.footprint = call.array_bytes > 0 ? call.array_bytes : kernel.read_bytes;
    kernel.streams = 3;
    return kernel;
}

/// Loops over numbers, with no array in them. They stay on the host in either version.
bool is_plain_python(const Lowered& lowered) {
    const auto has_bytes = [](const Binding& binding) { return bytes_in(*binding.value) > 0; };
    return lowered.python_steps > 0 && lowered.graph.operations.empty() &&
           std::ranges::none_of(lowered.writes, has_bytes) &&
           std::ranges::all_of(lowered.reads, [](const Binding& read) { return read.bytes == 0; });
}

void describe_counts(const Request& request, const Environment& environment, Call& call) {
    const workload::Stage& stage = request.workload.stages[call.stage];
    call.reads = bindings_of(stage.reads, environment);
    call.writes = bindings_of(stage.writes, environment);
    for (const Binding& binding : call.reads) {
        call.array_bytes += binding.bytes;
    }
    const std::vector<std::uint32_t> read = sorted_symbols(call.reads);
    double made_bytes = 0;
    double made_arrays = 0;
    for (const Binding& binding : call.writes) {
        if (!std::binary_search(read.begin(), read.end(), binding.symbol)) {
            made_bytes += binding.bytes;
            made_arrays += 1;
        }
    }
    call.array_bytes += made_bytes;
    const profiles::Traits& traits = request.traits[call.stage];
    if (is_jacobian(request.workload, stage) && !traits.fuses && !call.writes.empty()) {
        call.kernels = jacobian_kernels(counted_kernel(request, call, environment),
                                        call.writes.back().value->tensor, traits, call.on_gpu);
    } else if (stage.flops || stage.bytes) {
        Kernel& kernel = call.kernels.list.emplace_back(counted_kernel(request, call, environment));
        if (traits.allocates) {
            kernel.fresh_bytes = made_bytes;
            kernel.fresh_arrays = made_arrays;
        }
    }
}

} // namespace

std::vector<std::uint32_t> sorted_symbols(const std::vector<Binding>& bindings) {
    std::vector<std::uint32_t> symbols(bindings.size());
    std::transform(bindings.begin(), bindings.end(), symbols.begin(),
                   [](const Binding& binding) { return binding.symbol; });
    std::sort(symbols.begin(), symbols.end());
    return symbols;
}

bool mentions_a_name(const workload::Count& count) {
    const std::span<const expr::Node> nodes = nodes_of(count);
    return std::any_of(nodes.begin(), nodes.end(),
                       [](const expr::Node& node) { return node.kind == expr::NodeKind::name; });
}

double StatedBatch::scale(const workload::Count& count, double batch) const {
    const std::span<const expr::Node> nodes = nodes_of(count);
    if (std::any_of(nodes.begin(), nodes.end(),
                    [](const expr::Node& node) { return node.text == "batch"; })) {
        return 1;
    }
    return batch / (mentions_a_name(count) ? of_formulas : of_numbers);
}

workload::Scope scope_for(const workload::Workload& workload, double batch) {
    workload::Scope scope = workload.params;
    if (batch > 0) {
        scope["batch"] = batch;
    }
    return scope;
}

Value declared_value(const workload::Array& array, const workload::Scope& scope) {
    Tensor tensor{.dtype = array.dtype, .batch_wide = array.batched};
    tensor.shape.reserve(array.shape.size());
    for (const workload::Count& size : array.shape) {
        tensor.shape.push_back(size.whole(scope));
    }
    if (!(tensor.elements() <= most_elements)) {
        throw InputError(array.place,
                         fmt::format("array '{}' is beyond the limit of 1e60 elements", array.name),
                         "check its sizes");
    }
    tensor.strides = row_major(tensor.shape);
    if (array.nonzeros && tensor.rank() == 2) {
        tensor.nonzeros = std::clamp(array.nonzeros->value(scope), 1.0, tensor.elements());
        tensor.banded = array.pattern == workload::Sparsity::banded;
    }
    return Value::of(std::move(tensor));
}

Call make_call(const Request& request, std::size_t stage_index, const Environment& environment) {
    const workload::Stage& stage = request.workload.stages[stage_index];
    const bool only_io =
        stage.code.empty() && !stage.flops && !stage.bytes && !stage.cpu_time && !stage.gpu_time;
    Call call{.stage = stage_index,
              .batch = environment.batch,
              .on_gpu = request.gpu_version && !stage.on_host && !stage.skip && !only_io,
              .runs_ahead = stage.on_host && !stage.at.empty() && !stage.io &&
                            !request.workload.transfer.overlap};
    if (stage.code.empty()) {
        describe_counts(request, environment, call);
    } else {
        // A search tries many batch sizes on the GPU, which must not push out the file's own.
        const bool passing =
            request.lowered.empty() ||
            (request.gpu_version && request.batch != request.stated_batch.of_numbers);
        std::optional<Lowered> own;
        Lowered& lowered =
            passing ? own.emplace()
                    : request.lowered[stage_index].at(environment.batch == request.batch ? 0 : 1);
        if (lowered.batch != environment.batch || lowered.tried != environment.tried ||
            lowered.library != environment.library ||
            lowered.keeps_float_width != environment.keeps_float_width ||
            !still_hold(lowered.reads, environment.values)) {
            Lowered fresh = lower(stage, environment);
            if (lowered.batch >= 0 && request.keeps_calls) {
                fresh.calls = std::move(lowered.calls);
            }
            lowered = std::move(fresh);
        }
        const profiles::Traits& traits = request.traits[stage_index];
        const bool plain = stage.at.empty() && is_plain_python(lowered);
        call.on_gpu = call.on_gpu && !plain;
        if (lowered.faults.empty()) {
            call.kernels = kernels_of(lowered.graph, traits, call.on_gpu);
        }
        call.kernels.python_steps = traits.fuses && !plain ? 0 : lowered.python_steps;
        call.kernels.peak_bytes += lowered.piled_bytes;
        call.findings = lowered.findings;
        call.faults = lowered.faults;
        call.reads = with_flows(lowered.reads, stage.reads, environment);
        call.writes = with_flows(lowered.writes, stage.writes, environment);
        for (const Binding& binding : call.reads) {
            call.array_bytes += binding.bytes;
        }
    }
    if (stage.io) {
        call.io_bytes = count_for_batch(stage.io->bytes, request, stage, environment);
    }
    if (request.gpu_version ? stage.vectorised.gpu : stage.vectorised.cpu) {
        const double repeat = stage.repeat.whole(environment.scope);
        call.kernels.widen(repeat);
        call.io_bytes *= repeat;
    }
    if (stage.skip) {
        call.kernels = {};
        call.io_bytes = 0;
        call.reads.clear();
    }
    return call;
}

} // namespace gpuadvise::plan
