#include "emit/array_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpuadvise::emit {
namespace {

using expr::Operator;
using ops::Library;
using Is = Value::Is;

constexpr std::string_view numpy_methods =
    "all any argmax argmin argsort astype clip conj copy cumprod cumsum diagonal dot fill max mean "
    "min nonzero prod ravel repeat reshape round sort squeeze std sum swapaxes take trace var";

bool steps_backwards(std::span<const Value> index) {
    return std::ranges::any_of(index, [](const Value& entry) {
        return entry.is == Is::slice && entry.items[2].is_number() && entry.items[2].number < 0;
    });
}

/// A module under the name that a stage's function has for it.
std::string short_module(std::string_view module) {
    constexpr auto names =
        std::to_array<std::array<std::string_view, 2>>({{"numpy", "np"},
                                                        {"torch.nn.functional", "F"},
                                                        {"torch.ops.aten", "aten"},
                                                        {"jax.numpy", "jnp"},
                                                        {"jax.scipy", "jsp"},
                                                        {"jax.lax", "lax"}});
    for (const auto& [full, name] : names) {
        if (module.starts_with(full)) {
            return std::string(name).append(module.substr(full.size()));
        }
    }
    return std::string(module);
}

/// Puts `words` into a pattern. An argument that is needed twice is still worked out once.
Code filled_in(std::string_view pattern, const std::map<std::string_view, Code>& words) {
    std::map<std::string_view, int> counts;
    std::set<std::string_view> tested; // Python warns of `1 is None`
    const auto is_keyword = [](std::string_view rest) {
        return rest.starts_with('=') && !rest.starts_with("==");
    };
    replace_words(pattern, [&](std::string_view word, std::string_view rest) {
        counts[word] += is_keyword(rest) ? 0 : 1;
        if (rest.starts_with(" is ")) {
            tested.insert(word);
        }
        return std::string(word);
    });
    std::map<std::string, std::string> shared;
    const std::string text =
        replace_words(pattern, [&](std::string_view word, std::string_view rest) {
            const auto found = words.find(word);
            if (found == words.end() || is_keyword(rest)) {
                return std::string(word);
            }
            const Code& code = found->second;
            if ((counts[word] > 1 && !code.is_plain()) ||
                (tested.contains(word) && code.text != "None")) {
                return shared.emplace(fmt::format("_{}", word), code.text).first->first;
            }
            const char before = word.data() == pattern.data() ? ' ' : *(word.data() - 1);
            const bool listed =
                before == '(' || before == '=' ||
                pattern.substr(0, pattern.size() - rest.size() - word.size()).ends_with(", ");
            const bool alone = listed && (rest.starts_with(',') || rest.starts_with(')'));
            return alone ? code.text : code.within(Binding::atom);
        });
    if (!shared.empty()) {
        Lines names;
        Lines values;
        for (const auto& [name, value] : shared) {
            names.push_back(name);
            values.push_back(value);
        }
        return {fmt::format("(lambda {}: {})({})", join(names), text, join(values))};
    }
    int depth = 0;
    const bool spaced = std::ranges::any_of(pattern, [&](char c) {
        depth += c == '(' || c == '[' ? 1 : (c == ')' || c == ']' ? -1 : 0);
        return depth == 0 && (c == ' ' || c == '-' || c == '~');
    });
    return {text, spaced ? Binding::choice : Binding::atom};
}

} // namespace

Code ArrayCode::code(const Value& value, bool whole) const {
    if (is_variable(value)) {
        return variables_->at(value.tensor.variable);
    }
    const DType dtype = value.tensor.dtype;
    Lines items;
    switch (value.is) {
    case Is::none:
        return {"None"};
    case Is::ellipsis:
        return {"..."};
    case Is::number:
        if (dtype == DType::boolean) {
            return {value.number != 0 ? "True" : "False"};
        }
        return literal(value.number, whole || is_integral(dtype));
    case Is::text:
        return {python_string(value.text)};
    case Is::dtype:
        return {library_ == Library::torch ? "torch." + numpy_name(dtype)
                                           : python_string(numpy_name(dtype))};
    case Is::opaque: // only JAX's keys are of use to a spelling
        return {library_ == Library::jax && value.text == "key" ? "xp.next_key()" : "None"};
    case Is::keyword:
        return {fmt::format("{}={}", value.text, code(value.items[0]).text)};
    case Is::slice:
    case Is::range:
    case Is::tuple:
        // Sizes may be written as n / 2, which Python makes a float.
        for (const Value& item : value.items) {
            items.push_back(code(item, true).text);
        }
        return {value.is_tuple()
                    ? python_tuple(items)
                    : (value.is == Is::range ? "range" : "slice") + python_tuple(items)};
    default:
        throw Unwritable{"an argument that is a function or a module"};
    }
}

