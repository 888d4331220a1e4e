#include "emit/loop.hpp"

#include <algorithm>

// Turns a stage's statements into loops.
namespace gpuadvise::probe {
namespace {

class StageLoops {
public:
    StageLoops(const Routine& routine, const std::string& name, Language language, Writing& writing)
        : routine_(&routine), loops_(name, language, writing) {
        for (const Variable& read : routine.reads) {
            values_[read.name] =
                loops_.add_buffer(writing.identifiers.array(read.name), read.type, true);
            inputs_[read.name] = *values_[read.name]->buffer;
        }
        for (std::size_t i = 0; i < routine.statements.size(); ++i) {
            for (const std::string& read : routine.statements[i].reads) {
                last_read_[read] = i;
            }
        }
        for (const Variable& write : routine.writes) {
            last_read_[write.name] = routine.statements.size();
        }
    }

    StageCode write() {
        for (; position_ < routine_->statements.size(); ++position_) {
            run(routine_->statements[position_]);
        }
        return loops_.finish(*routine_, store_results());
    }

private:
    Lazy value_of(const Term& term) {
        if (term.value) {
            return constant_of(*term.value);
        }
        switch (term.kind) {
        case Term::Kind::array:
            return values_.at(term.text);
        case Term::Kind::operation:
            return operator_rule(term.op, operands_of(term), loops_);
        case Term::Kind::subscript:
            return subscript(term.children[0], term.children[1]);
        case Term::Kind::call:
        case Term::Kind::attribute:
            return call(term);
        default:
            throw NoLoop{term.kind == Term::Kind::literal ? "complex numbers" : "a list of values"};
        }
    }

    /// Null for an argument that is no number or array.
    std::vector<Lazy> operands_of(const Term& term) {
        std::vector<Lazy> operands;
        for (const Term& child : term.children) {
            const Term::Kind kind = child.kind;
            const bool setting = term.kind != Term::Kind::operation && !child.value &&
                                 (kind == Term::Kind::tuple || kind == Term::Kind::index ||
                                  kind == Term::Kind::none || kind == Term::Kind::dtype ||
                                  child.text.starts_with('"'));
            if (kind != Term::Kind::keyword) {
                operands.push_back(setting ? nullptr : value_of(child));
            }
        }
        return operands;
    }

    Lazy call(const Term& term) {
        if (term.text == "roll") {
            keep(term.children[0]);
        }
        const std::vector<Lazy> operands = operands_of(term);
        Lazy result = view_rule(term, operands);
        result = result ? result : maths_rule(term, operands, loops_);
        if (!result) {
            const bool scatters = term.text == "add_at" || term.text == "assign";
            throw NoLoop{scatters ? "a scatter" : term.text + "()"};
        }
        return result;
    }

    /// A named result that is read at shifted places is stored, not worked out for each of them.
    void keep(const Term& term) {
        if (term.kind == Term::Kind::array && values_.at(term.text)->computed) {
            values_[term.text] = loops_.stored(values_[term.text], term.text);
        }
    }

    Lazy subscript(const Term& base, const Term& index) {
        if (!index.children.empty() && index.children[0].has_array()) {
            keep(base);
            const Lazy positions = value_of(index.children[0]);
            const Lazy table = value_of(base);
            Term rest = index;
            rest.children[0] = {Term::Kind::slice, {}, {{}, {}, {}}};
            return gathered(selected(table, selection_of(table->type.shape, rest)), positions);
        }
        const auto shifts = [](const Term& entry) {
            return entry.kind == Term::Kind::slice &&
                   (entry.children[0].value || entry.children[1].value);
        };
        if (std::any_of(index.children.begin(), index.children.end(), shifts)) {
            keep(base);
        }
        const Lazy whole = value_of(base);
        return selected(whole, selection_of(whole->type.shape, index));
    }

