#include "program/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

// The parts of Python itself that are about sequences and functions, and not about arrays.
namespace gpuadvise::program {
namespace {

constexpr std::string_view sequence_builtins =
    "range prange trange enumerate zip map reversed list tuple dict slice print isinstance tqdm";
/// These hand back the function that they are given.
constexpr std::string_view compilers = "jit njit compile script fuse checkpoint partial";

constexpr std::string_view fori_loop_body =
    "for i in range(lower, upper):\n    state = step(i, state)\nstate";

/// A trace gives the mean of a loop's trips, which need not be whole.
Value range_of(const Site& site, std::vector<Value> bounds, bool traced = false) {
    if (bounds.empty() || bounds.size() > 3) {
        site.fail("range() takes one to three numbers",
                  "write range(stop) or range(start, stop, step)");
    }
    if (bounds.size() == 1) {
        bounds.insert(bounds.begin(), Value::integer(0));
    }
    bounds.resize(3, Value::integer(1));
    for (Value& bound : bounds) {
        if (bound.is_array() && bound.tensor.elements() == 1) {
            site.builder.wait();
            bound = Value::integer(std::nan(""));
        } else if (!std::isnan(bound.number) && !(traced && bound.is_number())) {
            static_cast<void>(site.whole(bound, "a bound of range()"));
        }
    }
    if (bounds.back().number == 0) {
        site.fail("the step of range() is zero", "leave it out for a step of 1");
    }
    return {.is = Value::Is::range, .items = std::move(bounds)};
}

bool is_instance(const Value& value, std::string_view types) {
    const auto names = [&](std::string_view word) {
        return types.find(word) != std::string_view::npos;
    };
    if (value.is_number()) {
        return names(is_integral(value.tensor.dtype) ? "int" : "float") || names("Number");
    }
    if (value.is_tuple()) {
        return names(value.text == "list" || value.text == "dict" ? value.text : "tuple");
    }
    return value.is_array() ? names("ndarray") || names("Tensor") || names("Array")
                            : value.is == Value::Is::text && names("str");
}

} // namespace

bool is_builtin(std::string_view name) {
    return has_word(sequence_builtins, name) || has_word(compilers, name) || name == "fori_loop";
}

std::optional<Value> Evaluator::call_builtin(const Site& site, std::string_view name,
                                             Values& arguments) {
    const bool first_is_function =
        !arguments.empty() && arguments.front().is == Value::Is::function;
    if (site.module == "time" || site.module == "logging" || site.module == "warnings") {
        return unknown_like(Value::of(1, DType::fp64));
    }
    if (name == "len" && arguments.size() == 1 &&
        (arguments[0].is_tuple() || arguments[0].is == Value::Is::range)) {
        Value length = Value::integer(length_of(site, arguments.front()));
        length.follows = arguments[0].is_tuple() ? arguments[0].follows : follows_of(arguments[0]);
        return length;
    }
    if (first_is_function && has_word(compilers, name)) {
        Value function = std::move(arguments.front());
        if (name == "partial") {
            function.items.insert(function.items.end(), arguments.begin() + 1, arguments.end());
        }
        return function;
    }
    if (name == "fori_loop" && arguments.size() == 4) {
        return run(site, fori_loop_body,
                   {{"lower", arguments[0]},
                    {"upper", arguments[1]},
                    {"step", arguments[2]},
                    {"state", arguments[3]}});
    }
    if (!has_word(sequence_builtins, name) ||
        (!site.module.empty() && !has_word("numba tqdm tqdm.auto", site.module))) {
        return std::nullopt;
    }
    if (name == "dict") {
        std::erase_if(arguments, [](const Value& value) { return value.is != Value::Is::keyword; });
        return Value::named("dict", std::move(arguments));
    }
    if (name == "print") {
        if (std::ranges::any_of(arguments, &Value::is_array)) {
            builder_.wait();
        }
        return Value{};
    }
    if (name == "enumerate" && arguments.size() == 2 && arguments.back().is == Value::Is::keyword) {
        arguments.back() = Value(arguments.back().items.front());
    }
    std::erase_if(arguments, [](const Value& value) { return value.is == Value::Is::keyword; });
    if (name.ends_with("range")) {
        return range_of(site, std::move(arguments), !stage_.at.empty());
    }
    if (name == "list" || name == "tuple") {
        Value sequence =
            arguments.size() == 1 && arguments[0].is_tuple() && arguments[0].text != "dict"
                ? std::move(arguments[0])
                : Value::of(arguments.empty() ? Values{} : elements_of(site, arguments[0]));
        sequence.text = name == "list" ? "list" : "";
        return sequence;
    }
    if (arguments.empty()) {
        site.fail(fmt::format("{}() needs an argument", name), "call it as in Python");
    }
    if (name == "slice") {
        arguments.insert(arguments.begin(), arguments.size() == 1 ? 1 : 0, Value{});
        arguments.resize(3);
        return Value{.is = Value::Is::slice, .items = std::move(arguments)};
    }
    if (name == "isinstance") {
        return Value::truth(is_instance(
            arguments.front(),
            site.expression.text_of(site.expression.nodes()[site.node.children.back()])));
    }
    if (name == "map") {
        return run(site, "[step(*items) for items in zip(*sequences)]",
                   {{"step", arguments.front()},
                    {"sequences", Value::of(Values(arguments.begin() + 1, arguments.end()))}});
    }
    if (name == "tqdm") {
        return std::move(arguments.front());
    }
    if (name == "enumerate") {
        const double start = arguments.size() > 1 ? site.whole(arguments[1], "the start") : 0;
        arguments = {range_of(site, {Value::integer(start),
                                     Value::integer(std::numeric_limits<double>::max())}),
                     arguments[0]};
    }
    return Value{.is = Value::Is::range,
                 .text = name == "reversed" ? "reversed" : "zip",
                 .items = std::move(arguments)};
}

Value Evaluator::call_container(const Site& site, std::string_view name, Values arguments) {
    Value& owner = arguments.front();
    if (owner.is == Value::Is::text || name == "copy") {
        return std::move(owner);
    }
    if (owner.text == "dict" && has_word("items keys values", name)) {
        for (Value& entry : owner.items) {
            Values pair{{.is = Value::Is::text, .text = entry.text}, entry.items.front()};
            entry = name == "items" ? Value::of(std::move(pair)) : pair[name == "keys" ? 0 : 1];
        }
        return list_of(std::move(owner.items));
    }
    if (site.node.kind != NodeKind::method || !has_word("append extend insert pop reverse", name)) {
        Site from = site;
        from.method = true;
        return call_library(from, name, std::move(arguments));
    }
    Value result;
    if (name == "reverse") {
        std::ranges::reverse(owner.items);
    } else if (name == "pop") {
        Value& item =
            entry_of(site, owner, arguments.size() > 1 ? arguments[1] : Value::integer(-1));
        result = item;
        if (owner.number > 0) {
            owner.number -= 1;
        } else if (owner.text != "dict") {
            owner.items.erase(owner.items.begin() + (&item - owner.items.data()));
        }
    } else if (arguments.size() > 1) {
        const bool in_front = name == "insert" && arguments[1].number == 0;
        for (Value& item :
             name == "extend" ? elements_of(site, arguments.back()) : Values{arguments.back()}) {
            append(owner, std::move(item));
        }
        if (in_front) {
            std::rotate(owner.items.begin(), owner.items.end() - 1, owner.items.end());
        }
    }
    replace(site.expression, site.expression.nodes()[site.node.children.front()], std::move(owner));
    return result;
}

void Evaluator::append(Value& list, Value item) {
    each_tensor(item, [](Tensor& tensor) { tensor.nameless = false; });
    if (list.items.size() < kept_items) {
        list.items.push_back(std::move(item));
    } else {
        list.items.back() = std::move(item);
        list.number += 1;
    }
}

/// Lists are values here, so a change goes to the place that the list was read from.
void Evaluator::replace(const Expression& expression, const Node& node, Value list) {
    if (node.kind == NodeKind::name) {
        replace(node.text, std::move(list));
    } else if (node.kind == NodeKind::subscript) {
        store(expression, node, Operator::none, std::move(list));
    }
}

void Evaluator::replace(std::string_view name, Value value) {
    Frame* holder = frame_;
    while (holder != nullptr && !holder->names.contains(name)) {
        holder = holder->outer;
    }
    (holder != nullptr ? holder : frame_)->names[name] = std::move(value);
}

} // namespace gpuadvise::program
