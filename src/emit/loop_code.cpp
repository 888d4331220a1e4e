#include "emit/loop.hpp"

#include <fmt/core.h>

#include <algorithm>

// Turns a part of a stage into loops.
namespace gpuadvise::emit {
namespace {

class PartLoops {
public:
    PartLoops(const Part& part, const std::string& name, Language language)
        : part_(&part), loops_(name, language) {
        for (const auto& [identifier, value] : part.reads) {
            const ops::Tensor& tensor = value->tensor;
            if (tensor.nonzeros > 0) {
                throw Unwritable{"a sparse matrix"};
            }
            if (!inputs_.contains(identifier)) {
                const std::string number = fmt::format(R"(xp.number({0}, "{0}", "{1}"))",
                                                       identifier, numpy_name(tensor.dtype));
                inputs_[identifier] = loops_.add_buffer(identifier, tensor.shape, tensor.dtype,
                                                        value->is_number() ? number : identifier);
            }
            values_[tensor.variable] = inputs_[identifier];
        }
        for (const Step& step : part.steps) {
            for (const Value* read : step.reads()) {
                last_read_[read->tensor.variable] = &step;
            }
        }
        for (const auto& write : part.writes) {
            last_read_[write.second->tensor.variable] = part.steps.data() + part.steps.size();
        }
    }

    Lines write(StageCode& code) {
        for (const Step& step : part_->steps) {
            now_ = &step;
            run(step);
        }
        return loops_.finish(store_results(), code);
    }

private:
    Lazy value_of(const Value& value) {
        if (is_variable(value)) {
            return values_.at(value.tensor.variable);
        }
        if (!value.is_number()) {
            throw Unwritable{"a list of values"};
        }
        return constant_of(value.number, value.tensor.dtype);
    }

    /// A named result that is read at shifted places is stored, not worked out for each of them.
    Lazy kept(const Value& value) {
        const Lazy rule = value_of(value);
        const bool stores = rule->computed && !part_->flow->life(value).name.empty();
        return stores ? values_[value.tensor.variable] =
                            loops_.stored(rule, part_->flow->life(value).name)
                      : rule;
    }

    /// So is a costly one that a later loop reads too, unless it is larger than what it comes from.
    Lazy operand_of(const Step& step, const Value& value) {
        const Lazy rule = value_of(value);
        const bool reduces =
            rule->costly && step.call->result.tensor.elements() < value.tensor.elements();
        const bool worth = reduces && last_read_[value.tensor.variable] > now_ &&
                           std::ranges::any_of(rule->sources, [&](std::size_t buffer) {
                               return loops_.buffers[buffer].shape == rule->shape;
                           });
        if (worth) {
            return values_[value.tensor.variable] = loops_.stored(rule, "t");
        }
        return function_of(step) == "roll" ? kept(value) : rule;
    }

    Lazy subscript(const Value& base, std::vector<Value> index) {
        if (!index.empty() && index[0].is_array() && index[0].tensor.dtype != DType::boolean) {
            const Lazy table = kept(base);
            const Lazy positions = value_of(std::exchange(index[0], whole_slice()));
            return gathered(selected(table, selection_of(table->shape, index)), positions);
        }
        const bool shifts = std::ranges::any_of(index, [](const Value& entry) {
            return entry.is == Value::Is::slice &&
                   !(entry.items[0].is_none() && entry.items[1].is_none());
        });
        const Lazy whole = shifts ? kept(base) : value_of(base);
        return selected(whole, selection_of(whole->shape, index));
    }

