#include "emit/term.hpp"

#include "gpuadvise/core/error.hpp"
#include "gpuadvise/plan/inspect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numbers>

namespace gpuadvise::probe {
namespace {

using expr::NodeKind;

Term dtype_term(DType dtype) {
    return {.kind = Term::Kind::dtype, .type = {.dtype = dtype}};
}

Term named_term(const std::string& name, const Meanings& meanings) {
    if (const auto found = meanings.names.find(name); found != meanings.names.end()) {
        return found->second;
    }
    const std::map<std::string_view, double> constants{
        {"pi", std::numbers::pi},
        {"e", std::numbers::e},
        {"inf", std::numeric_limits<double>::infinity()},
        {"nan", std::numeric_limits<double>::quiet_NaN()}};
    if (const auto found = constants.find(name); found != constants.end()) {
        return number_term({found->second, false}, "np." + std::string(found->first));
    }
    // The planner has accepted the name, so it is a type: one of NumPy's or one of Python's.
    const DType plain = name == "int"       ? DType::int64
                        : name == "complex" ? DType::complex128
                                            : DType::fp64;
    return dtype_term(dtype_named(name).value_or(plain));
}

Term attribute_term(const std::string& name, Term of, DType precision) {
    if (of.kind == Term::Kind::array) {
        const Shape& shape = of.type.shape;
        if (name == "shape") {
            Term sizes{Term::Kind::tuple};
            for (const Number& size : shape) {
                sizes.children.push_back(number_term(size));
            }
            return sizes;
        }
        if (name == "size" || name == "ndim") {
            return number_term(name == "size" ? elements_of(shape)
                                              : static_cast<double>(shape.size()));
        }
        if (name == "dtype") {
            return dtype_term(of.type.dtype);
        }
    }
    if (name == "mT") {
        return call_term("swapaxes", {std::move(of), number_term(-1), number_term(-2)}, precision);
    }
    for (const char* kept : {"T", "at", "shape", "size", "ndim", "dtype"}) {
        if (name == kept) {
            return {Term::Kind::attribute, kept, {std::move(of)}};
        }
    }
    return call_term(name, {std::move(of)}, precision);
}

Term subscript_term(std::vector<Term> parts) {
    Term base = std::move(parts.front());
    parts.erase(parts.begin());
    if (base.kind == Term::Kind::tuple && parts.size() == 1 && parts[0].value) {
        const double position = parts[0].value->values[0];
        const auto count = static_cast<double>(base.children.size());
        return base.children.at(
            static_cast<std::size_t>(position < 0 ? position + count : position));
    }
    return {
        Term::Kind::subscript, {}, {std::move(base), {Term::Kind::index, {}, std::move(parts)}}};
}

/// x.at[i].add(v), x.at[i].set(v) and their kin change a copy of x.
Term method_term(const std::string& name, std::vector<Term> arguments, DType precision) {
    Term& receiver = arguments.front();
    if (receiver.kind != Term::Kind::subscript || receiver.children[0].text != "at" ||
        receiver.children[0].kind != Term::Kind::attribute) {
        return call_term(name, std::move(arguments), precision);
    }
    const Term picked{
        Term::Kind::subscript, {}, {receiver.children[0].children[0], receiver.children[1]}};
    if (name == "multiply") {
        arguments.at(1) = {
            Term::Kind::operation, {}, {picked, arguments.at(1)}, expr::Operator::multiply};
    } else if (name == "max" || name == "min") {
        arguments.at(1) = call_term(name + "imum", {picked, arguments.at(1)}, precision);
    }
    Term copy{Term::Kind::call, "copy", std::move(receiver.children[0].children)};
    return {Term::Kind::call,
            name == "add" ? "add_at" : "assign",
            {std::move(copy), std::move(receiver.children[1]), std::move(arguments.at(1))}};
}

Term operation_term(expr::Operator op, std::vector<Term> operands) {
    Term term{Term::Kind::operation, {}, std::move(operands), op};
    if (term.children.front().value && term.children.back().value) {
        term.value = folded(op, *term.children.front().value, *term.children.back().value);
    }
    return term;
}

Term node_term(const expr::Node& node, std::vector<Term> children, const Meanings& meanings) {
    switch (node.kind) {
    case NodeKind::number:
        return number_term({node.number, node.integer});
    case NodeKind::imaginary:
        return {Term::Kind::literal, fmt::format("{}j", node.number)};
    case NodeKind::boolean:
        return {.kind = Term::Kind::literal,
                .text = node.number != 0 ? "True" : "False",
                .value = node.number};
    case NodeKind::text:
        return {Term::Kind::literal, python_string(node.text)};
    case NodeKind::none:
        return {Term::Kind::none};
    case NodeKind::ellipsis:
        return {Term::Kind::ellipsis};
    case NodeKind::name:
        return named_term(node.text, meanings);
    case NodeKind::unary:
    case NodeKind::binary:
        return operation_term(node.op, std::move(children));
    case NodeKind::call:
        return call_term(node.text, std::move(children), meanings.precision);
    case NodeKind::method:
        return method_term(node.text, std::move(children), meanings.precision);
    case NodeKind::keyword:
        return {Term::Kind::keyword, node.text, std::move(children)};
    case NodeKind::attribute:
        return attribute_term(node.text, std::move(children.front()), meanings.precision);
    case NodeKind::subscript:
        return subscript_term(std::move(children));
    case NodeKind::slice:
        return {Term::Kind::slice, {}, std::move(children)};
    default:
        break;
    }
    return {Term::Kind::tuple, {}, std::move(children)};
}

} // namespace

const Term* Term::option(std::string_view name) const {
    for (const Term& child : children) {
        if (child.kind == Kind::keyword && child.text == name) {
            return &child.children.front();
        }
    }
    return nullptr;
}

bool Term::has_array() const {
    // A call of plain numbers has been folded, so any other makes an array.
    return kind == Kind::array || (kind == Kind::call && !text.starts_with("scalar ")) ||
           std::any_of(children.begin(), children.end(),
                       [](const Term& child) { return child.has_array(); });
}

Term number_term(const Number& value, std::string identifier) {
    return {.kind = Term::Kind::number, .text = std::move(identifier), .value = value};
}

Term term_of(const expr::Expression& expression, const Meanings& meanings) {
    constexpr std::size_t deepest = 180; // Python allows 200 levels of brackets
    std::vector<Term> terms;
    std::vector<std::size_t> depths;
    for (const expr::Node& node : expression.nodes()) {
        std::vector<Term> children;
        std::size_t depth = 1;
        for (const std::uint32_t child : node.children) {
            children.push_back(std::move(terms[child]));
            depth = std::max(depth, depths[child] + 1);
        }
        if (depth > deepest) {
            throw InputError(
                expression.place_of(node),
                fmt::format(
                    "a script cannot hold more than {} operations in a row in one statement",
                    deepest),
                "split it into several statements");
        }
        terms.push_back(node_term(node, std::move(children), meanings));
        depths.push_back(depth);
    }
    return std::move(terms.back());
}

} // namespace gpuadvise::probe