std::string ArrayCode::entries(std::span<const Value> index) const {
    Lines texts;
    for (const Value& entry : index) {
        Lines parts;
        for (const Value& part : entry.items) {
            parts.push_back(part.is_none() ? "" : code(part, true).text);
        }
        if (entry.is == Is::slice) {
            parts.resize(parts.back().empty() ? 2 : 3);
        }
        texts.push_back(entry.is == Is::slice ? join(parts, ":")
                        : entry.is_tuple()    ? "[" + join(parts) + "]"
                                              : code(entry, true).text);
    }
    return texts.empty() ? "()" : join(texts);
}

Code ArrayCode::index(std::span<const Value> index) const {
    return {"numpy.s_[" + entries(index) + "]"};
}

Code ArrayCode::operation(const Call& call) const {
    std::vector<Code> operands;
    for (const Value& operand : call.arguments) {
        operands.push_back(code(operand));
        const DType wanted = call.result.tensor.dtype;
        if (call.op == Operator::matmul && library_ == Library::torch &&
            operand.tensor.dtype != wanted) {
            operands.back() =
                call_of(operands.back().within(Binding::atom) + ".to", {code(Value::type(wanted))});
        }
    }
    const Code sign = sign_of(call.op);
    return operands.size() == 1 ? Code{sign.text + operands[0].within(Binding::power), sign.binding}
                                : infix(operands[0], call.op, operands[1]);
}

Code ArrayCode::attribute(const Call& call) const {
    const ops::Tensor& owner = call.arguments[0].tensor;
    std::string name(call.name);
    if (name == "mT") {
        name = "swapaxes(-1, -2)";
    } else if (name == "T" && owner.nonzeros > 0 && library_ != Library::numpy) {
        name = library_ == Library::torch ? "t()" : "to_bcoo().T";
    } else if (name == "T" && library_ == Library::torch && owner.rank() != 2) {
        name = fmt::format("permute(tuple(range({}))[::-1])", owner.rank());
    }
    return {code(call.arguments[0]).within(Binding::atom) + "." + name};
}

/// NumPy works on the numbers, as Python would stop at a division by zero in made-up data.
Code ArrayCode::on_host(const Step& step) const {
    const Call& call = *step.call;
    std::vector<Code> operands;
    operands.reserve(call.arguments.size());
    for (const Value& operand : call.arguments) {
        operands.push_back(operand.is_array() ? call_of("xp.read", {code(operand)})
                                              : code(operand));
    }
    if (call.form == Form::operation) {
        const Code sign = sign_of(call.op);
        if (sign.binding == Binding::product || sign.binding == Binding::power) {
            operands[0] = call_of("numpy.asarray", {operands[0]});
            return call_of("xp.read", {infix(operands[0], call.op, operands[1])});
        }
        return operands.size() == 1
                   ? Code{sign.text + operands[0].within(Binding::power), sign.binding}
                   : infix(operands[0], call.op, operands[1]);
    }
    if (call.module.empty() && call.form == Form::function &&
        has_word("abs bool complex float int max min", call.name)) {
        return call_of(call.name, operands);
    }
    if (call.form == Form::wait || call.arguments.at(0).is_array()) {
        return operands[0]; // what matters is the wait
    }
    return call_of("xp.read", {call_of(fmt::format("numpy.{}", step.match.row != nullptr
                                                                   ? step.match.row->name()
                                                                   : "asarray"),
                                       operands)});
}

