#include "program/names.hpp"

#include "core/text.hpp"
#include "ops/graph.hpp"
#include "syntax/statements.hpp"

#include <algorithm>

namespace gpuadvise::program {
namespace {

using expr::Expression;
using expr::Node;
using expr::NodeKind;
using expr::Operator;
using expr::Statement;
using expr::StatementKind;

/// `x = x + ...`, `x = x * ...` or `x = maximum(x, ...)`, with `x` reached through one kind of
/// operator alone.
bool accumulates_into(const Expression& value, std::string_view name) {
    const auto family = [](const Node& node) {
        if (node.kind == NodeKind::call) {
            return has_word("maximum minimum max min", node.text) ? Operator::less : Operator::none;
        }
        if (node.op == Operator::add || node.op == Operator::subtract) {
            return Operator::add;
        }
        return node.op == Operator::multiply ? Operator::multiply : Operator::none;
    };
    const Operator kind = family(value.root());
    if (kind == Operator::none) {
        return false;
    }
    for (std::vector<const Node*> open{&value.root()}; !open.empty();) {
        const Node& node = *open.back();
        open.pop_back();
        if (node.kind == NodeKind::name && node.text == name) {
            return true;
        }
        for (std::size_t i = 0; family(node) == kind && i < node.children.size(); ++i) {
            open.push_back(&value.nodes()[node.children[i]]);
        }
    }
    return false;
}

/// The `x` of x[i][j].real
const Node& base_of(const Expression& expression, const Node* node) {
    while (node->kind == NodeKind::subscript || node->kind == NodeKind::attribute) {
        node = &expression.nodes()[node->children.front()];
    }
    return *node;
}

class NameScan {
public:
    void block(std::span<const Statement> code) {
        for (const Statement& statement : code) {
            switch (statement.kind) {
            case StatementKind::function:
                outer_reads(statement);
                functions_.push_back(statement.name);
                break;
            case StatementKind::entry:
                entry(*function_named(code, statement.name));
                break;
            case StatementKind::branch:
                branch(statement);
                break;
            case StatementKind::deletes:
                break;
            default:
                read_all(statement.value);
                for (const Expression& target : statement.targets) {
                    write(statement, target, target.root());
                }
                if (statement.kind == StatementKind::for_loop) {
                    uses[statement.targets.front().root().text].written_last = false;
                } else if (statement.kind == StatementKind::plain && statement.targets.empty()) {
                    change_arguments(statement.value);
                }
                block(statement.body);
                block(statement.otherwise);
            }
        }
    }

    void read(std::string_view name) {
        NameUse& use = uses[name];
        ++use.reads;
        use.written_last = false;
        use.read_first = use.read_first || !use.bound;
    }

    void change(std::string_view name, bool accumulates) {
        NameUse& use = uses[name];
        use.written = use.written_last = true;
        use.accumulated = use.accumulated && accumulates;
    }

    NameUses uses;

private:
    void bind(std::string_view name, bool accumulates) {
        change(name, accumulates);
        if (!std::exchange(uses[name].bound, true) && branches_ > 0) {
            newly_bound_.push_back(name);
        }
    }

    void read_all(const Expression& expression) {
        for (const Node& node : expression.nodes()) {
            if (const std::string_view name = root_name(node); !name.empty()) {
                read(name);
            }
            const bool in_place = node.kind == NodeKind::method
                                      ? node.text.ends_with('_') ||
                                            has_word("append extend insert pop fill", node.text)
                                      : node.text == "out" || node.text.ends_with(".at");
            if (in_place && !node.children.empty()) {
                const Node& base = base_of(expression, &expression.nodes()[node.children.front()]);
                if (base.kind == NodeKind::name) {
                    change(base.text, node.text.starts_with("add"));
                }
            }
        }
    }

    void write(const Statement& statement, const Expression& target, const Node& node) {
        const bool updates = statement.update != Operator::none;
        if (node.kind == NodeKind::tuple || node.kind == NodeKind::starred) {
            for (const std::uint32_t child : node.children) {
                write(statement, target, target.nodes()[child]);
            }
            return;
        }
        if (updates || node.kind != NodeKind::name) {
            read_all(target);
        }
        if (node.kind == NodeKind::name) {
            bind(node.text, updates || accumulates_into(statement.value, node.text));
        } else if (const Node& base = base_of(target, &node); base.kind == NodeKind::name) {
            change(base.text, updates);
        }
    }

    /// A function whose result is dropped works on its arguments.
    void change_arguments(const Expression& call) {
        if (call.root().kind == NodeKind::call &&
            std::ranges::count(functions_, call.root().text) > 0) {
            for (const std::uint32_t argument : call.root().children) {
                if (const Node& node = call.nodes()[argument]; node.kind == NodeKind::name) {
                    change(node.text, false);
                }
            }
        }
    }

