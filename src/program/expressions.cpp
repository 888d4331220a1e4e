#include "gpuadvise/core/format.hpp"
#include "ops/layout.hpp"
#include "ops/operations.hpp"
#include "program/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::program {
namespace {

using Is = Value::Is;

/// These evaluate their own children, in their own order.
bool is_lazy(const Node& node) {
    return node.kind == NodeKind::conditional || node.kind == NodeKind::lambda ||
           node.kind == NodeKind::comprehension;
}

bool is_logic(const Node& node) {
    return node.op == Operator::logical_and || node.op == Operator::logical_or;
}

std::size_t depth_of(const Value& value) {
    std::size_t deepest = 0;
    for (const Value& item : value.items) {
        deepest = std::max(deepest, 1 + depth_of(item));
    }
    return deepest;
}

bool is_plain(const Value& value) {
    return !value.is_array() && !value.is_number();
}

bool equal_values(const Value& a, const Value& b) {
    if (a.is == Is::dtype || b.is == Is::dtype) {
        const auto type = [](const Value& side) {
            return side.is == Is::dtype ? std::optional(side.tensor.dtype) : dtype_named(side.text);
        };
        return type(a) == type(b);
    }
    if (a.is != b.is || a.is_array()) {
        return a.is == b.is && a.tensor.buffer == b.tensor.buffer &&
               a.tensor.shape == b.tensor.shape;
    }
    return a.number == b.number && (a.is_tuple() || a.text == b.text) &&
           std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(), equal_values);
}

bool holds_item(const Value& whole, const Value& item) {
    if (whole.is == Is::text) {
        return whole.text.find(item.text) != std::string_view::npos;
    }
    return std::ranges::any_of(whole.items, [&](const Value& entry) {
        return entry.is == Is::keyword ? entry.text == item.text : equal_values(entry, item);
    });
}

/// In a traced line, fp64 means the workload's precision, so that another can be tried. `number`
/// keeps the bytes of the type as it is written.
void narrow(Value& type, DType precision) {
    DType& dtype = type.tensor.dtype;
    type.number = bytes_of(dtype);
    if (real_part(dtype) == DType::fp64) {
        dtype = is_complex(dtype) ? complex_of(precision) : precision;
    }
}

/// `[x] * n`
Value repeated_items(const Site& site, Value sequence, const Value& times) {
    const double nested = items_in(sequence);
    const std::vector<Value> once = std::exchange(sequence.items, {});
    const double total = std::max(0.0, site.whole(times, "the number of repeats")) *
                         static_cast<double>(once.size());
    const double kept = std::min(total, static_cast<double>(kept_items));
    require_few_items(site,
                      kept > 0 ? nested * std::floor(kept / static_cast<double>(once.size())) : 0);
    for (std::size_t i = 0; static_cast<double>(i) < kept; ++i) {
        sequence.items.push_back(once[i % once.size()]);
    }
    sequence.number = total - kept;
    return sequence;
}

Value slice_of_items(const Site& site, const Value& sequence, const Value& slice) {
    const auto kept = static_cast<double>(sequence.items.size());
    const auto [start, step, count] = slice_of(site, slice, kept + sequence.number);
    Value part{.is = Is::tuple, .text = sequence.text == "list" ? "list" : ""};
    double nested = 0;
    for (std::size_t i = 0; static_cast<double>(i) < std::min(count, kept); ++i) {
        const double at = std::min(start + static_cast<double>(i) * step, kept - 1);
        part.items.push_back(sequence.items[static_cast<std::size_t>(at)]);
        require_few_items(site, nested += items_in(part.items.back()));
    }
    part.number = count - static_cast<double>(part.items.size());
    return part;
}

} // namespace

double items_in(const Value& value) {
    double count = 0;
    for (const Value& item : value.items) {
        count += 1 + items_in(item);
    }
    return count;
}

void require_few_items(const Site& site, double items) {
    if (constexpr double most = 50'000; items > most) {
        site.fail(fmt::format("lists within lists have more than the limit of {} items",
                              format_count(most)),
                  "use an array");
    }
}