    Lazy result_of(const Step& step) {
        const Call& call = *step.call;
        const std::vector<Value>& arguments = call.arguments;
        if (call.form == Form::subscript) {
            return subscript(arguments[0], {arguments.begin() + 1, arguments.end()});
        }
        if (call.form == Form::operation || call.form == Form::update) {
            std::vector<Lazy> operands(arguments.size());
            std::ranges::transform(arguments, operands.begin(),
                                   [&](const Value& one) { return value_of(one); });
            return operator_rule(call.op, operands, call.result.tensor.dtype, loops_);
        }
        const Operand operand = [&](const Value& value) { return operand_of(step, value); };
        const bool scatters = !arguments.empty() && arguments[0].is == Value::Is::at;
        Lazy result = !scatters && call.result.is_array() ? view_rule(step, operand) : nullptr;
        result = !result && !scatters && call.result.is_array() ? maths_rule(step, operand, loops_)
                                                                : result;
        if (!result) {
            throw Unwritable{scatters || call.name == "at" ? "a scatter" : step.shown()};
        }
        return result;
    }

    void run(const Step& step) {
        const Call& call = *step.call;
        const ops::Tensor& made = (step.target != nullptr ? *step.target : call.result).tensor;
        Lazy result = call.form == Form::store ? write_part(call) : result_of(step);
        if (result->shape != made.shape && step.target == nullptr) {
            throw Unwritable{
                fmt::format("this use of {}", call.name.empty() ? "an operator" : call.name)};
        }
        result = conformed(result, made.shape, made.dtype);
        result = step.inlined ? result : named(part_->flow->lives.at(made.variable).name, result);
        values_[made.variable] = values_[call.result.tensor.variable] = result;
    }

    /// From here on, each element of the value is worked out once in a loop, under its name.
    Lazy named(std::string_view name, const Lazy& value) {
        constexpr std::size_t deepest = 200;
        name = name.empty() ? "t" : name;
        if (value->depth > deepest || !value->computed) {
            return value->depth > deepest ? loops_.stored(value, name) : value;
        }
        return rule_from(
            {value}, {value->shape, value->dtype, [value, name](Loop& loop, const Index& index) {
                          return loop.once(value.get(), index,
                                           [&] { return loop.let(name, value->at(loop, index)); });
                      }});
    }

    /// x[index] = value
    Lazy write_part(const Call& call) {
        const Value& target = call.arguments[0];
        const std::string_view name = part_->flow->life(target).name;
        Lazy value = value_of(call.arguments.back());
        Lazy whole = loops_.stored(value_of(target), name);
        const std::size_t buffer = whole->buffer.value_or(0);
        const Selection selection = selection_of(
            whole->shape, std::span(call.arguments).subspan(1, call.arguments.size() - 2));
        const bool reads_itself = value->sources.contains(buffer);
        if (call.op != Operator::none) {
            const DType dtype =
                value->constant ? whole->dtype : ops::promote(whole->dtype, value->dtype);
            value = operator_rule(call.op, {selected(whole, selection), value}, dtype, loops_);
        }
        if (reads_itself && value->sources.contains(buffer)) {
            const bool dense = std::ranges::all_of(selection.picks,
                                                   [](const Pick& pick) { return pick.step == 1; });
            if (dense && 2 * product(selection.shape) >= product(whole->shape)) {
                return written_beside(name, whole, selection, value);
            }
            value = loops_.stored(value, "part");
        }
        for (auto& [other, held] : values_) {
            if (other != target.tensor.variable && held != whole &&
                held->sources.contains(buffer) && last_read_[other] > now_) {
                held = loops_.stored(rule_from({held}, {held->shape, held->dtype, held->at}), "t");
            }
        }
        Loop loop = loops_.begin();
        const Index index = loop.index_in(selection.shape);
        loop.store(buffer, selection.place(index), element_as(loop, value, index, whole->dtype));
        loops_.each(loop, selection.shape);
        return whole;
    }

