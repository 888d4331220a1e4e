#include "ops/rules.hpp"

#include <fmt/core.h>

#include <array>

namespace gpuadvise::ops {

std::span<const Family> families() {
    static const std::array all{networks_family(), aten_family(), lax_family()};
    return all;
}

Value call_operation(const Site& site, std::string_view name, std::vector<Value> arguments) {
    const Match found = match({site.library, site.module, name, site.method, arguments});
    if (found.row == nullptr || (site.caller == nullptr && find_old(name) != nullptr)) {
        return call_old(site, name, std::move(arguments));
    }
    const Row& row = *found.row;
    if (!found.fault.empty()) {
        site.fail(fmt::format("{}() {}", name, found.fault),
                  fmt::format("it takes ({})", row.signature));
    }
    const Arguments bound(site, row, name, found.library, found.parameters, std::move(arguments));
    const std::size_t first = site.builder.graph().operations.size();
    site.builder.count_wrapper(row.wrapper_steps);
    Value result = row.rule != nullptr ? row.rule(bound) : bound.run(row.body);
    if ((row.one_kernel & bit_of(site.library)) != 0) {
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

Value update(const Site& site, expr::Operator op, const Value& target, const Value& value) {
    const std::array operands{target, value};
    const Value result = apply_operator(site, op, operands);
    return target.is_array() ? Value::of(site.builder.write_into(target.tensor)) : result;
}

Tensor as_array(const Site& site, const Value& value) {
    return site.dense(value);
}

} // namespace gpuadvise::ops
