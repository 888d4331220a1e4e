#include "emit/loop.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::probe {
namespace {

std::string cpp_type(DType dtype) {
    switch (dtype) {
    case DType::boolean:
        return "bool";
    case DType::fp32:
        return "float";
    case DType::fp64:
        return "double";
    default:
        return fmt::format("{}_t", name_of(dtype));
    }
}

void check_loop_type(const Type& type) {
    if (type.sparse) {
        throw NoLoop{"a sparse matrix"};
    }
    if (is_complex(type.dtype) || type.dtype == DType::fp16 || type.dtype == DType::bf16) {
        throw NoLoop{fmt::format("{} numbers", name_of(type.dtype))};
    }
    if (elements_of(type.shape).smallest() < 1) {
        throw NoLoop{"an empty array"};
    }
}

std::string python_tuple(const Shape& shape, const Number& batch) {
    const std::string list = python_shape(shape, batch);
    return "(" + list.substr(1, list.size() - 2) + (shape.size() == 1 ? ",)" : ")");
}

Shape all_but_last(const Shape& shape) {
    return {shape.begin(), shape.end() - (shape.empty() ? 0 : 1)};
}

} // namespace

Code Loop::number(const Number& value) const {
    return code_of(value, writing_->batch, language_);
}

Code Loop::constant(Number value, DType dtype) const {
    value.integer = value.integer && is_integral(dtype);
    Code code = number(value);
    if (dtype == DType::fp32 && cpp() && !value.varies() && is_digit(code.text.back())) {
        return {code.text + "f", code.binding};
    }
    return dtype == DType::fp64 || (value.integer && dtype != DType::boolean) ? code
                                                                              : cast(code, dtype);
}

Code Loop::cast(const Code& code, DType dtype) const {
    if (dtype == DType::boolean) {
        return infix(code, "!=", {"0"}, Binding::comparison);
    }
    const std::string quoted = python_dtype(dtype);
    return call_of(cpp() ? cpp_type(dtype) : "np." + std::string(word_at(quoted, 1)), {code});
}

Code Loop::function(std::string_view c_name, const std::vector<Code>& arguments) const {
    return call_of(fmt::format("{}{}", cpp() ? "std::" : "math.", c_name), arguments);
}

Code Loop::choice(const Code& condition, const Code& yes, const Code& no) const {
    return choice_of(condition, yes, no, language_);
}

Code Loop::at(const Position& position) const {
    if (position.base.text.empty()) {
        return number(position.shift);
    }
    if (position.shift.is(0)) {
        return position.base;
    }
    const bool back = position.shift.largest() < 0;
    return infix(position.base, back ? "-" : "+",
                 number(back ? 0 - position.shift : position.shift), Binding::sum);
}

Code Loop::quotient(const Code& code, const Number& divisor) const {
    return divisor.is(1) ? code
                         : infix(code, cpp() ? "/" : "//", number(divisor), Binding::product);
}

Code Loop::offset(const Shape& shape, const Index& index) const {
    Position sum;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis].is(1)) {
            continue;
        }
        if (!sum.base.text.empty()) {
            sum = {infix(at(sum), "*", number(shape[axis]), Binding::product)};
        }
        const Code& next = index[axis].base;
        if (!next.text.empty()) {
            sum.base = sum.base.text.empty() ? next : infix(sum.base, "+", next, Binding::sum);
        }
        sum.shift = sum.shift * shape[axis] + index[axis].shift;
    }
    return at(sum);
}

Code Loop::let(std::string_view wish, const Code& code) {
    const bool literal = is_digit(code.text[0]) && code.binding == Binding::atom;
    if (literal || word_at(code.text, 0).size() == code.text.size()) {
        return code;
    }
    const std::string name = writing_->identifiers.fresh(wish);
    lines.push_back(cpp() ? fmt::format("const auto {} = {};", name, code.text)
                          : name + " = " + code.text);
    return {name};
}

Code Loop::once(const void* value, const Index& index, const std::function<Code()>& make) {
    std::string place;
    for (const Position& position : index) {
        place += at(position).text + ",";
    }
    const auto found = known_.find({value, place});
    return found != known_.end() ? found->second : known_[{value, place}] = make();
}