Value& entry_of(const Site& site, Value& sequence, const Value& index) {
    std::vector<Value>& items = sequence.items;
    if (sequence.text == "dict") {
        const auto found = std::ranges::find(items, index.text, &Value::text);
        if (found == items.end()) {
            site.fail("the dictionary has no key " + in_quotes(index.text), "check its keys");
        }
        return found->items.front();
    }
    const double size = static_cast<double>(items.size()) + sequence.number;
    const bool loose = index.is_array() || std::isnan(index.number); // any item may be meant
    const double at = loose ? 0 : site.whole(index, "an index");
    if (at < -size || at >= size) {
        site.fail(fmt::format("index {} is outside a sequence of {} items", at, size),
                  "indices count from 0");
    }
    return items[static_cast<std::size_t>(
        std::min(at < 0 ? at + size : at, static_cast<double>(items.size() - 1)))];
}

// A stack of its own, as a sum of 100,000 terms is a tree of that depth.
Value Evaluator::evaluate(const Expression& expression, const Node& root) {
    struct Open {
        const Node* node = nullptr;
        std::size_t next = 0;
        std::size_t first_value = 0;
    };
    const Level level(*this, site_of(expression, root));
    std::vector<Open> open{{&root}};
    Values values;
    open.reserve(8);
    values.reserve(8);
    while (!open.empty()) {
        Open& top = open.back();
        const Node& node = *top.node;
        const Site site = site_of(expression, node);
        if (is_logic(node) && top.next == 1) {
            const Truth settles = node.op == Operator::logical_or ? Truth::yes : Truth::no;
            const Truth left = truth_of(site, values.back());
            if (left == settles) {
                open.pop_back();
                continue;
            }
            if (!is_unreadable(values.back())) {
                values.back() = Value::truth(left == Truth::unknown);
            }
        }
        if (!is_lazy(node) && top.next < node.children.size()) {
            open.push_back({&expression.nodes()[node.children[top.next++]], 0, values.size()});
            continue;
        }
        const auto first = values.begin() + static_cast<std::ptrdiff_t>(top.first_value);
        Values operands(std::make_move_iterator(first), std::make_move_iterator(values.end()));
        values.erase(first, values.end());
        open.pop_back();
        Value value = checked(site, std::move(operands));
        if (node.kind == NodeKind::starred && value.is_tuple() && !open.empty()) {
            std::ranges::move(value.items, std::back_inserter(values));
        } else {
            values.push_back(std::move(value));
        }
    }
    return std::move(values.back());
}

Value Evaluator::checked(const Site& site, Values operands) {
    const Node& node = site.node;
    try {
        if (std::ranges::any_of(operands, is_unreadable)) {
            // A function that nobody knows is worth a word, whatever its arguments were.
            const bool unknown = node.kind == NodeKind::call && !find(root_name(node)) &&
                                 find_operation(node.text) == nullptr && !is_builtin(node.text);
            return unknown ? dotted(site, {}) : unreadable();
        }
        Value value = apply(site, std::move(operands));
        if (value.is_array()) {
            site.check_size(value.tensor.shape);
        }
        if (value.is == Is::dtype && node.kind == NodeKind::name && !stage_.at.empty() &&
            frame_->inside == nullptr) {
            narrow(value, environment_.precision);
        }
        const double items = items_in(value);
        constexpr double few_items = 64;
        if (!loops_.empty() || calls_deep_ > 0 || items > few_items) {
            charge(site, 1 + items / 8);
            require_few_items(site, items);
        }
        if (constexpr std::size_t deepest = 200; items > deepest && depth_of(value) > deepest) {
            refuse(site, fmt::format("lists nest deeper than the limit of {} levels", deepest),
                   "use an array");
        }
        return value;
    } catch (const InputError& error) {
        note_fault(error);
        return unreadable();
    }
}

