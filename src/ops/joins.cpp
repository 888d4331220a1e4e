#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

// Operations that only move elements: joins, splits, rolls, pads and repeats.
namespace gpuadvise::ops {
namespace {

constexpr double most_pieces = 4096;

/// A copy in `pieces` parts, whose inner loops are `run` elements long.
Tensor moved(const Site& site, Builder::Operands operands, Shape shape, DType dtype, double pieces,
             double run) {
    Work work{.dtype = dtype, .elements = product(shape), .indexed = true, .passes = pieces};
    (run > 1 ? work.rows : work.strided) = work.elements / std::max(1.0, run);
    Tensor result = site.builder.routine(work, operands, std::move(shape), dtype);
    site.builder.last().function = F::join;
    site.builder.last().evaluations = work.elements;
    return result;
}

std::vector<Tensor> parts_of(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Value& given = arguments.first();
    if (!given.is_tuple() || given.items.empty()) {
        site.fail(fmt::format("{}() needs a list of arrays", arguments.name),
                  fmt::format("write {}([a, b])", arguments.name));
    }
    std::vector<Tensor> parts;
    parts.reserve(given.items.size());
    for (const Value& item : given.items) {
        parts.push_back(as_array(site, item));
    }
    return parts;
}

Value join_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    std::vector<Tensor> parts = parts_of(arguments);
    const bool stacks = arguments.name == "stack";
    if (arguments["axis"].is_none()) {
        std::ranges::for_each(parts, [&](Tensor& part) { part = flattened(site, part); });
    }
    const std::size_t axis = arguments.axis(parts.front().rank() + (stacks ? 1 : 0)).value_or(0);
    return Value::of(joined(site, parts, axis, stacks));
}

Value join_by_name(const Arguments& arguments) {
    std::vector<Tensor> parts = parts_of(arguments);
    const char kind = arguments.name.front(); // h, v, d or column
    const std::size_t least = kind == 'h' ? 1 : (kind == 'd' ? 3 : 2);
    for (Tensor& part : parts) {
        while (part.rank() < least) {
            part = with_axis(part, part.rank() == 2 || kind == 'c' ? part.rank() : 0);
        }
    }
    const std::size_t across = parts.front().rank() == 1 ? 0 : 1;
    return Value::of(
        joined(arguments.site, parts, kind == 'v' ? 0 : (kind == 'd' ? 2 : across), false));
}

Value blocks(const Arguments& arguments) {
    const std::vector<Value>& rows = arguments.first().items;
    const bool nested = !rows.empty() && rows.front().is_tuple();
    return arguments.run(nested ? "vstack([hstack(row) for row in arrays])" : "hstack(arrays)");
}

Shape split_lengths(const Arguments& arguments, double size) {
    const Site& site = arguments.site;
    const Value& given = arguments["sections"];
    const bool by_size = arguments.library == Library::torch && arguments.name == "split";
    Shape lengths;
    if (given.is_tuple()) {
        double start = 0;
        for (const double bound : arguments.sizes("sections")) {
            const double end = std::clamp(bound < 0 ? bound + size : bound, 0.0, size);
            lengths.push_back(by_size ? end : std::max(0.0, end - std::exchange(start, end)));
        }
        if (!by_size) {
            lengths.push_back(size - start);
        }
        return lengths;
    }
    const double asked = given.is_none() ? size : site.whole(given, "the number of pieces");
    const bool equal = by_size || arguments.name == "chunk";
    const double each = by_size ? asked : std::ceil(size / asked);
    const double count = equal ? std::ceil(size / std::max(1.0, each)) : asked;
    if (asked < 1 || count > most_pieces) {
        site.fail("a split must give from 1 piece to the limit of 4096",
                  "loop over slices instead");
    }
    for (int piece = 0; piece < count; ++piece) {
        lengths.push_back(equal ? std::min(each, size - piece * each)
                                : std::floor(size / count) +
                                      (piece < std::fmod(size, count) ? 1 : 0));
    }
    return lengths;
}

Value split_rule(const Arguments& arguments) {
    const Tensor operand = arguments.array("a");
    Value along = arguments["axis"];
    if (along.is_none()) {
        along = Value::integer(arguments.name == "hsplit" && operand.rank() > 1 ? 1 : 0);
    }
    const std::size_t axis = arguments.site.axis(along, operand.rank());
    std::vector<Value> pieces;
    for (const double length : split_lengths(arguments, operand.shape[axis])) {
        Tensor piece = narrowed(operand, axis, length);
        if (arguments["sections"].is_none()) {
            piece.shape = without(piece.shape, axis);
            piece.strides = without(piece.strides, axis);
        }
        pieces.push_back(as_view(arguments.site, std::move(piece)));
    }
    return Value::of(std::move(pieces));
}

Value rolled(const Arguments& arguments) {
    const Tensor operand = arguments.array("a");
    const bool centres = arguments.name != "roll";
    if (!centres && arguments["shift"].is_none()) {
        arguments.site.fail("roll() needs a shift", "give a number, or one for each axis");
    }
    if (const Value* axis = arguments.find("axis"); axis != nullptr && operand.rank() == 0) {
        static_cast<void>(axes_of(arguments.site, *axis, 0)); // a reduction would let it pass
    }
    const std::vector<bool> axes = reduced_axes(arguments, operand.rank());
    double run = operand.elements();
    for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
        if (axes[axis] && (centres || arguments.find("axis") != nullptr)) {
            run = std::min(run, product(std::span(operand.shape).subspan(axis)));
        }
    }
    // Each shifted axis cuts the array in two, and every piece is copied on its own.
    const auto shifts = centres ? static_cast<double>(std::ranges::count(axes, true))
                                : static_cast<double>(arguments["shift"].items.size());
    const std::array operands{&operand};
    Tensor result =
        moved(arguments.site, operands, operand.shape, operand.dtype, 2 * std::max(1.0, shifts), 2);
    arguments.site.builder.last().rows = 2 * operand.elements() / std::max(1.0, run);
    return Value::of(std::move(result));
}

