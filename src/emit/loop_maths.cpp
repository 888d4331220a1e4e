#include "emit/loop.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

// Elementwise operations and reductions, as rules for one element.
namespace gpuadvise::probe {
namespace {

using expr::Operator;
using Formula = std::function<Code(Loop&, const std::vector<Code>&)>;

Shape broadcast_of(const std::vector<Lazy>& operands) {
    Shape shape;
    for (const Lazy& operand : operands) {
        const Shape& own = operand->type.shape;
        shape.insert(shape.begin(), own.size() - std::min(own.size(), shape.size()), 1);
        for (std::size_t back = 1; back <= own.size(); ++back) {
            const Number& size = own[own.size() - back];
            Number& common = shape[shape.size() - back];
            if (!size.is(1) && !common.is(1) && size != common) {
                throw NoLoop{"a shape that broadcasts only in some batches"};
            }
            common = size.is(1) ? common : size;
        }
    }
    return shape;
}

/// A plain number takes the type of the arrays that it meets, unless it is of a higher kind.
DType common_type(const std::vector<Lazy>& operands, DType precision) {
    DType arrays = DType::boolean;
    DType numbers = DType::boolean;
    for (const Lazy& operand : operands) {
        DType& widest = operand->constant ? numbers : arrays;
        widest = std::max(widest, operand->type.dtype);
    }
    if (is_integral(arrays) && !is_integral(numbers)) {
        return precision;
    }
    return arrays == DType::boolean ? numbers : arrays;
}

DType inexact_type(DType dtype) {
    return is_integral(dtype) ? DType::fp64 : dtype;
}

/// Writes NumPy's operations in terms of one another.
class Maths {
public:
    explicit Maths(Loops& loops) : loops_(&loops) {}

    Lazy apply(Operator op, const Lazy& a, const Lazy& b) {
        const DType dtype = common({a, b});
        const auto [sign, binding] = sign_of(op);
        switch (op) {
        case Operator::matmul:
            return product(a, b);
        case Operator::power:
            return power(a, b);
        case Operator::floor_divide:
            return converted(library("floor", {apply(Operator::divide, a, b)}), dtype);
        case Operator::modulo:
            return apply(Operator::subtract, a,
                         apply(Operator::multiply, apply(Operator::floor_divide, a, b), b));
        default:
            break;
        }
        const DType computed = op == Operator::divide ? inexact_type(dtype) : dtype;
        const bool counts_flags = computed == DType::boolean && binding >= Binding::sum;
        return map(
            {a, b}, computed, binding == Binding::comparison ? DType::boolean : computed,
            [text = sign, how = binding, counts_flags](Loop& loop, const std::vector<Code>& x) {
                const Code code = infix(x[0], text, x[1], how);
                return counts_flags ? loop.cast(code, DType::boolean) : code;
            });
    }

    Lazy apply(Operator op, const Lazy& a) {
        if (op == Operator::invert && a->type.dtype == DType::boolean) {
            return apply(Operator::equal, a, constant_of(0));
        }
        return map({a}, a->type.dtype, a->type.dtype,
                   [op](Loop& /*loop*/, const std::vector<Code>& x) {
                       return Code{std::string(sign_of(op).text) + x[0].within(Binding::atom),
                                   Binding::sign};
                   });
    }