    /// Only what both arms bind is bound afterwards.
    void branch(const Statement& statement) {
        read_all(statement.value);
        const auto arm = [&](std::span<const Statement> code) {
            std::vector<std::string_view> outer = std::exchange(newly_bound_, {});
            ++branches_;
            block(code);
            --branches_;
            for (const std::string_view name : newly_bound_) {
                uses[name].bound = false;
            }
            std::ranges::sort(newly_bound_);
            return std::exchange(newly_bound_, std::move(outer));
        };
        const std::vector<std::string_view> first = arm(statement.body);
        for (const std::string_view name : arm(statement.otherwise)) {
            if (std::ranges::binary_search(first, name)) {
                bind(name, true);
            }
        }
    }

    void outer_reads(const Statement& function) {
        NameScan inner;
        for (const std::uint32_t index : function.value.root().children) {
            const Node& parameter = function.value.nodes()[index];
            inner.uses[parameter.text].bound = true;
        }
        inner.block(function.body);
        for (const Node& node : function.value.nodes()) { // a default may be a name
            if (node.kind == NodeKind::keyword) {
                inner.uses[root_name(function.value.nodes()[node.children.front()])].read_first =
                    true;
            }
        }
        for (const auto& [name, use] : inner.uses) {
            if (use.read_first && !name.empty()) {
                read(name);
            }
        }
    }

    void entry(const Statement& function) {
        for (const std::uint32_t index : function.value.root().children) {
            read(function.value.nodes()[index].text);
        }
        block(function.body);
        expr::for_each_statement(function.body, [&](const Statement& statement) {
            if (statement.kind == StatementKind::returns &&
                statement.value.root().kind != NodeKind::none) {
                bind(function.name, false);
            }
        });
    }

    std::vector<std::string_view> newly_bound_;
    std::vector<std::string_view> functions_;
    int branches_ = 0;
};

/// The position at which a subscript has just `variable`, or -1.
std::ptrdiff_t own_axis(const Expression& expression, const Node& subscript,
                        std::string_view variable) {
    const auto found = std::ranges::find_if(subscript.children, [&](std::uint32_t child) {
        const Node& index = expression.nodes()[child];
        return index.kind == NodeKind::name && index.text == variable;
    });
    return found == subscript.children.end() ? -1 : found - subscript.children.begin();
}

} // namespace

NameUses names_used(std::span<const Statement> code) {
    NameScan scan;
    scan.block(code);
    return std::move(scan.uses);
}

NameUses names_used(const workload::Stage& stage) {
    NameScan scan;
    for (const workload::Name& name : stage.reads) {
        scan.read(name.text);
    }
    scan.block(stage.code);
    for (const workload::Name& name : stage.writes) {
        scan.change(name.text, false);
    }
    return std::move(scan.uses);
}

bool passes_are_independent(const Statement& loop, const NameUses& uses) {
    if (loop.targets.size() != 1 || loop.targets.front().nodes().size() != 1) {
        return false;
    }
    struct Parts {
        std::ptrdiff_t axis = -1;
        int own = 0; ///< accesses that have the loop's variable on that axis
    };
    std::map<std::string_view, Parts> parts;
    bool jumps = false;
    expr::for_each_statement(loop.body, [&](const Statement& statement) {
        jumps = jumps || statement.kind == StatementKind::breaks ||
                statement.kind == StatementKind::returns;
    });
    expr::for_each_expression(loop.body, [&](const Expression& expression) {
        for (const Node& node : expression.nodes()) {
            if (node.kind == NodeKind::subscript) {
                const std::ptrdiff_t axis =
                    own_axis(expression, node, loop.targets.front().root().text);
                Parts& array = parts[expression.nodes()[node.children.front()].text];
                array.axis = array.own == 0 ? axis : array.axis;
                array.own += axis > 0 && axis == array.axis ? 1 : 0;
            }
        }
    });
    return !jumps && std::ranges::all_of(uses, [&](const auto& entry) {
        const NameUse& use = entry.second;
        return !use.written || !use.read_first || (use.accumulated && use.reads == 1) ||
               parts[entry.first].own == use.reads;
    });
}

Symbols::Symbols(const workload::Workload& workload, bool keep_all) {
    for (const workload::Array& array : workload.arrays) {
        add(array.name);
    }
    for (const workload::Stage& stage : workload.stages) {
        for (const auto& [name, use] : names_used(stage)) {
            const std::uint32_t symbol = add(name);
            outlives_[symbol] = outlives_[symbol] || use.read_first;
            assigned_[symbol] = assigned_[symbol] || use.written;
        }
        for (const Statement& statement : stage.code) {
            if (statement.kind == StatementKind::function ||
                statement.kind == StatementKind::imports) {
                definitions_.emplace(statement.name, &statement);
            }
        }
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
    return found != numbers_.end() ? found->second : ops::nowhere;
}

const Statement* Symbols::definition(std::string_view name) const {
    const auto found = definitions_.find(name);
    return found != definitions_.end() ? found->second : nullptr;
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

} // namespace gpuadvise::program
