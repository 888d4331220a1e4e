#include "gpuadvise/core/error.hpp"
#include "ops/names.hpp"
#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

// What to say of a function that the table lacks.
namespace gpuadvise::ops {
namespace {

/// They run code that the text does not show.
bool needs_a_run(std::string_view module, std::string_view name) {
    const bool builds_layers = module == "torch.nn" || module.starts_with("torch.optim") ||
                               module.starts_with("torch.autograd") || module == "torch.func";
    return builds_layers || module == "scipy.optimize" || module == "scipy.integrate" ||
           has_word("backward grad value_and_grad jacfwd jacrev hessian jvp vjp vmap pmap scan "
                    "fori_loop while_loop cond zero_grad parameters vectorize apply_along_axis "
                    "fromfunction",
                    name);
}

/// Only a slip of the keyboard gets a hint: two letters swapped, or one left out or doubled inside
/// a long name. A name that differs in any other way, as logm does from log, is another function.
bool is_slip_for(std::string_view typed, std::string_view name) {
    const auto differs = std::ranges::mismatch(typed, name);
    const auto at = static_cast<std::size_t>(differs.in1 - typed.begin());
    if (typed.size() == name.size()) {
        return at + 1 < name.size() && typed[at] == name[at + 1] && typed[at + 1] == name[at] &&
               typed.substr(at + 2) == name.substr(at + 2);
    }
    if (typed.size() == name.size() + 1) {
        return at > 0 && typed[at] == typed[at - 1] && typed.substr(at + 1) == name.substr(at);
    }
    constexpr std::size_t long_name = 6;
    return typed.size() + 1 == name.size() && name.size() >= long_name && at > 0 &&
           at < typed.size() && typed.substr(at) == name.substr(at + 1);
}

std::string hint_for_slip(const Site& site, std::string_view typed) {
    for (const Family& family : families()) {
        for (const Row& row : family.rows) {
            for (std::string_view names = row.names; !names.empty();) {
                const std::string_view name = read_name(take_until(names, " ")).last;
                if (is_slip_for(typed, name) && is_operation(site.module, name, site.method)) {
                    return fmt::format("did you mean '{}'? Otherwise, ", name);
                }
            }
        }
    }
    return {};
}

} // namespace

void fail_unknown(const Site& site, std::string_view name) {
    if (needs_a_run(site.module, name)) {
        site.fail(fmt::format("'{}' runs code that reading cannot follow", name),
                  "run the program under 'gpuadvise trace', which records what it does");
    }
    site.fail(fmt::format("unknown function '{}'", name),
              hint_for_slip(site, name) +
                  R"(write it out in array code, give the stage "flops" and "bytes" instead, )"
                  "or use 'gpuadvise trace'");
}

} // namespace gpuadvise::ops
