#include "study/usage.hpp"

#include "program/names.hpp"
#include "syntax/statements.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace gpuadvise::study {
namespace {

/// For each name that a stage uses, whether its last use is a write.
std::map<std::string_view, bool> last_uses(const workload::Workload& workload) {
    std::map<std::string_view, bool> written;
    for (const workload::Stage& stage : workload.stages) {
        for (const auto& [name, use] : program::names_used(stage)) {
            written[name] = use.written_last && !workload.params.contains(name);
        }
    }
    return written;
}

} // namespace

std::vector<std::string> unread_results(const workload::Workload& workload) {
    std::vector<std::string> names;
    for (const auto& [name, written] : last_uses(workload)) {
        if (written && name != "_") {
            names.emplace_back(name);
        }
    }
    return names;
}

std::vector<std::string> unused_arrays(const workload::Workload& workload) {
    const auto used = last_uses(workload);
    std::vector<std::string> names;
    for (const workload::Array& array : workload.arrays) {
        if (!used.contains(array.name)) {
            names.push_back(array.name);
        }
    }
    return names;
}

std::string runtime_as_spelt(const workload::Workload& workload) {
    constexpr auto prefixes = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"jnp.", "jax"}, {"jax.", "jax"}, {"torch.", "pytorch"}});
    std::string runtime;
    for (const workload::Stage& stage : workload.stages) {
        expr::for_each_expression(stage.code, [&](const expr::Expression& expression) {
            for (const auto& [prefix, library] : prefixes) {
                runtime = expression.text().find(prefix) != std::string::npos ? library : runtime;
            }
            runtime = runtime.empty() ? "numpy" : runtime;
        });
    }
    return runtime;
}

} // namespace gpuadvise::study