    void run(const Assignment& statement) {
        const std::vector<Variable>& targets = statement.targets;
        const bool several = targets.size() > 1 && statement.value.kind == Term::Kind::tuple;
        std::vector<Lazy> results;
        for (const Term& term : several ? statement.value.children : std::vector{statement.value}) {
            results.push_back(value_of(term));
        }
        if (results.size() != targets.size()) {
            throw NoLoop{"an array that is unpacked"};
        }
        if (statement.index) {
            write_part(statement, results[0]);
            return;
        }
        if (statement.update != expr::Operator::none) {
            results[0] =
                operator_rule(statement.update, {values_.at(targets[0].name), results[0]}, loops_);
        }
        for (std::size_t i = 0; i < targets.size(); ++i) {
            if (results[i]->type.shape != targets[i].type.shape) {
                throw NoLoop{"a result of this shape"};
            }
            name(targets[i].name, converted(results[i], targets[i].type.dtype));
        }
    }

    /// From here on, each element of the value is worked out once in a loop, under its name.
    void name(const std::string& name, const Lazy& value) {
        constexpr std::size_t deepest = 200;
        if (value->depth > deepest) {
            values_[name] = loops_.stored(value, name);
            return;
        }
        if (!value->computed) {
            values_[name] = value;
            return;
        }
        values_[name] =
            lazy(rule_from({value}, value->type, [value, name](Loop& loop, const Index& index) {
                return loop.once(value.get(), index,
                                 [&] { return loop.let(name, value->at(loop, index)); });
            }));
    }

    /// x[index] = value
    void write_part(const Assignment& statement, Lazy value) {
        const std::string& target = statement.targets[0].name;
        const Lazy whole = values_[target] = loops_.stored(values_.at(target), target);
        const Type& type = whole->type;
        const Selection selection = selection_of(type.shape, *statement.index);
        if (statement.update != expr::Operator::none) {
            value = operator_rule(statement.update, {selected(whole, selection), value}, loops_);
        }
        if (value->sources.contains(*whole->buffer)) {
            const bool dense = std::all_of(selection.picks.begin(), selection.picks.end(),
                                           [](const Pick& pick) { return pick.step.is(1); });
            if (dense &&
                2 * elements_of(selection.shape).smallest() >= elements_of(type.shape).largest()) {
                values_[target] = written_beside(target, whole, selection, value);
                return;
            }
            value = value->buffer ? value : loops_.stored(value, "part");
        }
        for (auto& [other, held] : values_) {
            if (other != target && held->sources.contains(*whole->buffer) &&
                last_read_[other] > position_) {
                held = copy_of(held, other);
            }
        }
        Loop loop = loops_.begin();
        const Index index = loop.index_in(selection.shape);
        loop.store(*whole->buffer, selection.place(loop, index),
                   element_as(loop, value, index, type.dtype));
        loops_.each(loop, selection.shape);
    }

    Lazy copy_of(const Lazy& value, const std::string& wish) {
        return loops_.stored(lazy(rule_from({value}, value->type, value->at)), wish);
    }

    /// A stencil: the new array goes into a second buffer, with the edges of the old one.
    Lazy written_beside(const std::string& target, const Lazy& whole, const Selection& selection,
                        const Lazy& value) {
        Lazy result = loops_.fresh_buffer(target, whole->type);
        Loop loop = loops_.begin();
        const Index index = loop.index_in(whole->type.shape);
        Index inner(selection.shape.size());
        std::vector<std::string> outside;
        for (std::size_t axis = 0; axis < index.size(); ++axis) {
            const Pick& pick = selection.picks[axis];
            const Number end = pick.start + (pick.axis ? selection.shape[*pick.axis] : 1);
            if (!pick.start.is(0)) {
                outside.push_back(
                    infix(loop.at(index[axis]), "<", loop.number(pick.start), Binding::comparison)
                        .text);
            }
            if (end != whole->type.shape[axis]) {
                outside.push_back(
                    infix(loop.at(index[axis]), ">=", loop.number(end), Binding::comparison).text);
            }
            if (pick.axis) {
                inner[*pick.axis] = {index[axis].base, 0 - pick.start};
            }
        }
        if (!outside.empty()) {
            loop.store_and_leave({join(outside, " or ")}, *result->buffer, index,
                                 whole->at(loop, index));
        }
        loop.store(*result->buffer, index, element_as(loop, value, inner, whole->type.dtype));
        loops_.each(loop, whole->type.shape);
        return result;
    }