Index Loop::unravel(Code flat, const Shape& shape) {
    Index index(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        const Shape outer(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axis));
        if (elements_of(outer).is(1) && !shape[axis].is(1)) {
            index[axis] = {let("k", flat)};
        } else if (!shape[axis].is(1)) {
            flat = let("k", flat);
            index[axis] = {let("k", infix(flat, "%", number(shape[axis]), Binding::product))};
            flat = quotient(flat, shape[axis]);
        }
    }
    return index;
}

Index Loop::index_in(const Shape& shape) {
    Index index = unravel({"row"}, all_but_last(shape));
    index.resize(shape.size(), {{"column"}});
    return index;
}

Code Loop::load(std::size_t buffer, const Index& index) {
    const Buffer& from = (*buffers_)[buffer];
    const Shape& shape = from.type.shape;
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
        if (index[axis].base.text == "column" && !shape.back().is(1)) {
            strided_elements = std::max(strided_elements, elements_of(shape).largest());
        }
    }
    const std::string place = offset(shape, index).text;
    loads[buffer].insert(place);
    return {fmt::format("{}[{}]", from.identifier, place)};
}

void Loop::store(std::size_t buffer, const Index& index, const Code& code) {
    const Buffer& to = (*buffers_)[buffer];
    loads.try_emplace(buffer);
    lines.push_back(fmt::format("{}[{}] = {}{}", to.identifier, offset(to.type.shape, index).text,
                                code.text, cpp() ? ";" : ""));
}

void Loop::store_and_leave(const Code& condition, std::size_t buffer, const Index& index,
                           const Code& code) {
    lines.push_back(cpp() ? "if (" + condition.text + ") {" : "if " + condition.text + ":");
    store(buffer, index, code);
    lines.back().insert(0, "    ");
    lines.emplace_back(cpp() ? "    return;" : "    return");
    if (cpp()) {
        lines.emplace_back("}");
    }
}

Rule rule_from(const std::vector<Lazy>& parts, Type type, Element at) {
    check_loop_type(type);
    Rule rule{std::move(type), std::move(at)};
    for (const Lazy& part : parts) {
        rule.sources.insert(part->sources.begin(), part->sources.end());
        rule.depth = std::max(rule.depth, part->depth + 1);
        rule.computed = rule.computed || part->computed;
        rule.costly = rule.costly || part->costly;
        rule.written_out = rule.written_out || part->written_out;
    }
    return rule;
}

Lazy lazy(Rule rule) {
    return std::make_shared<const Rule>(std::move(rule));
}

Lazy constant_of(const Number& value) {
    return lazy({{{}, value.integer ? DType::int64 : DType::fp64},
                 [value](Loop& loop, const Index& /*index*/) { return loop.number(value); },
                 value});
}

Code element_as(Loop& loop, const Lazy& value, const Index& index, DType dtype) {
    if (value->constant) {
        return loop.constant(*value->constant, dtype);
    }
    const Shape& shape = value->type.shape;
    Index own(shape.size());
    for (std::size_t back = 1; back <= std::min(shape.size(), index.size()); ++back) {
        if (!shape[shape.size() - back].is(1)) {
            own[shape.size() - back] = index[index.size() - back];
        }
    }
    const Code code = value->at(loop, own);
    return value->type.dtype == dtype ? code : loop.cast(code, dtype);
}

void Loops::launch(const Loop& loop, std::string_view launcher, const std::string& arguments) {
    if (loop.cpp()) {
        calls_.push_back(
            fmt::format("{}({}, [=] DEVICE(long row, long column) {{", launcher, arguments));
        for (const std::string& line : loop.lines) {
            calls_.push_back("    " + line);
        }
        calls_.emplace_back("});");
        return;
    }
    std::vector<std::string> used{"batch"};
    for (const auto& entry : loop.loads) {
        used.push_back(buffers[entry.first].identifier);
    }
    const std::string element = writing_->identifiers.fresh(name_ + "_at");
    elements_ += fmt::format("def {}(row, column, {}):\n{}\n\n", element, join(used),
                             indented(loop.lines, 4));
    calls_.push_back(fmt::format("xp.{}({}, {}, {})", launcher, arguments, element, join(used)));
}

