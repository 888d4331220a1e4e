#include "emit/stage_code.hpp"

#include "emit/array_code.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::emit {
namespace {

/// A name passes to a new variable once its last one is no longer needed, so a script frees each
/// array when the user's code does.
class Naming {
public:
    explicit Naming(const Flow& flow) : flow_(&flow) {}

    /// For a variable that step `now` makes.
    std::string give(const Value& value, std::size_t now) {
        const Life& life = flow_->life(value);
        const std::uint32_t variable = value.tensor.variable;
        const std::string base = identifier_like(life.name.empty() ? "t" : life.name);
        std::string name = base;
        for (std::size_t number = 1; !is_free(name, variable, now); ++number) {
            name = fmt::format("{}_{}", base, number);
        }
        share(variable, name);
        return name;
    }

    void share(std::uint32_t variable, const std::string& name) {
        texts[variable] = {name};
        keep(name, flow_->lives.at(variable).last_need);
    }

    void keep(const std::string& name, std::size_t until) {
        busy_[name] = std::max(busy_[name], until);
    }

    /// At the end of the loop, `name` will take the value of `next`.
    void promise(const std::string& name, std::uint32_t next, std::size_t end) {
        promised_.emplace(name, std::pair{next, end});
    }

    [[nodiscard]] const std::string& of(const Value& value) const {
        return texts.at(value.tensor.variable).text;
    }

    std::map<std::uint32_t, Code> texts;

private:
    [[nodiscard]] bool is_free(const std::string& name, std::uint32_t variable,
                               std::size_t now) const {
        const auto busy = busy_.find(name);
        const auto [first, last] = promised_.equal_range(name);
        return (busy == busy_.end() || busy->second <= now) &&
               std::none_of(first, last, [&](const auto& entry) {
                   const auto [next, end] = entry.second;
                   return now < end && variable != next &&
                          flow_->lives.at(variable).last_need >= end;
               });
    }

    const Flow* flow_;
    std::map<std::string, std::size_t> busy_;
    std::multimap<std::string, std::pair<std::uint32_t, std::size_t>> promised_;
};

Lines names_in(const Part::Variables& variables) {
    Lines names(variables.size());
    std::ranges::transform(variables, names.begin(), [](const auto& one) { return one.first; });
    return names;
}

class StageWriter {
public:
    StageWriter(program::Calls& calls, ops::Library meaning, const Runtime& runtime,
                std::string name)
        : runtime_(&runtime), name_(std::move(name)), naming_(flow_),
          arrays_(runtime.library, naming_.texts) {
        flow_ = flow_of(calls, meaning, [&](const Step& step) {
            return runtime.loops ? loops_have(step) : arrays_.has(step);
        });
    }

    StageCode write(bool after_jax) {
        const std::vector<Step>& steps = flow_.steps;
        const bool jax = runtime_->library == ops::Library::jax;
        const Lines parameters = take_inputs(after_jax && runtime_->name == "numpy");
        check_types();
        code_.in_parts = jax && !is_one_call();
        for (std::size_t i = 0; i < steps.size();) {
            std::size_t end = i;
            while (end < steps.size() && steps[end].compiles()) {
                ++end;
            }
            if (end > i && (runtime_->loops || code_.in_parts)) {
                write_part(i, end);
                i = end;
            } else {
                write_step(i++, lines_);
            }
        }
        Lines results;
        for (const Step& step : steps) {
            if (step.call->form == Form::output) {
                for (const auto& [name, value] :
                     named_variables(step.call->name, step.call->arguments[0])) {
                    code_.writes.push_back(name);
                    results.push_back(naming_.of(value));
                }
            }
        }
        for (const std::string& unread : unread_) {
            code_.writes.push_back(fmt::format("unread result {}", results.size()));
            results.push_back(unread);
        }
        code_.python += function(name_, parameters, lines_, results);
        return std::move(code_);
    }

private:
    Lines take_inputs(bool makes_writable) {
        std::set<std::string_view> rewritten;
        for (const Step& step : flow_.steps) {
            rewritten.insert(step.call->form == Form::output ? step.call->name : "");
        }
        Lines parameters;
        for (const Step& step : flow_.steps) {
            const Call& call = *step.call;
            for (const auto& [name, value] : call.form == Form::input
                                                 ? named_variables(call.name, call.result)
                                                 : decltype(code_.reads){}) {
                const std::string identifier = naming_.give(value, 0);
                const bool changes = !name.empty() && rewritten.contains(call.name);
                naming_.keep(identifier, changes ? 1 : flow_.steps.size());
                parameters.push_back(identifier);
                code_.reads.emplace_back(name, value);
                if (makes_writable && changes && value.is_array()) {
                    lines_.push_back(fmt::format("{0} = xp.writable({0})", identifier));
                }
            }
        }
        return parameters;
    }

