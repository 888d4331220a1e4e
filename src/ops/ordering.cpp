#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// Sorting, selecting, searching and counting.
namespace gpuadvise::ops {
namespace {

/// Quickselect makes about as many comparisons as this many levels of a sort.
constexpr double selection_levels = 7;

/// On a CPU, PyTorch keeps a few largest values in a heap, and sorts many integers by their digits.
double comparisons(const Site& site, const Work& work, bool selects, std::optional<double> kept) {
    const double levels = std::log2(work.length + 1);
    const bool torch = site.runs() == Library::torch;
    if (torch && kept) {
        constexpr double heap_levels = 0.6;
        return work.elements * std::min(levels, heap_levels + levels * *kept / work.length);
    }
    if (torch && is_integral(work.dtype) && work.length == work.elements) {
        constexpr double least_by_digits = 32768;
        constexpr double digit_levels = 1.5; // on every thread
        return std::min(work.elements, least_by_digits) *
                   std::min(levels, std::log2(least_by_digits)) +
               std::max(0.0, work.elements - least_by_digits) * digit_levels;
    }
    return work.elements * (selects ? std::min(levels, selection_levels) : levels);
}

/// A radix sort holds second copies of the keys, and arrays of positions. CuPy sorts rows in
/// pieces.
double sort_workspace(const Site& site, const Work& work) {
    constexpr double piece = 0x1p22;
    const bool in_pieces = site.runs() == Library::numpy && !work.with_indices;
    const double at_once =
        in_pieces ? std::min(work.elements, std::max(piece, work.length)) : work.elements;
    return at_once * (bytes_of(work.dtype) + 3 * bytes_of(DType::int64));
}

/// Sorts or partitions along the parameter "axis"; None flattens.
Tensor ordered(const Arguments& arguments, const Tensor& given, bool positions, bool selects,
               std::optional<double> kept = std::nullopt) {
    const Site& site = arguments.site;
    const std::optional<std::size_t> named = arguments.axis(given.rank());
    const Tensor operand = named ? given : flattened(site, given);
    Work work = work_along(Kind::sort, operand, named.value_or(0));
    work.flops = comparisons(site, work, selects, kept);
    work.with_indices = positions;
    work.workspace = sort_workspace(site, work);
    Shape shape = operand.shape;
    double& length = shape[named.value_or(0)];
    if (kept && (*kept < 0 || *kept > length)) {
        site.fail(fmt::format("cannot take {} of {} elements", *kept, length),
                  "check k and the axis");
    }
    length = kept.value_or(length);
    const std::array operands{&operand};
    const DType index = selects && arguments.library == Library::jax ? DType::int32 : DType::int64;
    return site.builder.routine(work, operands, shape, positions ? index : operand.dtype);
}

Value sorting(const Arguments& arguments) {
    Value result =
        Value::of(ordered(arguments, arguments.array("a"), arguments.name.starts_with("arg"),
                          arguments.name.ends_with("partition")));
    if (arguments.name == "sort" && arguments.bare()) {
        result.text = arguments.written("dim") ? "pair" : "values";
    }
    return result;
}

Value sorting_pair(const Arguments& arguments) {
    return with_positions(arguments.site, sorting(arguments).tensor);
}

Value sorting_in_place(const Arguments& arguments) {
    return arguments.written("dim")
               ? sorting_pair(arguments)
               : store_in(arguments.site, arguments.array("a"), sorting(arguments));
}

Value top_k(const Arguments& arguments) {
    return with_positions(arguments.site, ordered(arguments, arguments.array("a"), false, true,
                                                  arguments.whole("k")));
}

/// Medians and quantiles. NumPy partitions, and the others sort.
Value order_statistic(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    const std::vector<bool> axes = reduced_axes(arguments, operand.rank());
    const bool quantiles = arguments.find("q") != nullptr;
    const Value& q = arguments["q"];
    Shape shape = q.is_tuple() ? Shape{static_cast<double>(q.items.size())} : q.tensor.shape;
    Work work = work_along(Kind::sort, operand, std::nullopt);
    work.length = 1;
    for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
        if (axes[axis] && std::ranges::count(axes, true) == 1) {
            work = work_along(Kind::sort, operand, axis);
        } else if (axes[axis]) {
            work.length *= std::max(1.0, operand.shape[axis]);
            work.outer = std::max(1.0, work.elements / work.length);
        }
        if (!axes[axis] || arguments.flag("keepdims")) {
            shape.push_back(axes[axis] ? 1 : operand.shape[axis]);
        }
    }

