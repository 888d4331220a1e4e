#include "ops/operations.hpp"
#include "program/evaluator.hpp"
#include "syntax/statements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>

// Calls: of the user's functions, which are inlined, and of the table's.
namespace gpuadvise::program {
namespace {

constexpr std::size_t call_depth_limit = 40;

const std::vector<Statement>& parsed_body(std::string_view text) {
    static std::mutex guard;
    static std::map<std::string, std::vector<Statement>, std::less<>> bodies;
    const std::scoped_lock lock(guard);
    auto found = bodies.find(text);
    if (found == bodies.end()) {
        const std::array pieces{expr::Piece{}};
        std::vector<Statement> body = expr::parse_statements(text, pieces);
        if (body.back().kind == StatementKind::plain && body.back().targets.empty()) {
            body.back().kind = StatementKind::returns;
        }
        found = bodies.emplace(text, std::move(body)).first;
    }
    return found->second;
}

/// A list that is too long to hand over item by item, as the array that its items would make.
Value stacked(Builder& builder, const Value& list) {
    Tensor tensor = list.items.back().tensor;
    tensor.shape.insert(tensor.shape.begin(), static_cast<double>(list.items.size()) + list.number);
    tensor.strides = row_major(tensor.shape);
    tensor.part = false;
    tensor.buffer = builder.import(nowhere, tensor.bytes());
    return Value::of(std::move(tensor));
}

} // namespace

/// A name or a call whose first word may be a library, or a name of the user's: `signal.real`.
Value Evaluator::dotted(const Site& site, Values arguments) {
    const Node& node = site.node;
    const std::string_view root = root_name(node);
    std::optional<Value> owner = peek(root);
    // A param or an array may be named like a function or a library: size(x),
    // signal.convolve(signal, k).
    const bool data = owner && (owner->is_array() || owner->is_number() || owner->is_tuple());
    const bool hidden = data && (node.prefix.empty() || owner->is_number() ||
                                 (!arguments.empty() && arguments.front().is_array()));
    owner = hidden ? std::nullopt : find(root);
    if (node.prefix.empty()) {
        if (owner) {
            return call_value(site, *owner, std::move(arguments));
        }
        Site from = site;
        for (const std::string_view module : starred_modules_) {
            from.module = frame_->inside == nullptr && is_operation(module, node.text, false)
                              ? module
                              : from.module;
        }
        return call_library(from, node.text, std::move(arguments));
    }
    Value value = owner ? std::move(*owner)
                        : Value{.is = Value::Is::module, .text = usual_module(root, site.library)};
    if (is_unreadable(value)) {
        return value;
    }
    const std::size_t last = node.text.rfind('.') + 1;
    for (std::string_view path : {std::string_view(node.prefix).substr(root.size()),
                                  std::string_view(node.text).substr(0, last)}) {
        while (!path.empty()) {
            const std::string_view word = path.substr(0, path.find('.'));
            path.remove_prefix(std::min(word.size() + 1, path.size()));
            value = word.empty() ? std::move(value) : attribute_of(site, std::move(value), word);
        }
    }
    const std::string_view name = std::string_view(node.text).substr(last);
    if (node.kind == NodeKind::name) {
        return attribute_of(site, std::move(value), name);
    }
    arguments.insert(arguments.begin(), std::move(value));
    return call_method(site, name, std::move(arguments));
}

Value Evaluator::call_method(const Site& site, std::string_view name, Values arguments) {
    const Value& receiver = arguments.front();
    if (receiver.is_tuple() || receiver.is == Value::Is::text) {
        return call_container(site, name, std::move(arguments));
    }
    Site from = site;
    if (receiver.is == Value::Is::module) {
        from.module = library_value(receiver.text, environment_.precision).text;
        arguments.erase(arguments.begin());
        return call_library(from, name, std::move(arguments));
    }
    if (receiver.is == Value::Is::dtype && name == "type") {
        return call_value(site, receiver, {arguments.begin() + 1, arguments.end()});
    }
    from.method = true;
    const std::uint32_t immutable = receiver.is == Value::Is::at ? receiver.tensor.buffer : nowhere;
    Value result = call_library(from, name, std::move(arguments));
    if (immutable != nowhere) { // x.at[i].set(v) leaves x as it was
        graph().buffers[immutable].successor = nowhere;
    }
    return result;
}

Value Evaluator::call_library(const Site& site, std::string_view name, Values arguments) {
    if (std::optional<Value> result =
            site.method ? std::nullopt : call_builtin(site, name, arguments)) {
        return std::move(*result);
    }
    std::uint32_t follows = 0;
    for (Value& argument : arguments) {
        follows |= follows_of(argument);
        if (argument.is == Value::Is::range && !argument.text.empty()) {
            argument = list_of(elements_of(site, argument));
        } else if (argument.is_tuple() && argument.number > 0) {
            argument = stacked(builder_, argument);
            if (has_word("stack vstack hstack concatenate concat cat", name)) {
                const Shape& shape = argument.tensor.shape;
                const bool merges = name != "stack" && shape.size() > (name == "vstack" ? 2U : 1U);
                return run(site, merges ? "copy(x).reshape((-1,) + x.shape[2:])" : "copy(x)",
                           {{"x", argument}});
            }
        }
    }
    Value result =
        perform(site,
                {.form = site.method ? Call::Form::method : Call::Form::function,
                 .name = name,
                 .module = site.module},
                arguments, [&] { return call_operation(site, name, std::move(arguments)); });
    result.follows = result.is_number() ? follows : 0;
    shaped_ |= result.is_number() ? 0 : follows;
    return result;
}

Value Evaluator::call_value(const Site& site, const Value& callee, Values arguments) {
    if (callee.is == Value::Is::module) {
        const std::size_t dot = callee.text.rfind('.');
        Site from = site;
        from.module = dot == std::string_view::npos ? "" : callee.text.substr(0, dot);
        return call_library(from, callee.text.substr(dot + 1), std::move(arguments));
    }
    if (callee.is == Value::Is::dtype && arguments.size() == 1) {
        if (!arguments.front().is_number()) {
            return call_method(site, "astype", {arguments.front(), callee});
        }
        if (is_integral(callee.tensor.dtype) && callee.tensor.dtype != DType::boolean) {
            arguments.front().number = std::trunc(arguments.front().number);
        }
        arguments.front().tensor.dtype = callee.tensor.dtype;
        arguments.front().typed = true;
        return arguments.front();
    }
    if (is_unreadable(callee)) {
        return callee;
    }
    if (callee.is != Value::Is::function ||
        callee.number >= static_cast<double>(functions_.size())) {
        site.fail("this is not a function", "a product needs its *; for an object that can be "
                                            "called, run the program with `gpuadvise trace`");
    }
    if (calls_deep_ >= call_depth_limit) {
        refuse(site, fmt::format("calls nest deeper than the limit of {} levels", call_depth_limit),
               "write a recursion as a loop, or run the program with `gpuadvise trace`");
    }
    const Function function = functions_[static_cast<std::size_t>(callee.number)];
    arguments.insert(arguments.begin(), callee.items.begin(), callee.items.end()); // of partial()
    return run_in({bind_arguments(site, function, std::move(arguments)), function.outer}, [&] {
        return function.definition != nullptr
                   ? run_body(function.definition->body)
                   : evaluate(*function.expression,
                              function.expression->nodes()[function.node->children.back()]);
    });
}

Value Evaluator::define(Function function) {
    for (Frame* frame = function.outer; frame != nullptr; frame = frame->outer) {
        frame->captured = true;
    }
    functions_.push_back(function);
    return {.is = Value::Is::function, .number = static_cast<double>(functions_.size() - 1)};
}

Evaluator::Names Evaluator::bind_arguments(const Site& site, const Function& function,
                                           Values arguments) {
    const Statement* definition = function.definition;
    if (definition != nullptr && definition->value.root().kind == NodeKind::text) {
        return {}; // its head could not be read, as its body will say
    }
    const std::string shown = definition != nullptr ? definition->name : "lambda";
    const std::span<const std::uint32_t> parameters =
        std::span(function.node->children)
            .first(function.node->children.size() - (definition != nullptr ? 0 : 1));
    const auto keywords =
        std::stable_partition(arguments.begin(), arguments.end(),
                              [](const Value& value) { return value.is != Value::Is::keyword; });
    Values named(keywords, arguments.end());
    auto next = arguments.begin();
    Names names;
    for (const std::uint32_t index : parameters) {
        const Node& parameter = function.expression->nodes()[index];
        const auto keyword = std::ranges::find(named, parameter.text, &Value::text);
        if (parameter.text.starts_with("**")) {
            names[std::string_view(parameter.text).substr(2)] =
                Value::named("dict", std::exchange(named, {}));
        } else if (parameter.kind == NodeKind::starred) {
            names[std::string_view(parameter.text).substr(1)] =
                Value::of(Values(std::exchange(next, keywords), keywords));
        } else if (next != keywords) {
            names[parameter.text] = std::move(*next++);
        } else if (keyword != named.end()) {
            names[parameter.text] = std::move(keyword->items.front());
            named.erase(keyword);
        } else if (parameter.kind == NodeKind::keyword) {
            names[parameter.text] = run_in({{}, function.outer}, [&] {
                return evaluate(*function.expression,
                                function.expression->nodes()[parameter.children.front()]);
            });
        } else {
            site.fail(fmt::format("{}() needs its argument '{}'", shown, parameter.text),
                      site.node.kind == NodeKind::text
                          ? R"(add it to "params" or "arrays" under that name)"
                          : "add it to the call");
        }
    }
    if (next != keywords || !named.empty()) {
        site.fail(named.empty()
                      ? fmt::format("{}() is given too many arguments", shown)
                      : fmt::format("{}() does not take '{}=' here", shown, named.front().text),
                  "compare the call with the function's parameters");
    }
    return names;
}

/// `kept` takes the names that the frame has at the end.
Value Evaluator::run_in(Frame frame, const std::function<Value()>& work, Names* kept) {
    auto own = std::make_unique<Frame>(std::move(frame));
    Frame* const caller = std::exchange(frame_, own.get());
    const std::uint32_t outer = current_pass();
    const std::size_t weight = own->inside == nullptr ? 1 : 0; // the table's bodies are bounded
    calls_deep_ += weight;
    const auto leave_frame = [&] {
        leave(outer);
        calls_deep_ -= weight;
        frame_ = caller;
        if (own->captured) {
            captured_.push_back(std::move(own));
        }
    };
    try {
        for (auto& [name, value] : std::exchange(own->names, {})) {
            bind(name, std::move(value));
        }
        Value result = work();
        for (const auto& entry : own->names) {
            release(entry.second);
        }
        if (kept != nullptr) {
            *kept = own->names;
        }
        leave_frame();
        return result;
    } catch (const InputError&) {
        leave_frame();
        throw;
    }
}

Value Evaluator::run_body(std::span<const Statement> body) {
    execute(body);
    return frame_->returned.value_or(Value{});
}

/// Its names become the stage's, and what it returns takes the function's own name.
void Evaluator::run_entry(const Statement& entry) {
    const Statement& definition = *function_named(stage_.code, entry.name);
    const Function function{&definition, &definition.value, &definition.value.root(), &top_};
    const Site site = site_of(entry.value, entry.value.root());
    Values arguments;
    for (const std::uint32_t index : function.node->children) {
        const Node& parameter = definition.value.nodes()[index];
        std::optional<Value> value = find(parameter.text);
        try {
            if (!value && parameter.kind == NodeKind::name) {
                site_of(definition.value, parameter)
                    .fail(fmt::format("{}() needs its argument '{}'", entry.name, parameter.text),
                          parameter.text == "self"
                              ? "run a program with classes with `gpuadvise trace`"
                              : R"(add it to "params" or "arrays" under that name)");
            }
        } catch (const InputError& error) {
            note_fault(error);
            value = unreadable();
        }
        if (value) {
            arguments.push_back(Value::keyword(parameter.text, std::move(*value)));
        }
    }
    Names names;
    Value result = run_in(
        {bind_arguments(site, function, std::move(arguments)), &top_},
        [&] { return run_body(definition.body); }, &names);
    for (auto& [name, value] : names) {
        const auto input = inputs_.find(name);
        const bool untouched = input != inputs_.end() && same_type(input->second, value) &&
                               input->second.tensor.buffer == value.tensor.buffer;
        if (!untouched && !environment_.scope.contains(name)) {
            top_.names[name] = std::move(value);
        }
    }
    bind(entry.name, std::move(result));
}

Value Evaluator::run(const Site& site, std::string_view body,
                     std::vector<std::pair<std::string_view, Value>> bound) {
    const Site& shown = frame_->inside != nullptr ? *frame_->inside : site;
    try {
        return run_in({.names = {bound.begin(), bound.end()}, .inside = &shown},
                      [&] { return run_body(parsed_body(body)); });
    } catch (const InputError& error) {
        Diagnostic fault = error.diagnostics().front();
        fault.place = fault.place.source ? fault.place : shown.expression.place_of(shown.node);
        throw InputError({std::move(fault)});
    }
}

} // namespace gpuadvise::program