    Lazy pointwise(std::string_view name, const std::vector<Lazy>& x) {
        const Lazy& a = x.front();
        if (const std::string_view c_name = c_function(name); !c_name.empty()) {
            const bool exact = name == "abs" || name == "floor" || name == "ceil";
            return exact ? converted(library(c_name, x), a->type.dtype) : library(c_name, x);
        }
        if (name == "maximum" || name == "minimum") {
            return extreme(name == "maximum", a, x.at(1));
        }
        if (name == "clip") {
            const Lazy raised = x.at(1) ? extreme(true, a, x[1]) : a;
            return x.at(2) ? extreme(false, raised, x[2]) : raised;
        }
        if (name == "where") {
            const DType dtype = common({x.at(1), x.at(2)});
            return where(converted(a, DType::boolean), converted(x[1], dtype),
                         converted(x[2], dtype));
        }
        if (name == "logical_and" || name == "logical_or") {
            return apply(name == "logical_or" ? Operator::bit_or : Operator::bit_and,
                         converted(a, DType::boolean), converted(x.at(1), DType::boolean));
        }
        if (name == "matmul" || name == "dot") {
            return product(a, x.at(1));
        }
        if (name == "outer" && a->type.shape.size() == 1 && x.at(1)->type.shape.size() == 1) {
            return apply(Operator::multiply, with_axis(a, 1), x[1]);
        }
        return of_one(name, a);
    }

    Lazy reduction(const Term& call, const Lazy& operand) {
        const std::string& name = call.text;
        const Term* dtype = call.option("dtype");
        const Lazy x = dtype != nullptr ? converted(operand, dtype->type.dtype) : operand;
        const Term* keepdims = call.option("keepdims");
        const Axes axes{axes_of(call.option("axis"), x->type.shape.size()),
                        keepdims != nullptr && keepdims->value != Number(0)};
        const Axes kept{axes.numbers, true};
        if (name == "sum" || name == "prod") {
            return reduce(name, is_integral(x->type.dtype) ? converted(x, DType::int64) : x, axes);
        }
        if (name == "max" || name == "min") {
            return reduce(name, x, axes);
        }
        if (name == "any" || name == "all") {
            return reduce(name == "any" ? "max" : "min", converted(x, DType::boolean), axes);
        }
        if (name == "mean") {
            return mean(x, axes, 0);
        }
        if (name == "var" || name == "std") {
            const Term* ddof = call.option("ddof");
            const Lazy variance = mean(square(apply(Operator::subtract, x, mean(x, kept, 0))), axes,
                                       ddof != nullptr ? ddof->value.value_or(0) : 0);
            return name == "var" ? variance : library("sqrt", {variance});
        }
        if (name == "norm" && call.option("ord") == nullptr) {
            return library(
                "sqrt", {reduce("sum", square(converted(x, inexact_type(x->type.dtype))), axes)});
        }
        if (name != "softmax" && name != "logsumexp") {
            return nullptr;
        }
        const Lazy peak = reduce("max", x, {axes.numbers, false});
        const Lazy powers = library("exp", {apply(Operator::subtract, x, with_axes(peak, kept))});
        if (name == "logsumexp") {
            return apply(Operator::add, library("log", {reduce("sum", powers, axes)}),
                         with_axes(peak, axes));
        }
        const Lazy weights = loops_->stored(powers, "weights");
        return apply(Operator::divide, weights, reduce("sum", weights, kept));
    }

private:
    struct Axes {
        std::vector<std::size_t> numbers;
        bool kept = false;
    };

    [[nodiscard]] DType common(const std::vector<Lazy>& operands) const {
        return common_type(operands, loops_->precision());
    }

    /// A costly operand that a broadcast would work out again and again is stored first.
    Shape broadcast(std::vector<Lazy>& operands) {
        constexpr double most_repeats = 8;
        Shape shape = broadcast_of(operands);
        for (Lazy& operand : operands) {
            if (operand->costly && elements_of(shape).largest() >
                                       most_repeats * elements_of(operand->type.shape).largest()) {
                operand = loops_->stored(operand, "factor");
            }
        }
        return shape;
    }

    Lazy map(std::vector<Lazy> operands, DType computed, DType result, const Formula& formula,
             bool costly = false) {
        Shape shape = broadcast(operands);
        Rule rule =
            rule_from(operands, {std::move(shape), result}, [=](Loop& loop, const Index& index) {
                std::vector<Code> elements;
                elements.reserve(operands.size());
                for (const Lazy& operand : operands) {
                    elements.push_back(element_as(loop, operand, index, computed));
                }
                return formula(loop, elements);
            });
        rule.computed = true;
        rule.costly = rule.costly || costly;
        return lazy(std::move(rule));
    }

