#include "emit/program.hpp"

#include "gpuadvise/core/error.hpp"
#include "gpuadvise/plan/inspect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::probe {
namespace {

using workload::Each;
using workload::Workload;

constexpr std::array<std::string_view, 5> phases{"job start", "batch start", "iteration",
                                                 "batch end", "job end"};

std::vector<Routine> routines_in_order(const Workload& workload) {
    std::array<std::vector<Routine>, phases.size()> by_phase;
    bool after = false;
    for (const workload::Stage& stage : workload.stages) {
        after = after || stage.each == Each::iteration;
        const auto distance = static_cast<std::size_t>(stage.each);
        const std::size_t phase = after ? 2 + distance : 2 - distance;
        by_phase[phase].push_back({&stage, phases[phase]});
    }
    std::vector<Routine> routines;
    for (const std::vector<Routine>& phase : by_phase) {
        routines.insert(routines.end(), phase.begin(), phase.end());
    }
    return routines;
}

Number batch_sizes(const Workload& workload) {
    Number batch = 1;
    if (workload.items) {
        const double items = workload.items->whole(workload.params);
        for (const std::size_t side : {0U, 1U}) {
            const auto& sizes = workload.batch_size;
            const double full =
                sizes
                    ? std::min(items, (side == 0 ? sizes->cpu : sizes->gpu).whole(workload.params))
                    : items;
            batch.values[side] = full;
            batch.values[side + 2] = std::fmod(items, full) > 0 ? std::fmod(items, full) : full;
        }
    }
    return batch;
}

expr::Expression name_expression(const std::string& name) {
    const expr::Node node{.kind = expr::NodeKind::name, .text = name};
    return expr::Expression(
        std::make_shared<const expr::Expression::Tree>(expr::Expression::Tree{{}, {node}, {}}));
}

/// The name that a target, a name or a subscript of one, starts with.
const std::string& name_in(const expr::Expression& target) {
    return target.nodes().front().text;
}

/// Asks the planner for the type of every target of every statement, in each size of batch. All
/// the code becomes one stage, in which each target is also given a name that no file can spell.
class TargetTypes {
public:
    TargetTypes(const Workload& workload, const Program& program) : batch_(program.batch) {
        Workload joined = workload;
        joined.outputs.clear();
        joined.stages.assign(1, {.name = "code"});
        std::size_t count = 0;
        for (const Routine& routine : program.routines) {
            for (const expr::Statement& statement : routine.stage->code) {
                joined.stages[0].code.push_back(statement);
                for (const expr::Expression& target : statement.targets) {
                    joined.stages[0].code.push_back({{name_expression(label(count++))},
                                                     expr::Operator::none,
                                                     name_expression(name_in(target))});
                }
            }
        }
        for (const double size : batch_.values) {
            if (workload.items) {
                joined.items = workload::Count{size};
                joined.batch_size = {{size}, {size}};
            }
            if (count > 0 && !types_.contains(size)) {
                types_[size] = types_in(joined, workload);
            }
        }
    }

    Type next() {
        const std::string name = label(taken_++);
        Type type;
        for (std::size_t i = 0; i < batch_.values.size(); ++i) {
            const auto& types = types_.at(batch_.values[i]);
            if (const auto found = types.find(name); found != types.end()) {
                type.dtype = found->second.dtype;
                type.sparse = found->second.sparse;
                type.shape.resize(found->second.shape.size());
                for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
                    type.shape[axis].values[i] = found->second.shape[axis];
                }
            }
        }
        return type;
    }

private:
    static std::map<std::string, plan::ArrayType> types_in(const Workload& joined,
                                                           const Workload& workload) {
        try {
            return plan::types_after_stages(joined).back();
        } catch (const InputError&) {
            plan::types_after_stages(workload); // the same fault, under its own stage's name
            throw;
        }
    }

    static std::string label(std::size_t number) { return fmt::format("#{}", number); }

    Number batch_;
    std::map<double, std::map<std::string, plan::ArrayType>> types_;
    std::size_t taken_ = 0;
};

Term array_term(const Variable& variable) {
    return {.kind = Term::Kind::array, .text = variable.name, .type = variable.type};
}

