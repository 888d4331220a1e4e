#include "emit/loop.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

// Slices, transposes and the like: rules that only change where an element is read.
namespace gpuadvise::probe {
namespace {

using Placing = std::function<Index(Loop&, const Index&)>;

Lazy view_of(const Lazy& value, Shape shape, const Placing& place) {
    return lazy(rule_from(
        {value}, {std::move(shape), value->type.dtype},
        [=](Loop& loop, const Index& index) { return value->at(loop, place(loop, index)); }));
}

Number whole_of(const Term& term) {
    if (!term.value) {
        throw NoLoop{"this kind of indexing"};
    }
    Number number = *term.value;
    number.integer = true;
    return number;
}

Number from_the_start(const Number& position, const Number& size) {
    return each_of(position, size, [](double at, double end) { return at < 0 ? at + end : at; });
}

std::size_t axis_of(const Term& term, std::size_t rank) {
    return static_cast<std::size_t>(
        from_the_start(whole_of(term), static_cast<double>(rank)).values[0]);
}

/// Python's rules for a slice. Gives its length.
Number pick_slice(const Term& slice, const Number& size, Pick& pick) {
    const std::vector<Term>& parts = slice.children;
    pick.step = parts[2].kind == Term::Kind::none ? 1 : whole_of(parts[2]);
    const double back = pick.step.smallest() < 0 ? 1 : 0;
    const auto bound = [&](const Term& part, const Number& otherwise) {
        if (part.kind == Term::Kind::none) {
            return otherwise - back;
        }
        return each_of(from_the_start(whole_of(part), size), size,
                       [&](double at, double end) { return std::clamp(at, -back, end - back); });
    };
    pick.start = bound(parts[0], back * size);
    return each_of(bound(parts[1], (1 - back) * size) - pick.start, pick.step,
                   [](double span, double step) { return std::max(0.0, std::ceil(span / step)); });
}

Lazy permuted_view(const Lazy& value, const std::vector<std::size_t>& order) {
    Shape shape;
    for (const std::size_t axis : order) {
        shape.push_back(value->type.shape[axis]);
    }
    return view_of(value, shape, [order](Loop& /*loop*/, const Index& index) {
        Index place(index.size());
        for (std::size_t axis = 0; axis < order.size(); ++axis) {
            place[order[axis]] = index[axis];
        }
        return place;
    });
}

Lazy transposed_view(const Term& call, const Lazy& value) {
    const std::size_t rank = value->type.shape.size();
    std::vector<std::size_t> order = axes_of(nullptr, rank);
    if (call.text == "swapaxes") {
        std::swap(order[axis_of(call.children.at(1), rank)],
                  order[axis_of(call.children.at(2), rank)]);
    } else if (call.children.size() == 1) {
        std::reverse(order.begin(), order.end());
    } else {
        const std::vector<Term>& axes = call.children[1].children;
        std::transform(axes.begin(), axes.end(), order.begin(),
                       [&](const Term& axis) { return axis_of(axis, rank); });
    }
    return permuted_view(value, order);
}

Shape shape_in(const Term& tuple) {
    Shape shape(tuple.children.size());
    std::transform(tuple.children.begin(), tuple.children.end(), shape.begin(), whole_of);
    return shape;
}

Lazy reshaped_view(const Lazy& value, Shape shape) {
    const Shape& before = value->type.shape;
    if (const auto open = std::find(shape.begin(), shape.end(), Number(-1)); open != shape.end()) {
        *open = 1;
        *open = each_of(elements_of(before), elements_of(shape), std::divides<>());
    }
    return view_of(value, shape, [before, shape](Loop& loop, const Index& index) {
        return loop.unravel(loop.offset(shape, index), before);
    });
}

/// Takes the same slice, or the first place, along each of some axes.
Lazy along_axes(const Lazy& value, const std::vector<std::size_t>& axes, const Term& entry) {
    Term index{Term::Kind::index,
               {},
               std::vector<Term>(value->type.shape.size(), {Term::Kind::slice, {}, {{}, {}, {}}})};
    for (const std::size_t axis : axes) {
        index.children[axis] = entry;
    }
    return selected(value, selection_of(value->type.shape, index));
}

Lazy rolled_view(const Lazy& value, const Term& shift, std::size_t axis) {
    const Number size = value->type.shape[axis];
    const Number ahead = *folded(expr::Operator::modulo, 0 - whole_of(shift), size);
    return view_of(value, value->type.shape, [=](Loop& loop, Index index) {
        const Position moved{index[axis].base, index[axis].shift + ahead};
        const Code inside = infix(loop.at(moved), "<", loop.number(size), Binding::comparison);
        index[axis] = {loop.let(
            "k", loop.choice(inside, loop.at(moved), loop.at({moved.base, moved.shift - size})))};
        return index;
    });
}

Lazy filled(Type type, const Lazy& value) {
    const DType dtype = type.dtype;
    return lazy(rule_from({value}, std::move(type), [=](Loop& loop, const Index& index) {
        return element_as(loop, value, index, dtype);
    }));
}

Lazy made_array(const Term& call, const std::vector<Lazy>& operands) {
    const std::string& name = call.text;
    const Term* dtype = call.option("dtype");
    const Lazy fill = constant_of(name.starts_with("ones") ? 1 : 0);
    if (name == "zeros" || name == "ones" || name == "empty" || name == "full") {
        return filled({shape_in(call.children[0]), dtype->type.dtype},
                      name == "full" ? operands.at(1) : fill);
    }
    if (name == "zeros_like" || name == "ones_like") {
        return filled(
            {operands[0]->type.shape, (dtype != nullptr ? dtype->type : operands[0]->type).dtype},
            fill);
    }
    if (name == "arange" && operands.size() == 1) {
        return converted(
            lazy(rule_from({}, {{whole_of(call.children[0])}, DType::int64},
                           [](Loop& loop, const Index& index) { return loop.at(index[0]); })),
            dtype->type.dtype);
    }
    return nullptr;
}

} // namespace

Index Selection::place(const Loop& loop, const Index& index) const {
    Index whole;
    for (const Pick& pick : picks) {
        const Position along = pick.axis ? index[*pick.axis] : Position{};
        const bool scaled = !pick.step.is(1) && !along.base.text.empty();
        whole.push_back(
            {scaled ? infix(loop.number(pick.step), "*", along.base, Binding::product) : along.base,
             pick.start + pick.step * along.shift});
    }
    return whole;
}

Selection selection_of(const Shape& whole, const Term& index) {
    Selection selection;
    const auto keep_axes_until = [&](std::size_t end) {
        while (selection.picks.size() < end) {
            selection.picks.push_back({.axis = selection.shape.size()});
            selection.shape.push_back(whole[selection.picks.size() - 1]);
        }
    };
    const std::vector<Term>& entries = index.children;
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
        if (entry->kind == Term::Kind::none) {
            selection.shape.emplace_back(1);
        } else if (entry->kind == Term::Kind::ellipsis) {
            const auto later = std::count_if(entry + 1, entries.end(), [](const Term& one) {
                return one.kind != Term::Kind::none;
            });
            keep_axes_until(whole.size() - static_cast<std::size_t>(later));
        } else if (entry->kind == Term::Kind::slice) {
            Pick pick{.axis = selection.shape.size()};
            selection.shape.push_back(pick_slice(*entry, whole.at(selection.picks.size()), pick));
            selection.picks.push_back(pick);
        } else {
            selection.picks.push_back(
                {from_the_start(whole_of(*entry), whole.at(selection.picks.size()))});
        }
    }
    keep_axes_until(whole.size());
    return selection;
}