    // NumPy's partition around several positions is scalar code, where its sort is vector code.
    work.with_indices = site.runs() == Library::numpy;
    work.flops = comparisons(site, work, site.runs() == Library::numpy, std::nullopt);
    work.workspace = sort_workspace(site, work);
    const std::array operands{&operand};
    const Tensor partitioned = site.builder.routine(work, operands, operand.shape, operand.dtype);
    const bool picks = arguments.library == Library::torch && !quantiles;
    DType dtype = picks ? operand.dtype : mean_type(site, operand.dtype);
    if (site.types() == Library::numpy && quantiles && !q.is_number()) {
        dtype = promote(dtype, q.is_array() ? q.tensor.dtype : DType::fp64);
    }
    const Tensor result = gathered(site, partitioned, {}, shape, dtype, product(shape));
    return picks && arguments.find("axis") != nullptr ? with_positions(site, result)
                                                      : Value::of(result);
}

Value distinct_values(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor given = arguments.array("a");
    const std::optional<std::size_t> axis = arguments.axis(given.rank());
    const bool inverse = arguments.flag("return_inverse");
    const bool positions = inverse || arguments.flag("return_index");
    const Tensor sorted = arguments.name == "unique_consecutive"
                              ? (axis ? given : flattened(site, given))
                              : ordered(arguments, given, false, false);
    const Tensor order = positions && arguments.name == "unique"
                             ? with_positions(site, sorted).items[1].tensor
                             : sorted;
    const std::array neighbours{&sorted};
    const Tensor starts = site.builder.map(
        F::arithmetic, neighbours, {sorted.shape[axis.value_or(0)]}, sorted.dtype, DType::boolean);
    const Value* size = arguments.find("size");
    const double count = size != nullptr ? arguments.whole("size") : count_true(site, starts);
    const std::array mask{&starts};
    std::vector<Value> results{Value::of(gathered(
        site, sorted, mask, narrowed(sorted, axis.value_or(0), count).shape, given.dtype, 0))};
    if (arguments.flag("return_index")) {
        results.push_back(Value::of(gathered(site, order, mask, {count}, DType::int64, 0)));
    }
    if (inverse) {
        const Tensor numbers = call(site, "cumsum", {Value::of(starts)}).tensor;
        const std::array places{&order};
        results.push_back(
            Value::of(gathered(site, numbers, places, axis ? starts.shape : given.shape,
                               DType::int64, starts.elements())));
    }
    if (arguments.flag("return_counts")) {
        results.push_back(Value::of(gathered(site, starts, {}, {count}, DType::int64, 0)));
    }
    return results.size() == 1 ? results.front() : Value::of(std::move(results));
}

/// A binary search for each of `values`. Its first levels stay in the cache.
Tensor searched(const Site& site, const Tensor& table, const Tensor& values, DType dtype) {
    if (table.rank() == 0) {
        site.fail("a search needs an array with an axis", "give the sorted array first");
    }
    const double levels = std::log2(table.shape.back() + 1);
    if (site.runs() == Library::jax) { // which takes all the values through one level at a time
        Work work = work_along(Kind::scan, values, std::nullopt);
        work.flops = work.elements *= levels;
        work.helpers = 2 * std::ceil(levels);
        const std::array operands{&table, &values};
        return site.builder.routine(work, operands, values.shape, dtype);
    }
    constexpr double cached_levels = 12;
    constexpr double selects_a_level = 6; // a load that waits for a mispredicted branch
    const std::array operands{&values};
    Tensor result = gathered(site, table, operands, values.shape, dtype,
                             values.elements() * std::max(1.0, levels - cached_levels));
    Operation& operation = site.builder.last();
    operation.dtype = table.dtype;
    operation.function = F::select;
    operation.flops = values.elements() * levels;
    operation.evaluations = operation.flops * selects_a_level;
    return result;
}

Value search_rule(const Arguments& arguments) {
    const bool narrow = arguments.library == Library::jax || arguments.flag("out_int32");
    return Value::of(searched(arguments.site, arguments.array("a"), arguments.array("v"),
                              narrow ? DType::int32 : DType::int64));
}

Value interpolation(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor values = arguments.array("fp");
    const Tensor places = arguments.array("x");
    const DType dtype = site.types() == Library::numpy
                            ? promote(values.dtype, DType::fp64)
                            : inexact(site, site.promote(values.dtype, places.dtype));
    const Tensor found = searched(site, arguments.array("xp"), places, DType::int64);
    const std::array operands{&found, &places};
    Tensor result = gathered(site, values, operands, places.shape, dtype, places.elements());
    site.builder.last().function = F::divide;
    site.builder.last().evaluations = places.elements();
    return Value::of(std::move(result));
}

Tensor counted(const Site& site, const Tensor& positions, const Value& weights, Shape bins,
               DType dtype) {
    std::vector<const Tensor*> operands{&positions};
    if (!weights.is_none()) {
        operands.push_back(&site.dense(weights));
        static_cast<void>(site.broadcast(positions.shape, weights.tensor.shape));
    }
    const Work work{.kind = Kind::histogram,
                    .dtype = dtype,
                    .elements = positions.elements(),
                    .flops = positions.elements(),
                    .length = std::max(1.0, product(bins)),
                    .lookups = positions.elements(),
                    .table_bytes = product(bins) * bytes_of(dtype)};
    return site.builder.routine(work, operands, std::move(bins), dtype);
}

Value bin_counts(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor positions = arguments.array("index");
    if (!is_integral(positions.dtype) || positions.rank() != 1) {
        site.fail(fmt::format("bincount() needs a vector of integers, not {} of shape {}",
                              name_of(positions.dtype), shape_text(positions.shape)),
                  "add .astype(int64) or .ravel()");
    }
    // Without a length, the bins are a share of the indices: as in an `index` array, all of them.
    const std::string_view length = arguments.find("length") != nullptr ? "length" : "minlength";
    const double bins = arguments.given(length)
                            ? arguments.whole(length)
                            : std::round(positions.elements() * site.caller->share(site, 1));
    const Value& weights = arguments["weights"];
    DType dtype = weights.is_none() ? DType::int64 : weights.tensor.dtype;
    dtype = arguments.bare() && !weights.is_none() ? floating(dtype) : dtype;
    const bool keeps_fp32 =
        arguments.library == Library::torch && weights.tensor.dtype == DType::fp32;
    if (!weights.is_none() && !arguments.bare() && arguments.library != Library::jax &&
        !keeps_fp32) {
        dtype = DType::fp64;
    }
    return Value::of(counted(site, positions, weights, {std::max(1.0, bins)}, dtype));
}

/// The bin of each value, and the edges. Equal bins are found by arithmetic, in several passes.
std::pair<Tensor, Tensor> binned(const Arguments& arguments, const Tensor& values,
                                 const Value& bins) {
    const Site& site = arguments.site;
    if (!bins.is_number()) {
        Tensor edges = as_array(site, bins);
        if (arguments.library == Library::jax) { // which converts them to the type of the data
            const Value& weights = arguments["weights"];
            const DType type =
                inexact(site, weights.is_array() ? site.promote(values.dtype, weights.tensor.dtype)
                                                 : values.dtype);
            edges = type == edges.dtype ? edges : site.builder.copy(edges, type);
        }
        return {searched(site, edges, values, DType::int64), edges};
    }
    if (arguments.find("range") == nullptr && !arguments.given("max")) {
        call(site, "amin", {Value::of(values)});
        call(site, "amax", {Value::of(values)});
        site.builder.wait();
    }
    const bool in_fp64 = arguments.name == "histogram2d" && arguments.library == Library::numpy;
    DType dtype = mean_type(site, in_fp64 ? DType::fp64 : values.dtype);
    if (arguments.library == Library::jax && arguments["weights"].is_array()) {
        dtype = site.promote(dtype, arguments["weights"].tensor.dtype);
    }
    const std::array operands{&values};
    constexpr double numpy_passes = 30; // range tests, scaling, and corrections against the edges
    const Tensor edges =
        generated(site, F::arithmetic, {std::max(1.0, site.whole(bins, "bins")) + 1}, dtype);
    if (site.runs() == Library::jax) {
        return {searched(site, edges, values, DType::int64), edges};
    }
    return {site.builder.map(F::arithmetic, operands, values.shape, dtype, DType::int64,
                             site.runs() == Library::numpy ? numpy_passes : 2),
            edges};
}

Value histogram_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const bool plane = arguments.name == "histogram2d";
    const Value& bins = arguments["bins"];
    const Tensor values = arguments.array("a");
    std::vector<Value> results(1);
    Shape shape;
    Tensor positions;
    for (std::size_t axis = 0; axis < (plane ? 2U : 1U); ++axis) {
        auto [found, edges] = binned(arguments, axis == 0 ? values : arguments.array("y"),
                                     plane && bins.items.size() == 2 ? bins.items[axis] : bins);
        shape.push_back(std::max(1.0, edges.elements() - 1));
        results.push_back(Value::of(std::move(edges)));
        positions = std::move(found);
    }
    const Value& weights = arguments["weights"];
    DType dtype = weights.is_none() ? DType::int64 : weights.tensor.dtype;
    if (arguments.library != Library::numpy && (!plane || arguments.flag("density"))) {
        dtype = inexact(site, site.promote(values.dtype, weights.is_none() ? values.dtype : dtype));
    } else if (arguments.library == Library::numpy && (plane || arguments.flag("density"))) {
        dtype = DType::fp64;
    }
    results.front() = Value::of(counted(site, positions, weights, shape, dtype));
    return arguments.name == "histc" ? results.front()
                                     : Value::named("hist bin_edges", std::move(results));
}

