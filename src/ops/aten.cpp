#include "ops/networks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// What a trace of PyTorch writes, beside the functions that users call: kernels that are known by
// their class alone, backward passes, operations on lists, and the host's own work.
namespace gpuadvise::ops {
namespace layers {
namespace {

/// The costliest function in a kernel.
Function function_like(const Arguments& arguments) {
    constexpr auto classes = std::to_array<std::pair<std::string_view, Function>>({
        {"copy", Function::copy},
        {"add", Function::arithmetic},
        {"divide", Function::divide},
        {"sqrt", Function::sqrt},
        {"exp", Function::exp},
        {"log", Function::log},
        {"tanh", Function::tanh},
        {"erf", Function::erf},
        {"power", Function::power},
        {"uniform", Function::uniform},
        {"normal", Function::normal},
    });
    for (const auto& [name, function] : classes) {
        if (name == arguments["like"].text) {
            return function;
        }
    }
    arguments.site.fail(fmt::format("like='{}' is no class of kernel", arguments["like"].text),
                        "write copy, add, divide, sqrt, exp, log, tanh, erf, power, uniform or "
                        "normal");
}

double count_in(const Arguments& arguments, std::string_view name) {
    const Value& count = arguments[name];
    if (!count.is_number() || !(count.number >= 0 && count.number <= most_elements)) {
        arguments.site.fail(fmt::format("{} must be a count", name), "give a number, 0 or more");
    }
    return count.number;
}

/// The first of the types under `result`, or else that of the first operand.
Tensor stated_result(const Arguments& arguments) {
    const Tensors types = arrays_in(arguments[arguments.given("result") ? "result" : "operands"]);
    if (types.empty()) {
        arguments.site.fail(fmt::format("{}() needs the type of its result", arguments.name),
                            "add result=fp32[n], or the like");
    }
    return types.front();
}

/// The last kernel's result, with any further ones that are stated.
Value all_results(const Arguments& arguments, const Tensor& first) {
    arguments.site.builder.last().helpers = count_in(arguments, "helpers");
    const Tensors types = arrays_in(arguments["result"]);
    std::vector<Value> results{Value::of(first)};
    for (std::size_t index = 1; index < types.size(); ++index) {
        results.push_back(
            Value::of(arguments.site.builder.also(types[index].shape, types[index].dtype)));
    }
    return results.size() == 1 ? results.front() : Value::of(std::move(results));
}

Value any_elementwise(const Arguments& arguments) {
    const Tensor type = stated_result(arguments);
    return all_results(arguments,
                       loop(arguments.site, arrays_in(arguments["operands"]), type.shape,
                            type.dtype, function_like(arguments), count_in(arguments, "each")));
}

/// With `over`, it takes totals over that many elements each, and then writes a whole array.
Value any_reduction(const Arguments& arguments) {
    const Tensor type = stated_result(arguments);
    const Tensors operands = arrays_in(arguments["operands"]);
    const double groups = arguments.given("over")
                              ? type.elements() / std::max(1.0, count_in(arguments, "over"))
                              : type.elements();
    return all_results(arguments, totals(arguments.site, operands, groups, type.shape, type.dtype,
                                         count_in(arguments, "each")));
}

/// Moves `count` elements, in runs of `run`, from or to unpredictable places in `table`.
Work lookup_work(Kind kind, const Tensor& table, double count, double run) {
    const double inner = std::clamp(run, 1.0, std::max(1.0, count));
    return {.kind = kind,
            .dtype = table.dtype,
            .elements = count,
            .flops = kind == Kind::scatter ? count : 0,
            .rows = inner > 1 ? count / inner : 0,
            .indexed = true,
            .length = std::max(1.0, table.elements()),
            .inner = inner,
            .lookups = count / inner,
            .table_bytes = table.bytes()};
}

Value any_gather(const Arguments& arguments) {
    const Tensor table = arguments.array("table");
    const Tensor type = stated_result(arguments);
    Tensors operands = arrays_in(arguments["index"]);
    operands.insert(operands.begin(), table);
    const Work work = lookup_work(Kind::gather, table, type.elements(), count_in(arguments, "run"));
    const Tensor result = kernel(arguments.site, work, operands, type.shape, type.dtype);
    Access& read = arguments.site.builder.last().reads.front();
    read.bytes = work.inner > 1 ? result.bytes() : std::min(read.bytes, result.bytes());
    return all_results(arguments, result);
}

Value any_scatter(const Arguments& arguments) {
    const Tensor table = arguments.array("table");
    Tensors operands = arrays_in(arguments["index"]);
    double count = operands.empty() ? 1 : operands.front().elements() * count_in(arguments, "run");
    if (arguments["values"].is_array() && arguments["values"].tensor.elements() >= count) {
        count = operands.emplace_back(arguments.array("values")).elements();
    }
    kernel(arguments.site, lookup_work(Kind::scatter, table, count, count_in(arguments, "run")),
           operands, {count}, table.dtype);
    Operation& operation = arguments.site.builder.last();
    operation.write_bytes = std::min(operation.write_bytes, table.bytes());
    return all_results(arguments, arguments.site.builder.write_into(table));
}

/// One kernel takes the addresses of a few dozen tensors; the host checks and lists each of them.
Value for_each(const Arguments& arguments) {
    const Tensors operands = arrays_in(arguments["operands"]);
    const Tensor type = stated_result(arguments);
    const double tensors = count_in(arguments, "tensors");
    const Tensor result =
        loop(arguments.site, operands, type.shape, type.dtype, function_like(arguments));
    constexpr double tensors_a_kernel = 48;
    constexpr double listing = 0.1;
    constexpr double allocation = 1.2;
    const bool in_place = arguments["name"].text.ends_with('_');
    arguments.site.builder.last().helpers = std::floor(tensors / tensors_a_kernel);
    dispatch(arguments.site, 2 + tensors * (listing * static_cast<double>(operands.size()) +
                                            (in_place ? 0 : allocation)));
    return Value::of(in_place ? arguments.site.builder.write_into(type) : result);
}

/// Each count with what it costs the host, in views. Fitted to the times of small jobs, which the
/// host limits: measurements/programs/layers.
constexpr auto host_work = std::to_array<std::pair<std::string_view, double>>({
    {"views", 1},
    {"recorded", 1.5}, // autograd notes a call, and saves its operands
    {"nodes", 6.5},    // the engine runs a node of the graph, and passes its gradients on
    {"passes", 170},   // backward() hands over to the GPU's own thread, and waits to be woken
    {"steps", 12},     // an optimiser's step() and zero_grad(), before any tensor
    {"parameters", 1}, // they look at each parameter, its gradient and its state
    {"counters", 1.5}, // and count its steps, in a tensor that stays on the host
});

Value overhead(const Arguments& arguments) {
    for (const auto& [name, views] : host_work) {
        dispatch(arguments.site, views * count_in(arguments, name));
    }
    return {};
}

constexpr Row traced(std::string_view names, std::string_view signature, Rule rule,
                     double weight = 1) {
    return row(names, signature, rule).costs(Function::copy, Gives::same, weight).spelled("all: -");
}

constexpr std::string_view recurrent_signature =
    "x, hidden_size, num_layers=1, bidirectional=False, batch_first=False";

constexpr std::array aten_rows{
    traced("aten.elementwise lax.elementwise",
           "name, *operands, result=None, like='add', each=1, helpers=0", any_elementwise),
    traced("aten.reduction lax.reduction",
           "name, *operands, result=None, over=None, each=1, helpers=0", any_reduction),
    traced("aten.gathered lax.gathered", "table, *index, result, run=1, helpers=0", any_gather),
    traced("aten.scattered lax.scattered", "table, values, *index, run=1, helpers=0", any_scatter),
    traced("aten.foreach", "name, *operands, tensors, like='add'", for_each),
    traced("aten.overhead",
           "*, views=0, recorded=0, nodes=0, passes=0, steps=0, parameters=0, counters=0",
           overhead),
    traced("aten.convolution_backward", "gradient, x, weight, wanted, transposed=False",
           convolution_backward),
    traced("aten.attention_backward", "query, key, value, attn_mask=None, is_causal=False",
           attention_backward),
    traced("aten.lstm_backward", recurrent_signature, recurrent, 4),
    traced("aten.gru_backward", recurrent_signature, recurrent, 3),
    traced("aten.rnn_backward", recurrent_signature, recurrent, 1),
};

} // namespace
} // namespace layers

Family aten_family() {
    return {"Written by a trace of PyTorch", layers::aten_rows};
}

} // namespace gpuadvise::ops
