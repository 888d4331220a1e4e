#include "ops/old.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::ops {
namespace {

/// What a list of indices picks out of an array.
struct Selection {
    Tensor view;                        ///< after the slices and integers
    std::vector<const Tensor*> indices; ///< the index arrays, if any
    Shape index_shape;
    std::size_t index_position = 0; ///< where their shape goes in the result

    [[nodiscard]] Shape shape() const {
        Shape result = view.shape;
        result.insert(result.begin() + static_cast<std::ptrdiff_t>(index_position),
                      index_shape.begin(), index_shape.end());
        return result;
    }
};

/// Python's slice rules. Gives the length and the size of a step.
std::pair<double, double> slice_extent(const Site& site, const Value& slice, double size) {
    const auto given = [&](std::size_t part) { return slice.items[part].is != Value::Is::none; };
    const double step = given(2) ? site.whole(slice.items[2], "a slice's step") : 1;
    if (step == 0) {
        site.fail("a slice's step is zero", "leave it out for a step of 1");
    }
    const double least = step > 0 ? 0 : -1;
    const double most = step > 0 ? size : size - 1;
    const auto bound = [&](std::size_t part, double otherwise) {
        if (!given(part)) {
            return otherwise;
        }
        const double value = site.whole(slice.items[part], "a slice's bound");
        return std::clamp(value < 0 ? value + size : value, least, most);
    };
    const double span = bound(1, step > 0 ? most : least) - bound(0, step > 0 ? least : most);
    return {std::max(0.0, std::ceil(span / step)), std::min(std::abs(step), std::max(1.0, size))};
}

void select_integer(const Site& site, const Tensor& base, std::size_t axis, const Value& index,
                    Tensor& view) {
    const double position = site.whole(index, "an index");
    if (position >= base.shape[axis] || position < -base.shape[axis]) {
        site.fail(fmt::format("index {} is outside axis {} of shape {}", position, axis,
                              shape_text(base.shape)),
                  "indices count from 0");
    }
    view.part = view.part || base.shape[axis] > 1;
    if (axis == 0 && position == 0 && base.batch_wide && base.shape[0] == site.builder.batch()) {
        view.batch_wide = false;
        view.one_item = true;
    }
}

void select_by_array(const Site& site, const Value& index, Selection& selection) {
    const Tensor& positions = site.dense(index);
    if (positions.dtype == DType::boolean) {
        site.fail("the size of a masked selection depends on the data",
                  "write where(mask, x, 0) instead");
    }
    if (!is_integral(positions.dtype)) {
        site.fail(
            fmt::format("an index array must hold integers, not {}", name_of(positions.dtype)),
            R"(declare it with "dtype": "int64", or add .astype(int64))");
    }
    // NumPy puts the index shape first when a slice lies between two index arrays.
    const bool adjacent =
        selection.indices.empty() || selection.index_position == selection.view.rank();
    selection.index_position = adjacent ? selection.view.rank() : 0;
    selection.index_shape = site.broadcast(selection.index_shape, positions.shape);
    selection.indices.push_back(&positions);
}

Selection select(const Site& site, const Tensor& base, std::span<const Value> indices) {
    const auto count = [&](Value::Is is) {
        return static_cast<std::size_t>(std::count_if(
            indices.begin(), indices.end(), [&](const Value& index) { return index.is == is; }));
    };
    const std::size_t used = indices.size() - count(Value::Is::none) - count(Value::Is::ellipsis);
    if (used > base.rank() || count(Value::Is::ellipsis) > 1) {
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
    for (const Value& index : indices) {
        if (index.is == Value::Is::none) {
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
        } else {
            select_by_array(site, index, selection);
            ++axis;
        }
    }
    keep_axes(base.rank() - axis);
    return selection;
}

/// PyTorch makes a view for each index other than a bare colon.
double views_for(std::span<const Value> indices) {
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
    work.length = std::max(1.0, base.elements());
    work.passes = static_cast<double>(selection.indices.size());
    return work;
}

} // namespace

Value subscript(const Site& site, const Value& base, std::span<const Value> indices) {
    if (base.is == Value::Is::tuple && indices.size() == 1) {
        return base.items[site.axis(indices.front(), base.items.size())];
    }
    if (base.is == Value::Is::at) {
        return {
            .is = Value::Is::at, .tensor = base.tensor, .items = {indices.begin(), indices.end()}};
    }
    const Tensor& whole = site.dense(base);
    Selection selection = select(site, whole, indices);
    if (selection.indices.empty()) {
        site.builder.count_view(views_for(indices));
        return Value::of(std::move(selection.view));
    }
    const Work work = indexed_work(Kind::gather, whole, selection);
    std::vector<const Tensor*> operands{&whole};
    operands.insert(operands.end(), selection.indices.begin(), selection.indices.end());
    Tensor result = site.builder.routine(work, operands, selection.shape(), whole.dtype);
    Access& table = site.builder.last().reads.front();
    table.bytes = work.inner > 1 ? result.bytes() : std::min(table.bytes, result.bytes());
    return Value::of(std::move(result));
}

Tensor assign(const Site& site, const Tensor& whole, std::span<const Value> indices,
              const Value& value, bool accumulate) {
    std::vector<const Tensor*> operands;
    if (!value.is_number()) {
        operands.push_back(&site.dense(value));
    }
    if (indices.size() == 1 && indices.front().is_array() &&
        indices.front().tensor.dtype == DType::boolean &&
        value.tensor.elements() == 1) {       // x[mask] = 0
        Tensor mask = indices.front().tensor; // it picks along the leading axes
        mask.shape.resize(std::max(mask.rank(), whole.rank()), 1);
        mask.strides.resize(mask.rank(), 1);
        const std::array<const Tensor*, 2> masked{&mask, &whole};
        site.builder.map(Function::select, masked, site.broadcast(whole.shape, masked[0]->shape),
                         whole.dtype, whole.dtype);
        return site.builder.write_into(whole);
    }
    const Selection selection = select(site, whole, indices);
    const Shape shape = selection.shape();
    if (product(site.broadcast(shape, value.tensor.shape)) != product(shape)) {
        site.fail(fmt::format("cannot write shape {} into shape {}", shape_text(value.tensor.shape),
                              shape_text(shape)),
                  "make the two sides the same size");
    }
    if (selection.indices.empty()) {
        // The target leads the loop's order, and is read only when it is added to.
        operands.insert(operands.begin(), &selection.view);
        site.builder.count_view(views_for(indices));
        site.builder.map(accumulate ? Function::arithmetic : Function::copy, operands,
                         site.broadcast(shape, value.tensor.shape), whole.dtype, whole.dtype);
        Operation& operation = site.builder.last();
        operation.write_bytes = operation.reads.front().bytes;
        if (!accumulate) {
            operation.reads.erase(operation.reads.begin());
        }
    } else {
        operands.insert(operands.end(), selection.indices.begin(), selection.indices.end());
        Work work = indexed_work(Kind::scatter, whole, selection);
        work.flops = accumulate ? work.elements : 0;
        site.builder.routine(work, operands, shape, whole.dtype);
        site.builder.last().write_bytes = std::min(site.builder.last().write_bytes, whole.bytes());
    }
    return site.builder.write_into(whole);
}

namespace rules {

Value scatter_add(const Entry& /*entry*/, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Tensor copy = site.builder.copy(arguments.array(0), arguments.array(0).dtype);
    const Value& index = arguments.at(1);
    return Value::of(assign(
        site, copy, index.is == Value::Is::tuple ? std::span(index.items) : std::span(&index, 1),
        arguments.at(2), true));
}

Value bincount(const Entry& /*entry*/, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Tensor& positions = arguments.array(0);
    if (!is_integral(positions.dtype) || positions.rank() != 1) {
        site.fail(fmt::format("bincount() needs a vector of integers, not {} of shape {}",
                              name_of(positions.dtype), shape_text(positions.shape)),
                  "add .astype(int64) or .ravel()");
    }
    std::vector<const Tensor*> operands{&positions};
    if (const Value* weights = arguments.find(1, "weights")) {
        operands.push_back(&site.dense(*weights));
        static_cast<void>(site.broadcast(positions.shape, weights->tensor.shape));
    }
    // Without a length, the bins are those of an `index` array: as many as its elements.
    const Value* least = arguments.find(2, "minlength length");
    const double bins =
        std::max(1.0, least != nullptr ? site.whole(*least, "minlength") : positions.elements());
    const DType dtype = operands.size() > 1 ? floating(operands.back()->dtype) : DType::int64;
    const Work work{.kind = Kind::histogram,
                    .dtype = dtype,
                    .elements = positions.elements(),
                    .flops = positions.elements(),
                    .length = bins,
                    .lookups = positions.elements(),
                    .table_bytes = bins * bytes_of(dtype)};
    return Value::of(site.builder.routine(work, operands, {bins}, dtype));
}

} // namespace rules
} // namespace gpuadvise::ops
