#include "emit/flow.hpp"

#include <algorithm>

namespace gpuadvise::emit {
namespace {

Step step_of(const Call& call, ops::Library meaning) {
    Step step{&call};
    const auto& arguments = call.arguments;
    if (call.form == Form::function || call.form == Form::method) {
        step.match =
            ops::match({meaning, call.module, call.name, call.form == Form::method, arguments});
        if (call.result.is_tuple() && has_word("max min", call.name)) { // with dim=, a pair
            step.match = ops::match({meaning, "torch", call.name, false, arguments});
            step.match.native =
                step.match.native && (call.form == Form::method || !call.module.empty());
        }
        const bool in_place = step.match.in_place || call.result.is_none();
        step.target = in_place && !arguments.empty() ? arguments.data() : nullptr;
        for (const Value& argument : arguments) {
            if (argument.is == Value::Is::keyword && argument.text == "out") {
                step.target = argument.items.data();
            }
        }
    } else if (call.form == Form::store || call.form == Form::update) {
        step.target = arguments.data();
    }
    step.target = step.target != nullptr && step.target->is_array() ? step.target : nullptr;
    step.on_host = call.form == Form::wait || (call.result.is_number() && step.compiles());
    return step;
}

bool same_view(const Value& a, const Value& b) {
    return a.is == b.is && a.tensor.buffer == b.tensor.buffer && a.tensor.dtype == b.tensor.dtype &&
           a.tensor.shape == b.tensor.shape && a.tensor.strides == b.tensor.strides;
}

bool gives(const program::Calls& calls, const Value& value) {
    return std::ranges::any_of(calls, [&](const Call& call) {
        const auto is_it = [&](const Value* one) { return same_view(*one, value); };
        return call.form == Form::loop
                   ? gives(call.body, value)
                   : std::ranges::any_of(variables_in({&call.result, 1}), is_it);
    });
}

/// A rule may work out a part of its result in Python, and count the rest itself.
bool is_decomposed(const Call& call, const Step& step) {
    const auto is_made = [&](const Value& value) {
        return !value.is_array() || gives(call.body, value) ||
               std::ranges::any_of(step.reads(),
                                   [&](const Value* read) { return same_view(*read, value); });
    };
    return !call.body.empty() && std::ranges::all_of(call.result.each(), is_made);
}

class Flattening {
public:
    Flattening(ops::Library meaning, const std::function<bool(const Step&)>& has)
        : meaning_(meaning), has_(&has) {}

    void add_inputs(program::Calls& calls) {
        for (Call& call : calls) {
            if (call.form == Form::input) {
                add_call(call);
                name(call.result, call.name);
            }
            add_inputs(call.body);
        }
    }

    void add(program::Calls& calls, const Value* returned) {
        for (Call& call : calls) {
            std::ranges::for_each(call.arguments, [&](Value& value) { renumber(value); });
            if (call.form == Form::name) {
                name(call.arguments.at(0), call.name);
            } else if (call.form == Form::output && returned != nullptr) {
                identify(*returned, call.arguments.at(0));
            } else if (call.form == Form::loop) {
                add_loop(call);
            } else if (call.form != Form::input) {
                add_call(call);
            }
        }
    }

    Flow flow;

private:
    void add_loop(Call& loop) {
        flow.steps.push_back({&loop});
        add(loop.body, nullptr);
        if (flow.steps.back().call == &loop) {
            flow.steps.pop_back(); // it has only plain Python
            return;
        }
        for (auto& [first, second] : loop.carried) {
            first = number_of(first);
            second = number_of(second);
        }
        flow.steps.push_back({.call = &loop, .ends_loop = true});
    }

    void add_call(Call& call) {
        Step step = step_of(call, meaning_);
        if (!step.on_host && is_decomposed(call, step) && !(*has_)(step)) {
            add(call.body, &call.result);
            return;
        }
        const std::vector<const Value*> reads = step.reads();
        const auto same = std::ranges::find_if(reads, [&](const Value* read) {
            return read->is_array() && same_view(*read, call.result);
        });
        if (same != reads.end() &&
            (call.form == Form::attribute ||
             (call.form == Form::subscript && call.arguments[0].is_tuple()))) {
            identify(call.result, **same); // pair.values
        }
        renumber(call.result);
        bool makes = false;
        for (const Value* result : step.results()) {
            makes |=
                flow.lives.try_emplace(result->tensor.variable, Life{flow.steps.size()}).second;
        }
        // What is left costs nothing: x.shape, x.cuda(), an item of a tuple.
        if (makes || step.target != nullptr || call.form == Form::wait ||
            call.form == Form::output) {
            flow.steps.push_back(std::move(step));
        }
    }

    void name(const Value& value, std::string_view name) {
        for (const Value* variable : variables_in({&value, 1})) {
            Life& life = flow.lives[variable->tensor.variable];
            life.name = life.name.empty() ? name : life.name;
        }
    }

    /// The result of a composite is that of its decomposition.
    void identify(const Value& outer, const Value& inner) {
        if (is_variable(outer) && is_variable(inner)) {
            numbers_[outer.tensor.variable] = inner.tensor.variable;
        }
        for (std::size_t i = 0; i < std::min(outer.items.size(), inner.items.size()); ++i) {
            identify(outer.items[i], inner.items[i]);
        }
    }