/// x.at[i].add(v) and its kin.
Code ArrayCode::changed_copy(const Call& call) const {
    const std::map<std::string_view, std::string_view> values{
        {"set", "v"},
        {"subtract", "xp.picked(x, i) - v"},
        {"multiply", "xp.picked(x, i) * v"},
        {"divide", "xp.picked(x, i) / v"},
        {"max", "xp.picked(x, i).clip(v, None)"},
        {"min", "xp.picked(x, i).clip(None, v)"}};
    const Value& at = call.arguments[0];
    std::map<std::string_view, Code> words{{"x", code(at)}, {"i", index(at.items)}};
    if (call.name == "get") {
        return filled_in("xp.picked(x, i)", words);
    }
    if (call.name != "add" && !values.contains(call.name)) {
        throw Unwritable{fmt::format(".at[].{}()", call.name)};
    }
    words["v"] = code(call.arguments.at(1));
    return filled_in(call.name == "add"
                         ? "xp.add_at(xp.copy(x), i, v)"
                         : fmt::format("xp.assign(xp.copy(x), i, {})", values.at(call.name)),
                     words);
}

/// The very call, where it is this library's own and needs nothing from the script.
bool ArrayCode::stays_as_written(const Step& step) const {
    const Call& call = *step.call;
    const auto is_foreign = [&](const Value& argument) {
        const Value& value = argument.is == Is::keyword ? argument.items[0] : argument;
        const std::string_view others =
            library_ == Library::torch ? "axis keepdims device" : "dim dims keepdim device";
        return value.is == Is::opaque ||
               (argument.is == Is::keyword && has_word(others, argument.text));
    };
    // The table lends every function to arrays as a method, and has rows that no library has.
    const bool exists =
        call.form != Form::method ||
        (library_ == Library::torch ? !has_word("cpu cuda get numpy pin_memory to", call.name)
                                    : has_word(numpy_methods, call.name));
    const ops::Row& row = *step.match.row;
    return step.match.native && step.match.library == library_ && exists &&
           call.name != "cKDTree" && // which CuPy has only as KDTree

           row.spellings != "all: -" && !step.reads().empty() &&
           std::ranges::none_of(call.arguments, is_foreign) &&
           (library_ != Library::jax ||
            ops::spelling(row, library_).find("result_shape[") == std::string::npos);
}

Code ArrayCode::as_written(const Call& call) const {
    const bool sizes = has_word("reshape view expand repeat", call.name);
    std::vector<Code> arguments(call.arguments.size());
    std::ranges::transform(call.arguments, arguments.begin(),
                           [&](const Value& argument) { return code(argument, sizes); });
    std::string owner = short_module(call.module);
    if (call.form == Form::method) {
        owner = arguments.front().within(Binding::atom);
        arguments.erase(arguments.begin());
    }
    return call_of(fmt::format("{}.{}", owner, call.name), arguments);
}

Code ArrayCode::translated(const Step& step) const {
    const Call& call = *step.call;
    const Value& result =
        call.result.is_tuple() && !call.result.items.empty() ? call.result.items[0] : call.result;
    std::map<std::string_view, Code> words{
        {"result_shape", {python_shape(result.tensor.shape)}},
        {"result_dtype", code(Value::type(result.tensor.dtype))}};
    const ops::Row& row = *step.match.row;
    std::string pattern = ops::spelling(row, library_);
    std::vector<ops::Parameter> own;
    const bool torch = library_ == Library::torch && !row.torch_signature.empty();
    static_cast<void>(ops::bind(torch ? row.torch_signature : row.signature, {}, own));
    for (const ops::Parameter& parameter : own) {
        words[parameter.name] = {std::string(parameter.rest ? "()" : parameter.fallback)};
    }
    const auto defaults = words;
    for (const ops::Parameter& parameter : step.match.parameters) {
        std::vector<Value> given;
        for (const std::size_t position : parameter.given) {
            const Value& argument = call.arguments[position];
            given.push_back(argument.is == Is::keyword ? argument.items[0] : argument);
        }
        if (given.empty() && parameter.fallback == "None" &&
            has_word("True False", words[parameter.name].text)) {
            continue;
        }
        if (parameter.rest && (given.size() != 1 || !given[0].is_tuple())) {
            given = {Value::of(given)};
        }
        Code& word = words[parameter.name];
        word = given.empty() ? Code{std::string(parameter.fallback)} : code(given[0]);
        if (library_ == Library::torch && has_word("array asarray", row.name()) && !given.empty() &&
            given[0].is_tuple() && std::ranges::any_of(given[0].items, &Value::is_array)) {
            word = call_of("torch.stack", {word});
        }
    }
    // A keyword that only repeats the library's default is left to the library.
    for (const ops::Parameter& parameter : own) {
        const std::string ending = fmt::format("={}", parameter.name);
        const bool repeats = words[parameter.name].text == defaults.at(parameter.name).text;
        for (std::size_t at = pattern.find(ending); repeats && at != std::string::npos;
             at = pattern.find(ending, at + 1)) {
            const std::size_t end = at + ending.size();
            const std::size_t start = pattern.find_last_of(",(", at);
            if (pattern[start] == ',' && (pattern[end] == ',' || pattern[end] == ')')) {
                pattern.erase(start, end - start);
                at = start;
            }
        }
    }
    return filled_in(pattern, words);
}

