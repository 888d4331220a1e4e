#include "emit/loop.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::emit {
namespace {

std::string cpp_type(DType dtype) {
    if (dtype == DType::boolean) {
        return "bool";
    }
    return is_integral(dtype) ? fmt::format("{}_t", name_of(dtype))
                              : (dtype == DType::fp32 ? "float" : "double");
}

Shape all_but_last(const Shape& shape) {
    return {shape.begin(), shape.end() - (shape.empty() ? 0 : 1)};
}

} // namespace

Code Position::code() const {
    if (base.text.empty()) {
        return literal(shift);
    }
    return shift == 0 ? base
                      : infix(base, shift < 0 ? Operator::subtract : Operator::add,
                              literal(std::abs(shift)));
}

Code offset_of(const Shape& shape, const Index& index) {
    Position sum;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] == 1) {
            continue;
        }
        if (!sum.base.text.empty()) {
            sum = {infix(sum.code(), Operator::multiply, literal(shape[axis]))};
        }
        const Code& next = index[axis].base;
        if (!next.text.empty()) {
            sum.base = sum.base.text.empty() ? next : infix(sum.base, Operator::add, next);
        }
        sum.shift = sum.shift * shape[axis] + index[axis].shift;
    }
    return sum.code();
}

Code Loop::constant(double value, DType dtype) const {
    Code code = literal(value, is_integral(dtype));
    if (cpp() && !std::isfinite(value)) {
        code.text = std::isnan(value) ? "NAN" : (value < 0 ? "-HUGE_VAL" : "HUGE_VAL");
    } else if (cpp() && dtype == DType::fp32) {
        return {code.text + "f", code.binding};
    }
    return dtype == DType::fp32 || dtype == DType::boolean ? cast(code, dtype) : code;
}

Code Loop::cast(const Code& code, DType dtype) const {
    return dtype == DType::boolean
               ? infix(code, Operator::not_equal, {"0"})
               : call_of(cpp() ? cpp_type(dtype) : "numpy." + numpy_name(dtype), {code});
}

Code Loop::choice(const Code& condition, const Code& yes, const Code& no) const {
    const std::string test = condition.within(Binding::comparison);
    const std::string first = yes.within(Binding::comparison);
    return {cpp() ? fmt::format("{} ? {} : {}", test, first, no.text)
                  : fmt::format("{} if {} else {}", first, test, no.text),
            Binding::choice};
}

Code Loop::let(std::string_view wish, const Code& code) {
    if (code.is_plain()) {
        return code;
    }
    const std::string name = identifiers_->fresh(identifier_like(wish));
    lines.push_back(cpp() ? fmt::format("const auto {} = {};", name, code.text)
                          : name + " = " + code.text);
    return {name};
}

Code Loop::once(const void* value, const Index& index, const std::function<Code()>& make) {
    std::string place;
    for (const Position& position : index) {
        place += position.code().text + ",";
    }
    const auto found = known_.find({value, place});
    return found != known_.end() ? found->second : known_[{value, place}] = make();
}