    /// Gives each result a buffer of its own. Those of one shape share a loop.
    std::vector<std::string> store_results() {
        std::map<std::string, std::size_t> homes;
        std::set<std::size_t> claimed;
        std::vector<std::string> waiting;
        for (const Variable& write : routine_->writes) {
            const std::optional<std::size_t> buffer = values_.at(write.name)->buffer;
            const bool free =
                buffer && (!loops_.buffers[*buffer].input || input_of(write.name) == buffer);
            if (free && claimed.insert(*buffer).second) {
                homes[write.name] = *buffer;
            } else {
                waiting.push_back(write.name);
            }
        }
        while (!waiting.empty()) {
            const Shape shape = values_[waiting[0]]->type.shape;
            const auto rest =
                std::stable_partition(waiting.begin(), waiting.end(), [&](const std::string& one) {
                    return values_[one]->type.shape == shape;
                });
            const std::vector<std::string> group(waiting.begin(), rest);
            waiting.erase(waiting.begin(), rest);
            store_group(group, waiting, homes);
        }
        std::vector<std::string> results;
        for (const Variable& write : routine_->writes) {
            Buffer& home = loops_.buffers[homes.at(write.name)];
            if (const auto input = input_of(write.name); input && !home.input) {
                home.takes_turns_with = loops_.buffers[*input].identifier;
            }
            results.push_back(home.identifier);
        }
        return results;
    }

    void store_group(const std::vector<std::string>& group, const std::vector<std::string>& later,
                     std::map<std::string, std::size_t>& homes) {
        const Shape shape = values_[group[0]]->type.shape;
        Loop loop = loops_.begin();
        const Index index = loop.index_in(shape);
        std::vector<Code> elements;
        for (const std::string& result : group) {
            const Code element = values_[result]->at(loop, index);
            elements.push_back(group.size() > 1 ? loop.let(result, element) : element);
        }
        for (std::size_t i = 0; i < group.size(); ++i) {
            // In place, where no other element and no later loop reads what is overwritten.
            const Type& type = values_[group[i]]->type;
            const std::optional<std::size_t> old = input_of(group[i]);
            const bool in_place =
                old && loops_.buffers[*old].type == type && loop.loads.contains(*old) &&
                loop.loads[*old] == std::set{loop.offset(shape, index).text} &&
                std::none_of(later.begin(), later.end(), [&](const std::string& one) {
                    return values_[one]->sources.contains(*old);
                });
            homes[group[i]] = in_place ? *old : *loops_.fresh_buffer(group[i], type)->buffer;
            loop.store(homes[group[i]], index, elements[i]);
        }
        loops_.each(loop, shape);
    }

    [[nodiscard]] std::optional<std::size_t> input_of(const std::string& name) const {
        const auto found = inputs_.find(name);
        return found != inputs_.end() ? std::optional(found->second) : std::nullopt;
    }

    const Routine* routine_;
    Loops loops_;
    std::map<std::string, Lazy> values_;
    std::map<std::string, std::size_t> inputs_;
    std::map<std::string, std::size_t> last_read_;
    std::size_t position_ = 0;
};

} // namespace

StageCode loop_code(const Routine& routine, const std::string& name, Language language,
                    Writing& writing) {
    if (routine.changes_type) {
        throw NoLoop{"an array whose shape or type changes from one iteration to the next"};
    }
    return StageLoops(routine, name, language, writing).write();
}

} // namespace gpuadvise::probe