Lazy selected(const Lazy& value, const Selection& selection) {
    return view_of(value, selection.shape, [selection](Loop& loop, const Index& index) {
        return selection.place(loop, index);
    });
}

Lazy gathered(const Lazy& value, const Lazy& positions) {
    const Shape& table = value->type.shape;
    Shape shape = positions->type.shape;
    const auto rank = static_cast<std::ptrdiff_t>(shape.size());
    shape.insert(shape.end(), table.begin() + 1, table.end());
    return lazy(rule_from(
        {value, positions}, {shape, value->type.dtype}, [=](Loop& loop, const Index& index) {
            // Computed indices come from made-up inputs, and must not reach outside the array.
            const Code asked =
                loop.let("k", element_as(loop, positions, {index.begin(), index.begin() + rank},
                                         DType::int64));
            const Code inside =
                infix(infix(asked, ">=", {"0"}, Binding::comparison), "&",
                      infix(asked, "<", loop.number(value->type.shape[0]), Binding::comparison),
                      Binding::bits);
            Index place{{loop.let("k", loop.choice(inside, asked, {"0"}))}};
            place.insert(place.end(), index.begin() + rank, index.end());
            return value->at(loop, place);
        }));
}

Lazy with_axis(const Lazy& value, std::size_t axis) {
    Shape shape = value->type.shape;
    const auto offset = static_cast<std::ptrdiff_t>(axis);
    shape.insert(shape.begin() + offset, 1);
    return view_of(value, shape, [offset](Loop& /*loop*/, Index index) {
        index.erase(index.begin() + offset);
        return index;
    });
}

Lazy view_rule(const Term& call, const std::vector<Lazy>& operands) {
    const std::string& name = call.text;
    if (Lazy made = made_array(call, operands); made || operands.empty() || !operands[0]) {
        return made;
    }
    const Lazy& value = operands[0];
    const Shape& shape = value->type.shape;
    const Term* axis = call.option("axis");
    if (name == "transpose" || name == "swapaxes" || name == "T") {
        return transposed_view(call, value);
    }
    if (name == "reshape") {
        return reshaped_view(value, shape_in(call.children.at(1)));
    }
    if (name == "expand_dims") {
        return with_axis(value, axis_of(call.children.at(1), shape.size() + 1));
    }
    if (name == "squeeze") {
        std::vector<std::size_t> axes = axes_of(axis, shape.size());
        std::erase_if(axes, [&](std::size_t one) { return !shape[one].is(1); });
        return along_axes(value, axes, number_term(0));
    }
    if (name == "flip") {
        return along_axes(value, axes_of(axis, shape.size()),
                          {Term::Kind::slice, {}, {{}, {}, number_term(-1)}});
    }
    if (name == "roll" && call.children.at(1).value &&
        (axis != nullptr ? axis->value.has_value() : shape.size() == 1)) {
        return rolled_view(value, call.children[1], axes_of(axis, shape.size())[0]);
    }
    return nullptr;
}

std::vector<std::size_t> axes_of(const Term* term, std::size_t rank) {
    std::vector<std::size_t> axes(rank);
    std::iota(axes.begin(), axes.end(), std::size_t{0});
    if (term != nullptr) {
        std::set<std::size_t> named;
        for (const Term& axis :
             term->kind == Term::Kind::tuple ? term->children : std::vector{*term}) {
            named.insert(axis_of(axis, rank));
        }
        axes.assign(named.begin(), named.end());
    }
    return axes;
}

} // namespace gpuadvise::probe