Value padded(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor operand = arguments.array("a");
    const std::span<const Value> widths = arguments["pad_width"].each();
    const bool from_last = arguments.library == Library::torch;
    const bool by_axis = !widths.empty() && widths.front().is_tuple();
    const bool fits = from_last
                          ? widths.size() % 2 == 0 && widths.size() <= 2 * operand.rank()
                          : widths.size() == 1 || widths.size() == (by_axis ? operand.rank() : 2);
    Shape shape = operand.shape;
    double sides = 0;
    for (std::size_t side = 0; fits && side < (from_last ? widths.size() : 2 * shape.size());
         ++side) {
        const std::span<const Value> pair =
            by_axis ? widths[side / 2 % widths.size()].each() : widths;
        const double width =
            site.whole(pair.empty() ? Value{} : pair[side % pair.size()], "a width");
        shape[from_last ? shape.size() - 1 - side / 2 : side / 2] += width;
        sides += width != 0 ? 1 : 0;
    }
    if (!fits || std::ranges::any_of(shape, [](double size) { return size < 0; })) {
        site.fail(fmt::format("the widths do not fit shape {}", shape_text(operand.shape)),
                  "give one number, or a pair for each axis");
    }
    const std::array operands{&operand};
    return Value::of(
        moved(site, operands, shape, operand.dtype, 1 + sides, shape.empty() ? 1 : shape.back()));
}

Value tiled(const Arguments& arguments) {
    const Tensor operand = arguments.array("a");
    const Shape times = checked_sizes(arguments, "reps");
    Shape shape = operand.shape;
    shape.insert(shape.begin(), std::max(times.size(), shape.size()) - shape.size(), 1);
    for (std::size_t back = 1; back <= times.size(); ++back) {
        shape[shape.size() - back] *= times[times.size() - back];
    }
    const std::array operands{&operand};
    return Value::of(moved(arguments.site, operands, shape, operand.dtype, 1,
                           operand.rank() > 0 ? operand.shape.back() : 1));
}

Value repeated(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor given = arguments.array("a");
    const std::optional<std::size_t> named = arguments.axis(given.rank());
    const Tensor operand = named ? given : flattened(site, given);
    const std::size_t axis = named.value_or(0);
    const Value& repeats = arguments["repeats"];
    Shape shape = operand.shape;
    if (arguments.find("total_repeat_length") != nullptr) {
        shape[axis] = arguments.whole("total_repeat_length");
    } else if (repeats.is_array()) { // the share is that of the result which the operand makes up
        site.builder.wait();
        shape[axis] = std::round(shape[axis] / std::max(1e-9, site.caller->share(site, 0.5)));
    } else {
        const Shape counts = checked_sizes(arguments, "repeats");
        shape[axis] = counts.size() == 1 ? shape[axis] * counts[0]
                                         : std::accumulate(counts.begin(), counts.end(), 0.0);
    }
    const std::array operands{&operand};
    return Value::of(moved(site, operands, shape, operand.dtype, 1,
                           product(std::span(shape).subspan(axis + 1))));
}

/// np.delete and np.insert
Value spliced(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor given = arguments.array("a");
    const std::optional<std::size_t> named = arguments.axis(given.rank());
    const Tensor operand = named ? given : flattened(site, given);
    const std::size_t axis = named.value_or(0);
    const Value& index = arguments["index"];
    double count =
        index.is_tuple() ? static_cast<double>(index.items.size()) : index.tensor.elements();
    if (index.is == Value::Is::slice || index.tensor.dtype == DType::boolean) {
        Tensor line = operand;
        line.shape = {operand.shape[axis]};
        line.strides = {1};
        count = subscript(site, Value::of(line), {&index, 1}).tensor.elements();
    } else if (arguments.name == "delete" && index.is_array()) { // some may be the same
        count = std::round(count * site.caller->share(site, 1));
    } else if (arguments.name == "insert" && index.is_number() && operand.rank() == 1) {
        count = arguments.array("values").elements();
    }
    Shape shape = operand.shape;
    shape[axis] = std::max(0.0, shape[axis] + (arguments.name == "insert" ? count : -count));
    const std::array operands{&operand};
    return Value::of(
        moved(site, operands, shape, operand.dtype, 2, product(std::span(shape).subspan(axis))));
}

