#include "ops/operations.hpp"
#include "program/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

// Blocks and assignments.
namespace gpuadvise::program {
namespace {

/// `count` items, of which the one at `star` is a list of all that the others leave.
Value with_rest(const Site& site, std::vector<Value> items, std::size_t star, std::size_t count) {
    if (items.size() + 1 < count) {
        site.fail(fmt::format("{} names cannot take {} result(s)", count - 1, items.size()),
                  "give one name for each result");
    }
    const auto first = items.begin() + static_cast<std::ptrdiff_t>(star);
    const auto end = items.end() - static_cast<std::ptrdiff_t>(count - star - 1);
    Value rest = list_of({first, end});
    items.insert(items.erase(first, end), std::move(rest));
    return Value::of(std::move(items));
}

} // namespace

Evaluator::Flow Evaluator::execute(std::span<const Statement> code) {
    for (const Statement& statement : code) {
        try {
            if (const Flow flow = execute(statement); flow != Flow::goes_on) {
                return flow;
            }
        } catch (const InputError& error) {
            note_fault(error);
            for (const auto& [name, use] : names_used(std::span(&statement, 1))) {
                if (use.written && !peek(name)) {
                    bind(name, unreadable());
                }
            }
        }
    }
    return Flow::goes_on;
}

Evaluator::Flow Evaluator::execute(const Statement& statement) {
    const Expression& value = statement.value;
    switch (statement.kind) {
    case StatementKind::plain:
        assign_all(statement, evaluate(value));
        break;
    case StatementKind::constant:
        if (const std::string& name = statement.targets.front().root().text;
            top_.names.contains(name) || !peek(name)) {
            run_pass(0, [&] {
                assign_all(statement, evaluate(value));
                return Flow::goes_on;
            });
        }
        break;
    case StatementKind::for_loop:
        return for_loop(statement);
    case StatementKind::while_loop:
        return while_loop(statement);
    case StatementKind::branch:
        return branch(
            site_of(value, value.root()), [&] { return execute(statement.body); },
            [&] { return execute(statement.otherwise); });
    case StatementKind::function:
        bind(statement.name, define({&statement, &value, &value.root(), frame_}));
        break;
    case StatementKind::returns:
        give_back(evaluate(value));
        return Flow::returns;
    case StatementKind::breaks:
    case StatementKind::continues:
        if (loops_.empty() || loops_.back()->frame != frame_) {
            site_of(value, value.root())
                .fail("this stands outside any loop", "paste the loop too, or leave it out");
        }
        return statement.kind == StatementKind::breaks ? Flow::breaks : Flow::continues;
    case StatementKind::deletes:
        for (const Expression& target : statement.targets) {
            if (const auto held = frame_->names.extract(target.root().text)) {
                release(held.mapped());
            }
        }
        break;
    case StatementKind::imports:
        if (const std::string_view path = value.root().text; statement.name == "*") {
            starred_modules_.push_back(
                library_value(path.substr(0, path.rfind('.')), environment_.precision).text);
        } else if (frame_ != &top_ || !peek(statement.name)) {
            bind(statement.name, library_value(path, environment_.precision));
        }
        break;
    case StatementKind::entry:
        run_entry(statement);
        break;
    case StatementKind::unreadable:
        site_of(value, value.root()).fail(statement.name, value.root().text);
    }
    return Flow::goes_on;
}

void Evaluator::assign_all(const Statement& statement, Value value) {
    if (statement.targets.empty() && frame_ == &top_) {
        last_value = std::move(value);
        return;
    }
    const auto assign_to = [&](const Statement& part, Value given) {
        if (part.targets.size() == 1) {
            store(part.targets.front(), part.targets.front().root(), part.update, std::move(given));
        } else if (!part.targets.empty()) {
            Values items = unpacked(site_of(statement.value, statement.value.root()),
                                    std::move(given), part.targets.size());
            for (std::size_t i = 0; i < items.size(); ++i) {
                store(part.targets[i], part.targets[i].root(), Operator::none, std::move(items[i]));
            }
        }
    };
    if (statement.kind == StatementKind::for_loop || statement.body.empty()) {
        assign_to(statement, std::move(value));
        return;
    }
    assign_to(statement, value);
    for (const Statement& chained : statement.body) {
        assign_to(chained, value);
    }
}

Evaluator::Values Evaluator::unpacked(const Site& site, Value value, std::size_t count) {
    if (value.is == Value::Is::opaque) { // the keys of a split, or what could not be read
        return {count, value};
    }
    if (value.is_array()) {
        const Values operands{std::move(value)};
        value = perform(site, {.name = "tuple"}, operands,
                        [&] { return Value::of(unpack(site, operands.front(), count)); });
    }
    Values items = value.is_tuple() || value.is == Value::Is::range
                       ? elements_of(site, std::move(value))
                       : Values{std::move(value)};
    if (items.size() != count) {
        site.fail(fmt::format("{} names cannot take {} result(s)", count, items.size()),
                  "give one name for each result");
    }
    return items;
}

void Evaluator::store(const Expression& target, const Node& node, Operator update, Value value) {
    const Site site = site_of(target, node);
    if (node.kind == NodeKind::tuple) {
        const std::size_t count = node.children.size();
        const std::size_t star = expr::starred_among(target, node);
        if (star < count && value.is != Value::Is::opaque) {
            value = with_rest(site, elements_of(site, std::move(value)), star, count);
        }
        Values items = unpacked(site, std::move(value), count);
        for (std::size_t i = 0; i < items.size(); ++i) {
            store(target, target.nodes()[node.children[i]], update, std::move(items[i]));
        }
    } else if (node.kind == NodeKind::starred) {
        store(target, target.nodes()[node.children.front()], update, std::move(value));
    } else if (node.kind != NodeKind::name) {
        store_part(site, update, std::move(value));
    } else if (update == Operator::none) {
        bind(node.text, std::move(value));
    } else {
        bind(node.text, updated(site, update, look_up(site), std::move(value)));
    }
}

Value Evaluator::updated(const Site& site, Operator update, Value old, Value value) {
    Values operands{std::move(old), std::move(value)};
    if (std::ranges::any_of(operands, is_unreadable)) {
        return unreadable();
    }
    if (!operands.front().is_array()) {
        return operate(site, update, std::move(operands));
    }
    return perform(site, {.form = Call::Form::update, .op = update}, operands, [&] {
        builder_.begin_call(frame_->inside != nullptr
                                ? frame_->inside->expression.text_of(frame_->inside->node)
                                : site.expression.text());
        return ops::update(site, update, operands.front(), operands.back());
    });
}

/// `x[i] = v`, `x[i] += v`, `x.real = v` or `x.shape = v`.
void Evaluator::store_part(const Site& site, Operator update, Value value) {
    const Node& node = site.node;
    const Node& base = site.expression.nodes()[node.children.front()];
    Values operands;
    for (const std::uint32_t child : node.children) {
        operands.push_back(evaluate(site.expression, site.expression.nodes()[child]));
    }
    if (is_unreadable(value) || std::ranges::any_of(operands, is_unreadable)) {
        return;
    }
    if (node.text == "shape") {
        operands.push_back(std::move(value));
        replace(site.expression, base, call_method(site, "reshape", std::move(operands)));
        return;
    }
    if (Value& list = operands.front(); list.is_tuple() && operands.size() == 2) {
        const Value& index = operands.back();
        shaped_ |= follows_of(index);
        if (list.text == "dict" &&
            std::ranges::find(list.items, index.text, &Value::text) == list.items.end()) {
            list.items.push_back(Value::keyword(index.text, {}));
        }
        each_tensor(value, [](Tensor& tensor) { tensor.nameless = false; });
        Value& entry = entry_of(site, list, index);
        entry = update == Operator::none ? std::move(value)
                                         : updated(site, update, entry, std::move(value));
        replace(site.expression, base, std::move(list));
        return;
    }
    if (operands.front().is == Value::Is::dtype) { // fp64[n] += v
        updated(site, update == Operator::none ? Operator::add : update,
                item_of(site, std::move(operands)), std::move(value));
        return;
    }
    if (node.kind == NodeKind::attribute) {
        operands = {attribute_of(site, operands.front(), node.text), {.is = Value::Is::ellipsis}};
    }
    note_indices(operands);
    operands.push_back(std::move(value));
    perform(site, {.form = Call::Form::store, .op = update}, operands, [&] {
        builder_.begin_call(frame_->inside != nullptr
                                ? frame_->inside->expression.text_of(frame_->inside->node)
                                : site.expression.text());
        return Value::of(assign(site, site.dense(operands.front()),
                                std::span(operands).subspan(1, operands.size() - 2),
                                operands.back(), update != Operator::none));
    });
    loose_bounds_ = false;
}

void Evaluator::give_back(Value value) {
    std::optional<Value>& returned = frame_->returned;
    returned = returned ? merged(std::move(value), *returned) : std::move(value);
}

} // namespace gpuadvise::program