    Lazy library(std::string_view c_name, const std::vector<Lazy>& operands) {
        const DType dtype = inexact_type(common(operands));
        return map(
            operands, dtype, dtype,
            [c_name](Loop& loop, const std::vector<Code>& x) { return loop.function(c_name, x); },
            c_name != "fabs");
    }

    Lazy where(const Lazy& condition, const Lazy& yes, const Lazy& no) {
        std::vector<Lazy> x{condition, yes, no};
        const Type type{broadcast(x), yes->type.dtype};
        Rule rule = rule_from(x, type, [x, dtype = type.dtype](Loop& loop, const Index& index) {
            const Code test = element_as(loop, x[0], index, DType::boolean);
            const Code first = element_as(loop, x[1], index, dtype);
            return loop.choice(test, first, element_as(loop, x[2], index, dtype));
        });
        rule.computed = true;
        return lazy(std::move(rule));
    }

    Lazy extreme(bool largest, const Lazy& a, const Lazy& b) {
        const DType dtype = common({a, b});
        return map({a, b}, dtype, dtype, [largest](Loop& loop, const std::vector<Code>& x) {
            const Code first = loop.let("t", x[0]);
            const Code second = loop.let("t", x[1]);
            return loop.choice(infix(first, largest ? ">" : "<", second, Binding::comparison),
                               first, second);
        });
    }

    Lazy square(const Lazy& a) {
        return map({a}, a->type.dtype, a->type.dtype, [](Loop& loop, const std::vector<Code>& x) {
            const Code factor = loop.let("t", x[0]);
            return infix(factor, "*", factor, Binding::product);
        });
    }

    Lazy power(const Lazy& a, const Lazy& b) {
        const DType dtype = common({a, b});
        return b->constant == Number(2) ? square(converted(a, dtype))
                                        : converted(library("pow", {a, b}), dtype);
    }

    Lazy of_one(std::string_view name, const Lazy& a) {
        const Lazy zero = constant_of(0);
        const Lazy one = constant_of(1);
        const auto real = [](double value) { return constant_of({value, false}); };
        const auto flag = [&](Operator op) { return converted(apply(op, a, zero), a->type.dtype); };
        const std::map<std::string_view, std::function<Lazy()>> formulas{
            {"square", [&] { return square(a); }},
            {"relu", [&] { return extreme(true, a, zero); }},
            {"rsqrt", [&] { return apply(Operator::divide, one, library("sqrt", {a})); }},
            {"exp2",
             [&] {
                 return library("exp", {apply(Operator::multiply, a, real(std::numbers::ln2))});
             }},
            {"cbrt",
             [&] {
                 return library("copysign", {power(library("fabs", {a}), real(1.0 / 3)), a});
             }},
            {"sigmoid",
             [&] {
                 return apply(
                     Operator::divide, one,
                     apply(Operator::add, one, library("exp", {apply(Operator::negate, a)})));
             }},
            {"sign",
             [&] {
                 return apply(Operator::subtract, flag(Operator::greater), flag(Operator::less));
             }},
            {"round",
             [&] {
                 return converted(library("floor", {apply(Operator::add, a, real(0.5))}),
                                  a->type.dtype);
             }},
            {"logical_not", [&] { return apply(Operator::equal, a, zero); }},
            {"isnan", [&] { return test("isnan", a); }},
            {"isfinite", [&] { return test("isfinite", a); }},
            {"real", [&] { return a; }},
            {"conj", [&] { return a; }},
            {"copy",
             [&] {
                 return map({a}, a->type.dtype, a->type.dtype,
                            [](Loop& /*loop*/, const std::vector<Code>& x) { return x[0]; });
             }},
        };
        const auto found = formulas.find(name);
        return found != formulas.end() ? found->second() : nullptr;
    }