/// Gives the targets that get plain numbers their meaning, and takes them out of the statement.
void bind_numbers(Assignment& statement, Meanings& meanings) {
    const auto bind = [&](const Variable& target, const Term& value) {
        std::size_t size = 0;
        value.walk([&](const Term& /*part*/) { ++size; });
        constexpr std::size_t longest = 16; // names in names could double it again and again
        if (value.has_array() || (!value.value && size > longest * longest)) {
            return false;
        }
        meanings.names[target.name] =
            value.value && size > longest ? number_term(*value.value) : value;
        return true;
    };
    std::vector<Variable>& targets = statement.targets;
    std::vector<Term>& values = statement.value.children;
    if (targets.size() > 1 && statement.value.kind == Term::Kind::tuple) {
        for (std::size_t i = targets.size(); i-- > 0;) {
            if (bind(targets[i], values.at(i))) {
                targets.erase(targets.begin() + static_cast<std::ptrdiff_t>(i));
                values.erase(values.begin() + static_cast<std::ptrdiff_t>(i));
            }
        }
        statement.value = targets.size() == 1 ? Term(values[0]) : statement.value;
    } else if (targets.size() == 1 && !statement.index &&
               statement.update == expr::Operator::none && bind(targets[0], statement.value)) {
        targets.clear();
    }
}

Assignment assignment_of(const expr::Statement& source, TargetTypes& types, Meanings& meanings) {
    Assignment statement{.update = source.update, .value = term_of(source.value, meanings)};
    Term& value = statement.value;
    for (const expr::Expression& target : source.targets) {
        statement.targets.push_back({name_in(target), types.next()});
        if (target.root().kind == expr::NodeKind::subscript) {
            statement.index = term_of(target, meanings).children.at(1);
        }
    }
    if (source.targets.empty()) {
        // np.add.at(x, ...) changes x. Any other bare call is still run.
        const bool adds = value.text == "add_at" && value.children[0].kind == Term::Kind::array;
        statement.targets.push_back(adds ? Variable{value.children[0].text, value.children[0].type}
                                         : Variable{"unused result"});
    }
    const std::string first = statement.targets[0].name;
    if (statement.update != expr::Operator::none && !meanings.names.at(first).has_array()) {
        const Term& before = meanings.names.at(first);
        const auto sum = before.value && value.value
                             ? folded(statement.update, *before.value, *value.value)
                             : std::nullopt;
        value = {Term::Kind::operation,
                 {},
                 {before, value},
                 std::exchange(statement.update, expr::Operator::none),
                 sum};
    }
    bind_numbers(statement, meanings);
    return statement;
}

/// Follows the job once from start to end, and notes what is read and written on the way.
class Flow {
public:
    Flow(Program& program, Meanings meanings)
        : program_(&program), meanings_(std::move(meanings)) {}

    void follow(Routine& routine, TargetTypes& types) {
        std::set<std::string> known;
        std::set<std::string> written;
        for (const expr::Statement& source : routine.stage->code) {
            Assignment statement = assignment_of(source, types, meanings_);
            note_reads(statement);
            for (const std::string& name : statement.reads) {
                unread_.erase(name);
                if (known.insert(name).second) {
                    routine.reads.push_back({name, arrays_.at(name)});
                    needed_.insert(name);
                }
            }
            for (const Variable& target : statement.targets) {
                known.insert(target.name);
                written.insert(target.name);
                unread_.insert(target.name);
                define(target);
            }
            if (!statement.targets.empty()) {
                routine.statements.push_back(std::move(statement));
            }
        }
        for (const std::string& name : written) {
            routine.writes.push_back({name, arrays_.at(name)});
        }
        needed_.merge(unread_);
        unread_.clear();
    }

    void define(const Variable& variable) {
        arrays_[variable.name] = variable.type;
        meanings_.names[variable.name] = array_term(variable);
    }

    /// Drops the writes that stay inside their stage.
    void finish(const Workload& workload) {
        for (const workload::Name& output : workload.outputs) {
            needed_.insert(output.text);
        }
        std::set<std::string> rewritten;
        for (Routine& routine : program_->routines) {
            std::erase_if(routine.writes,
                          [&](const Variable& one) { return !needed_.contains(one.name); });
            const bool loops =
                routine.when == "iteration" && workload.iterations.whole(workload.params) > 1;
            for (const Variable& read : routine.reads) {
                routine.changes_type |=
                    loops && !rewritten.contains(read.name) && read.type != arrays_.at(read.name);
            }
            for (const Variable& write : routine.writes) {
                if (loops) {
                    rewritten.insert(write.name);
                }
            }
        }
    }

