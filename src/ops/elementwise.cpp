#include "ops/old.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::ops {
namespace {

using expr::Operator;

bool all_numbers(std::span<const Value> values) {
    return std::all_of(values.begin(), values.end(), [](const Value& v) { return v.is_number(); });
}

/// A Python number takes an array's type unless it is of a higher kind (NumPy's NEP 50). Where no
/// array is floating, it takes the workload's precision.
DType with_number(DType array, DType number, DType precision) {
    if (is_complex(number)) {
        return complex_of(is_integral(array) ? precision : array);
    }
    if (!is_integral(number)) {
        return is_integral(array) ? precision : array;
    }
    return array == DType::boolean ? number : array;
}

double fold_operator(Operator op, double a, double b) {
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
        return -a;
    case Operator::plus:
        return a;
    default:
        return 1; // a truth value, which cannot set a size
    }
}

Value fold_numbers(const Site& site, Operator op, std::span<const Value> operands) {
    const Value& a = operands.front();
    const Value& b = operands.back();
    DType dtype = promote(a.tensor.dtype, b.tensor.dtype);
    const bool divides =
        op == Operator::divide || op == Operator::floor_divide || op == Operator::modulo;
    if (divides && b.number == 0 && !is_complex(dtype)) {
        site.fail("division by zero", "check the params that it uses");
    }
    if (is_integral(dtype) && (op == Operator::divide || (op == Operator::power && b.number < 0))) {
        dtype = DType::fp64;
    }
    const double result = fold_operator(op, a.number, b.number);
    if (std::isinf(result) && std::isfinite(a.number) && std::isfinite(b.number)) {
        site.fail("this number is beyond the limit of 1.8e308", "check the numbers that it uses");
    }
    return Value::of(result, dtype);
}

Value raise(const Site& site, std::span<const Value> operands) {
    // Libraries turn these exponents into cheaper operations.
    const double exponent = operands.back().is_number() ? operands.back().number : 0;
    if (exponent == 2 || exponent == 1) {
        Value square = elementwise(site, Function::arithmetic, Gives::same, operands);
        square.tensor.negatives = false;
        return square;
    }
    if (exponent == 0.5 || exponent == -1) {
        return elementwise(site, exponent > 0 ? Function::sqrt : Function::divide, Gives::floating,
                           operands);
    }
    // NumPy's vector code hands a negative base over to a slow scalar routine.
    const bool both_signs =
        operands.front().tensor.negatives && exponent != 0 && exponent == std::floor(exponent);
    Value result = elementwise(site, both_signs ? Function::signed_power : Function::power,
                               Gives::same, operands);
    if (result.is_array()) {
        site.builder.last().k = exponent == std::floor(exponent) ? std::abs(exponent) : 0;
    }
    return result;
}

} // namespace

DType result_type(Gives gives, DType computed) {
    switch (gives) {
    case Gives::floating:
        return floating(computed);
    case Gives::boolean:
        return DType::boolean;
    case Gives::real:
        return real_part(computed);
    case Gives::index:
        return DType::int64;
    case Gives::widened:
        return is_integral(computed) ? DType::int64 : computed;
    case Gives::same:
        break;
    }
    return computed;
}

Value elementwise(const Site& site, Function function, Gives gives, std::span<const Value> operands,
                  double weight) {
    std::vector<const Tensor*> arrays;
    Shape shape;
    std::optional<DType> dtype;
    std::optional<DType> number;
    for (const Value& operand : operands) {
        const bool condition = function == Function::select && &operand == &operands.front();
        if (operand.is_number()) {
            number = promote(number.value_or(DType::boolean), operand.tensor.dtype);
            continue;
        }
        arrays.push_back(&site.dense(operand));
        shape = site.broadcast(shape, operand.tensor.shape);
        if (!condition) {
            dtype = site.promote(dtype.value_or(DType::boolean), operand.tensor.dtype);
        }
    }
    if (arrays.empty()) {
        return Value::of(1, number.value_or(DType::fp64));
    }
    DType computed = dtype.value_or(DType::boolean);
    computed = number ? with_number(computed, *number, site.precision) : computed;
    if (gives == Gives::floating && is_integral(computed) && site.keeps_float_width) {
        computed = site.precision;
    } else if (gives == Gives::floating) {
        computed = is_integral(computed) && function == Function::divide ? DType::fp64
                                                                         : floating(computed);
    }
    if (is_complex(computed)) {
        const bool magnitude = gives == Gives::real && function == Function::arithmetic;
        if (function > Function::divide || magnitude) {
            function = magnitude ? Function::magnitude : Function::complex_maths;
            weight = 1;
        } else {
            weight *= site.node.op == Operator::multiply || function == Function::divide ? 4 : 2;
        }
    } else if (function == Function::remainder && is_integral(computed)) {
        function = Function::divide;
        weight = 4;
    }
    Tensor result =
        site.builder.map(function, arrays, shape, computed, result_type(gives, computed), weight);
    // An exponent, and the bounds of clip(), are passed as they are.
    Operation& operation = site.builder.last();
    operation.with_number = number && site.node.op != Operator::power &&
                            (operands.size() == 2 || function == Function::select);
    operation.reflected = operands.front().is_number() &&
                          (site.node.op == Operator::subtract || site.node.op == Operator::divide);
    return Value::of(std::move(result));
}

