#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

// The one constant folder, and Python's own functions of numbers. NaN stands for a number that
// only the data could tell, so whatever it enters is NaN too.
namespace gpuadvise::ops {
namespace {

using expr::Operator;

constexpr double not_known = std::numeric_limits<double>::quiet_NaN();

double bitwise(Operator op, double a, double b) {
    constexpr double exact = 0x1p53;
    if (!(std::abs(a) < exact && std::abs(b) < exact)) {
        return not_known;
    }
    const auto x = static_cast<std::int64_t>(a);
    const auto y = static_cast<std::int64_t>(b);
    if (op == Operator::bit_and) {
        return static_cast<double>(x & y);
    }
    return static_cast<double>(op == Operator::bit_or ? x | y : x ^ y);
}

bool compared(Operator op, double a, double b) {
    switch (op) {
    case Operator::less:
        return a < b;
    case Operator::less_equal:
        return a <= b;
    case Operator::greater:
        return a > b;
    case Operator::greater_equal:
        return a >= b;
    default:
        return (a == b) == (op == Operator::equal);
    }
}

double calculated(Operator op, double a, double b) {
    switch (op) {
    case Operator::add:
        return a + b;
    case Operator::subtract:
        return a - b;
    case Operator::multiply:
        return a * b;
    case Operator::divide:
        return a / b;
    case Operator::floor_divide:
        return std::floor(a / b);
    case Operator::modulo:
        return a - b * std::floor(a / b);
    case Operator::power:
        return std::pow(a, b);
    case Operator::negate:
        return 0 - a;
    case Operator::plus:
        return a;
    case Operator::invert:
        return -a - 1;
    case Operator::shift_left:
        return a * std::exp2(b);
    case Operator::shift_right:
        return std::floor(a / std::exp2(b));
    case Operator::bit_and:
    case Operator::bit_or:
    case Operator::bit_xor:
        return bitwise(op, a, b);
    case Operator::logical_and:
        return a != 0 ? b : a;
    case Operator::logical_or:
        return a != 0 ? a : b;
    case Operator::logical_not:
        return a == 0 ? 1 : 0;
    default:
        return compared(op, a, b) ? 1 : 0;
    }
}

/// A NumPy scalar keeps its type against a Python number of the same kind.
DType common_type(const Value& a, const Value& b) {
    const DType left = a.tensor.dtype;
    const DType right = b.tensor.dtype;
    const bool alike =
        is_integral(left) == is_integral(right) && is_complex(left) == is_complex(right);
    const DType strong = a.typed ? left : right;
    if (a.typed != b.typed && strong != DType::boolean &&
        (alike || is_integral(a.typed ? right : left))) {
        return strong;
    }
    return promote(left, right);
}

struct Folding {
    std::string_view names;
    double (*of)(double, double);
};

double common_divisor(double a, double b) {
    while (b != 0 && std::isfinite(b)) {
        a = std::exchange(b, std::fmod(a, b));
    }
    return std::abs(a);
}

constexpr auto foldings = std::to_array<Folding>({
    {"max amax maximum fmax", [](double a, double b) { return std::max(a, b); }},
    {"min amin minimum fmin", [](double a, double b) { return std::min(a, b); }},
    {"sum fsum", [](double a, double b) { return a + b; }},
    {"prod", [](double a, double b) { return a * b; }},
    {"any logical_or", [](double a, double b) { return a != 0 || b != 0 ? 1.0 : 0.0; }},
    {"all logical_and", [](double a, double b) { return a != 0 && b != 0 ? 1.0 : 0.0; }},
    {"hypot", [](double a, double b) { return std::hypot(a, b); }},
    {"arctan2 atan2", [](double a, double b) { return std::atan2(a, b); }},
    {"fmod", [](double a, double b) { return std::fmod(a, b); }},
    {"gcd", common_divisor},
    {"lcm",
     [](double a, double b) { return std::abs(a * b) / std::max(1.0, common_divisor(a, b)); }},
    {"comb",
     [](double a, double b) {
         return std::round(std::tgamma(a + 1) / std::tgamma(b + 1) / std::tgamma(a - b + 1));
     }},
});

constexpr auto foldings_of_one = std::to_array<Folding>({
    {"floor", [](double a, double) { return std::floor(a); }},
    {"ceil", [](double a, double) { return std::ceil(a); }},
    {"round rint around", [](double a, double) { return std::nearbyint(a); }},
    {"trunc fix", [](double a, double) { return std::trunc(a); }},
    {"abs absolute fabs", [](double a, double) { return std::abs(a); }},
    {"sign", [](double a, double) { return a == 0 ? 0 : std::copysign(1.0, a); }},
    {"square", [](double a, double) { return a * a; }},
    {"sqrt", [](double a, double) { return std::sqrt(a); }},
    {"isqrt", [](double a, double) { return std::floor(std::sqrt(a)); }},
    {"cbrt", [](double a, double) { return std::cbrt(a); }},
    {"exp", [](double a, double) { return std::exp(a); }},
    {"exp2", [](double a, double) { return std::exp2(a); }},
    {"log", [](double a, double) { return std::log(a); }},
    {"log2", [](double a, double) { return std::log2(a); }},
    {"log10", [](double a, double) { return std::log10(a); }},
    {"sin", [](double a, double) { return std::sin(a); }},
    {"cos", [](double a, double) { return std::cos(a); }},
    {"tan", [](double a, double) { return std::tan(a); }},
    {"tanh", [](double a, double) { return std::tanh(a); }},
    {"arctan atan", [](double a, double) { return std::atan(a); }},
    {"factorial", [](double a, double) { return std::round(std::tgamma(a + 1)); }},
    {"logical_not isnan", [](double a, double) { return a == 0 ? 1.0 : 0.0; }},
    {"isfinite", [](double a, double) { return std::isfinite(a) ? 1.0 : 0.0; }},
    {"isinf", [](double a, double) { return std::isinf(a) ? 1.0 : 0.0; }},
});

double folded_value(std::string_view name, std::span<const Value> operands) {
    if (std::ranges::any_of(operands,
                            [](const Value& value) { return std::isnan(value.number); })) {
        return not_known;
    }
    if (operands.empty()) {
        return has_word("prod all", name) ? 1 : 0;
    }
    double result = operands.front().number;
    for (const Folding& folding : foldings) {
        if (has_word(folding.names, name)) {
            result = has_word("any all", name) ? folding.of(result, result) : result;
            for (const Value& operand : operands.subspan(1)) {
                result = folding.of(result, operand.number);
            }
            return result;
        }
    }
    for (const Folding& folding : foldings_of_one) {
        if (has_word(folding.names, name)) {
            return name == "isnan" ? 0 : folding.of(result, 0);
        }
    }
    return not_known;
}

Value number_rule(const Arguments& arguments) {
    std::vector<Value> operands;
    for (const Value& given : arguments["x"].items) {
        for (const Value& value : given.each()) {
            operands.push_back(value.is_number() ? value : call(arguments.site, "float", {value}));
        }
    }
    if (arguments.name == "log" && operands.size() == 2) {
        return Value::of(std::log(operands[0].number) / std::log(operands[1].number), DType::fp64);
    }
    return fold(arguments, operands);
}

Value length_rule(const Arguments& arguments) {
    const Value& value = arguments.first();
    if (value.is_tuple() || value.is == Value::Is::text) {
        return Value::integer(
            static_cast<double>(value.is_tuple() ? value.items.size() : value.text.size()));
    }
    if (value.is == Value::Is::range) {
        const double span = value.items[1].number - value.items[0].number;
        return Value::integer(std::max(std::ceil(span / value.items[2].number), 0.0));
    }
    if (!value.is_array() || value.tensor.shape.empty()) {
        arguments.site.fail("len() needs an array with at least one axis",
                            "use a param for the size");
    }
    return Value::integer(value.tensor.shape.front());
}

Value slice_rule(const Arguments& arguments) {
    const bool stop_only = !arguments.given("stop");
    return {.is = Value::Is::slice,
            .items = {stop_only ? Value{} : arguments["start"],
                      arguments[stop_only ? "start" : "stop"], arguments["step"]}};
}

constexpr std::array number_rows{
    row("len", "x", length_rule),
    row("slice", "start, stop=None, step=None", slice_rule),
    row("divmod +divmod", "x, y", "(x // y, x % y)"),
    row("math.gcd math.lcm math.isqrt math.factorial math.comb", "*x", number_rule)
        .costs(F::arithmetic, Gives::index),
    row("math.log math.fsum math.hypot math.gamma", "*x", number_rule)
        .costs(F::arithmetic, Gives::floating),
    row(".bit_length", "x", "0 if x == 0 else floor(log2(abs(x))) + 1"),
};

} // namespace

bool all_numbers(std::span<const Value> values) {
    return std::ranges::all_of(values, &Value::is_number);
}

Value tuple_of(const Shape& sizes) {
    std::vector<Value> items;
    items.reserve(sizes.size());
    for (const double size : sizes) {
        items.push_back(Value::integer(size));
    }
    return Value::of(std::move(items));
}

Value fold_operator(const Site& site, Operator op, std::span<const Value> operands) {
    const Value& a = operands.front();
    const Value& b = operands.back();
    DType dtype = common_type(a, b);
    const bool divides =
        op == Operator::divide || op == Operator::floor_divide || op == Operator::modulo;
    if (divides && b.number == 0 && !is_complex(dtype) && !a.typed && !b.typed &&
        !std::isnan(a.number)) {
        site.fail("division by zero", "check the params that it uses");
    }
    const bool logical = op == Operator::bit_and || op == Operator::bit_or ||
                         op == Operator::bit_xor || op == Operator::logical_and ||
                         op == Operator::logical_or;
    if ((op >= Operator::less && op <= Operator::not_equal) || op == Operator::logical_not) {
        dtype = DType::boolean;
    } else if (is_integral(dtype) &&
               (op == Operator::divide || (op == Operator::power && b.number < 0))) {
        dtype = DType::fp64;
    } else if (dtype == DType::boolean && !logical) {
        dtype = DType::int64;
    }
    const bool known = !std::isnan(a.number) && !std::isnan(b.number);
    Value result = Value::of(known ? calculated(op, a.number, b.number) : not_known, dtype);
    if (std::isinf(result.number) && std::isfinite(a.number) && std::isfinite(b.number) &&
        b.number != 0) {
        site.fail("this number is beyond the limit of 1.8e308", "check the numbers that it uses");
    }
    result.typed = a.typed || b.typed;
    return result;
}

Value fold(const Arguments& arguments, std::span<const Value> operands) {
    const std::string_view name = arguments.name;
    Value result = operands.empty() ? Value::integer(0) : operands.front();
    for (const Value& operand : operands) {
        result.tensor.dtype = common_type(result, operand);
        result.typed = result.typed || operand.typed;
    }
    const bool from_numpy = arguments.site.module.starts_with("numpy");
    DType& dtype = result.tensor.dtype;
    dtype = result_type(arguments.row.gives, dtype);
    if (has_word("floor ceil round trunc", name) && !from_numpy) {
        dtype = DType::int64;
    }
    result.number = folded_value(name, operands);
    result.typed = from_numpy || (result.typed && arguments.site.module != "math");
    return result;
}

Family numbers_family() {
    return {"Python's own", number_rows};
}

} // namespace gpuadvise::ops
