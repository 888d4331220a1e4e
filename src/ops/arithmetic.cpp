#include "ops/rules.hpp"

#include <algorithm>
#include <array>
#include <cmath>

// Functions of single elements.
namespace gpuadvise::ops {
namespace {

using expr::Operator;

constexpr std::string_view of_one = "x, out=None, *, dtype=None, where=None";
constexpr std::string_view of_two = "x, y|other, out=None, *, dtype=None, where=None";

/// With dtype=, the loop converts as it goes. Only operators reuse a temporary.
std::vector<Value> operands_of(const Arguments& arguments,
                               std::initializer_list<std::string_view> names) {
    std::vector<Value> operands;
    for (const std::string_view name : names) {
        if (const Value* operand = arguments.find(name)) {
            operands.push_back(*operand);
            operands.back().tensor.nameless = false;
        }
    }
    if (operands.empty()) {
        static_cast<void>(arguments.site.dense({}));
    }
    return operands;
}

/// Makes the last operation compute in another type.
Value converted_to(const Site& site, Value result, DType dtype) {
    if (result.is_array() && dtype != result.tensor.dtype) {
        Operation& operation = site.builder.last();
        result.tensor.dtype = operation.dtype = dtype;
        operation.write_bytes = result.tensor.bytes();
        site.builder.graph().buffers[operation.result].bytes =
            operation.write_bytes * operation.items;
    }
    return result;
}

Value as_asked(const Arguments& arguments, const Value& result) {
    return converted_to(arguments.site, result, arguments.dtype(result.tensor.dtype));
}

Value pointwise(const Arguments& arguments) {
    const Row& row = arguments.row;
    std::vector<Value> operands = operands_of(arguments, {"x", "y", "z"});
    if (arguments.site.module == "math" && operands.front().is_array() &&
        operands.front().tensor.rank() == 0) {
        operands.front() = call(arguments.site, "float", {operands.front()});
    }
    if (all_numbers(operands)) {
        return fold(arguments, operands);
    }
    return as_asked(arguments,
                    elementwise(arguments.site, row.function, row.gives, operands, row.weight));
}

template <Operator Op> Value by_name(const Arguments& arguments) {
    std::vector<Value> operands = operands_of(arguments, {"x", "y"});
    Operator op = Op;
    if (const Value* rounding = arguments.find("rounding_mode")) {
        op = rounding->text.empty() ? op : Operator::floor_divide;
    }
    if (!all_numbers(operands) && std::ranges::none_of(operands, &Value::is_array)) {
        operands.front() = Value::of(as_array(arguments.site, operands.front()));
    }
    Value result = apply_operator(arguments.site, op, operands);
    result.typed = result.is_number() && (result.typed || arguments.site.module == "numpy");
    return as_asked(arguments, result);
}

/// JAX's rint() gives the default floating type for any integers.
Value nearest_whole(const Arguments& arguments) {
    const bool widens =
        arguments.library == Library::jax && is_integral(arguments.first().tensor.dtype);
    return widens ? converted_to(arguments.site, pointwise(arguments), arguments.site.precision)
                  : pointwise(arguments);
}

Value wide_power(const Arguments& arguments) {
    Value result = pointwise(arguments);
    return arguments.library == Library::jax || arguments.given("dtype")
               ? result
               : converted_to(arguments.site, result, promote(result.tensor.dtype, DType::fp64));
}

Value rounded(const Arguments& arguments) {
    const Value& x = arguments.first();
    if (x.is_array() && x.tensor.dtype == DType::boolean) {
        arguments.site.fail("truth values cannot be rounded", "leave round() out");
    }
    const Value* decimals = arguments.find("decimals");
    if (!arguments.given("decimals") || decimals == nullptr) {
        return pointwise(arguments);
    }
    if (x.is_number()) {
        const double scale = std::pow(10, decimals->number);
        return Value::of(std::nearbyint(x.number * scale) / scale, x.tensor.dtype);
    }
    return elementwise(arguments.site, F::divide, Gives::same, operands_of(arguments, {"x"}), 2);
}

Value clipped(const Arguments& arguments) {
    const std::vector<Value> operands = operands_of(arguments, {"x", "min", "max"});
    if (!all_numbers(operands)) {
        return elementwise(arguments.site, F::arithmetic, Gives::same, operands, 2);
    }
    Value result = operands.front();
    for (const bool lower : {true, false}) {
        if (const Value* bound = arguments.find(lower ? "min" : "max")) {
            result = call(arguments.site, lower ? "maximum" : "minimum", {result, *bound});
        }
    }
    return result;
}

Value chosen(const Arguments& arguments) {
    const std::vector<Value> operands = operands_of(arguments, {"condition", "x", "y"});
    if (operands.size() == 3 && all_numbers(operands) && !std::isnan(operands[0].number)) {
        return operands[operands[0].number != 0 ? 1 : 2];
    }
    return elementwise(arguments.site, F::select, Gives::same, operands);
}

Value filled_where(const Arguments& arguments) {
    const Value result = elementwise(arguments.site, F::select, Gives::same,
                                     operands_of(arguments, {"mask", "value", "x"}));
    return converted_to(arguments.site, result, arguments["x"].tensor.dtype);
}

/// F.relu(x, inplace=True), np.nan_to_num(x, copy=False)
Value perhaps_in_place(const Arguments& arguments) {
    const Value result = pointwise(arguments);
    const bool in_place =
        arguments.flag("inplace") || (arguments.given("copy") && !arguments.flag("copy"));
    return in_place && result.is_array() && arguments.library != Library::jax
               ? store_in(arguments.site, arguments.array("x"), result)
               : result;
}

Value angle_of(const Arguments& arguments) {
    return is_complex(arguments.first().tensor.dtype)
               ? pointwise(arguments)
               : elementwise(arguments.site, F::arc, Gives::floating,
                             operands_of(arguments, {"x"}));
}

Value conjugated(const Arguments& arguments) {
    // Real arrays are their own conjugates. PyTorch only sets a flag on a complex one.
    const bool real = !is_complex(arguments.first().tensor.dtype);
    const bool lazy = arguments.library == Library::torch
                          ? real || arguments.name != "conj_physical"
                          : real && arguments.site.method;
    return lazy && arguments.first().is_array() ? as_view(arguments.site, arguments.array("x"))
                                                : pointwise(arguments);
}

Value ufunc_outer(const Arguments& arguments) {
    Tensor left = arguments.array("x");
    const Value& given = arguments["y"];
    const Value right = given.is_number() && arguments.library == Library::jax
                            ? given
                            : Value::of(arguments.array("y"));
    for (std::size_t axis = 0; axis < right.tensor.rank(); ++axis) {
        left = with_axis(left, left.rank());
    }
    const std::string_view names = arguments.row.names;
    return call(arguments.site, names.substr(3, names.find('.', 3) - 3), {Value::of(left), right});
}

constexpr Row simple(std::string_view names, std::string_view signature, Gives gives = Gives::same,
                     Function function = F::arithmetic, double weight = 1) {
    return row(names, signature, pointwise).costs(function, gives, weight);
}

constexpr Row maths(std::string_view names, Function function, double weight = 1,
                    std::string_view signature = of_one) {
    return simple(names, signature, Gives::floating, function, weight);
}

template <Operator Op>
constexpr Row named(std::string_view names, std::string_view spelled,
                    std::string_view signature = of_two) {
    return row(names, signature, by_name<Op>).spelled(spelled);
}

constexpr std::string_view scaled_two = "x, y|other, *, alpha=1";

constexpr std::array arithmetic_rows{
    named<Operator::add>("*add", "all: x + y").torch(scaled_two),
    named<Operator::subtract>("*subtract torch.sub", "all: x - y").torch(scaled_two),
    named<Operator::multiply>("*multiply torch.mul", "all: x * y"),
    named<Operator::divide>("*divide *true_divide torch.div", "numpy jax: x / y")
        .torch("x, y|other, *, rounding_mode=None"),
    named<Operator::floor_divide>("*floor_divide", "all: x // y"),
    named<Operator::modulo>("mod +mod *remainder", "all: x % y"),
    named<Operator::power>("power pow +power *pow", "all: x ** y").torch("x, y|exponent"),
    named<Operator::negate>("*negative torch.neg", "all: -x", of_one),
    named<Operator::less>("*less torch.lt", "all: x < y"),
    named<Operator::less_equal>("*less_equal torch.le", "all: x <= y"),
    named<Operator::greater>("*greater torch.gt", "all: x > y"),
    named<Operator::greater_equal>("*greater_equal torch.ge", "all: x >= y"),
    named<Operator::equal>("+equal torch.eq", "all: x == y"),
    named<Operator::not_equal>("*not_equal torch.ne", "all: x != y"),
    named<Operator::bit_and>("*bitwise_and", "all: x & y"),
    named<Operator::bit_or>("*bitwise_or", "all: x | y"),
    named<Operator::bit_xor>("*bitwise_xor", "all: x ^ y"),
    named<Operator::invert>("+invert *bitwise_not", "all: ~x", of_one),
    named<Operator::shift_left>("+left_shift *bitwise_left_shift", "all: x << y"),
    named<Operator::shift_right>("+right_shift *bitwise_right_shift", "all: x >> y"),
    row("np.add.outer jnp.add.outer", "x, y", ufunc_outer)
        .spelled("torch: x.reshape(x.shape + (1,) * y.ndim) + y"),
    row("np.subtract.outer jnp.subtract.outer", "x, y", ufunc_outer)
        .spelled("torch: x.reshape(x.shape + (1,) * y.ndim) - y"),
    row("np.multiply.outer jnp.multiply.outer", "x, y", ufunc_outer)
        .spelled("torch: x.reshape(x.shape + (1,) * y.ndim) * y"),
    row("np.maximum.outer jnp.maximum.outer", "x, y", ufunc_outer),
    row("np.minimum.outer jnp.minimum.outer", "x, y", ufunc_outer),

    simple("abs *abs *absolute", of_one, Gives::real),
    simple("fabs +fabs", of_one, Gives::floating).spelled("torch: torch.abs(x)"),
    simple("square *square", of_one, Gives::numeric),
    simple("sign *sign torch.sgn", of_one),
    simple("floor *floor", of_one),
    simple("ceil *ceil", of_one),
    simple("trunc *trunc np.fix torch.fix", of_one),
    row("round *round +around", "x, decimals|ndigits=0, out=None", rounded)
        .spelled("torch: torch.round(x, decimals=decimals)"),
    row("rint +rint", of_one, nearest_whole)
        .costs(F::arithmetic, Gives::floating)
        .spelled("torch: torch.round(x)"),
    simple("np.reciprocal", of_one, Gives::numeric, F::divide).spelled("all: 1 / x"),
    simple("reciprocal torch.reciprocal jnp.reciprocal", of_one, Gives::floating, F::divide)
        .spelled("all: 1 / x"),
    row("relu torch.relu F.relu jax.nn.relu", "x, inplace=False", perhaps_in_place)
        .spelled("numpy: np.maximum(x, 0); torch: torch.relu(x); jax: jax.nn.relu(x)"),
    row("conj conjugate *conj +conjugate torch.conj_physical", of_one, conjugated)
        .costs(F::arithmetic, Gives::numeric),
    simple("maximum fmax *maximum *fmax", of_two)
        .spelled("torch: torch.maximum(torch.as_tensor(x), torch.as_tensor(y))"),
    simple("minimum fmin *minimum *fmin", of_two)
        .spelled("torch: torch.minimum(torch.as_tensor(x), torch.as_tensor(y))"),
    simple("fmod *fmod", of_two, Gives::numeric, F::remainder),
    simple("copysign *copysign", of_two, Gives::floating),
    simple("+heaviside", of_two, Gives::floating, F::arithmetic, 2),
    simple("torch.heaviside", of_two, Gives::same, F::arithmetic, 2),
    row("clip clamp *clip torch.clamp", "x, min|a_min=None, max|a_max=None, out=None", clipped)
        .steps(4)
        .spelled("torch: xp.clip(x, min, max); numpy jax: $clip(x, min, max)"),
    row("torch.clamp_min", "x, min", "maximum(x, min)"),
    row("torch.clamp_max", "x, max", "minimum(x, max)"),
    row("where *where", "condition, x|input, y|other", chosen).steps(1),
    row("Tensor.where", "x, condition, y|other", chosen).spelled("all: $where(condition, x, y)"),
    row("*where", "condition", "nonzero(condition)"),
    row("torch.masked_fill", "x, mask, value", filled_where)
        .spelled("numpy jax: $where(mask, value, x)"),
    row("+select", "condlist, choicelist, default=0",
        "for k in range(len(condlist)):\n    default = where(condlist[k], choicelist[k], default)\n"
        "return default"),
    row("torch.lerp", "start, end, weight", "start + weight * (end - start)").fused(in_torch),
    row("torch.addcmul", "x, tensor1, tensor2, *, value=1", "x + tensor1 * tensor2")
        .fused(in_torch),
    row("torch.addcdiv", "x, tensor1, tensor2, *, value=1", "x + tensor1 / tensor2")
        .fused(in_torch),
    row("*nan_to_num", "x, copy=True, nan=0.0, posinf=None, neginf=None", perhaps_in_place)
        .costs(F::arithmetic, Gives::same, 4)
        .steps(15)
        .torch("x, nan=0.0, posinf=None, neginf=None"),
    row("torch.complex lax.complex", "real, imag", "real + 1j * imag").fused(in_torch),
    row("torch.polar", "abs, angle", "abs * exp(1j * angle)").fused(in_torch),

    simple("isnan *isnan", of_one, Gives::boolean),
    simple("isfinite *isfinite", of_one, Gives::boolean),
    simple("isinf *isinf", of_one, Gives::boolean),
    simple("*signbit", of_one, Gives::boolean),
    simple("logical_and *logical_and", of_two, Gives::boolean)
        .spelled("torch: torch.logical_and(torch.as_tensor(x), torch.as_tensor(y))"),
    simple("logical_or *logical_or", of_two, Gives::boolean)
        .spelled("torch: torch.logical_or(torch.as_tensor(x), torch.as_tensor(y))"),
    simple("*logical_xor", of_two, Gives::boolean)
        .spelled("torch: torch.logical_xor(torch.as_tensor(x), torch.as_tensor(y))"),
    simple("logical_not *logical_not", of_one, Gives::boolean),
    row("isclose *isclose", "a, b|other, rtol|rel_tol=1e-5, atol|abs_tol=1e-8, equal_nan=False",
        "abs(a - b) <= atol + rtol * abs(b)")
        .steps(10)
        .spelled("torch: torch.isclose(a, b, rtol, atol)"),
};

constexpr std::array maths_rows{
    maths("exp *exp", F::exp),
    maths("exp2 *exp2", F::exp),
    maths("expm1 *expm1 scipy.special.expm1", F::exp, 1.5),
    maths("sigmoid expit scipy.special.expit torch.sigmoid torch.special.expit F.sigmoid "
          "jax.nn.sigmoid jsp.special.expit",
          F::tanh, 2),
    maths("log *log", F::log),
    maths("log2 *log2", F::log),
    maths("log10 *log10", F::log),
    maths("log1p *log1p scipy.special.log1p", F::log, 1.5),
    maths("scipy.special.logit torch.logit jsp.special.logit", F::log, 1.5),
    maths("scipy.special.xlogy torch.xlogy jsp.special.xlogy", F::log, 1.2, of_two),
    maths("logaddexp *logaddexp", F::remainder, 2, of_two)
        .spelled("torch: torch.logaddexp(torch.as_tensor(x), torch.as_tensor(y))"),
    maths("sqrt *sqrt", F::sqrt),
    maths("rsqrt torch.rsqrt", F::sqrt, 1.5).spelled("numpy: 1 / np.sqrt(x); jax: lax.rsqrt(x)"),
    maths("cbrt +cbrt", F::arc).spelled("torch: torch.sign(x) * torch.abs(x) ** (1 / 3)"),
    maths("hypot *hypot", F::remainder, 1, of_two)
        .spelled("torch: torch.hypot(torch.as_tensor(x), torch.as_tensor(y))"),
    row("*float_power", of_two, wide_power).costs(F::power, Gives::floating),
    maths("sin *sin", F::trig),
    maths("cos *cos", F::trig),
    maths("tan *tan", F::arc),
    row("sinc *sinc", "x", "y = pi * where(x == 0, 1e-20, x)\nreturn sin(y) / y").fused(in_torch),
    maths("sinh *sinh", F::tanh, 2),
    maths("cosh *cosh", F::tanh, 2),
    maths("tanh *tanh F.tanh jax.nn.tanh", F::tanh),
    maths("arcsin asin *arcsin *asin", F::arc),
    maths("arccos acos *arccos *acos", F::arc),
    maths("arctan atan *arctan *atan", F::arc),
    maths("arcsinh asinh *arcsinh *asinh", F::arc),
    maths("arccosh acosh *arccosh *acosh", F::arc),
    maths("arctanh atanh *arctanh *atanh", F::arc),
    maths("arctan2 atan2 *arctan2 *atan2", F::arc, 2, of_two)
        .spelled("torch: torch.atan2(torch.as_tensor(x), torch.as_tensor(y))"),
    row("angle *angle", "x, deg=False", angle_of).costs(F::arc, Gives::real).torch("x"),
    maths("deg2rad radians *deg2rad +radians", F::arithmetic),
    maths("rad2deg degrees *rad2deg +degrees", F::arithmetic),
    maths("erf scipy.special.erf torch.erf torch.special.erf jsp.special.erf", F::erf),
    maths("erfc scipy.special.erfc torch.erfc torch.special.erfc jsp.special.erfc", F::erf),
    maths("scipy.special.ndtr torch.special.ndtr jsp.special.ndtr", F::erf, 1.2),
    maths("scipy.special.erfinv torch.erfinv torch.special.erfinv jsp.special.erfinv", F::erf, 1.5),
    maths("scipy.special.ndtri torch.special.ndtri jsp.special.ndtri", F::erf, 1.5),
    maths("gammaln lgamma scipy.special.gammaln torch.lgamma torch.special.gammaln "
          "jsp.special.gammaln",
          F::erf, 1.5),
    maths("scipy.special.gamma jsp.special.gamma", F::erf, 1.5),
    maths("scipy.special.digamma scipy.special.psi torch.digamma jsp.special.digamma", F::erf, 1.5),
    maths("scipy.special.i0 torch.i0 torch.special.i0 jsp.special.i0 jnp.i0", F::erf, 3),
    row("np.i0", "x", "scipy.special.i0(x / 1)"),
    maths("scipy.special.j0 torch.special.bessel_j0", F::erf, 2),
    maths("scipy.special.j1 torch.special.bessel_j1", F::erf, 2),
};

} // namespace

Family arithmetic_family() {
    return {"Arithmetic and comparisons", arithmetic_rows};
}

Family maths_family() {
    return {"Maths", maths_rows};
}

} // namespace gpuadvise::ops