    [[nodiscard]] bool uses_param(const std::string& identifier) const {
        return params_.contains(identifier);
    }

private:
    void note_reads(Assignment& statement) {
        const auto note = [&](const Term& term) {
            if (term.kind == Term::Kind::array) {
                statement.reads.insert(term.text);
            } else if (term.kind == Term::Kind::number) {
                params_.insert(term.text);
            } else if (term.kind == Term::Kind::subscript || term.text == "add_at" ||
                       term.text == "assign") {
                note_index(term);
            } else if (term.kind == Term::Kind::call && term.text == "bincount") {
                const Term* length = term.option("minlength");
                limit(term.children[0], length != nullptr ? length->value : std::nullopt);
            }
        };
        if (statement.targets.empty()) {
            return;
        }
        statement.value.walk(note);
        if (statement.index) {
            Term{Term::Kind::subscript, {}, {array_term(statement.targets[0]), *statement.index}}
                .walk(note);
        } else if (statement.update != expr::Operator::none) {
            statement.reads.insert(statement.targets[0].name);
        }
    }

    void note_index(const Term& term) {
        if (term.children.size() < 2) {
            return;
        }
        // Where the indexed value is computed on the spot, its first array stands for it.
        const Term* base = term.children.data();
        while (base->kind != Term::Kind::array && !base->children.empty()) {
            const auto holder = std::find_if(base->children.begin(), base->children.end(),
                                             [](const Term& child) { return child.has_array(); });
            base = holder != base->children.end() ? &*holder : base->children.data();
        }
        const Shape& shape = base->type.shape;
        const std::vector<Term>& entries = term.children[1].children;
        std::size_t axis = 0;
        for (std::size_t i = 0; i < entries.size(); ++i) {
            if (entries[i].kind == Term::Kind::ellipsis) {
                axis = shape.size() - (entries.size() - i - 1);
            } else if (entries[i].kind != Term::Kind::none && axis < shape.size()) {
                limit(entries[i], shape[axis++]);
            }
        }
    }

    void limit(const Term& index, const std::optional<Number>& end) {
        index.walk([&](const Term& part) {
            if (part.kind == Term::Kind::array && end) {
                Number& known = program_->index_ends.try_emplace(part.text, *end).first->second;
                known = each_of(known, *end, [](double a, double b) { return std::min(a, b); });
            }
        });
    }

    Program* program_;
    Meanings meanings_;
    std::map<std::string, Type> arrays_;
    std::set<std::string> needed_;
    std::set<std::string> unread_;
    std::set<std::string> params_;
};

} // namespace

Number number_of(const workload::Count& count, const Workload& workload, const Number& batch) {
    workload::Scope scope = workload.params;
    return each_of(batch, batch, [&](double size, double /*same*/) {
        if (workload.items) {
            scope["batch"] = size;
        }
        return count.value(scope);
    });
}

Program program_of(const Workload& workload, Identifiers& identifiers) {
    Program program{.batch = batch_sizes(workload), .routines = routines_in_order(workload)};
    Meanings meanings{.precision = workload.precision};
    for (const auto& [name, value] : workload.params) {
        const Number number(value, value == std::floor(value) && std::abs(value) < 0x1p53);
        program.params.emplace_back(identifiers.fresh(name), number);
        meanings.names[name] = number_term(number, program.params.back().first);
    }
    if (workload.items) {
        meanings.names["batch"] = number_term(program.batch, "batch");
    }
    Flow flow(program, std::move(meanings));
    for (const workload::Array& array : workload.arrays) {
        Variable input{array.name, {{}, array.dtype, array.nonzeros.has_value()}};
        for (const workload::Count& size : array.shape) {
            input.type.shape.push_back(number_of(size, workload, program.batch));
        }
        flow.define(input);
        program.inputs.push_back(std::move(input));
    }
    TargetTypes types(workload, program);
    for (Routine& routine : program.routines) {
        flow.follow(routine, types);
    }
    flow.finish(workload);
    std::erase_if(program.params, [&](const auto& param) { return !flow.uses_param(param.first); });
    return program;
}

} // namespace gpuadvise::probe