constexpr std::string_view sort_options =
    "a, axis=-1, kind=None, order=None, *, stable=None, descending=False";
constexpr std::string_view torch_sort_options = "a, axis=-1, descending=False, *, stable=False";
constexpr std::string_view median_options =
    "a, axis=None, out=None, overwrite=False, keepdims=False";
constexpr std::string_view quantile_options =
    "a, q, axis=None, out=None, *, method|interpolation='linear', keepdims=False";

constexpr std::array ordering_rows{
    row("sort +sort Array.sort", sort_options, sorting)
        .spelled("numpy jax: $sort(a, axis); torch: torch.sort(a.ravel() if axis is None else a, "
                 "axis or 0).values"),
    row("ndarray.sort", sort_options, sorting_in_place).spelled("numpy jax: $sort(a, axis)"),
    row("torch.sort", torch_sort_options, sorting_pair)
        .spelled("numpy jax: ($sort(a, axis), $argsort(a, axis))"),
    row("argsort *argsort", sort_options, sorting)
        .torch(torch_sort_options)
        .spelled("numpy jax: $argsort(a, axis)"),
    row("+partition", "a, kth, axis=-1", sorting),
    row("+argpartition", "a, kth, axis=-1", sorting),
    row("+lexsort", "keys", "for key in keys:\n    order = argsort(key)\nreturn order"),
    row("torch.topk", "a, k, axis=-1, largest=True, sorted=True", top_k)
        .spelled("jax: lax.top_k(a, k, axis=axis)"),
    row("median +median +nanmedian", median_options, order_statistic)
        .steps(60)
        .spelled("torch: torch.quantile(a, 0.5, dim=axis, keepdim=keepdims)"),
    row("torch.median torch.nanmedian", "a, axis=None, keepdims=False", order_statistic),
    row("torch.kthvalue", "a, k, axis=-1, keepdims=False", order_statistic),
    row("*quantile *nanquantile", quantile_options, order_statistic)
        .steps(100)
        .torch("a, q, axis=None, keepdims=False, *, method|interpolation='linear'"),
    row("percentile +percentile +nanpercentile", quantile_options, order_statistic)
        .steps(100)
        .spelled(
            "torch: torch.quantile(a, torch.as_tensor(q).to(a) / 100, dim=axis, keepdim=keepdims)"),
    row("torch.unique_consecutive", "a, return_inverse=False, return_counts=False, axis=None",
        distinct_values),
    row("*unique",
        "a|ar, return_index=False, return_inverse=False, return_counts=False, axis=None, *, "
        "size=None, fill_value=None, sorted=True",
        distinct_values)
        .steps(50)
        .torch("a, sorted=True, return_inverse=False, return_counts=False, axis=None"),
    row("*searchsorted", "a, v, side='left', sorter=None", search_rule)
        .torch("a, v, *, side='left', right=False, out_int32=False, sorter=None"),
    row("+digitize torch.bucketize", "v|x, a|bins|boundaries, right=False", search_rule),
    row("*isin", "element, test, assume_unique=False, invert=False",
        "table = sort(ravel(test))\n"
        "return table[minimum(searchsorted(table, element), len(table) - 1)] == element"),
    row("+interp", "x, xp, fp, left=None, right=None, period=None", interpolation).steps(15),
    row("bincount *bincount", "index|x, weights=None, minlength=0, *, length=None", bin_counts)
        .spelled("numpy torch: $bincount(index, weights=weights, minlength=result_shape[0]); "
                 "jax: jnp.bincount(index, weights=weights, length=result_shape[0])"),
    row("+histogram", "a, bins=10, range=None, density=False, weights=None", histogram_rule)
        .steps(120),
    row("torch.histogram", "a, bins=100, *, range=None, weights|weight=None, density=False",
        histogram_rule),
    row("torch.histc", "a, bins=100, min=0, max=0", histogram_rule),
    row("+histogram2d", "a|x, y, bins=10, range=None, density=False, weights=None", histogram_rule)
        .steps(180),
};

} // namespace

Family ordering_family() {
    return {"Sorting, searching and counting", ordering_rows};
}

} // namespace gpuadvise::ops