Value grids(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Value& given = arguments.first();
    const bool listed =
        given.items.size() == 1 && given.items[0].is_tuple() && arguments.library == Library::torch;
    std::vector<Tensor> lines;
    Shape shape;
    for (const Value& line : listed ? given.items[0].items : given.items) {
        lines.push_back(as_array(site, line));
        shape.push_back(lines.back().elements());
    }
    const bool swaps = arguments["indexing"].text == "xy" && lines.size() > 1;
    if (swaps) {
        std::swap(shape[0], shape[1]);
    }
    site.check_size(shape);
    std::vector<Value> results;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        Shape own(shape.size(), 1);
        own[swaps && i < 2 ? 1 - i : i] = lines[i].elements();
        Tensor grid = reshaped(site, lines[i], own);
        grid = arguments.flag("sparse") || arguments.name == "ix_" ? grid
                                                                   : expanded(site, grid, shape);
        results.push_back(arguments.flag("copy") ? Value::of(site.builder.copy(grid, grid.dtype))
                                                 : as_view(site, grid));
    }
    return Value::of(std::move(results));
}

constexpr std::string_view joining = "arrays|tensors, axis=0, out=None";

constexpr std::array join_rows{
    row("concatenate cat concat *concatenate *concat torch.cat", joining, join_rule),
    row("stack *stack", joining, join_rule).steps(3),
    row("*hstack", "arrays", join_by_name).steps(3),
    row("*vstack", "arrays", join_by_name).steps(3),
    row("*dstack", "arrays", join_by_name).steps(3),
    row("*column_stack", "arrays", join_by_name).steps(3),
    row("+append", "a|arr, values, axis=None", "concatenate((a, values), axis)").steps(2),
    row("+block", "arrays", blocks).steps(20),
    row("+split +array_split torch.tensor_split", "a|ary, sections|indices_or_sections, axis=0",
        split_rule)
        .spelled("numpy jax: $array_split(a, sections, axis)"),
    row("torch.split", "a, sections|split_size|split_size_or_sections, axis=0", split_rule),
    row("torch.chunk", "a, sections|chunks, axis=0", split_rule)
        .spelled("numpy jax: $array_split(a, sections, axis)"),
    row("*hsplit", "a, sections", split_rule),
    row("*vsplit", "a, sections", split_rule),
    row("+unstack torch.unbind", "a, axis=0", split_rule),
    row("roll *roll", "a, shift|shifts, axis|dims=None", rolled).steps(8),
    row("fftshift *fft.fftshift", "a|x, axis=None", rolled)
        .steps(12)
        .spelled("all: $fft.fftshift(a, axis)"),
    row("ifftshift *fft.ifftshift", "a|x, axis=None", rolled)
        .steps(12)
        .spelled("all: $fft.ifftshift(a, axis)"),
    row("+pad", "a|array, pad_width, mode='constant', *, constant_values=0", padded).steps(15),
    row("F.pad", "a, pad_width|pad, mode='constant', value=None", padded),
    row("*tile Tensor.repeat", "a, *reps|dims", tiled).steps(8).spelled("all: $tile(a, reps)"),
    row("+repeat torch.repeat_interleave",
        "a, repeats, axis=None, *, total_repeat_length|output_size=None", repeated)
        .steps(3),
    row("+delete", "a|arr, index|obj, axis=None", spliced).steps(6),
    row("+insert", "a|arr, index|obj, values, axis=None", spliced).steps(12),
    row("*meshgrid", "*lines, indexing='xy', sparse=False, copy=True", grids)
        .steps(12)
        .torch("*lines, indexing='ij'")
        .spelled("torch: torch.meshgrid(*lines, indexing=str(indexing))"),
    row("+ix_", "*lines", grids).steps(4),
    row("torch.cartesian_prod", "*lines",
        "stack(torch.meshgrid(lines), -1).reshape(-1, len(lines))"),
};

} // namespace

Tensor joined(const Site& site, std::span<const Tensor> parts, std::size_t axis, bool stacks) {
    const Tensor& first = parts.front();
    std::vector<const Tensor*> operands;
    DType dtype = first.dtype;
    double size = 0;
    for (const Tensor& part : parts) {
        Shape comparable = part.shape;
        size += stacks || part.rank() != first.rank()
                    ? 1
                    : std::exchange(comparable[axis], first.shape[axis]);
        if (comparable != first.shape) {
            site.fail(fmt::format("cannot join shapes {} and {}", shape_text(first.shape),
                                  shape_text(part.shape)),
                      stacks ? "they must be the same" : "they may differ only along the axis");
        }
        operands.push_back(&part);
        dtype = site.promote(dtype, part.dtype);
    }
    Shape shape = stacks ? with_axis(first, axis).shape : first.shape;
    shape[axis] = size;
    const auto count = static_cast<double>(operands.size());
    const double run = product(std::span(shape).subspan(axis)) / count;
    return moved(site, operands, std::move(shape), dtype, count, run);
}

Family joins_family() {
    return {"Joins, splits and repeats", join_rows};
}

} // namespace gpuadvise::ops