Value Evaluator::apply(const Site& site, Values operands) {
    const Node& node = site.node;
    const auto child = [&](std::size_t which) -> const Node& {
        return site.expression.nodes()[node.children[which]];
    };
    switch (node.kind) {
    case NodeKind::number:
        return Value::of(node.number, node.integer ? DType::int64 : DType::fp64);
    case NodeKind::imaginary:
        return perform(site, {.name = "complex"},
                       {Value::integer(0), Value::of(node.number, DType::fp64)},
                       [] { return Value::of(std::nan(""), DType::complex128); });
    case NodeKind::boolean:
        return Value::truth(node.number != 0);
    case NodeKind::text:
        return {.is = Is::text, .text = node.text};
    case NodeKind::none:
        return {};
    case NodeKind::ellipsis:
        return {.is = Is::ellipsis};
    case NodeKind::name:
        return node.prefix.empty() ? look_up(site) : dotted(site, {});
    case NodeKind::keyword:
        return {.is = Is::keyword, .text = node.text, .items = std::move(operands)};
    case NodeKind::slice:
        return {.is = Is::slice, .items = std::move(operands)};
    case NodeKind::tuple:
        return {.is = Is::tuple, .text = node.text, .items = std::move(operands)};
    case NodeKind::starred:
        return Value::of(operands.front().text == "dict"
                             ? std::move(operands.front().items)
                             : elements_of(site, std::move(operands.front())));
    case NodeKind::attribute:
        return attribute_of(site, std::move(operands.front()), node.text);
    case NodeKind::subscript:
        return item_of(site, std::move(operands));
    case NodeKind::unary:
    case NodeKind::binary:
        return operate(site, node.op, std::move(operands));
    case NodeKind::call:
        return dotted(site, std::move(operands));
    case NodeKind::method:
        return call_method(site, node.text, std::move(operands));
    case NodeKind::invocation:
        return call_value(site, operands.front(), {operands.begin() + 1, operands.end()});
    case NodeKind::lambda:
        return define({nullptr, &site.expression, &node, frame_});
    case NodeKind::comprehension:
        return comprehension(site);
    case NodeKind::conditional:
        break;
    }
    std::optional<Value> result;
    const auto arm = [&](std::size_t which) {
        return [&, which] {
            Value value = evaluate(site.expression, child(which));
            result = result ? merged(std::move(*result), value) : std::move(value);
            return Flow::goes_on;
        };
    };
    branch(site_of(site.expression, child(1)), arm(0), arm(2));
    return result.value_or(unreadable());
}

Evaluator::Truth Evaluator::truth_of(const Site& site, const Value& value) {
    shaped_ |= follows_of(value);
    chosen_ |= follows_of(value);
    if (value.is_array()) {
        try {
            if (value.tensor.elements() != 1) {
                site.fail(fmt::format("an array of shape {} is neither true nor false",
                                      shape_text(value.tensor.shape)),
                          "write (a < b) & (b < c), with the brackets; or where(), any() or all()");
            }
        } catch (const InputError& error) {
            note_fault(error);
        }
        builder_.wait();
        if (!open_calls_.empty()) {
            open_calls_.back()->push_back({.form = Call::Form::wait,
                                           .arguments = {value},
                                           .place = site.expression.place_of(site.node)});
        }
        return Truth::unknown;
    }
    if (is_unreadable(value) || std::isnan(value.number)) {
        return Truth::unknown;
    }
    const bool empty = value.is_none() || (value.is_number() && value.number == 0) ||
                       (value.is == Is::text && value.text.empty()) ||
                       (value.is_tuple() && value.items.empty());
    const auto innermost = std::find_if(loops_.rbegin(), loops_.rend(), [&](const Loop* loop) {
        return (loop->bit & value.follows) != 0;
    });
    if (innermost != loops_.rend()) {
        (*innermost)->path.emplace(&site.node, !empty);
    }
    return empty ? Truth::no : Truth::yes;
}