Index Loop::unravel(Code flat, const Shape& shape) {
    Index index(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        if (shape[axis] == 1) {
            continue;
        }
        flat = let("k", flat);
        const bool outermost = product(std::span(shape).first(axis)) == 1;
        index[axis] = {outermost ? flat
                                 : let("k", infix(flat, Operator::modulo, literal(shape[axis])))};
        flat = infix(flat, cpp() ? Operator::divide : Operator::floor_divide, literal(shape[axis]));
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
    for (std::size_t axis = 0; axis + 1 < from.shape.size(); ++axis) {
        if (index[axis].base.text == "column" && from.shape.back() != 1) {
            strided_elements = std::max(strided_elements, product(from.shape));
        }
    }
    const std::string place = offset_of(from.shape, index).text;
    loads[buffer].insert(place);
    return {fmt::format("{}[{}]", from.identifier, place)};
}

void Loop::store(std::size_t buffer, const Index& index, const Code& code) {
    const Buffer& to = (*buffers_)[buffer];
    loads.try_emplace(buffer);
    lines.push_back(fmt::format("{}[{}] = {}{}", to.identifier, offset_of(to.shape, index).text,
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

Lazy rule_from(const std::vector<Lazy>& parts, Rule rule) {
    if (is_complex(rule.dtype) || rule.dtype == DType::fp16 || rule.dtype == DType::bf16) {
        throw Unwritable{
            fmt::format("{} numbers", is_complex(rule.dtype) ? "complex" : name_of(rule.dtype))};
    }
    for (const Lazy& part : parts) {
        rule.sources.insert(part->sources.begin(), part->sources.end());
        rule.depth = std::max(rule.depth, part->depth + 1);
        rule.computed = rule.computed || part->computed;
        rule.costly = rule.costly || part->costly;
        rule.written_out = rule.written_out || part->written_out;
    }
    return std::make_shared<const Rule>(std::move(rule));
}

Lazy constant_of(double value, DType dtype) {
    return rule_from(
        {}, {{},
             dtype,
             [=](Loop& loop, const Index& /*index*/) { return loop.constant(value, dtype); },
             value});
}

Code element_as(Loop& loop, const Lazy& value, const Index& index, DType dtype) {
    if (value->constant) {
        return loop.constant(*value->constant, dtype);
    }
    const Shape& shape = value->shape;
    Index own(shape.size());
    for (std::size_t back = 1; back <= std::min(shape.size(), index.size()); ++back) {
        if (shape[shape.size() - back] != 1) {
            own[shape.size() - back] = index[index.size() - back];
        }
    }
    const Code code = value->at(loop, own);
    return value->dtype == dtype ? code : loop.cast(code, dtype);
}

Lazy conformed(const Lazy& value, const Shape& shape, DType dtype) {
    if (value->shape == shape && value->dtype == dtype && !value->constant) {
        return value;
    }
    return rule_from({value}, {shape, dtype, [=](Loop& loop, const Index& index) {
                                   return element_as(loop, value, index, dtype);
                               }});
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
    Lines used;
    for (const auto& entry : loop.loads) {
        used.push_back(buffers[entry.first].identifier);
    }
    const std::string element = fmt::format("{}_at_{}", name_, calls_.size() + 1);
    elements_ += fmt::format("def {}(row, column, {}):\n{}\n\n", element, join(used),
                             indented(loop.lines, 4));
    calls_.push_back(fmt::format("xp.{}({}, {}, {})", launcher, arguments, element, join(used)));
}

void Loops::each(const Loop& loop, const Shape& shape) {
    if (product(shape) > 0) {
        launch(loop, "each",
               join({literal(product(all_but_last(shape))).text,
                     literal(shape.empty() ? 1 : shape.back()).text}));
    }
}

Lazy Loops::add_buffer(std::string_view wish, const Shape& shape, DType dtype,
                       std::string argument) {
    const std::size_t number = buffers.size();
    buffers.push_back(
        {identifiers_.fresh(identifier_like(wish)), shape, dtype, std::move(argument)});
    return rule_from(
        {}, {.shape = shape,
             .dtype = dtype,
             .at = [number](Loop& loop, const Index& index) { return loop.load(number, index); },
             .buffer = number,
             .sources = {number}});
}

Lazy Loops::stored(const Lazy& value, std::string_view wish) {
    if (value->buffer) {
        return value;
    }
    Lazy result = add_buffer(wish, value->shape, value->dtype);
    Loop loop = begin();
    const Index index = loop.index_in(value->shape);
    loop.store(buffers.size() - 1, index, value->at(loop, index));
    each(loop, value->shape);
    return result;
}

Lazy Loops::reduced(const Lazy& value, std::size_t axis, std::string_view how) {
    Shape shape = value->shape;
    const auto offset = static_cast<std::ptrdiff_t>(axis);
    const std::string length = literal(shape[axis]).text;
    shape.erase(shape.begin() + offset);
    Lazy result = add_buffer(fmt::format("{}_of", how), shape, value->dtype);

    Loop loop = begin();
    Index index = loop.unravel({"row"}, shape);
    index.insert(index.begin() + offset, Position{{"column"}});
    const Code element = value->at(loop, index);
    loop.lines.push_back("return " + element.text + (loop.cpp() ? ";" : ""));
    const bool across = 2 * loop.strided_elements >= product(value->shape);

    const std::string& out = buffers.back().identifier;
    if (product(shape) == 0) {
        return result;
    }
    if (loop.cpp()) {
        const std::map<std::string_view, std::string_view> combined{{"sum", "a + b"},
                                                                    {"prod", "a * b"},
                                                                    {"max", "a > b ? a : b"},
                                                                    {"min", "a < b ? a : b"}};
        launch(loop, "reduce",
               fmt::format("{0}, {1}, {2}, {3}, [] DEVICE({4} a, {4} b) {{ return {5}; }}", out,
                           literal(product(shape)).text, length, across ? "true" : "false",
                           cpp_type(value->dtype), combined.at(how)));
    } else {
        launch(loop, "reduce_rows",
               fmt::format("{}, {}, {}, combine_{}", out, length, across ? "True" : "False", how));
    }
    return result;
}

Lines Loops::finish(const std::map<std::string, std::size_t>& results, StageCode& code) const {
    Lines inputs;
    Lines given;
    Lines parameters;
    Lines arguments{python_string(name_)};
    for (const Buffer& buffer : buffers) {
        if (!buffer.argument.empty()) {
            inputs.push_back(buffer.identifier);
            given.push_back(buffer.argument);
        }
        arguments.push_back(buffer.identifier);
        parameters.push_back(cpp_type(buffer.dtype) + "* " + buffer.identifier);
    }
    Lines names;
    Lines returned;
    for (const auto& [name, buffer] : results) {
        names.push_back(name);
        returned.push_back(buffers[buffer].identifier);
    }
    Lines body;
    for (const Buffer& buffer : buffers) {
        const std::string type =
            python_shape(buffer.shape) + ", " + python_string(numpy_name(buffer.dtype));
        const bool comes_back =
            std::ranges::count(returned, buffer.identifier) > 0 && !inputs.empty();
        body.push_back(buffer.argument.empty()
                           ? fmt::format(R"({0} = xp.buffer("{0} of {1}", {2}{3}))",
                                         buffer.identifier, name_, type,
                                         comes_back ? ", " + join(inputs) : "")
                           : fmt::format("xp.expect({}, {})", buffer.identifier, type));
    }
    if (language_ == Language::cpp) {
        body.push_back("xp.launch(" + join(arguments) + ")");
        code.cpp += fmt::format("\nextern \"C\" int {}({}) {{\n{}    return status();\n}}\n", name_,
                                join(parameters), indented(calls_, 4));
    } else {
        body.insert(body.end(), calls_.begin(), calls_.end());
    }
    body.push_back("return [" + join(returned) + "]");
    inputs.insert(inputs.begin(), "xp");
    given.insert(given.begin(), "xp");
    code.python +=
        elements_ + fmt::format("def {}({}):\n{}\n\n", name_, join(inputs), indented(body, 4));
    return {fmt::format("[{}] = {}({})", join(names), name_, join(given))};
}

} // namespace gpuadvise::emit