    void check_types() const {
        for (const Step& step : flow_.steps) {
            for (const Value* read : step.reads()) {
                const std::vector<const Value*> made =
                    flow_.steps[flow_.life(*read).made].results();
                if (std::ranges::none_of(made, [&](const Value* one) {
                        return one->tensor.variable == read->tensor.variable &&
                               one->tensor.rank() == read->tensor.rank();
                    })) {
                    throw Unwritable{"a list that grows in a long loop"};
                }
            }
        }
    }

    /// It has no loop or wait, and hands on no array untouched, which a compiled call would copy.
    [[nodiscard]] bool is_one_call() const {
        return std::ranges::none_of(flow_.steps, [&](const Step& step) {
            const auto is_operand = [&](const Value* read) {
                const Call& maker = *flow_.steps[flow_.life(*read).made].call;
                return maker.form == Form::input && maker.name.empty();
            };
            return step.on_host || step.call->form == Form::loop ||
                   (step.call->form == Form::output &&
                    std::ranges::any_of(step.reads(), is_operand));
        });
    }

    [[nodiscard]] std::string function(const std::string& name, Lines parameters, Lines body,
                                       const Lines& results) const {
        Lines modules;
        const std::string text = join(body, "\n");
        for (const std::string_view module : split(runtime_->modules, ' ')) {
            bool used = false;
            replace_words(text, [&](std::string_view word, std::string_view rest) {
                used = used || (word == module && rest.starts_with('.'));
                return std::string(word);
            });
            modules.insert(modules.end(), used ? 1 : 0, std::string(module));
        }
        if (!modules.empty()) {
            body.insert(body.begin(),
                        fmt::format("{} = xp.{}", join(modules), join(modules, ", xp.")));
        }
        parameters.insert(parameters.begin(), "xp");
        body.push_back("return [" + join(results) + "]");
        return fmt::format("def {}({}):\n{}\n\n", name, join(parameters), indented(body, 4));
    }

    /// The left side of an assignment of this value.
    std::string targets(const Value& value, std::size_t now) {
        if (!is_variable(value)) {
            Lines items;
            for (const Value& item : value.items) {
                items.push_back(targets(item, now));
            }
            return items.empty() ? "_" : python_tuple(items);
        }
        std::string name = naming_.give(value, now);
        // Other results of this step must not take the name, nor anything that of a result which a
        // compiler would otherwise drop.
        const bool kept = flow_.life(value).uses == 0 && value.is_array() &&
                          runtime_->name != "numpy" && runtime_->name != "pytorch";
        naming_.keep(name, kept ? flow_.steps.size() : now + 1);
        if (kept) {
            unread_.push_back(name);
        }
        return name;
    }

    void follow_target(const Step& step) {
        for (const Value* result : step.results()) {
            naming_.share(result->tensor.variable, naming_.of(*step.target));
        }
    }

    void write_step(std::size_t now, Lines& lines) {
        const Step& step = flow_.steps[now];
        const std::string margin(&lines == &lines_ ? 4 * depth_ : 0, ' ');
        if (step.call->form == Form::loop) {
            write_loop(now);
        } else if (step.target != nullptr) {
            lines.push_back(margin + arrays_.change(step));
            follow_target(step);
        } else if (step.inlined) {
            naming_.texts[step.call->result.tensor.variable] = arrays_.expression(step);
        } else if (step.compiles() || step.on_host) {
            const std::string value = arrays_.expression(step).text;
            lines.push_back(
                margin + (step.results().empty() ? "" : targets(step.call->result, now) + " = ") +
                value);
        }
    }

