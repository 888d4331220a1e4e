#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

// The table, and a call of one of its rows.
namespace gpuadvise::ops {
namespace {

/// The array that out= names, by keyword or by position.
std::optional<Value> destination(const Match& found, std::span<const Value> arguments) {
    const Value* out = found.in_place ? arguments.data() : nullptr;
    const auto parameter = std::ranges::find(found.parameters, "out", &Parameter::name);
    if (parameter != found.parameters.end() && !parameter->given.empty()) {
        out = &arguments[parameter->given.front()];
    }
    for (const Value& argument : arguments) {
        out = argument.is == Value::Is::keyword && argument.text == "out" ? &argument : out;
    }
    out = out != nullptr && out->is == Value::Is::keyword ? out->items.data() : out;
    return out != nullptr && out->is_array() ? std::optional(*out) : std::nullopt;
}

[[noreturn]] void fail_arguments(const Site& site, std::string_view name, const Match& found) {
    const bool own = found.library == Library::torch && !found.row->torch_signature.empty();
    std::string signature;
    std::vector<Parameter> parameters;
    static_cast<void>(
        bind(own ? found.row->torch_signature : found.row->signature, {}, parameters));
    for (const Parameter& parameter : parameters) {
        signature +=
            fmt::format("{}{}{}{}{}", signature.empty() ? "" : ", ", parameter.rest ? "*" : "",
                        parameter.name, parameter.fallback.empty() ? "" : "=", parameter.fallback);
    }
    site.fail(fmt::format("{}() {}", name, found.fault),
              fmt::format("write {}({})", name, signature));
}

} // namespace

std::span<const Family> families() {
    static const std::array all{
        arithmetic_family(), maths_family(),    reductions_family(), statistics_family(),
        ordering_family(),   views_family(),    joins_family(),      gathers_family(),
        creation_family(),   random_family(),   products_family(),   factorisations_family(),
        transforms_family(), signals_family(),  filters_family(),    neighbours_family(),
        sparse_family(),     networks_family(), host_family(),       numbers_family(),
        aten_family(),       lax_family()};
    return all;
}

Value call_operation(const Site& site, std::string_view name, std::vector<Value> arguments) {
    const Match found = match({site.library, site.module, name, site.method, arguments});
    if (found.row == nullptr) {
        fail_unknown(site, name);
    }
    if (!found.fault.empty()) {
        fail_arguments(site, name, found);
    }
    const Row& row = *found.row;
    const std::optional<Value> out = destination(found, arguments);
    name.remove_prefix(name.rfind('.') + 1);
    name.remove_suffix(found.in_place ? 1 : 0);
    Arguments bound(site, row, name, found.library, found.parameters, std::move(arguments));
    bound.in_place = found.in_place;
    const std::size_t first = site.builder.graph().operations.size();
    site.builder.count_wrapper(row.wrapper_steps);
    Value result = row.rule != nullptr ? row.rule(bound) : bound.run(row.body);
    if (result.is_array() && result.tensor.nonzeros == 0) {
        site.check_size(result.tensor.shape);
    }
    const bool works = site.builder.graph().operations.size() > first;
    if (out && !is_sparse(*out) && (works || !found.in_place)) { // x.t_() only changes the view
        result = store_in(site, out->tensor, result);
    }
    if ((row.one_kernel & bit_of(site.runs())) != 0) {
        site.builder.fuse_from(first);
    }
    return result;
}

Value call(const Site& site, std::string_view name, std::vector<Value> arguments) {
    Site bare = site;
    bare.module = {};
    bare.method = false;
    return call_operation(bare, name, std::move(arguments));
}

Value store_in(const Site& site, const Tensor& target, const Value& result) {
    Builder& builder = site.builder;
    const bool just_made = result.is_array() && !builder.graph().operations.empty() &&
                           builder.last().result == result.tensor.buffer;
    if (just_made && (builder.last().base != nowhere || result.tensor.buffer == target.buffer)) {
        return result;
    }
    if (!just_made || result.tensor.shape != target.shape) {
        return Value::of(assign(site, target, {}, result, false));
    }
    builder.last().write_bytes = target.bytes();
    return Value::of(builder.write_into(target));
}

Value update(const Site& site, expr::Operator op, const Value& target, const Value& value) {
    const std::array operands{target, value};
    Value result = apply_operator(site, op, operands);
    const bool in_place = target.is_array() && !is_sparse(target) && op != expr::Operator::matmul &&
                          result.tensor.shape == target.tensor.shape;
    // JAX's arrays and NumPy's scalars never change, so the name takes the result's type.
    const bool immutable = site.library == Library::jax ||
                           (site.library == Library::numpy && target.tensor.shape.empty());
    if (!in_place || (immutable && result.tensor.dtype != target.tensor.dtype)) {
        return result;
    }
    return Value::of(site.builder.write_into(target.tensor));
}

} // namespace gpuadvise::ops
