#include "ops/layout.hpp"
#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// Subscripts, read and written.
namespace gpuadvise::ops {
namespace {

/// What a list of indices picks out of an array.
struct Selection {
    Tensor view;                 ///< after the slices and integers
    std::vector<Tensor> indices; ///< the index arrays, if any
    Shape index_shape;
    std::size_t index_position = 0; ///< where their shape goes in the result
    bool placed = false;
    bool in_order = true; ///< they are all masks, which walk memory from start to end

    [[nodiscard]] Shape shape() const {
        Shape result = view.shape;
        result.insert(result.begin() + static_cast<std::ptrdiff_t>(index_position),
                      index_shape.begin(), index_shape.end());
        return result;
    }

    /// NumPy puts the index shape first when a slice lies between two index arrays.
    void place_here() {
        index_position = !placed || index_position == view.rank() ? view.rank() : 0;
        placed = true;
    }

    void append_indices(std::vector<const Tensor*>& operands) const {
        for (const Tensor& index : indices) {
            operands.push_back(&index);
        }
    }
};

bool is_unknown(const Value& value) {
    return value.is_array() || (value.is_number() && std::isnan(value.number));
}

bool is_mask(const Value& value) {
    return value.is_array() && value.tensor.dtype == DType::boolean;
}

/// The share of an axis between bounds that are data. Two entries of one array, as in
/// x[starts[i]:starts[i + 1]], are taken to be neighbours among those that divide the axis.
double share_between(const Site& site, const Value& start, const Value& stop) {
    double usual = 0.5;
    if (start.is_array() && stop.is_array() && start.tensor.buffer == stop.tensor.buffer) {
        const double bytes = site.builder.graph().buffers[start.tensor.buffer].bytes;
        usual = 1 / std::max(2.0, bytes / bytes_of(start.tensor.dtype) - 1);
    }
    for (const Value* bound : {&start, &stop}) {
        if (bound->is_array()) {
            site.builder.wait();
        }
    }
    return site.caller->share(site, usual);
}

/// Python's slice rules. Gives the length and the size of a step.
std::pair<double, double> slice_extent(const Site& site, const Value& slice, double size) {
    const bool loose = is_unknown(slice.items[0]) || is_unknown(slice.items[1]);
    const Slice taken =
        slice_of(site, loose ? Value{.items = {{}, {}, slice.items[2]}} : slice, size);
    const double stride = std::min(std::abs(taken.step), std::max(1.0, size));
    if (!loose) {
        return {taken.length, stride};
    }
    const double length = size * share_between(site, slice.items[0], slice.items[1]) / stride;
    return {std::min(size, std::max(1.0, std::round(length))), stride};
}

void select_integer(const Site& site, const Tensor& base, std::size_t axis, const Value& index,
                    Tensor& view) {
    view.part = view.part || base.shape[axis] > 1;
    if (is_unknown(index)) {
        return;
    }
    const double position = site.whole(index, "an index");
    if (position >= base.shape[axis] || position < -base.shape[axis]) {
        site.fail(fmt::format("index {} is outside axis {} of shape {}", position, axis,
                              shape_text(base.shape)),
                  "indices count from 0");
    }
    if (axis == 0 && position == 0 && base.batch_wide && base.shape[0] == site.builder.batch()) {
        view.batch_wide = false;
        view.one_item = true;
    }
}

void check_mask(const Site& site, const Tensor& base, std::size_t axis, const Tensor& mask) {
    if (!std::ranges::equal(mask.shape, std::span(base.shape).subspan(axis, mask.rank()))) {
        site.fail(fmt::format("a mask of shape {} does not fit shape {}", shape_text(mask.shape),
                              shape_text(base.shape)),
                  "it needs the sizes of the axes that it selects from");
    }
}

/// Gives the number of axes that the index takes.
std::size_t select_by_array(const Site& site, const Tensor& base, std::size_t axis,
                            const Value& index, Selection& selection) {
    const Tensor positions = as_array(site, index);
    if (!is_integral(positions.dtype)) {
        site.fail(
            fmt::format("an index array must hold integers, not {}", name_of(positions.dtype)),
            R"(declare it with "dtype": "int64", or add .astype(int64))");
    }
    Shape shape = positions.shape;
    if (is_mask(index)) {
        check_mask(site, base, axis, positions);
        shape = {count_true(site, positions)};
    } else if (positions.dtype == DType::boolean && index.is_tuple()) {
        shape = {static_cast<double>(std::ranges::count_if(
            index.items, [](const Value& item) { return item.number != 0; }))};
    }
    selection.place_here();
    selection.in_order = selection.in_order && is_mask(index);
    selection.index_shape = site.broadcast(selection.index_shape, shape);
    selection.indices.push_back(positions);
    return is_mask(index) ? positions.rank() : 1;
}

Selection select(const Site& site, const Tensor& base, std::span<const Value> indices) {
    std::size_t used = 0;
    bool by_arrays = false;
    for (const Value& index : indices) {
        const bool takes_axis = !index.is_none() && index.is != Value::Is::ellipsis;
        used += is_mask(index) ? index.tensor.rank() : (takes_axis ? 1 : 0);
        by_arrays = by_arrays || (takes_axis && !index.is_number() && index.is != Value::Is::slice);
    }
    if (used > base.rank() || std::ranges::count(indices, Value::Is::ellipsis, &Value::is) > 1) {
        site.fail(fmt::format("too many indices for shape {}", shape_text(base.shape)),
                  "give one for each axis at most");
    }
    Selection selection{base};
    Tensor& view = selection.view;
    view.shape.clear();
    view.strides.clear();
    view.nameless = false;
    std::size_t axis = 0;
    const auto keep_axes = [&](std::size_t kept) {
        for (; kept > 0; --kept, ++axis) {
            view.shape.push_back(base.shape[axis]);
            view.strides.push_back(base.strides[axis]);
        }
    };
    const bool torch = site.library == Library::torch;
    for (const Value& index : indices) {
        if (index.is_none()) {
            view.shape.push_back(1);
            view.strides.push_back(1);
        } else if (index.is == Value::Is::ellipsis) {
            keep_axes(base.rank() - used);
        } else if (index.is == Value::Is::slice) {
            const auto [length, step] = slice_extent(site, index, base.shape[axis]);
            view.part = view.part || length != base.shape[axis];
            view.shape.push_back(length);
            view.strides.push_back(base.strides[axis++] * step);
        } else if (index.is_number()) {
            select_integer(site, base, axis++, index, view);
            if (by_arrays && !torch) { // beside an index array, NumPy takes an integer for one too
                selection.place_here();
            }
        } else if (torch && index.is_array() && index.tensor.rank() == 0 && !is_mask(index)) {
            site.builder.wait(); // PyTorch reads it on the host
            select_integer(site, base, axis++, index, view);
        } else {
            axis += select_by_array(site, base, axis, index, selection);
        }
    }
    keep_axes(base.rank() - axis);
    return selection;
}

/// PyTorch makes a view for each index other than a bare colon. NumPy finds one element directly.
double views_for(const Site& site, const Tensor& view, std::span<const Value> indices) {
    if (site.runs() == Library::numpy && view.rank() == 0) {
        return 1;
    }
    const auto is_given = [](const Value& bound) { return bound.is != Value::Is::none; };
    const auto count = std::ranges::count_if(indices, [&](const Value& index) {
        return index.is == Value::Is::slice ? std::ranges::any_of(index.items, is_given)
                                            : index.is != Value::Is::ellipsis;
    });
    return std::max(1.0, static_cast<double>(count));
}

/// An indexed access lands somewhere new for each index, and then runs along the trailing axes.
Work indexed_work(Kind kind, const Tensor& base, const Selection& selection) {
    Work work{
        .kind = kind, .dtype = base.dtype, .elements = product(selection.shape()), .indexed = true};
    work.inner =
        std::max(1.0, product(std::span(selection.view.shape).subspan(selection.index_position)));
    work.lookups = work.elements / work.inner;
    work.rows = work.inner > 1 ? work.lookups : 0;
    work.table_bytes =
        base.bytes() /
        std::max(1.0, product(std::span(selection.view.shape).first(selection.index_position)));
    work.table_bytes = selection.in_order ? 0 : work.table_bytes;
    work.length = std::max(1.0, base.elements());
    work.passes = static_cast<double>(selection.indices.size());
    return work;
}

/// A tuple that is the only index holds one for each axis; a list of numbers is an index array.
std::span<const Value> spread(std::span<const Value> indices) {
    const bool several = indices.size() == 1 && indices[0].is_tuple() && indices[0].text != "list";
    return several ? indices[0].items : indices;
}

Value typed_operand(const Site& site, DType dtype, std::span<const Value> sizes) {
    Tensor tensor{.dtype = dtype};
    for (const Value& size : sizes) {
        if (!size.is_number() || !(size.number >= 0)) {
            site.fail("a type's subscript is the sizes of an array", "write fp32[64, n]");
        }
        tensor.shape.push_back(std::round(size.number));
    }
    site.check_size(tensor.shape);
    tensor.strides = row_major(tensor.shape);
    tensor.buffer = site.builder.import(nowhere, tensor.bytes());
    return Value::of(std::move(tensor));
}

} // namespace

double count_true(const Site& site, const Tensor& mask) {
    if (site.runs() == Library::jax) {
        site.builder.note(Note::Is::refused,
                          "JAX cannot compile a selection whose size depends on the data");
    }
    const std::array operands{&mask};
    site.builder.routine(work_along(Kind::scan, mask, std::nullopt), operands, {}, DType::int64);
    site.builder.wait();
    double& share = site.builder.share_of(mask.buffer);
    share = share < 0 ? site.caller->share(site, 0.5) : share;
    return std::min(mask.elements(), std::max(1.0, std::round(share * mask.elements())));
}

Tensor gathered(const Site& site, const Tensor& table, Builder::Operands indices, Shape shape,
                DType dtype, double lookups) {
    site.check_size(shape);
    const Work work{.kind = Kind::gather,
                    .dtype = dtype,
                    .elements = product(shape),
                    .indexed = true,
                    .length = std::max(1.0, table.elements()),
                    .lookups = lookups,
                    .table_bytes = table.bytes()};
    std::vector<const Tensor*> operands{&table};
    operands.insert(operands.end(), indices.begin(), indices.end());
    Tensor result = site.builder.routine(work, operands, std::move(shape), dtype);
    Access& read = site.builder.last().reads.front();
    read.bytes = lookups > 0 ? std::min(read.bytes, lookups * bytes_of(table.dtype)) : read.bytes;
    return result;
}

Value subscript(const Site& site, const Value& base, std::span<const Value> indices) {
    if (base.is_tuple() && indices.size() == 1) {
        return base.items[site.axis(indices.front(), base.items.size())];
    }
    if (base.is == Value::Is::opaque) {
        return opaque_subscript(site, base, indices);
    }
    indices = spread(indices);
    if (base.is == Value::Is::dtype) {
        return typed_operand(site, base.tensor.dtype, indices);
    }
    if (base.is == Value::Is::at) {
        return {
            .is = Value::Is::at, .tensor = base.tensor, .items = {indices.begin(), indices.end()}};
    }
    if (is_sparse(base)) {
        return sparse_rows(site, base.tensor, indices);
    }
    if (base.text != "values" && indices.size() == 1 && indices[0].is_number()) {
        if (const std::optional<Value> all = further_results(site, base)) {
            return subscript(site, *all, indices);
        }
    }
    const Tensor& whole = site.dense(base);
    Selection selection = select(site, whole, indices);
    if (selection.indices.empty()) {
        site.builder.count_view(views_for(site, selection.view, indices));
        return Value::of(std::move(selection.view));
    }
    const Work work = indexed_work(Kind::gather, whole, selection);
    std::vector<const Tensor*> operands{&whole};
    selection.append_indices(operands);
    Tensor result = site.builder.routine(work, operands, selection.shape(), whole.dtype);
    Access& table = site.builder.last().reads.front();
    if (work.inner > 1 || !selection.in_order) {
        table.bytes = work.inner > 1 ? result.bytes() : std::min(table.bytes, result.bytes());
    }
    return Value::of(std::move(result));
}

Tensor assign(const Site& site, const Tensor& whole, std::span<const Value> indices,
              const Value& value, bool accumulate) {
    indices = spread(indices);
    const Tensor source = value.is_number() ? Tensor{} : as_array(site, value);
    std::vector<const Tensor*> operands;
    if (!value.is_number()) {
        operands.push_back(&source);
    }
    if (indices.size() == 1 && is_mask(indices.front()) && source.elements() == 1) { // x[mask] = 0
        Tensor mask = indices.front().tensor; // it picks along the leading axes
        mask.shape.resize(std::max(mask.rank(), whole.rank()), 1);
        mask.strides.resize(mask.rank(), 1);
        operands.insert(operands.begin(), {&mask, &whole});
        site.builder.map(Function::select, operands, site.broadcast(whole.shape, mask.shape),
                         whole.dtype, whole.dtype);
        return site.builder.write_into(whole);
    }
    Selection selection = select(site, whole, indices);
    if (selection.in_order && selection.index_shape.size() == 1 &&
        source.rank() == selection.view.rank() + 1 && source.shape[selection.index_position] > 1) {
        selection.index_shape = {
            source.shape[selection.index_position]}; // the values tell the count
    }
    const Shape shape = selection.shape();
    if (product(site.broadcast(shape, source.shape)) != product(shape)) {
        site.fail(fmt::format("cannot write shape {} into shape {}", shape_text(source.shape),
                              shape_text(shape)),
                  "make the two sides the same size");
    }
    if (selection.indices.empty()) {
        // The target leads the loop's order, and is read only when it is added to.
        operands.insert(operands.begin(), &selection.view);
        site.builder.count_view(views_for(site, selection.view, indices));
        site.builder.map(accumulate ? Function::arithmetic : Function::copy, operands,
                         site.broadcast(shape, source.shape), whole.dtype, whole.dtype);
        Operation& operation = site.builder.last();
        operation.write_bytes = operation.reads.front().bytes;
        if (!accumulate) {
            operation.reads.erase(operation.reads.begin());
        }
    } else {
        selection.append_indices(operands);
        Work work = indexed_work(Kind::scatter, whole, selection);
        work.flops = accumulate ? work.elements : 0;
        site.builder.routine(work, operands, shape, whole.dtype);
        site.builder.last().write_bytes = std::min(site.builder.last().write_bytes, whole.bytes());
    }
    return site.builder.write_into(whole);
}

} // namespace gpuadvise::ops
