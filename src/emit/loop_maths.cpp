#include "emit/loop.hpp"

#include "core/quantity.hpp"

#include <algorithm>
#include <array>

// Elementwise operations and reductions, as rules for one element.
namespace gpuadvise::emit {
namespace {

/// An element from those of the operands a, b and c, in what C++ and Python share. `$` marks a
/// function of the C library, and one `?:` may stand outside everything else.
struct Formula {
    std::string_view names;
    std::string_view text;
};

constexpr std::string_view c_functions = "exp expm1 log log2 log10 log1p sqrt sin cos tan sinh "
                                         "cosh tanh erf erfc floor ceil isnan isinf isfinite";

constexpr auto formulas = std::to_array<Formula>({
    {"arcsin", "$asin(a)"},
    {"arccos", "$acos(a)"},
    {"arctan", "$atan(a)"},
    {"arcsinh", "$asinh(a)"},
    {"arccosh", "$acosh(a)"},
    {"arctanh", "$atanh(a)"},
    {"arctan2", "$atan2(a, b)"},
    {"hypot", "$hypot(a, b)"},
    {"exp2", "$exp(a * 0.6931471805599453)"},
    {"rsqrt", "1 / $sqrt(a)"},
    {"cbrt", "$copysign($pow($fabs(a), 0.3333333333333333), a)"},
    {"sigmoid expit", "1 / (1 + $exp(-a))"},
    {"abs absolute fabs", "$fabs(a)"},
    {"sign", "a == 0 ? a : $copysign(1, a)"},
    {"round rint", "$floor(a + 0.5)"},
    {"square", "a * a"},
    {"add", "a + b"},
    {"subtract", "a - b"},
    {"multiply", "a * b"},
    {"divide", "a / b"},
    {"negative", "-a"},
    {"reciprocal", "1 / a"},
    {"power pow **", "$pow(a, b)"},
    {"floor_divide //", "$floor(a / b)"},
    {"mod remainder %", "a - b * $floor(a / b)"},
    {"relu", "a > 0 ? a : 0"},
    {"maximum", "a > b ? a : b"},
    {"minimum", "a < b ? a : b"},
    {"where", "a != 0 ? b : c"},
    {"logical_and", "(a != 0) & (b != 0)"},
    {"logical_or", "(a != 0) | (b != 0)"},
    {"logical_not ~", "a == 0"},
    {"copy clone astype to real conj asarray array ascontiguousarray contiguous", "a"},
});

constexpr std::string_view reductions =
    "sum prod amax amin any all mean var std norm vector_norm softmax log_softmax logsumexp";
constexpr std::string_view other_maths = "clip clamp matmul dot outer";

std::string formula_of(std::string_view name) {
    const auto* found = std::ranges::find_if(
        formulas, [&](const Formula& one) { return has_word(one.names, name); });
    if (found != formulas.end()) {
        return std::string(found->text);
    }
    return has_word(c_functions, name) ? "$" + std::string(name) + "(a)" : "";
}

Code written(Loop& loop, std::string_view formula, std::vector<Code> operands, DType dtype) {
    if (formula == "a") {
        return operands[0];
    }
    const bool one_call = formula.starts_with('$') && formula.find('(') == formula.rfind('(');
    std::string text =
        replace_words(formula, [&](std::string_view word, std::string_view /*rest*/) {
            if (is_digit(word[0])) {
                return loop.constant(parse_number(word).value_or(0), dtype).within(Binding::atom);
            }
            if (word.size() > 1) {
                return std::string(word);
            }
            Code& operand = operands.at(static_cast<std::size_t>(word[0] - 'a'));
            return one_call && formula.find_first_of("+*/") == std::string::npos
                       ? operand.text
                       : (operand = loop.let("t", operand)).text;
        });
    for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$')) {
        text.replace(at, 1, loop.cpp() ? "std::" : "math.");
    }
    if (formula.find(" ? ") == std::string::npos) {
        return {text, one_call ? Binding::atom : Binding::choice};
    }
    const std::size_t yes = text.find(" ? ");
    const std::size_t no = text.find(" : ");
    return loop.choice({text.substr(0, yes)}, {text.substr(yes + 3, no - yes - 3)},
                       {text.substr(no + 3)});
}

/// A plain number takes the type of the arrays that it meets, unless it is of a higher kind.
DType common_type(const std::vector<Lazy>& operands) {
    DType common = DType::boolean;
    for (const bool constants : {false, true}) {
        for (const Lazy& operand : operands) {
            if (operand->constant.has_value() == constants && (!constants || is_integral(common))) {
                common = ops::promote(common, operand->dtype);
            }
        }
    }
    return common;
}

class Maths {
public:
    explicit Maths(Loops& loops) : loops_(&loops) {}

