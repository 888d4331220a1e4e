#include "program/lower.hpp"

#include <unordered_set>

namespace gpuadvise::program {

Symbols::Symbols(const workload::Workload& workload, bool keep_all) {
    for (const workload::Array& array : workload.arrays) {
        add(array.name);
    }
    for (const workload::Stage& stage : workload.stages) {
        scan(stage);
    }
    for (const workload::Name& output : workload.outputs) {
        outlives_[add(output.text)] = true;
    }
    if (keep_all) {
        outlives_.assign(size(), true);
    }
}

std::uint32_t Symbols::find(std::string_view name) const {
    const auto found = numbers_.find(name);
    return found != numbers_.end() ? found->second : nowhere;
}

std::uint32_t Symbols::add(std::string_view name) {
    const auto [entry, added] = numbers_.try_emplace(name, static_cast<std::uint32_t>(size()));
    if (added) {
        names_.push_back(name);
        outlives_.push_back(false);
        assigned_.push_back(false);
    }
    return entry->second;
}

// A name outlives its stage if any stage reads it before assigning it.
void Symbols::scan(const workload::Stage& stage) {
    std::unordered_set<std::uint32_t> local;
    const auto read = [&](std::string_view name) {
        const std::uint32_t symbol = add(name);
        outlives_[symbol] = outlives_[symbol] || !local.contains(symbol);
    };
    const auto read_all = [&](const expr::Expression& expression) {
        for (const expr::Node& node : expression.nodes()) {
            if (node.kind == expr::NodeKind::name) {
                read(node.text);
            }
        }
    };
    for (const expr::Statement& statement : stage.code) {
        read_all(statement.value);
        for (const expr::Expression& target : statement.targets) {
            if (target.nodes().size() > 1 || statement.update != expr::Operator::none) {
                read_all(target);
            }
            const std::uint32_t symbol = add(target.nodes().front().text);
            assigned_[symbol] = true;
            local.insert(symbol);
        }
    }
    for (const workload::Name& name : stage.reads) {
        read(name.text);
    }
    for (const workload::Name& name : stage.writes) {
        assigned_[add(name.text)] = true;
    }
}

} // namespace gpuadvise::program