    /// A stencil: the new array goes into a second buffer, with the edges of the old one.
    Lazy written_beside(std::string_view name, const Lazy& whole, const Selection& selection,
                        const Lazy& value) {
        Lazy result = loops_.add_buffer(name, whole->shape, whole->dtype);
        const std::size_t buffer = loops_.buffers.size() - 1;
        Loop loop = loops_.begin();
        const Index index = loop.index_in(whole->shape);
        Index inner(selection.shape.size());
        Lines outside;
        for (std::size_t axis = 0; axis < index.size(); ++axis) {
            const Pick& pick = selection.picks[axis];
            const double end = pick.start + (pick.axis ? selection.shape[*pick.axis] : 1);
            if (pick.start != 0) {
                outside.push_back(
                    infix(index[axis].code(), Operator::less, literal(pick.start)).text);
            }
            if (end != whole->shape[axis]) {
                outside.push_back(
                    infix(index[axis].code(), Operator::greater_equal, literal(end)).text);
            }
            if (pick.axis) {
                inner[*pick.axis] = {index[axis].base, -pick.start};
            }
        }
        if (!outside.empty()) {
            loop.store_and_leave({join(outside, " or ")}, buffer, index, whole->at(loop, index));
        }
        loop.store(buffer, index, element_as(loop, value, inner, whole->dtype));
        loops_.each(loop, whole->shape);
        return result;
    }

    /// Gives each result a buffer of its own. Those of one shape share a loop.
    std::map<std::string, std::size_t> store_results() {
        std::map<std::string, std::size_t> homes;
        std::set<std::size_t> claimed;
        Results waiting;
        for (const auto& [identifier, value] : part_->writes) {
            const Lazy rule = value_of(*value);
            const std::optional<std::size_t> buffer = rule->buffer;
            const bool free = buffer && (loops_.buffers[*buffer].argument.empty() ||
                                         input_of(identifier) == buffer);
            if (free && claimed.insert(*buffer).second) {
                homes[identifier] = *buffer;
            } else {
                waiting.emplace_back(identifier, rule);
            }
        }
        while (!waiting.empty()) {
            const Shape shape = waiting[0].second->shape;
            const auto rest =
                std::stable_partition(waiting.begin(), waiting.end(),
                                      [&](const auto& one) { return one.second->shape == shape; });
            const Results group(waiting.begin(), rest);
            waiting.erase(waiting.begin(), rest);
            store_group(group, waiting, homes);
        }
        return homes;
    }

    using Results = std::vector<std::pair<std::string, Lazy>>;

    void store_group(const Results& group, const Results& later,
                     std::map<std::string, std::size_t>& homes) {
        const Shape shape = group[0].second->shape;
        Loop loop = loops_.begin();
        const Index index = loop.index_in(shape);
        std::vector<Code> elements;
        for (const auto& [name, rule] : group) {
            const Code element = rule->at(loop, index);
            elements.push_back(group.size() > 1 ? loop.let(name, element) : element);
        }
        for (std::size_t i = 0; i < group.size(); ++i) {
            // In place, where no other element and no later loop reads what is overwritten.
            const auto& [name, rule] = group[i];
            const std::optional<std::size_t> old = input_of(name);
            const bool in_place = old && loops_.buffers[*old].shape == shape &&
                                  loops_.buffers[*old].dtype == rule->dtype &&
                                  loop.loads.contains(*old) &&
                                  loop.loads[*old] == std::set{offset_of(shape, index).text} &&
                                  std::ranges::none_of(later, [&](const auto& one) {
                                      return one.second->sources.contains(*old);
                                  });
            homes[name] =
                in_place ? *old : loops_.add_buffer(name, shape, rule->dtype)->buffer.value_or(0);
            loop.store(homes[name], index, elements[i]);
        }
        loops_.each(loop, shape);
    }

    [[nodiscard]] std::optional<std::size_t> input_of(const std::string& identifier) const {
        const auto found = inputs_.find(identifier);
        return found != inputs_.end() ? found->second->buffer : std::nullopt;
    }

    const Part* part_;
    Loops loops_;
    std::map<std::uint32_t, Lazy> values_;
    std::map<std::string, Lazy> inputs_;
    std::map<std::uint32_t, const Step*> last_read_;
    const Step* now_ = nullptr;
};

} // namespace

bool loops_have(const Step& step) {
    return is_view(function_of(step)) || is_maths(function_of(step));
}

Lines loop_code(const Part& part, const std::string& name, Language language, StageCode& code) {
    return PartLoops(part, name, language).write(code);
}

} // namespace gpuadvise::emit