bool ArrayCode::has(const Step& step) const {
    return step.match.row != nullptr &&
           (stays_as_written(step) || !ops::spelling(*step.match.row, library_).empty());
}

Code ArrayCode::expression(const Step& step) const {
    const Call& call = *step.call;
    const std::span<const Value> arguments = call.arguments;
    if (step.on_host) {
        return on_host(step);
    }
    if (call.form == Form::operation) {
        return operation(call);
    }
    if (call.form == Form::attribute) {
        return attribute(call);
    }
    if (call.form == Form::subscript) {
        const auto rest = arguments.subspan(1);
        const Code whole = code(arguments[0]);
        if (library_ == Library::torch && steps_backwards(rest)) {
            return call_of("xp.picked", {whole, index(rest)});
        }
        const auto mask = std::ranges::find_if(rest, [](const Value& entry) {
            return entry.is_array() && entry.tensor.dtype == DType::boolean;
        });
        if (library_ == Library::jax && mask == rest.begin()) {
            // A compiled shape cannot depend on values, so it is the one that the model assumes.
            return {fmt::format("{}[jnp.nonzero({}, size={})]", whole.within(Binding::atom),
                                code(*mask).text,
                                literal(std::round(call.result.tensor.shape.at(0))).text)};
        }
        return {fmt::format("{}[{}]", whole.within(Binding::atom), entries(rest))};
    }
    if (!arguments.empty() && arguments[0].is == Is::at) {
        return changed_copy(call);
    }
    if (call.name == "tuple" &&
        call.result.items.at(0).tensor.rank() < arguments[0].tensor.rank()) {
        return code(arguments[0]); // its rows are unpacked
    }
    if (!has(step)) {
        throw Unwritable{step.shown()};
    }
    return stays_as_written(step) ? as_written(call) : translated(step);
}

std::string ArrayCode::change(const Step& step) const {
    const Call& call = *step.call;
    const bool jax = library_ == Library::jax;
    const std::string target = code(*step.target).text;
    if (call.form == Form::function || call.form == Form::method) {
        const std::string value = expression(step).text;
        if (jax) {
            return fmt::format("{} = {}", target, value);
        }
        const bool changes_it = stays_as_written(step) ||
                                (call.result.is_none() && step.target == call.arguments.data());
        return changes_it ? value : fmt::format("{}[...] = {}", target, value);
    }
    Code value = code(call.arguments.back());
    const std::string sign = sign_of(call.op).text;
    if (call.form == Form::update) {
        return fmt::format("{} {}= {}", target, sign, value.text);
    }
    const auto where = std::span(call.arguments).subspan(1, call.arguments.size() - 2);
    if (!jax && !(library_ == Library::torch && steps_backwards(where))) {
        return fmt::format("{}[{}] {}= {}", target, entries(where), sign, value.text);
    }
    if (call.op != Operator::none) {
        value = infix(call_of("xp.picked", {{target}, index(where)}), call.op, value);
    }
    return target + " = " + call_of("xp.assign", {{target}, index(where), value}).text;
}

} // namespace gpuadvise::emit