    Lazy test(std::string_view c_name, const Lazy& a) {
        return map(
            {a}, inexact_type(a->type.dtype), DType::boolean,
            [c_name](Loop& loop, const std::vector<Code>& x) { return loop.function(c_name, x); });
    }

    /// With a vector it is a reduction. A product of matrices is a library's work.
    Lazy product(const Lazy& a, const Lazy& b) {
        const std::size_t left = a->type.shape.size();
        const std::size_t right = b->type.shape.size();
        if (right == 1 && left > 0) {
            return reduce("sum", apply(Operator::multiply, a, b), {{left - 1}});
        }
        if (left == 1 && right > 1) {
            return reduce("sum", apply(Operator::multiply, with_axis(a, 1), b), {{right - 2}});
        }
        throw NoLoop{"a product of matrices"};
    }

    Lazy mean(const Lazy& x, const Axes& axes, const Number& fewer) {
        Number count = 1;
        for (const std::size_t axis : axes.numbers) {
            count = count * x->type.shape[axis];
        }
        return apply(Operator::divide,
                     reduce("sum", converted(x, inexact_type(x->type.dtype)), axes),
                     constant_of(count - fewer));
    }

    static Lazy with_axes(Lazy x, const Axes& axes) {
        for (const std::size_t axis : axes.kept ? axes.numbers : std::vector<std::size_t>{}) {
            x = with_axis(x, axis);
        }
        return x;
    }

    Lazy reduce(std::string_view how, Lazy x, const Axes& axes) {
        constexpr double longest_written_out = 4; // such as the x, y and z of a vector
        for (const std::size_t axis : std::vector(axes.numbers.rbegin(), axes.numbers.rend())) {
            const Number& length = x->type.shape[axis];
            // Writing a reduction out multiplies the code, so no loop holds one inside another.
            const bool written_out =
                !x->written_out && !length.varies() && length.largest() <= longest_written_out;
            x = written_out ? combine_slices(how, x, axis) : loops_->reduced(x, axis, how);
        }
        return with_axes(x, axes);
    }

    Lazy combine_slices(std::string_view how, const Lazy& x, std::size_t axis) {
        Term index{Term::Kind::index,
                   {},
                   std::vector<Term>(axis + 1, {Term::Kind::slice, {}, {{}, {}, {}}})};
        Lazy total;
        for (int k = 0; k < x->type.shape[axis].largest(); ++k) {
            index.children.back() = number_term(k);
            const Lazy slice = selected(x, selection_of(x->type.shape, index));
            if (!total) {
                total = slice;
            } else if (how == "sum" || how == "prod") {
                total = apply(how == "sum" ? Operator::add : Operator::multiply, total, slice);
            } else {
                total = extreme(how == "max", total, slice);
            }
        }
        Rule rule = *total;
        rule.written_out = true;
        return lazy(std::move(rule));
    }

    Loops* loops_;
};

} // namespace

Lazy operator_rule(Operator op, const std::vector<Lazy>& operands, Loops& loops) {
    Maths maths(loops);
    return operands.size() == 1 ? maths.apply(op, operands[0])
                                : maths.apply(op, operands[0], operands[1]);
}

Lazy converted(const Lazy& value, DType dtype) {
    if (value->type.dtype == dtype && !value->constant) {
        return value;
    }
    return lazy(rule_from({value}, {value->type.shape, dtype}, [=](Loop& loop, const Index& index) {
        return element_as(loop, value, index, dtype);
    }));
}

Lazy maths_rule(const Term& call, const std::vector<Lazy>& operands, Loops& loops) {
    if (operands.empty() || !operands[0]) {
        return nullptr;
    }
    if (call.text == "astype") {
        return converted(operands[0], call.children.at(1).type.dtype);
    }
    Maths maths(loops);
    const Lazy result = maths.pointwise(call.text, operands);
    return result ? result : maths.reduction(call, operands[0]);
}

} // namespace gpuadvise::probe
