#include "ops/rules.hpp"

#include <algorithm>
#include <array>
#include <cmath>

// Broadcasting, the libraries' rules for types, and the operators.
namespace gpuadvise::ops {
namespace {

using expr::Operator;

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

/// The type that operands are converted to. PyTorch ranks an array of no axes below the others.
DType computed_type(const Site& site, std::span<const Value> operands) {
    std::optional<DType> arrays;
    std::optional<DType> single;
    std::optional<DType> numbers;
    for (const Value& operand : operands) {
        const bool weak = operand.is_number() && !(operand.typed && site.types() == Library::numpy);
        const bool lesser = site.types() == Library::torch && operand.tensor.shape.empty();
        std::optional<DType>& tier = weak ? numbers : (lesser ? single : arrays);
        tier = site.promote(tier.value_or(DType::boolean), operand.tensor.dtype);
    }
    DType type = arrays.value_or(single.value_or(DType::boolean));
    type = single ? with_number(type, *single, real_part(*single)) : type;
    return numbers ? with_number(type, *numbers, site.precision) : type;
}

Value raised(const Site& site, std::span<const Value> operands) {
    const auto as = [&](Function function, Gives gives) {
        return elementwise(site, function, gives, operands, 1, Operator::power);
    };
    // Libraries turn these exponents into cheaper operations.
    const double exponent = operands.back().is_number() ? operands.back().number : 0;
    if (exponent == 2 || exponent == 1) {
        Value square = as(F::arithmetic, Gives::same);
        square.tensor.negatives = false;
        return square;
    }
    if (exponent == 0.5 || exponent == -1) {
        return as(exponent > 0 ? F::sqrt : F::divide, exponent > 0 ? Gives::same : Gives::floating);
    }
    // NumPy's vector code hands a negative base over to a slow scalar routine.
    const bool whole = exponent == std::floor(exponent);
    const bool both_signs = operands.front().tensor.negatives && exponent != 0 && whole;
    Value result = as(both_signs ? F::signed_power : F::power, Gives::numeric);
    site.builder.last().k = whole ? std::abs(exponent) : 0;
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
    case Gives::numeric:
    case Gives::same:
        break;
    }
    return computed;
}

DType inexact(const Site& site, DType type) {
    if (!is_integral(type)) {
        return type;
    }
    if (site.types() == Library::numpy) { // SciPy has no fp16
        return promote(floating(type),
                       site.module.starts_with("scipy") ? DType::fp32 : DType::fp16);
    }
    if (site.types() == Library::torch) {
        return site.precision;
    }
    return bytes_of(type) == 8 && site.precision == DType::fp64 ? DType::fp64 : DType::fp32;
}

DType mean_type(const Site& site, DType type) {
    return is_integral(type) && site.types() == Library::numpy ? DType::fp64 : inexact(site, type);
}

Value elementwise(const Site& site, Function function, Gives gives, std::span<const Value> operands,
                  double weight, Operator op) {
    const auto plain = [](const Value& value) {
        return value.is_number() || (value.is_array() && !is_sparse(value));
    };
    if (!std::ranges::all_of(operands, plain)) {
        std::vector<Value> converted;
        converted.reserve(operands.size());
        for (const Value& operand : operands) {
            converted.push_back(plain(operand) ? operand : Value::of(as_array(site, operand)));
        }
        return elementwise(site, function, gives, converted, weight, op);
    }
    std::vector<const Tensor*> arrays;
    Shape shape;
    for (const Value& operand : operands) {
        if (operand.is_array()) {
            arrays.push_back(&operand.tensor);
            shape = site.broadcast(shape, operand.tensor.shape);
        }
    }
    const bool chooses = function == F::select && operands.size() == 3;
    DType computed = computed_type(site, operands.subspan(chooses ? 1 : 0));
    if (gives == Gives::floating) {
        computed = function == F::divide ? mean_type(site, computed) : inexact(site, computed);
    }
    if (gives == Gives::numeric && computed == DType::boolean) { // truth values become integers
        constexpr std::array least{DType::int8, DType::int64, DType::int32};
        computed = least.at(static_cast<std::size_t>(site.types()));
    }
    if (arrays.empty()) {
        return unknown_number(result_type(gives, computed));
    }
    if (is_complex(computed)) {
        const bool magnitude = gives == Gives::real && function == F::arithmetic;
        if (function > F::divide || magnitude) {
            function = magnitude ? F::magnitude : F::complex_maths;
            weight = 1;
        } else {
            weight *= op == Operator::multiply || function == F::divide ? 4 : 2;
        }
    } else if (function == F::remainder && is_integral(computed)) {
        function = F::divide;
        weight = 4;
    }
    Tensor result =
        site.builder.map(function, arrays, shape, computed, result_type(gives, computed), weight);
    // An exponent, and the bounds of clip(), are passed as they are.
    Operation& operation = site.builder.last();
    operation.with_number = arrays.size() < operands.size() && op != Operator::power &&
                            (operands.size() == 2 || chooses);
    operation.reflected =
        operands.front().is_number() && (op == Operator::subtract || op == Operator::divide);
    return Value::of(std::move(result));
}

Value apply_operator(const Site& site, Operator op, std::span<const Value> operands) {
    if (op == Operator::matmul) {
        return matrix_product(site, operands.front(), operands.back());
    }
    if (all_numbers(operands)) {
        return fold_operator(site, op, operands);
    }
    if (op == Operator::logical_and || op == Operator::logical_or || op == Operator::logical_not) {
        site.fail("'and', 'or' and 'not' do not work on arrays", "write &, | and ~");
    }
    if (std::ranges::any_of(operands, is_sparse)) {
        return sparse_operator(site, op, operands);
    }
    switch (op) {
    case Operator::divide: {
        Value result = elementwise(site, F::divide, Gives::floating, operands, 1, op);
        Access& numerator = site.builder.last().reads.front();
        numerator.disposable = operands.front().tensor.nameless && numerator.reuse == 1 &&
                               operands.front().tensor.dtype == result.tensor.dtype;
        return result;
    }
    case Operator::floor_divide:
    case Operator::modulo:
        return elementwise(site, F::remainder, Gives::numeric, operands,
                           op == Operator::modulo ? 1 : 1.5, op);
    case Operator::power:
        return raised(site, operands);
    default: {
        const bool compares = op >= Operator::less && op <= Operator::not_equal;
        const bool shifts = op == Operator::shift_left || op == Operator::shift_right;
        const Gives usual = shifts ? Gives::numeric : Gives::same;
        Value result =
            elementwise(site, F::arithmetic, compares ? Gives::boolean : usual, operands, 1, op);
        if ((shifts || op == Operator::bit_xor) && !is_integral(result.tensor.dtype)) {
            site.fail(op == Operator::bit_xor ? "'^' cannot be used in code on floating numbers"
                                              : "<< and >> need integers",
                      op == Operator::bit_xor ? "write ** for a power"
                                              : "multiply or divide by a power of 2");
        }
        result.tensor.negatives = result.tensor.negatives || op == Operator::subtract;
        return result;
    }
    }
}

} // namespace gpuadvise::ops