    Lazy apply(Operator op, const std::vector<Lazy>& x, DType result) {
        const auto [sign, binding] = sign_of(op);
        if (op == Operator::matmul) {
            return multiplied(x[0], x[1], result);
        }
        if (has_word("** // %", sign) || (sign == "~" && result == DType::boolean)) {
            return function(sign, x, result);
        }
        const DType computed = binding == Binding::comparison ? common_type(x) : result;
        return map(
            x, computed, result, false, [op, result](Loop& loop, const std::vector<Code>& codes) {
                const Code code =
                    codes.size() == 1
                        ? Code{sign_of(op).text + codes[0].within(Binding::atom), Binding::sign}
                        : infix(codes[0], op, codes[1]);
                return result == DType::boolean && code.binding >= Binding::sum
                           ? loop.cast(code, result)
                           : code;
            });
    }

    Lazy function(std::string_view name, const std::vector<Lazy>& x, DType result) {
        const bool squares = has_word("power pow **", name) && x.at(1)->constant == 2;
        const std::string formula = formula_of(squares ? "square" : name);
        const bool calls = formula.find('$') != std::string::npos;
        const DType exact = result == DType::boolean ? common_type(x) : result;
        const DType computed = calls && is_integral(exact) ? DType::fp64 : exact;
        // Numba's floor and ceil give integers.
        const bool casts =
            computed != result || formula.find("$floor") != std::string::npos || name == "ceil";
        return map(x, computed, result, calls && formula != "$fabs(a)",
                   [=](Loop& loop, const std::vector<Code>& codes) {
                       const Code code = written(loop, formula, codes, computed);
                       return casts ? loop.cast(code, result) : code;
                   });
    }

    /// With a vector it is a reduction. A product of matrices is a library's work.
    Lazy multiplied(const Lazy& a, const Lazy& b, DType result) {
        const std::size_t left = a->shape.size();
        const std::size_t right = b->shape.size();
        if (right == 1 && left > 0) {
            return reduce("sum", apply(Operator::multiply, {a, b}, result), {left - 1});
        }
        if (left == 1 && right > 1) {
            return reduce("sum",
                          apply(Operator::multiply, {reshaped(a, {a->shape[0], 1}), b}, result),
                          {right - 2});
        }
        throw Unwritable{"a product of matrices"};
    }

    /// The reduced axes may be gone from what this gives, or have one place.
    Lazy reduction(const Step& step, Lazy x, DType result) {
        const std::string_view name = function_of(step);
        const Value last = Value::integer(-1);
        const bool by_last =
            std::ranges::count(step.match.parameters, "-1", &ops::Parameter::fallback) > 0;
        const std::vector<std::size_t> axes =
            axes_of(step["axis"] == nullptr && by_last ? &last : step["axis"], x->shape.size());
        Shape kept = x->shape;
        std::ranges::for_each(axes, [&](std::size_t axis) { kept[axis] = 1; });
        const double count = product(x->shape) / product(kept);
        x = conformed(x, x->shape, result);
        const auto mean = [&](const Lazy& of, double fewer) {
            return apply(Operator::divide, {reduce("sum", of, axes), constant_of(count - fewer)},
                         result);
        };
        if (has_word("var std", name)) {
            const Value* ddof = step["ddof"];
            const double fewer = ddof != nullptr
                                     ? ddof->number
                                     : (step.match.library == ops::Library::torch ? 1 : 0);
            const Lazy off = apply(Operator::subtract, {x, reshaped(mean(x, 0), kept)}, result);
            const Lazy variance = mean(function("square", {off}, result), fewer);
            return name == "var" ? variance : function("sqrt", {variance}, result);
        }
        if (has_word("softmax log_softmax logsumexp", name)) {
            const Lazy peak = reshaped(reduce("max", x, axes), kept);
            const Lazy shifted = apply(Operator::subtract, {x, peak}, result);
            const Lazy powers = function("exp", {shifted}, result);
            const Lazy weights = name == "softmax" ? loops_->stored(powers, "weights") : powers;
            const Lazy sum = reshaped(reduce("sum", weights, axes), kept);
            if (name == "softmax") {
                return apply(Operator::divide, {weights, sum}, result);
            }
            const Lazy logarithm = function("log", {sum}, result);
            return name == "logsumexp" ? apply(Operator::add, {peak, logarithm}, result)
                                       : apply(Operator::subtract, {shifted, logarithm}, result);
        }
        if (name.ends_with("norm")) {
            const Value* order = step["ord"];
            const bool squares =
                order == nullptr || (order->number == 2 && (axes.size() == 1 || name != "norm"));
            return squares
                       ? function("sqrt", {reduce("sum", function("square", {x}, result), axes)},
                                  result)
                       : nullptr;
        }
        const std::string_view extreme = has_word("amax any", name) ? "max" : "min";
        return name == "mean" ? mean(x, 0)
                              : reduce(has_word("sum prod", name) ? name : extreme, x, axes);
    }

private:
    /// A costly operand that a broadcast would work out again and again is stored first.
    Lazy map(std::vector<Lazy> operands, DType computed, DType result, bool costly,
             const std::function<Code(Loop&, const std::vector<Code>&)>& formula) {
        constexpr double most_repeats = 8;
        Shape shape;
        for (const Lazy& operand : operands) {
            shape = ops::broadcast(shape, operand->shape).value_or(shape);
        }
        for (Lazy& operand : operands) {
            if (operand->costly && product(shape) > most_repeats * product(operand->shape)) {
                operand = loops_->stored(operand, "factor");
            }
        }
        const auto at = [=](Loop& loop, const Index& index) {
            std::vector<Code> elements(operands.size());
            std::ranges::transform(operands, elements.begin(), [&](const Lazy& operand) {
                return element_as(loop, operand, index, computed);
            });
            return formula(loop, elements);
        };
        return rule_from(
            operands,
            {.shape = shape, .dtype = result, .at = at, .computed = true, .costly = costly});
    }