Value Evaluator::operate(const Site& site, Operator op, Values operands) {
    Value& a = operands.front();
    Value& b = operands.back();
    if (op == Operator::logical_not) {
        const Truth truth = truth_of(site, a);
        return truth == Truth::unknown ? unknown_like(Value::truth(true))
                                       : Value::truth(truth == Truth::no);
    }
    if (op == Operator::logical_and || op == Operator::logical_or) {
        if (a.number == 0) { // the left side was known, and left the answer to the right one
            return std::move(b);
        }
        const Truth settles = op == Operator::logical_or ? Truth::yes : Truth::no;
        return truth_of(site, b) == settles ? Value::truth(settles == Truth::yes)
                                            : unknown_like(Value::truth(true));
    }
    if (&site.node == forced_.first) {
        return Value::integer(forced_.second);
    }
    const std::uint32_t follows = follows_of(a) | follows_of(b);
    const bool with_array = a.is_array() || b.is_array();
    const bool compares = op == Operator::equal || op == Operator::not_equal;
    Value result;
    if (op == Operator::is || (compares && !with_array && (is_plain(a) || is_plain(b)))) {
        result = Value::truth(equal_values(a, b) == (op != Operator::not_equal));
    } else if (op == Operator::in) {
        result = with_array || std::isnan(a.number)
                     ? unknown_like(Value::truth(true))
                     : Value::truth(
                           holds_item(b.is == Is::range ? Value::of(elements_of(site, b)) : b, a));
    } else if (a.is == Is::text &&
               (op == Operator::add || op == Operator::modulo || op == Operator::multiply)) {
        return std::move(a); // a message, whose words cost nothing
    } else if (op == Operator::add && a.is_tuple() && b.is_tuple()) {
        for (Value& item : b.items) {
            append(a, std::move(item));
        }
        a.number += b.number;
        return std::move(a);
    } else if (op == Operator::multiply && !with_array && a.text != "values indices" &&
               a.is_tuple() != b.is_tuple()) {
        shaped_ |= follows;
        return a.is_tuple() ? repeated_items(site, std::move(a), b)
                            : repeated_items(site, std::move(b), a);
    } else {
        result = perform(site, {.form = Call::Form::operation, .op = op}, operands,
                         [&] { return apply_operator(site, op, operands); });
    }
    result.follows = result.is_array() ? 0 : follows;
    python_steps_[current_pass()] += result.is_array() || frame_->inside != nullptr ? 0 : 1;
    return result;
}

Value Evaluator::attribute_of(const Site& site, Value owner, std::string_view name) {
    if (owner.is == Is::module) {
        return library_value(fmt::format("{}.{}", owner.text, name), environment_.precision);
    }
    if (owner.is_tuple()) { // its items keep their variables
        return ops::attribute(site, owner, name);
    }
    const Values operands{std::move(owner)};
    return perform(site, {.form = Call::Form::attribute, .name = name}, operands,
                   [&] { return ops::attribute(site, operands.front(), name); });
}

/// An index that follows a loop leaves the sizes alone; a slice's bound does not.
void Evaluator::note_indices(Values& operands) {
    if (operands.size() == 2 && operands.back().is_tuple() && operands.back().text != "list") {
        Values indices = std::move(operands.back().items);
        operands.pop_back();
        std::ranges::move(indices, std::back_inserter(operands));
    }
    loose_bounds_ = false;
    for (const Value& index : std::span(operands).subspan(1)) {
        shaped_ |= index.is_number() && operands.front().is != Is::dtype ? 0 : follows_of(index);
        loose_bounds_ = loose_bounds_ || (index.is == Is::slice &&
                                          std::ranges::any_of(index.items, [](const Value& bound) {
                                              return bound.is_array() || std::isnan(bound.number);
                                          }));
    }
}

Value Evaluator::item_of(const Site& site, Values operands) {
    if (Value& base = operands.front(); base.is_tuple() && operands.size() == 2) {
        const Value& index = operands.back();
        shaped_ |= follows_of(index);
        chosen_ |= follows_of(index);
        return index.is == Is::slice ? slice_of_items(site, base, index)
                                     : std::move(entry_of(site, base, index));
    }
    note_indices(operands);
    const bool operand = operands.front().is == Is::dtype;
    Value item =
        perform(site, {.form = operand ? Call::Form::input : Call::Form::subscript}, operands,
                [&] { return subscript(site, operands.front(), std::span(operands).subspan(1)); });
    loose_bounds_ = false;
    if (operand && operands.front().number > 0) {
        result_.findings.operand_bytes += item.tensor.bytes();
        result_.findings.traced_bytes += item.tensor.elements() * operands.front().number;
    }
    return item;
}

} // namespace gpuadvise::program