Value apply_operator(const Site& site, Operator op, std::span<const Value> operands) {
    if (op == Operator::matmul) {
        return matrix_product(site, operands.front(), operands.back());
    }
    if (op == Operator::logical_and || op == Operator::logical_or || op == Operator::logical_not) {
        site.fail("'and', 'or' and 'not' do not work on arrays", "write &, | and ~");
    }
    if (all_numbers(operands)) {
        return fold_numbers(site, op, operands);
    }
    switch (op) {
    case Operator::divide: {
        Value result = elementwise(site, Function::divide, Gives::floating, operands);
        Access& numerator = site.builder.last().reads.front();
        numerator.disposable = operands.front().tensor.nameless && numerator.reuse == 1 &&
                               operands.front().tensor.dtype == result.tensor.dtype;
        return result;
    }
    case Operator::floor_divide:
    case Operator::modulo:
        return elementwise(site, Function::remainder, Gives::same, operands,
                           op == Operator::modulo ? 1 : 1.5);
    case Operator::power:
        return raise(site, operands);
    default: {
        const bool compares = op >= Operator::less && op <= Operator::not_equal;
        Value result = elementwise(site, Function::arithmetic,
                                   compares ? Gives::boolean : Gives::same, operands);
        result.tensor.negatives = result.tensor.negatives || op == Operator::subtract;
        return result;
    }
    }
}

Value fold(const OldArguments& arguments) {
    const std::string_view name = arguments.function;
    const Value& first = arguments.positional().front();
    const double a = first.number;
    const double b = arguments.positional().back().number;
    const DType same = promote(first.tensor.dtype, arguments.positional().back().tensor.dtype);
    if (has_word("floor ceil round", name)) {
        const double up = name == "ceil" ? std::ceil(a) : std::nearbyint(a);
        return Value::of(name == "floor" ? std::floor(a) : up, DType::int64);
    }
    if (has_word("max maximum min minimum", name)) {
        return Value::of(name.starts_with("max") ? std::max(a, b) : std::min(a, b), same);
    }
    if (name == "abs") {
        return Value::of(std::abs(a), real_part(same));
    }
    const DType inexact = is_complex(same) ? same : DType::fp64;
    if (has_word("sqrt log log2", name)) {
        const double logarithm = name == "log" ? std::log(a) : std::log2(a);
        return Value::of(name == "sqrt" ? std::sqrt(a) : logarithm, inexact);
    }
    // The value of any other function cannot matter to a cost, and must not pass for a size.
    return Value::of(std::nan(""), inexact);
}

namespace rules {

Value pointwise(const Entry& entry, const OldArguments& arguments) {
    static_cast<void>(arguments.at(entry.arguments - 1));
    if (all_numbers(arguments.positional())) {
        return fold(arguments);
    }
    Builder& builder = arguments.site.builder;
    Value result = elementwise(arguments.site, entry.function, entry.gives, arguments.positional(),
                               entry.weight);
    for (Access& access : builder.last().reads) {
        access.disposable = false; // only operators reuse a temporary
    }
    return result;
}

Value power(const Entry& /*entry*/, const OldArguments& arguments) {
    static_cast<void>(arguments.at(1));
    return apply_operator(arguments.site, Operator::power, arguments.positional());
}

Value clip(const Entry& /*entry*/, const OldArguments& arguments) {
    std::vector<Value> operands{arguments.at(0)};
    for (const Value* bound : {arguments.find(1, "min a_min"), arguments.find(2, "max a_max")}) {
        if (bound != nullptr) {
            operands.push_back(*bound);
        }
    }
    operands.front().tensor.nameless = false;
    return elementwise(arguments.site, Function::arithmetic, Gives::same, operands, 2);
}

Value component(const Entry& /*entry*/, const OldArguments& arguments) {
    Tensor view = arguments.array(0);
    if (is_complex(view.dtype)) {
        view.dtype = real_part(view.dtype);
        view.part = true;
        for (double& stride : view.strides) {
            stride *= 2;
        }
    }
    view.nameless = false;
    arguments.site.builder.count_view();
    return Value::of(std::move(view));
}

Value convert(const Entry& entry, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Tensor& operand = arguments.array(0);
    if (entry.name == "copy") {
        return Value::of(site.builder.copy(operand, operand.dtype));
    }
    return Value::of(
        site.builder.map(Function::copy, operand, site.dtype(arguments.at(1, "dtype"))));
}

} // namespace rules
} // namespace gpuadvise::ops