    [[nodiscard]] std::uint32_t number_of(std::uint32_t variable) const {
        for (auto found = numbers_.find(variable);
             found != numbers_.end() && found->second != variable;
             found = numbers_.find(variable)) {
            variable = found->second;
        }
        return variable;
    }

    void renumber(Value& value) const {
        value.tensor.variable = number_of(value.tensor.variable);
        std::ranges::for_each(value.items, [&](Value& item) { renumber(item); });
    }

    ops::Library meaning_;
    const std::function<bool(const Step&)>* has_;
    std::map<std::uint32_t, std::uint32_t> numbers_;
};

void count_uses(Flow& flow) {
    for (const Step& step : flow.steps) {
        for (const Value* read : step.reads()) {
            flow.lives[read->tensor.variable].uses += read == step.target ? 2 : 1;
        }
        for (const auto& carried : step.call->carried) {
            ++flow.lives[carried.second].uses; // twice, as a loop is two steps
        }
    }
}

/// Gives, for each step, the one in whose statement it stands. Temporaries stay nameless, so that
/// NumPy reuses and frees them as it does in the user's code.
std::vector<std::size_t> inline_temporaries(Flow& flow) {
    constexpr std::size_t deepest = 40; // Python allows 200 levels of brackets
    std::vector<std::size_t> holders(flow.steps.size());
    std::vector<std::size_t> depths(flow.steps.size());
    std::size_t since = 0; // nothing has been written into, and nothing waited for
    for (std::size_t i = 0; i < flow.steps.size(); ++i) {
        const Step& step = flow.steps[i];
        holders[i] = i;
        since = step.compiles() ? since : i + 1;
        for (const Value* read : step.reads()) {
            const Life& life = flow.life(*read);
            Step& maker = flow.steps[life.made];
            if (life.made >= since && life.uses == 1 && life.name.empty() &&
                maker.call->result.is_array() && depths[life.made] < deepest) {
                maker.inlined = true;
                holders[life.made] = i;
                depths[i] = std::max(depths[i], depths[life.made] + 1);
            }
        }
        since = step.target != nullptr ? i + 1 : since;
    }
    for (std::size_t i = holders.size(); i-- > 0;) {
        holders[i] = holders[holders[i]];
    }
    return holders;
}

void find_last_needs(Flow& flow, const std::vector<std::size_t>& holders) {
    std::vector<std::size_t> starts;
    const auto need = [&](std::uint32_t variable, std::size_t until) {
        std::size_t& last = flow.lives[variable].last_need;
        last = std::max(last, until);
    };
    for (std::size_t i = 0; i < flow.steps.size(); ++i) {
        const Step& step = flow.steps[i];
        for (const Value* read : step.reads()) {
            need(read->tensor.variable,
                 step.call->form == Form::output ? flow.steps.size() : holders[i]);
        }
        if (step.call->form != Form::loop) {
            continue;
        }
        if (!step.ends_loop) {
            starts.push_back(i);
            continue;
        }
        const auto& carried = step.call->carried;
        for (const auto& [first, second] : carried) {
            need(first, starts.back());
            need(second, i);
        }
        for (std::size_t inside = starts.back(); inside < i; ++inside) {
            for (const Value* read : flow.steps[inside].reads()) {
                const std::uint32_t variable = read->tensor.variable;
                if (flow.life(*read).made < starts.back() &&
                    std::ranges::none_of(carried,
                                         [&](const auto& one) { return one.first == variable; })) {
                    need(variable, i);
                }
            }
        }
        starts.pop_back();
    }
}

} // namespace

std::vector<const Value*> variables_in(std::span<const Value> values) {
    std::vector<const Value*> found;
    for (const Value& value : values) {
        if (is_variable(value)) {
            found.push_back(&value);
        }
        const std::vector<const Value*> inner = variables_in(value.items);
        found.insert(found.end(), inner.begin(), inner.end());
    }
    return found;
}

const Value* Step::operator[](std::string_view parameter) const {
    const auto found = std::ranges::find(match.parameters, parameter, &ops::Parameter::name);
    if (found == match.parameters.end() || found->given.empty()) {
        return nullptr;
    }
    const Value* value = &call->arguments.at(found->given.front());
    value = value->is == Value::Is::keyword ? value->items.data() : value;
    return value->is_none() ? nullptr : value;
}

std::string Step::shown() const {
    const bool unknown = call->name == "unknown" && !call->arguments.empty();
    return unknown ? in_quotes(call->arguments[0].text) : std::string(call->name) + "()";
}

Flow flow_of(program::Calls& calls, ops::Library meaning,
             const std::function<bool(const Step&)>& has) {
    Flattening flattening(meaning, has);
    flattening.add_inputs(calls);
    flattening.add(calls, nullptr);
    Flow flow = std::move(flattening.flow);
    count_uses(flow);
    find_last_needs(flow, inline_temporaries(flow));
    return flow;
}

} // namespace gpuadvise::emit