    Lazy reduce(std::string_view how, Lazy x, const std::vector<std::size_t>& axes) {
        constexpr double longest_written_out = 4; // such as the x, y and z of a vector
        for (const std::size_t axis : std::vector(axes.rbegin(), axes.rend())) {
            const double length = x->shape[axis];
            if (length == 0) {
                Shape shape = x->shape;
                shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
                x = conformed(constant_of(how == "prod" ? 1 : 0), shape, x->dtype);
            } else if (x->written_out || length > longest_written_out) {
                x = loops_->reduced(x, axis, how);
            } else { // it multiplies the code, so no loop holds one such sum inside another
                Lazy total = along(x, axis, Value::integer(0));
                for (int k = 1; k < length; ++k) {
                    const std::vector pair{total, along(x, axis, Value::integer(k))};
                    total = how.starts_with('m')
                                ? function(how == "max" ? "maximum" : "minimum", pair, x->dtype)
                                : apply(how == "sum" ? Operator::add : Operator::multiply, pair,
                                        x->dtype);
                }
                x = rule_from({total}, {.shape = total->shape,
                                        .dtype = total->dtype,
                                        .at = total->at,
                                        .written_out = true});
            }
        }
        return x;
    }

    Loops* loops_;
};

} // namespace

Lazy operator_rule(Operator op, const std::vector<Lazy>& operands, DType result, Loops& loops) {
    return Maths(loops).apply(op, operands, result);
}

bool is_maths(std::string_view function) {
    return !formula_of(function).empty() || has_word(reductions, function) ||
           has_word(other_maths, function);
}

Lazy maths_rule(const Step& step, const Operand& operand, Loops& loops) {
    const std::string_view name = function_of(step);
    const ops::Tensor& made = step.call->result.tensor;
    if (!is_maths(name) || argument_at(step, 0) == nullptr) {
        return nullptr;
    }
    Maths maths(loops);
    std::vector<Lazy> x{operand(*argument_at(step, 0))};
    if (has_word(reductions, name)) {
        const Lazy reduced = maths.reduction(step, x[0], made.dtype);
        return reduced ? reshaped(reduced, made.shape) : nullptr;
    }
    if (has_word("clip clamp", name)) {
        for (const std::size_t position : {1U, 2U}) {
            if (const Value* bound = argument_at(step, position)) {
                x[0] = maths.function(position == 1 ? "maximum" : "minimum",
                                      {x[0], operand(*bound)}, made.dtype);
            }
        }
        return x[0];
    }
    const std::string formula = has_word(other_maths, name) ? "b" : formula_of(name);
    std::size_t count = 1;
    replace_words(formula, [&](std::string_view word, std::string_view /*rest*/) {
        count = std::max<std::size_t>(count, word == "c" ? 3 : (word == "b" ? 2 : 1));
        return "";
    });
    for (std::size_t position = 1; position < count; ++position) {
        if (argument_at(step, position) == nullptr) {
            return nullptr;
        }
        x.push_back(operand(*argument_at(step, position)));
    }
    if (name == "outer") {
        return maths.apply(
            Operator::multiply,
            {reshaped(x[0], {product(x[0]->shape), 1}), reshaped(x[1], {product(x[1]->shape)})},
            made.dtype);
    }
    return has_word("matmul dot", name) ? maths.multiplied(x[0], x[1], made.dtype)
                                        : maths.function(name, x, made.dtype);
}

} // namespace gpuadvise::emit
