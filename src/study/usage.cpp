#include "study/usage.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace gpuadvise::study {
namespace {

/// For each name that a stage uses, whether its last use is a write.
std::map<std::string_view, bool> last_uses(const workload::Workload& workload) {
    std::map<std::string_view, bool> written;
    const auto read = [&](const expr::Expression& expression) {
        for (const expr::Node& node : expression.nodes()) {
            if (node.kind == expr::NodeKind::name) {
                written[node.text] = false;
            }
        }
    };
    for (const workload::Stage& stage : workload.stages) {
        for (const workload::Name& name : stage.reads) {
            written[name.text] = false;
        }
        for (const expr::Statement& statement : stage.code) {
            read(statement.value);
            for (const expr::Expression& target : statement.targets) {
                read(target);
                written[target.nodes().front().text] = true;
            }
        }
        for (const workload::Name& name : stage.writes) {
            written[name.text] = true;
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
        for (const expr::Statement& statement : stage.code) {
            for (const auto& [prefix, library] : prefixes) {
                if (statement.value.text().find(prefix) != std::string::npos) {
                    return std::string(library);
                }
            }
            runtime = "numpy";
        }
    }
    return runtime;
}

} // namespace gpuadvise::study
