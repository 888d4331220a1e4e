#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

// Indexed reads and writes, by name.
namespace gpuadvise::ops {
namespace {

Value whole_axis() {
    return {.is = Value::Is::slice, .items = {{}, {}, {}}};
}

/// The subscript that has `index` at one axis.
std::vector<Value> index_at(const Arguments& arguments, const Tensor& operand) {
    std::vector<Value> indices(arguments.axis(operand.rank()).value_or(0), whole_axis());
    const Value& index = arguments["index"];
    indices.push_back(index.is_tuple() ? Value::of(arguments.array("index")) : index);
    return indices;
}

Value taken(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor given = arguments.array("a");
    const Tensor operand = arguments.find("axis") != nullptr ? given : flattened(site, given);
    Value result = subscript(site, Value::of(operand), index_at(arguments, operand));
    return result.tensor.buffer == operand.buffer
               ? Value::of(site.builder.copy(result.tensor, operand.dtype))
               : result;
}

/// One lookup for each element of the index, which ranges over one axis.
Work along_index(const Arguments& arguments, Kind kind, const Tensor& operand, const Tensor& index,
                 const Shape& shape) {
    const std::size_t axis = arguments.axis(operand.rank()).value_or(0);
    if (index.rank() != operand.rank() || operand.rank() == 0 || !is_integral(index.dtype)) {
        arguments.site.fail(fmt::format("indices of shape {} do not fit shape {}",
                                        shape_text(index.shape), shape_text(operand.shape)),
                            "they must be integers, with as many axes as the array");
    }
    return {.kind = kind,
            .dtype = operand.dtype,
            .elements = product(shape),
            .indexed = true,
            .length = std::max(1.0, operand.elements()),
            .lookups = product(shape),
            .table_bytes =
                product(std::span(operand.shape).subspan(axis)) * bytes_of(operand.dtype)};
}

Value taken_along(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor given = arguments.array("a");
    const Tensor operand = arguments.find("axis") != nullptr ? given : flattened(site, given);
    const Tensor asked = arguments.array("index");
    const Tensor index = arguments.find("axis") != nullptr ? asked : flattened(site, asked);
    Shape shape = index.shape;
    if (arguments.name != "gather" && index.rank() == operand.rank() && index.rank() > 0) {
        shape = site.broadcast(
            shape, narrowed(operand, arguments.axis(shape.size()).value_or(0), 1).shape);
    }
    Work work = along_index(arguments, Kind::gather, operand, index, shape);
    if (site.runs() == Library::numpy) { // which makes an index array for every other axis
        work.strided = work.elements * static_cast<double>(operand.rank());
    }
    const std::array operands{&operand, &index};
    Tensor result = site.builder.routine(work, operands, shape, operand.dtype);
    Access& table = site.builder.last().reads.front();
    table.bytes = std::min(table.bytes, result.bytes());
    return Value::of(std::move(result));
}

/// PyTorch's x.scatter() works on a copy, and x.scatter_() and NumPy's functions in place.
Tensor target_of(const Arguments& arguments) {
    const Tensor operand = arguments.array("a");
    const bool in_place = arguments.in_place || arguments.name.starts_with("put");
    return in_place ? operand : arguments.site.builder.copy(operand, operand.dtype);
}

Value scattered_along(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor target = target_of(arguments);
    const Tensor index = arguments.array("index");
    std::vector<const Tensor*> operands{&index};
    if (arguments["values"].is_array()) {
        operands.push_back(&site.dense(arguments["values"]));
    }
    Work work = along_index(arguments, Kind::scatter, target, index, index.shape);
    work.flops = has_word("scatter put_along_axis", arguments.name) ? 0 : work.elements;
    site.builder.routine(work, operands, index.shape, target.dtype);
    site.builder.last().write_bytes = std::min(site.builder.last().write_bytes, target.bytes());
    return Value::of(site.builder.write_into(target));
}

Value scattered_at_axis(const Arguments& arguments) {
    const Tensor target = target_of(arguments);
    return Value::of(assign(arguments.site, target, index_at(arguments, target),
                            arguments["values"], arguments.name == "index_add"));
}

/// np.add.at, and the copying scatter_add and index_put.
Value scattered(const Arguments& arguments) {
    const Tensor target = arguments.name == "at" ? arguments.array("a") : target_of(arguments);
    const bool sets = arguments.name == "index_put" && !arguments.flag("accumulate");
    return Value::of(
        assign(arguments.site, target, {&arguments["index"], 1}, arguments["values"], !sets));
}

/// JAX's x.at[i].set(v)
Value functional_update(const Arguments& arguments) {
    const Value& at = arguments.first();
    if (at.is != Value::Is::at) {
        fail_unknown(arguments.site, arguments.name);
    }
    if (arguments.name == "get") {
        return subscript(arguments.site, Value::of(at.tensor), at.items);
    }
    return Value::of(
        assign(arguments.site, at.tensor, at.items, arguments["values"], arguments.name != "set"));
}

Value true_positions(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    const Tensor mask = operand.dtype == DType::boolean
                            ? operand
                            : site.builder.map(F::arithmetic, operand, DType::boolean);
    const double count =
        arguments.find("size") != nullptr ? arguments.whole("size") : count_true(site, mask);
    const auto rank = static_cast<double>(arguments.name == "flatnonzero" ? 1 : operand.rank());
    Tensor all = gathered(site, mask, {}, {count, rank}, DType::int64, 0);
    if (arguments.name == "argwhere" ||
        (arguments.library == Library::torch && !arguments.flag("as_tuple"))) {
        return Value::of(std::move(all));
    }
    all = narrowed(all, 1, 1);
    all.shape = {count};
    all.strides = {std::max(1.0, rank)};
    return arguments.name == "flatnonzero"
               ? Value::of(all)
               : Value::of(std::vector<Value>(operand.rank(), Value::of(all)));
}

Value diagonal_filled(const Arguments& arguments) {
    const Site& site = arguments.site;
    Tensor whole = arguments.array("a");
    const Tensor line = diagonal_of(whole, 0, 0, site.axis(Value::integer(1), whole.rank()));
    whole.buffer = assign(site, line, {}, arguments["val"], false).buffer;
    return Value::of(std::move(whole));
}

Value triangle(const Arguments& arguments) {
    const Tensor operand = arguments.array("m");
    const std::array operands{&operand};
    const Shape shape = operand.rank() == 1 ? Shape(2, operand.shape[0]) : operand.shape;
    Tensor result =
        arguments.site.builder.map(F::select, operands, shape, operand.dtype, operand.dtype);
    arguments.site.builder.last().indexed = true;
    return Value::of(std::move(result));
}

Value triangle_indices(const Arguments& arguments) {
    const double rows = std::max(0.0, arguments.whole("n"));
    const double columns =
        arguments.find("m") != nullptr ? std::max(0.0, arguments.whole("m")) : rows;
    const bool upper = arguments.name.starts_with("triu");
    // Row i has clamp(i + k + 1, 0, columns) entries up to diagonal k.
    const double k = arguments.whole("k") - (upper ? 1 : 0);
    const auto ramp = [](double top) { return top > 0 ? top * (top + 1) / 2 : 0; };
    const double lower = ramp(rows + k) - ramp(k) - ramp(rows + k - columns) + ramp(k - columns);
    const double count = upper ? rows * columns - lower : lower;
    Value both = Value::of(generated(arguments.site, F::select, {2, count}, DType::int64));
    return arguments.library == Library::torch ? both : Value::of(unpack(arguments.site, both, 2));
}

constexpr std::array gather_rows{
    row("take *take", "a, index|indices, axis=None, out=None, mode=None", taken)
        .spelled("torch: a.ravel()[index] if axis is None else a[(slice(None),) * ((axis or 0) % "
                 "a.ndim) + (index,)]"),
    row("torch.index_select", "a, axis, index", taken).spelled("numpy jax: $take(a, index, axis)"),
    row("+take_along_axis torch.take_along_dim", "a|arr, index|indices, axis=-1", taken_along)
        .torch("a, index|indices, axis=None")
        .steps(20)
        .spelled("torch: torch.take_along_dim(a, index, axis)"),
    row("torch.gather", "a, axis, index", taken_along)
        .spelled("numpy jax: $take_along_axis(a, index, axis)"),
    row("torch.masked_select", "a, mask", "a[broadcast_to(mask, a.shape)]"),
    row("+extract", "condition, a", "ravel(a)[ravel(condition)]"),
    row("+compress", "condition, a, axis=None", "take(a, flatnonzero(condition), axis)"),
    row("ndarray.compress", "a, condition, axis=None", "take(a, flatnonzero(condition), axis)"),
    row("+nonzero", "a, *, size=None, fill_value=None", true_positions)
        .spelled("torch: torch.nonzero(a, as_tuple=True)"),
    row("torch.nonzero", "a, *, as_tuple=False", true_positions)
        .spelled("numpy jax: $nonzero(a) if as_tuple else $argwhere(a)"),
    row("*argwhere", "a", true_positions),
    row("+flatnonzero", "a", true_positions),
    row("*unravel_index", "index, shape",
        "found = ()\nfor size in shape[::-1]:\n    found = (index % size,) + found\n    index = "
        "index // size\nreturn found"),
    row("np.add.at np.subtract.at np.multiply.at np.maximum.at np.minimum.at", "a, index, values",
        scattered)
        .spelled("all: xp.add_at(a, index, values)"),
    row("torch.scatter torch.scatter_add torch.scatter_reduce",
        "a, axis, index, values|value|src, reduce=None, *, include_self=True", scattered_along),
    row("scatter_add", "a, index, values", scattered)
        .spelled("numpy: xp.add_at(a.copy(), index, values); torch: xp.add_at(a.clone(), index, "
                 "values); "
                 "jax: a.at[index].add(values)"),
    row("np.put_along_axis", "a|arr, index|indices, values, axis", scattered_along),
    row("torch.index_add torch.index_copy torch.index_fill",
        "a, axis, index, values|value|source, *, alpha=1", scattered_at_axis),
    row("torch.index_put", "a, index|indices, values, accumulate=False", scattered),
    row("np.put", "a, index, values", "a.reshape(-1)[index] = values"),
    row("np.putmask", "a, mask, values", "a[...] = where(mask, values, a)").fused(in_numpy),
    row("np.copyto Tensor.copy_", "a|dst, src", "a[...] = src\nreturn a"),
    row("ndarray.fill Tensor.fill_", "a, value", "a[...] = value\nreturn a"),
    row("Tensor.zero_", "a", "a[...] = 0\nreturn a"),
    row("np.fill_diagonal Tensor.fill_diagonal_", "a, val|fill_value, wrap=False", diagonal_filled)
        .steps(3),
    row("jnp.ndarray.at.set jnp.ndarray.at.add jnp.ndarray.at.subtract jnp.ndarray.at.multiply "
        "jnp.ndarray.at.mul jnp.ndarray.at.divide jnp.ndarray.at.min jnp.ndarray.at.max",
        "a, values, *, mode=None", functional_update)
        .spelled("all: -"),
    row("jnp.ndarray.at.get", "a, *, mode=None, fill_value=None", functional_update)
        .spelled("all: -"),
    row("jax.ops.segment_sum", "data, index|segment_ids, num_segments",
        "scatter_add(zeros((num_segments,) + data.shape[1:], data.dtype), index, data)"),
    row("torch.diag", "v, k|diagonal=0", "copy(diagonal(v, k)) if v.ndim == 2 else np.diag(v, k)"),
    row("+diag", "v, k=0",
        "if v.ndim == 2:\n    return diagonal(v, k)\n"
        "matrix = zeros((len(v) + abs(k), len(v) + abs(k)), v.dtype)\n"
        "diagonal(matrix, k)[...] = v\nreturn matrix")
        .steps(4),
    row("torch.diag_embed", "v",
        "matrix = zeros(v.shape + v.shape[-1:], v.dtype)\n"
        "diagonal(matrix, 0, -2, -1)[...] = v\nreturn matrix"),
    row("triu *triu", "m, k|diagonal=0", triangle).steps(10),
    row("tril *tril", "m, k|diagonal=0", triangle).steps(10),
    row("*triu_indices *tril_indices", "n, k=0, m=None", triangle_indices)
        .torch("n|row, m|col, k|offset=0")
        .steps(20),
    row("+diag_indices", "n", "(arange(n),) * 2"),
    row("+diag_indices_from", "a", "(arange(len(a)),) * a.ndim"),
};

} // namespace

Family gathers_family() {
    return {"Indexed reads and writes", gather_rows};
}

} // namespace gpuadvise::ops