void Loops::each(const Loop& loop, const Shape& shape) {
    launch(loop, "each",
           join({loop.number(elements_of(all_but_last(shape))).text,
                 loop.number(shape.empty() ? 1 : shape.back()).text}));
}

Lazy Loops::add_buffer(std::string identifier, const Type& type, bool input) {
    const std::size_t number = buffers.size();
    Rule rule = rule_from(
        {}, type, [number](Loop& loop, const Index& index) { return loop.load(number, index); });
    rule.buffer = number;
    rule.sources = {number};
    buffers.push_back({std::move(identifier), type, input});
    return lazy(std::move(rule));
}

Lazy Loops::fresh_buffer(std::string_view wish, const Type& type) {
    return add_buffer(writing_->identifiers.fresh(wish), type, false);
}

Lazy Loops::stored(const Lazy& value, std::string_view wish) {
    if (value->buffer) {
        return value;
    }
    Lazy result = fresh_buffer(wish, value->type);
    Loop loop = begin();
    const Index index = loop.index_in(value->type.shape);
    loop.store(*result->buffer, index, value->at(loop, index));
    each(loop, value->type.shape);
    return result;
}

Lazy Loops::reduced(const Lazy& value, std::size_t axis, std::string_view how) {
    Type type = value->type;
    const auto offset = static_cast<std::ptrdiff_t>(axis);
    const Number length = type.shape[axis];
    type.shape.erase(type.shape.begin() + offset);
    Lazy result = fresh_buffer(fmt::format("{}_of", how), type);

    Loop loop = begin();
    Index index = loop.unravel({"row"}, type.shape);
    index.insert(index.begin() + offset, Position{{"column"}});
    const Code element = value->at(loop, index);
    loop.lines.push_back("return " + element.text + (loop.cpp() ? ";" : ""));
    const bool across = 2 * loop.strided_elements >= elements_of(value->type.shape).largest();

    const std::string& out = buffers[*result->buffer].identifier;
    if (loop.cpp()) {
        const std::map<std::string_view, std::string_view> combined{{"sum", "a + b"},
                                                                    {"prod", "a * b"},
                                                                    {"max", "a > b ? a : b"},
                                                                    {"min", "a < b ? a : b"}};
        launch(loop, "reduce",
               fmt::format("{0}, {1}, {2}, {3}, [] DEVICE({4} a, {4} b) {{ return {5}; }}", out,
                           loop.number(elements_of(type.shape)).text, loop.number(length).text,
                           across ? "true" : "false", cpp_type(type.dtype), combined.at(how)));
    } else {
        launch(loop, "reduce_rows",
               fmt::format("{}, {}, {}, combine_{}", out, loop.number(length).text,
                           across ? "True" : "False", how));
    }
    return result;
}

StageCode Loops::finish(const Routine& routine, const std::vector<std::string>& results) const {
    std::vector<std::string> body;
    std::vector<std::string> arguments{python_string(name_), "batch"};
    std::vector<std::string> parameters{"long batch"};
    for (const Buffer& buffer : buffers) {
        const std::string type = python_tuple(buffer.type.shape, writing_->batch) + ", " +
                                 python_dtype(buffer.type.dtype);
        const std::string& other = buffer.takes_turns_with;
        body.push_back(buffer.input
                           ? fmt::format("xp.expect({}, {})", buffer.identifier, type)
                           : fmt::format(R"({0} = xp.buffer("{0}", {1}{2}{3}))", buffer.identifier,
                                         type, other.empty() ? "" : ", ", other));
        arguments.push_back(buffer.identifier);
        parameters.push_back(cpp_type(buffer.type.dtype) + "* " + buffer.identifier);
    }
    StageCode code{elements_};
    if (language_ == Language::cpp) {
        body.push_back("xp.launch(" + join(arguments) + ")");
        code.cpp = fmt::format("extern \"C\" int {}({}) {{\n{}    return status();\n}}\n", name_,
                               join(parameters), indented(calls_, 4));
    } else {
        body.insert(body.end(), calls_.begin(), calls_.end());
    }
    code.python += stage_function(routine, name_, std::move(body), results, writing_->identifiers);
    return code;
}

} // namespace gpuadvise::probe