    void write_loop(std::size_t now) {
        const Call& loop = *flow_.steps[now].call;
        if (!flow_.steps[now].ends_loop) {
            std::size_t end = now + 1;
            while (flow_.steps[end].call != &loop) {
                ++end;
            }
            for (const auto& [first, second] : loop.carried) {
                if (naming_.texts.contains(first)) {
                    naming_.promise(naming_.texts.at(first).text, second, end);
                }
            }
            if (loop.times != 1) {
                add_line(fmt::format("for _ in xp.passes({}):", literal(loop.times).text));
                ++depth_;
            }
            return;
        }
        if (loop.times == 1) {
            return;
        }
        Lines firsts;
        Lines seconds;
        for (const auto& [first, second] : loop.carried) {
            const auto& texts = naming_.texts;
            if (texts.contains(first) && texts.contains(second) &&
                texts.at(first).text != texts.at(second).text) {
                firsts.push_back(texts.at(first).text);
                seconds.push_back(texts.at(second).text);
            }
        }
        if (!firsts.empty()) {
            add_line(join(firsts) + " = " + join(seconds));
        }
        --depth_;
    }

    void add_line(const std::string& line) {
        lines_.push_back(std::string(4 * depth_, ' ') + line);
    }

    void write_part(std::size_t start, std::size_t end) {
        Part part{&flow_, std::span(flow_.steps).subspan(start, end - start)};
        std::set<std::uint32_t> known;
        std::map<std::uint32_t, const Value*> made;
        Lines body;
        for (std::size_t i = start; i < end; ++i) {
            const Step& step = flow_.steps[i];
            for (const Value* read : step.reads()) {
                if (known.insert(read->tensor.variable).second) {
                    part.reads.emplace_back(naming_.of(*read), read);
                }
            }
            std::vector<const Value*> results = step.results();
            results.insert(results.end(), step.target != nullptr ? 1 : 0, step.target);
            for (const Value* result : results) {
                known.insert(result->tensor.variable);
                made[result->tensor.variable] = result;
            }
            if (!runtime_->loops) {
                write_step(i, body);
            } else if (step.target != nullptr) {
                follow_target(step);
            } else if (!step.inlined) {
                targets(step.call->result, i);
            }
        }
        std::map<std::string, const Value*> outlasting; // the last variable of each name
        for (const auto& [variable, value] : made) {
            const Life& life = flow_.lives.at(variable);
            if (life.last_need >= end || life.uses == 0) {
                outlasting[naming_.of(*value)] = value;
            }
        }
        part.writes.assign(outlasting.begin(), outlasting.end());
        const std::string name = fmt::format("{}_part_{}", name_, ++parts_);
        if (runtime_->loops) {
            std::ranges::for_each(loop_code(part, name, *runtime_->loops, code_),
                                  [&](const auto& line) { add_line(line); });
            return;
        }
        Lines reads = names_in(part.reads);
        std::ranges::sort(reads);
        reads.erase(std::unique(reads.begin(), reads.end()), reads.end());
        code_.python += function(name, reads, body, names_in(part.writes));
        reads.insert(reads.begin(), name);
        add_line(fmt::format("[{}] = xp.run({})", join(names_in(part.writes)), join(reads)));
    }

    const Runtime* runtime_;
    std::string name_;
    Flow flow_;
    Naming naming_;
    ArrayCode arrays_;
    StageCode code_;
    Lines lines_;
    Lines unread_;
    std::size_t depth_ = 0;
    std::size_t parts_ = 0;
};

} // namespace

std::vector<std::pair<std::string, Value>> named_variables(std::string_view name,
                                                           const Value& value) {
    std::vector<std::pair<std::string, Value>> all;
    for (const Value* variable : variables_in({&value, 1})) {
        all.emplace_back(variable == &value ? std::string(name)
                                            : fmt::format("{}[{}]", name, all.size()),
                         *variable);
    }
    return all;
}

StageCode stage_code(program::Calls calls, ops::Library meaning, const Runtime& runtime,
                     const std::string& name, bool after_jax) {
    return StageWriter(calls, meaning, runtime, name).write(after_jax);
}

} // namespace gpuadvise::emit
