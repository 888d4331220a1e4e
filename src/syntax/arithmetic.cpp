#include "syntax/arithmetic.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuadvise::expr {
namespace {

struct CountFunction {
    std::string_view name;
    double (*of_one)(double) = nullptr;
    double (*of_many)(double, double) = nullptr;
};

constexpr std::array<CountFunction, 11> count_functions{{
    {"ceil", [](double x) { return std::ceil(x); }},
    {"floor", [](double x) { return std::floor(x); }},
    {"round", [](double x) { return std::nearbyint(x); }},
    {"int", [](double x) { return std::trunc(x); }},
    {"abs", [](double x) { return std::abs(x); }},
    {"min", nullptr, [](double x, double y) { return std::min(x, y); }},
    {"max", nullptr, [](double x, double y) { return std::max(x, y); }},
    {"sqrt", [](double x) { return std::sqrt(x); }},
    {"log", [](double x) { return std::log(x); }},
    {"log2", [](double x) { return std::log2(x); }},
    {"log10", [](double x) { return std::log10(x); }},
}};

const CountFunction& function_of(const Expression& expression, const Node& call) {
    for (const CountFunction& function : count_functions) {
        if (function.name == call.text) {
            return function;
        }
    }
    std::array<std::string_view, count_functions.size()> names;
    std::transform(count_functions.begin(), count_functions.end(), names.begin(),
                   [](const CountFunction& function) { return function.name; });
    throw InputError(expression.place_of(call), "unknown function " + in_quotes(call.text),
                     "a count may use " + join_words(names, "and"));
}

double call_function(const Expression& expression, const Node& call,
                     std::span<const double> values) {
    const CountFunction& function = function_of(expression, call);
    const bool one = function.of_one != nullptr;
    if (one ? call.children.size() != 1 : call.children.size() < 2) {
        throw InputError(expression.place_of(call),
                         fmt::format("'{}' takes {}, not {}", call.text,
                                     one ? "one argument" : "two or more arguments",
                                     call.children.size()),
                         "a comma separates arguments; write thousands as 1000 or 1_000");
    }
    double result = values[call.children.front()];
    if (one) {
        return function.of_one(result);
    }
    for (const std::uint32_t child : call.children) {
        result = function.of_many(result, values[child]);
    }
    return result;
}

double combine(Operator op, double left, double right) {
    switch (op) {
    case Operator::add:
        return left + right;
    case Operator::subtract:
        return left - right;
    case Operator::multiply:
        return left * right;
    case Operator::divide:
        return left / right;
    case Operator::floor_divide:
        return std::floor(left / right);
    case Operator::modulo: {
        const double rest = std::fmod(left, right);
        return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
    }
    default:
        return std::pow(left, right);
    }
}

} // namespace

double calculate(const Expression& expression, const Node& node, std::span<const double> values) {
    const auto fault = [&](std::string_view what) {
        return InputError(expression.place_of(node),
                          fmt::format("{} {}", in_quotes(expression.text_of(node)), what));
    };
    double result = node.number;
    if (node.kind == NodeKind::unary) {
        result =
            node.op == Operator::negate ? 0 - values[node.children[0]] : values[node.children[0]];
    } else if (node.kind == NodeKind::call) {
        result = call_function(expression, node, values);
    } else if (node.kind == NodeKind::binary) {
        const double left = values[node.children[0]];
        const double right = values[node.children[1]];
        const bool divides = node.op == Operator::divide || node.op == Operator::floor_divide ||
                             node.op == Operator::modulo;
        if ((divides && right == 0) || (node.op == Operator::power && left == 0 && right < 0)) {
            throw fault("is a division by zero");
        }
        result = combine(node.op, left, right);
    }
    if (!std::isfinite(result)) {
        throw fault(std::isnan(result) || node.kind == NodeKind::call
                        ? "has no finite, real value"
                        : "is not finite: it is beyond the limit of 1.8e308");
    }
    return result;
}

} // namespace gpuadvise::expr
