#include "emit/loop.hpp"
#include "ops/layout.hpp"

#include <algorithm>
#include <numeric>

// Slices, transposes and the like: rules that only change where an element is read.
namespace gpuadvise::emit {
namespace {

constexpr std::string_view reshapes =
    "reshape view ravel flatten squeeze expand_dims unsqueeze atleast_1d atleast_2d";
constexpr std::string_view broadcasts = "broadcast_to expand expand_as";
constexpr std::string_view transposes = "transpose permute swapaxes moveaxis T mT";
constexpr std::string_view creations =
    "zeros ones empty full zeros_like ones_like empty_like full_like";

Lazy view_of(const Lazy& value, Shape shape,
             const std::function<Index(Loop&, const Index&)>& place) {
    return rule_from({value}, {std::move(shape), value->dtype, [=](Loop& loop, const Index& index) {
                                   return value->at(loop, place(loop, index));
                               }});
}

double known(const Value& value) {
    if (!value.is_number() || std::isnan(value.number)) {
        throw Unwritable{"this kind of indexing"};
    }
    return value.number;
}

double from_the_start(const Value& position, double size) {
    return known(position) < 0 ? position.number + size : position.number;
}

std::size_t axis_of(const Value& axis, std::size_t rank) {
    const double position = from_the_start(axis, static_cast<double>(rank));
    if (position < 0 || position >= static_cast<double>(rank)) {
        throw Unwritable{"an axis that the array lacks"};
    }
    return static_cast<std::size_t>(position);
}

/// The result's strides tell which axis went where, whichever way the call said it.
Lazy transposed(const Lazy& value, const ops::Tensor& before, const ops::Tensor& after) {
    std::vector<std::size_t> order = axes_of(nullptr, before.rank());
    for (auto axis = order.begin(); axis != order.end(); ++axis) {
        const auto to = static_cast<std::size_t>(axis - order.begin());
        const auto from = std::find_if(axis, order.end(), [&](std::size_t one) {
            return before.shape[one] == after.shape.at(to) &&
                   before.strides.at(one) == after.strides.at(to);
        });
        if (from == order.end()) {
            return nullptr;
        }
        std::iter_swap(axis, from);
    }
    return view_of(value, after.shape, [order](Loop& /*loop*/, const Index& index) {
        Index place(index.size());
        for (std::size_t axis = 0; axis < order.size(); ++axis) {
            place[order[axis]] = index[axis];
        }
        return place;
    });
}

Lazy rolled(const Lazy& value, double shift, std::size_t axis) {
    const double size = value->shape[axis];
    const double ahead = size * std::ceil(shift / size) - shift;
    return view_of(value, value->shape, [=](Loop& loop, Index index) {
        const Position moved{index[axis].base, index[axis].shift + ahead};
        const Code inside = infix(moved.code(), Operator::less, literal(size));
        index[axis] = {loop.let("k", loop.choice(inside, moved.code(),
                                                 Position{moved.base, moved.shift - size}.code()))};
        return index;
    });
}

} // namespace

Index Selection::place(const Index& index) const {
    Index whole;
    for (const Pick& pick : picks) {
        const Position along = pick.axis ? index[*pick.axis] : Position{};
        const bool scaled = pick.step != 1 && !along.base.text.empty();
        whole.push_back(
            {scaled ? infix(literal(pick.step), Operator::multiply, along.base) : along.base,
             pick.start + pick.step * along.shift});
    }
    return whole;
}

Selection selection_of(const Shape& whole, std::span<const Value> index) {
    Selection selection;
    const auto keep_axes_until = [&](std::size_t end) {
        while (selection.picks.size() < end) {
            selection.picks.push_back({.axis = selection.shape.size()});
            selection.shape.push_back(whole[selection.picks.size() - 1]);
        }
    };
    for (auto entry = index.begin(); entry != index.end(); ++entry) {
        if (entry->is_none()) {
            selection.shape.push_back(1);
        } else if (entry->is == Value::Is::ellipsis) {
            const auto later = std::count_if(entry + 1, index.end(),
                                             [](const Value& one) { return !one.is_none(); });
            keep_axes_until(whole.size() - static_cast<std::size_t>(later));
        } else if (entry->is == Value::Is::slice) {
            for (const Value& part : entry->items) {
                known(part.is_none() ? Value::integer(0) : part);
            }
            const ops::Slice taken = ops::slice_of(*entry, whole.at(selection.picks.size()));
            selection.picks.push_back(
                {.start = taken.start, .step = taken.step, .axis = selection.shape.size()});
            selection.shape.push_back(taken.length);
        } else {
            known(*entry);
            selection.picks.push_back({from_the_start(*entry, whole.at(selection.picks.size()))});
        }
    }
    keep_axes_until(whole.size());
    return selection;
}

Lazy selected(const Lazy& value, const Selection& selection) {
    return view_of(value, selection.shape, [selection](Loop& /*loop*/, const Index& index) {
        return selection.place(index);
    });
}

Value whole_slice(double step) {
    return {.is = Value::Is::slice, .items = {{}, {}, Value::integer(step)}};
}

Lazy along(const Lazy& value, std::size_t axis, const Value& entry) {
    std::vector<Value> index(axis, whole_slice());
    index.push_back(entry);
    return selected(value, selection_of(value->shape, index));
}

Lazy gathered(const Lazy& value, const Lazy& positions) {
    Shape shape = positions->shape;
    const auto rank = static_cast<std::ptrdiff_t>(shape.size());
    shape.insert(shape.end(), value->shape.begin() + 1, value->shape.end());
    return rule_from({value, positions},
                     {shape, value->dtype, [=](Loop& loop, const Index& index) {
                          // Computed indices come from made-up inputs, and must not reach outside
                          // the array.
                          const Code asked = loop.let(
                              "k", element_as(loop, positions,
                                              {index.begin(), index.begin() + rank}, DType::int64));
                          const Code inside =
                              infix(infix(asked, Operator::greater_equal, {"0"}), Operator::bit_and,
                                    infix(asked, Operator::less, literal(value->shape[0])));
                          Index place{{loop.let("k", loop.choice(inside, asked, {"0"}))}};
                          place.insert(place.end(), index.begin() + rank, index.end());
                          return value->at(loop, place);
                      }});
}

Lazy reshaped(const Lazy& value, const Shape& shape) {
    const Shape& before = value->shape;
    Shape from = before;
    Shape to = shape;
    std::erase(from, 1);
    std::erase(to, 1);
    return view_of(value, shape,
                   [before, shape, regroups = from != to](Loop& loop, const Index& index) {
                       if (regroups) {
                           return loop.unravel(offset_of(shape, index), before);
                       }
                       Index place(before.size());
                       for (std::size_t axis = 0, own = 0; axis < before.size(); ++axis) {
                           while (before[axis] != 1 && shape[own] == 1) {
                               ++own;
                           }
                           place[axis] = before[axis] != 1 ? index[own++] : Position{};
                       }
                       return place;
                   });
}

bool is_view(std::string_view function) {
    return std::ranges::any_of(std::array<std::string_view, 5>{reshapes, broadcasts, transposes,
                                                               creations, "arange flip roll"},
                               [&](std::string_view names) { return has_word(names, function); });
}

Lazy view_rule(const Step& step, const Operand& operand) {
    const std::string_view name = function_of(step);
    const ops::Tensor& made = step.call->result.tensor;
    if (has_word(creations, name)) {
        const Value* fill = name.starts_with("full") ? argument_at(step, 1) : nullptr;
        return conformed(fill != nullptr ? operand(*fill)
                                         : constant_of(name.starts_with("ones") ? 1 : 0),
                         made.shape, made.dtype);
    }
    if (name == "arange" && argument_at(step, 1) == nullptr && argument_at(step, 2) == nullptr) {
        return rule_from({}, {made.shape, DType::int64,
                              [](Loop& /*loop*/, const Index& index) { return index[0].code(); }});
    }
    if (!is_view(name) || name == "arange") {
        return nullptr;
    }
    const Value& first = *argument_at(step, 0);
    Lazy value = operand(first);
    if (has_word(reshapes, name) || has_word(broadcasts, name)) {
        return has_word(reshapes, name) ? reshaped(value, made.shape)
                                        : conformed(value, made.shape, made.dtype);
    }
    if (has_word(transposes, name)) {
        return transposed(value, first.tensor, made);
    }
    const std::vector<std::size_t> axes = axes_of(step["axis"], made.rank());
    if (name == "flip") {
        for (const std::size_t axis : axes) {
            value = along(value, axis, whole_slice(-1));
        }
        return value;
    }
    const Value* shift = argument_at(step, 1);
    if (shift == nullptr || shift->each().empty()) {
        return nullptr;
    }
    const std::span<const Value> shifts = shift->each();
    if (step["axis"] == nullptr) {
        return reshaped(rolled(reshaped(value, {made.elements()}), known(shifts[0]), 0),
                        made.shape);
    }
    for (std::size_t k = 0; k < axes.size(); ++k) {
        value = rolled(value, known(shifts[std::min(k, shifts.size() - 1)]),
                       axis_of(step["axis"]->each()[k], made.rank()));
    }
    return value;
}

std::vector<std::size_t> axes_of(const Value* axes, std::size_t rank) {
    std::vector<std::size_t> numbers(axes != nullptr ? axes->each().size() : rank);
    std::iota(numbers.begin(), numbers.end(), std::size_t{0});
    if (axes != nullptr) {
        std::ranges::transform(axes->each(), numbers.begin(),
                               [&](const Value& axis) { return axis_of(axis, rank); });
        std::ranges::sort(numbers);
    }
    return numbers;
}

std::string_view function_of(const Step& step) {
    const std::string_view name =
        step.match.row != nullptr ? step.match.row->name() : step.call->name;
    const bool reduces = has_word("max min", name) && step.call->body.empty(); // PyTorch's
    return reduces ? (name == "max" ? "amax" : "amin") : name;
}

const Value* argument_at(const Step& step, std::size_t position) {
    if (step.match.row == nullptr) {
        return position == 0 ? step.call->arguments.data() : nullptr;
    }
    return position < step.match.parameters.size() ? step[step.match.parameters[position].name]
                                                   : nullptr;
}

} // namespace gpuadvise::emit
