#include "emit/term.hpp"

#include <algorithm>
#include <array>
#include <cmath>

// Works out functions of plain numbers: libraries would make arrays of them, or refuse them.
namespace gpuadvise::probe {
namespace {

struct RealFunction {
    std::string_view name;
    std::string_view c_name;
    double (*of)(double, double);
    bool keeps_integers = false;
};

constexpr std::array real_functions{
    RealFunction{"exp", "exp", [](double x, double) { return std::exp(x); }},
    RealFunction{"expm1", "expm1", [](double x, double) { return std::expm1(x); }},
    RealFunction{"log", "log", [](double x, double) { return std::log(x); }},
    RealFunction{"log2", "log2", [](double x, double) { return std::log2(x); }},
    RealFunction{"log10", "log10", [](double x, double) { return std::log10(x); }},
    RealFunction{"log1p", "log1p", [](double x, double) { return std::log1p(x); }},
    RealFunction{"sqrt", "sqrt", [](double x, double) { return std::sqrt(x); }},
    RealFunction{"sin", "sin", [](double x, double) { return std::sin(x); }},
    RealFunction{"cos", "cos", [](double x, double) { return std::cos(x); }},
    RealFunction{"tan", "tan", [](double x, double) { return std::tan(x); }},
    RealFunction{"sinh", "sinh", [](double x, double) { return std::sinh(x); }},
    RealFunction{"cosh", "cosh", [](double x, double) { return std::cosh(x); }},
    RealFunction{"tanh", "tanh", [](double x, double) { return std::tanh(x); }},
    RealFunction{"arcsin", "asin", [](double x, double) { return std::asin(x); }},
    RealFunction{"arccos", "acos", [](double x, double) { return std::acos(x); }},
    RealFunction{"arctan", "atan", [](double x, double) { return std::atan(x); }},
    RealFunction{"arcsinh", "asinh", [](double x, double) { return std::asinh(x); }},
    RealFunction{"arccosh", "acosh", [](double x, double) { return std::acosh(x); }},
    RealFunction{"arctanh", "atanh", [](double x, double) { return std::atanh(x); }},
    RealFunction{"arctan2", "atan2", [](double y, double x) { return std::atan2(y, x); }},
    RealFunction{"hypot", "hypot", [](double x, double y) { return std::hypot(x, y); }},
    RealFunction{"erf", "erf", [](double x, double) { return std::erf(x); }},
    RealFunction{"erfc", "erfc", [](double x, double) { return std::erfc(x); }},
    RealFunction{"floor", "floor", [](double x, double) { return std::floor(x); }},
    RealFunction{"ceil", "ceil", [](double x, double) { return std::ceil(x); }},
    RealFunction{"abs", "fabs", [](double x, double) { return std::abs(x); }, true},
    RealFunction{"round", "", [](double x, double) { return std::nearbyint(x); }},
    RealFunction{"exp2", "", [](double x, double) { return std::exp2(x); }},
    RealFunction{"cbrt", "", [](double x, double) { return std::cbrt(x); }},
    RealFunction{"rsqrt", "", [](double x, double) { return 1 / std::sqrt(x); }},
    RealFunction{"sigmoid", "", [](double x, double) { return 1 / (1 + std::exp(-x)); }},
    RealFunction{"square", "", [](double x, double) { return x * x; }, true},
    RealFunction{"sign", "", [](double x, double) { return x == 0 ? 0 : std::copysign(1, x); },
                 true},
    RealFunction{"relu", "", [](double x, double) { return std::max(x, 0.0); }, true},
    RealFunction{"max", "", [](double x, double y) { return std::max(x, y); }, true},
    RealFunction{"min", "", [](double x, double y) { return std::min(x, y); }, true},
    RealFunction{"maximum", "", [](double x, double y) { return std::max(x, y); }, true},
    RealFunction{"minimum", "", [](double x, double y) { return std::min(x, y); }, true},
};

const RealFunction* real_function(std::string_view name) {
    const auto* found = std::find_if(real_functions.begin(), real_functions.end(),
                                     [&](const RealFunction& one) { return one.name == name; });
    return found != real_functions.end() ? found : nullptr;
}

} // namespace

std::string_view c_function(std::string_view function) {
    const RealFunction* found = real_function(function);
    return found != nullptr ? found->c_name : "";
}

std::optional<Number> folded(expr::Operator op, const Number& a, const Number& b) {
    using expr::Operator;
    const auto inexact = [](Number number) {
        number.integer = false;
        return number;
    };
    switch (op) {
    case Operator::add:
        return a + b;
    case Operator::subtract:
        return a - b;
    case Operator::multiply:
        return a * b;
    case Operator::negate:
        return 0 - a;
    case Operator::plus:
        return a;
    case Operator::divide:
        return inexact(each_of(a, b, [](double x, double y) { return x / y; }));
    case Operator::floor_divide:
        return each_of(a, b, [](double x, double y) { return std::floor(x / y); });
    case Operator::modulo:
        return each_of(a, b, [](double x, double y) { return x - y * std::floor(x / y); });
    case Operator::power: {
        const Number power = each_of(a, b, [](double x, double y) { return std::pow(x, y); });
        return b.smallest() < 0 ? inexact(power) : power;
    }
    default:
        return std::nullopt;
    }
}

std::optional<Number> folded(std::string_view function, const std::vector<Term>& arguments) {
    const RealFunction* found = real_function(function);
    if (found == nullptr || arguments.empty() || !arguments.front().value ||
        !arguments.back().value) {
        return std::nullopt;
    }
    Number result = each_of(*arguments.front().value, *arguments.back().value, found->of);
    result.integer = (result.integer && found->keeps_integers) || function == "floor" ||
                     function == "ceil" || function == "round";
    return result;
}

} // namespace gpuadvise::probe
