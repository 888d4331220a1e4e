#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// New arrays, copies and conversions.
namespace gpuadvise::ops {
namespace {

/// The type that a Python number has in a new array.
DType default_type(const Site& site, const Value& number) {
    const DType type = number.tensor.dtype;
    if (number.typed || number.is_array() || is_integral(type)) {
        return type;
    }
    return is_complex(type) ? complex_of(site.precision) : site.precision;
}

/// The shape and type of nested lists of numbers; false if they hold anything else.
bool literal_layout(const Site& site, const Value& value, std::size_t depth, Tensor& layout) {
    if (value.is_number()) {
        layout.dtype = site.promote(layout.dtype, default_type(site, value));
        return depth == layout.rank();
    }
    const auto size = static_cast<double>(value.items.size());
    if (depth == layout.rank()) {
        layout.shape.push_back(size);
    }
    return value.is_tuple() && layout.shape[depth] == size &&
           std::ranges::all_of(value.items, [&](const Value& item) {
               return literal_layout(site, item, depth + 1, layout);
           });
}

Value filled(const Arguments& arguments) {
    const Site& site = arguments.site;
    const bool like = arguments.find("a") != nullptr;
    const Tensor model = like ? arguments.array("a") : Tensor{.dtype = site.precision};
    const Shape shape =
        like && !arguments.given("shape") ? model.shape : checked_sizes(arguments, "shape");
    const Value& fill = arguments["fill_value"];
    const bool from_fill = !like && !fill.is_none() && !arguments.bare();
    const DType dtype = arguments.dtype(from_fill ? default_type(site, fill) : model.dtype);
    const bool by_columns = arguments["order"].text == "F";
    Tensor result = generated(site, F::copy, shape, dtype);
    if (by_columns) {
        result.strides = row_major(Shape(shape.rbegin(), shape.rend()));
        std::ranges::reverse(result.strides);
    }
    if (arguments.row.weight == 0 && site.runs() != Library::jax) { // only allocates
        Operation& operation = site.builder.last();
        operation.elements = operation.evaluations = operation.write_bytes = operation.rows = 0;
    }
    result.batch_wide = model.batch_wide;
    return Value::of(std::move(result));
}

Value identity_matrix(const Arguments& arguments) {
    const double rows = checked_sizes(arguments, "N").at(0);
    const Shape columns = checked_sizes(arguments, "M");
    return Value::of(generated(arguments.site, F::copy, {rows, columns.empty() ? rows : columns[0]},
                               arguments.dtype(arguments.site.precision)));
}

Value steps_of(const Arguments& arguments) {
    const Site& site = arguments.site;
    const bool from_zero = arguments.find("stop") == nullptr;
    const std::array bounds{from_zero ? Value::integer(0) : arguments["start"],
                            arguments[from_zero ? "start" : "stop"], arguments["step"]};
    const double count = std::ceil((bounds[1].number - bounds[0].number) / bounds[2].number);
    if (!all_numbers(bounds) || !std::isfinite(count)) {
        site.fail("the length of arange() depends on the data here",
                  "its arguments must be numbers or params");
    }
    const bool whole = std::ranges::all_of(
        bounds, [](const Value& bound) { return is_integral(bound.tensor.dtype); });
    return Value::of(generated(site, F::arithmetic, {std::max(0.0, count)},
                               arguments.dtype(whole ? DType::int64 : site.precision)));
}

/// `num` points of a formula.
Value spaced(const Arguments& arguments) {
    const Site& site = arguments.site;
    if (arguments["start"].tensor.rank() + arguments["stop"].tensor.rank() > 0) {
        site.fail(fmt::format("{}() is modelled between two numbers", arguments.name),
                  "write start + (stop - start) * linspace(0, 1, n)[:, None]");
    }
    Shape shape = checked_sizes(arguments, "num");
    if (arguments.name == "rfftfreq") {
        shape[0] = std::floor(shape[0] / 2) + 1;
    }
    Value points =
        Value::of(generated(site, arguments.row.function, shape, arguments.dtype(site.precision)));
    return arguments.flag("retstep") ? Value::of({points, unknown_number(DType::fp64)}) : points;
}

Value index_grid(const Arguments& arguments) {
    Shape shape = checked_sizes(arguments, "dimensions");
    shape.insert(shape.begin(), static_cast<double>(shape.size()));
    return Value::of(generated(arguments.site, F::copy, shape, arguments.dtype(DType::int64)));
}

/// The row's weight says whether it copies when nothing changes: 0 never, 1 unless copy=False.
Value converted(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Value& given = arguments.first();
    if (given.is_number() && arguments.name == "astype") {
        return call(site, name_of(arguments.dtype(given.tensor.dtype)), {given});
    }
    Tensor literal{.dtype = DType::boolean};
    if (!given.is_array() && literal_layout(site, given, 0, literal)) {
        const DType usual = literal.elements() == 0 ? site.precision : literal.dtype;
        return Value::of(generated(site, F::copy, literal.shape, arguments.dtype(usual)));
    }
    const Tensor operand = arguments.array("a");
    const DType dtype = arguments.dtype(operand.dtype);
    const bool copies =
        arguments.find("copy") != nullptr ? arguments.flag("copy") : arguments.row.weight > 0;
    if (dtype != operand.dtype || (copies && given.is_array() && site.runs() != Library::jax) ||
        (copies && arguments.bare())) {
        return Value::of(site.builder.map(F::copy, operand, dtype));
    }
    return Value::of(operand);
}

Value copied(const Arguments& arguments) {
    if (!arguments.first().is_array() && arguments.site.method) {
        return arguments.first(); // a list's copy
    }
    const Tensor operand = arguments.array("a");
    const bool keeps_order =
        arguments.library == Library::torch || arguments.site.module == "numpy";
    return Value::of(keeps_order ? arguments.site.builder.map(F::copy, operand, operand.dtype)
                                 : arguments.site.builder.copy(operand, operand.dtype));
}

Value made_contiguous(const Arguments& arguments) {
    const Site& site = arguments.site;
    const bool by_columns = arguments.name == "asfortranarray";
    const Tensor operand = by_columns ? reversed_axes(arguments.array("a")) : arguments.array("a");
    const DType dtype = arguments.dtype(operand.dtype);
    const Tensor result = operand.contiguous() && dtype == operand.dtype
                              ? as_view(site, operand).tensor
                              : site.builder.copy(operand, dtype);
    return Value::of(by_columns ? reversed_axes(result) : result);
}

/// x.float(), np.float32(x)
Value cast_by_name(const Arguments& arguments) {
    const std::string_view name = arguments.name;
    const DType dtype =
        name == "float"
            ? DType::fp32
            : (has_word("int intc", name)
                   ? DType::int32
                   : dtype_named(name == "byte" ? "uint8" : name).value_or(DType::int64));
    Value given = arguments.first();
    if (given.is_number()) {
        given.number = is_integral(dtype) ? std::trunc(given.number) : given.number;
        given.tensor.dtype = dtype;
        given.typed = true;
        return given;
    }
    return arguments.run("asarray(a, dtype)", {{"dtype", Value::type(dtype)}});
}

constexpr std::string_view by_sizes = "*shape|size, dtype=None";
constexpr std::string_view by_model = "a, dtype=None, *, shape=None";
constexpr std::string_view as_zeros =
    "numpy jax: $zeros(result_shape, result_dtype); "
    "torch: torch.zeros(result_shape, dtype=result_dtype, device=xp.place)";
constexpr std::string_view as_ones =
    "numpy jax: $ones(result_shape, result_dtype); "
    "torch: torch.ones(result_shape, dtype=result_dtype, device=xp.place)";
constexpr std::string_view as_empty =
    "numpy jax: $empty(result_shape, result_dtype); "
    "torch: torch.empty(result_shape, dtype=result_dtype, device=xp.place)";
constexpr std::string_view as_full =
    "numpy jax: $full(result_shape, fill_value, result_dtype); "
    "torch: torch.full(result_shape, fill_value, dtype=result_dtype, device=xp.place)";
constexpr std::string_view as_array_of = "numpy jax: $asarray(a, result_dtype); torch: "
                                         "torch.as_tensor(a, dtype=result_dtype, device=xp.place)";

/// NumPy takes a type after the shape, and PyTorch more sizes.
constexpr Row fresh(std::string_view names, std::string_view spelled, double writes = 1) {
    return row(names, "shape|size, dtype: dtype=None, order='C'", filled)
        .torch(by_sizes)
        .costs(F::copy, Gives::same, writes)
        .spelled(spelled);
}

constexpr Row aliasing(std::string_view names, std::string_view signature) {
    return row(names, signature, converted).costs(F::copy, Gives::same, 0).spelled(as_array_of);
}

constexpr std::array creation_rows{
    fresh("zeros *zeros", as_zeros),
    fresh("ones *ones", as_ones),
    fresh("empty *empty np.ndarray", as_empty, 0),
    row("full *full", "shape|size, fill_value, dtype=None, order='C'", filled).spelled(as_full),
    row("zeros_like *zeros_like", by_model, filled).steps(1).spelled(as_zeros),
    row("ones_like *ones_like", by_model, filled).steps(1).spelled(as_ones),
    row("empty_like *empty_like", by_model, filled)
        .costs(F::copy, Gives::same, 0)
        .spelled(as_empty),
    row("full_like *full_like", "a, fill_value, dtype=None, *, shape=None", filled)
        .steps(1)
        .spelled(as_full),
    row("Tensor.new_zeros", "a, *shape|size, dtype=None", filled).spelled(as_zeros),
    row("Tensor.new_ones", "a, *shape|size, dtype=None", filled).spelled(as_ones),
    row("Tensor.new_empty", "a, *shape|size, dtype=None", filled)
        .costs(F::copy, Gives::same, 0)
        .spelled(as_empty),
    row("Tensor.new_full", "a, shape|size, fill_value, *, dtype=None", filled).spelled(as_full),
    row("eye *eye", "N|n, M|m=None, k=0, dtype=None", identity_matrix)
        .spelled("numpy jax: $eye(*result_shape, k=k, dtype=result_dtype); "
                 "torch: torch.eye(*result_shape, dtype=result_dtype, device=xp.place)"),
    row("identity +identity", "N|n, dtype=None", identity_matrix)
        .spelled("numpy jax: $eye(N, dtype=result_dtype); torch: torch.eye(N, dtype=result_dtype, "
                 "device=xp.place)"),
    row("np.tri", "N, M=None, k=0, dtype=None", identity_matrix).steps(8),
    row("jnp.tri", "N, M=None, k=0, dtype='float32'", identity_matrix),
    row("arange *arange", "start, stop|end=None, step=1, dtype=None", steps_of)
        .spelled("numpy jax: $arange(start, stop, step, dtype=result_dtype); torch: torch.arange("
                 "*((0, start) if stop is None else (start, stop)), step, dtype=result_dtype, "
                 "device=xp.place)"),
    row("linspace *linspace",
        "start, stop|end, num|steps=50, endpoint=True, retstep=False, dtype=None", spaced)
        .steps(4)
        .spelled("numpy jax: $linspace(start, stop, result_shape[0], endpoint=endpoint, "
                 "retstep=retstep, dtype=result_dtype); "
                 "torch: torch.linspace(start, stop, result_shape[0], dtype=result_dtype, "
                 "device=xp.place)"),
    row("*logspace +geomspace",
        "start, stop|end, num|steps=50, *, endpoint=True, base=10.0, dtype=None", spaced)
        .costs(F::power)
        .steps(8)
        .spelled("torch: torch.logspace(start, stop, num, dtype=result_dtype, device=xp.place)"),
    row("fftfreq *fft.fftfreq", "num|n, d=1.0", spaced)
        .steps(5)
        .spelled("torch: torch.fft.fftfreq(num, d, dtype=result_dtype, device=xp.place)"),
    row("rfftfreq *fft.rfftfreq", "num|n, d=1.0", spaced)
        .steps(3)
        .spelled("torch: torch.fft.rfftfreq(num, d, dtype=result_dtype, device=xp.place)"),
    row("+hanning +hamming +blackman +bartlett torch.hann_window torch.hamming_window "
        "scipy.signal.windows.hann scipy.signal.windows.hamming",
        "num|M, sym|periodic=True, *, dtype=None", spaced)
        .costs(F::trig)
        .steps(8)
        .spelled("numpy jax: $hanning(num); torch: torch.hann_window(num, dtype=result_dtype, "
                 "device=xp.place)"),
    row("+indices", "dimensions, dtype=None", index_grid).steps(6),
    row("*vander", "x, N=None, increasing=False",
        "cumprod(broadcast_to(x[:, None], (len(x), len(x) if N is None else N)), 1, dtype=(x + "
        "arange(1)).dtype)")
        .steps(6),

    row("astype +astype", "a, dtype, *, copy=None, order=None", converted)
        .spelled("numpy jax: a.astype(result_dtype); torch: a.to(result_dtype)"),
    row("+array torch.tensor Tensor.new_tensor", "a|data, dtype=None, *, copy=None, order=None",
        converted)
        .spelled("numpy jax: $array(a, result_dtype); "
                 "torch: torch.as_tensor(a, dtype=result_dtype, device=xp.place).clone()"),
    aliasing("asarray *asarray np.asanyarray torch.as_tensor torch.from_numpy",
             "a|data, dtype=None, *, copy=None, order=None"),
    aliasing("to type .to .type", "a, dtype: dtype, *, copy=None"),
    row(".to", "a, other: array", "asarray(a, other.dtype)"),
    aliasing(".to", "a, device=None, dtype=None, *, copy=None"),
    row("Tensor.type_as", "a, other", "asarray(a, other.dtype)"),
    row(".float .double .half .bfloat16 .long .int .short .byte .bool .cfloat .cdouble", "a",
        cast_by_name)
        .spelled("all: -"),
    row("float16 float32 float64 bfloat16 complex64 complex128 int8 int16 int32 int64 uint8 uint16 "
        "uint32 uint64 fp16 fp32 fp64 bf16 np.bool_ np.intp np.intc np.double np.single",
        "a", cast_by_name)
        .spelled("all: -"),
    row("copy clone +copy torch.clone", "a, order=None", copied)
        .spelled("numpy jax: a.copy(); torch: a.clone()"),
    row("ascontiguousarray contiguous np.ascontiguousarray Tensor.contiguous np.asfortranarray",
        "a, dtype=None", made_contiguous)
        .spelled("torch: a.contiguous(); jax: a"),
};

} // namespace

Tensor generated(const Site& site, Function function, const Shape& shape, DType dtype) {
    site.check_size(shape);
    return site.builder.map(function, {}, shape, dtype, dtype);
}

Shape checked_sizes(const Arguments& arguments, std::string_view parameter) {
    Shape shape = arguments.sizes(parameter);
    const bool single = has_word("N num", parameter);
    if (std::ranges::any_of(shape, [](double size) { return size < 0; }) ||
        (single && shape.size() != 1)) {
        arguments.site.fail(fmt::format("{} is not a size", shape_text(shape)),
                            fmt::format("{}() takes sizes of 0 or more", arguments.name));
    }
    return shape;
}

Tensor as_array(const Site& site, const Value& value) {
    if (value.is == Value::Is::range) {
        return call(site, "arange", value.items).tensor;
    }
    if ((!value.is_tuple() && !value.is_number()) || value.text == "values indices") {
        return site.dense(value);
    }
    Tensor literal{.dtype = DType::boolean};
    if (literal_layout(site, value, 0, literal)) {
        return generated(site, F::copy, literal.shape,
                         literal.elements() == 0 ? DType::int64 : literal.dtype);
    }
    std::vector<Tensor> parts;
    parts.reserve(value.items.size());
    for (const Value& item : value.items) {
        parts.push_back(as_array(site, item));
    }
    return joined(site, parts, 0, true);
}

Family creation_family() {
    return {"New arrays, copies and types", creation_rows};
}

} // namespace gpuadvise::ops
