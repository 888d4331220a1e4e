#include "program/evaluator.hpp"
#include "syntax/statements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

// What a loop goes through. sampler.cpp chooses the passes that stand for it.
namespace gpuadvise::program {
namespace {

bool can_leave(std::span<const Statement> body) {
    bool leaves = false;
    expr::for_each_statement(body, [&](const Statement& statement) {
        leaves = leaves || statement.kind == StatementKind::breaks ||
                 statement.kind == StatementKind::returns;
    });
    return leaves;
}

bool goes_through_items(const Value& iterable) {
    return iterable.is_tuple() || (iterable.is == Value::Is::range &&
                                   std::ranges::any_of(iterable.items, goes_through_items));
}

} // namespace

double Evaluator::length_of(const Site& site, const Value& iterable) {
    const Values& items = iterable.items;
    if (iterable.is_tuple()) {
        return static_cast<double>(items.size()) + iterable.number;
    }
    if (iterable.is_array() && iterable.tensor.rank() > 0) {
        return iterable.tensor.shape.front();
    }
    if (iterable.is != Value::Is::range) {
        site.fail("a loop cannot go through this", "write range(...), a list or an array");
    }
    if (iterable.text.empty()) {
        const double steps = (items[1].number - items[0].number) / items[2].number;
        return steps < 0 ? 0 : (items[2].number == 1 ? steps : std::ceil(steps));
    }
    double shortest = length_of(site, items.back());
    for (const Value& item : items) {
        shortest = std::min(shortest, length_of(site, item));
    }
    return shortest;
}

Value Evaluator::element_of(const Site& site, const Value& iterable, double position,
                            std::uint32_t follows) {
    const Values& items = iterable.items;
    if (iterable.is_tuple()) {
        Value item = items[static_cast<std::size_t>(
            std::min(position, static_cast<double>(items.size() - 1)))];
        each_tensor(item, [&](Tensor& tensor) { tensor.buffer = builder_.latest(tensor.buffer); });
        return item.is == Value::Is::keyword ? Value{.is = Value::Is::text, .text = item.text}
                                             : item;
    }
    if (iterable.is_array()) {
        Value array = iterable;
        array.tensor.buffer = builder_.latest(array.tensor.buffer);
        return item_of(site, {std::move(array), Value::integer(position)});
    }
    if (iterable.text == "reversed") {
        const double length = length_of(site, iterable);
        return element_of(site, items.front(),
                          std::isnan(length) ? position : length - 1 - position, follows);
    }
    if (iterable.text == "zip") {
        Values parts;
        for (const Value& item : items) {
            parts.push_back(element_of(site, item, position, follows));
        }
        return Value::of(std::move(parts));
    }
    Value number = Value::integer(items[0].number + position * items[2].number);
    if (std::isnan(length_of(site, iterable))) {
        return unknown_like(Value::integer(0));
    }
    number.follows = follows;
    return number;
}

Evaluator::Values Evaluator::elements_of(const Site& site, Value iterable) {
    if (iterable.is_tuple() && iterable.number == 0 && iterable.text != "dict") {
        return std::move(iterable.items);
    }
    const double length = length_of(site, iterable);
    if (!(length <= kept_items)) {
        site.fail(fmt::format("this has more than the limit of {} items to list", kept_items),
                  "use an array, such as arange(n)");
    }
    shaped_ |= follows_of(iterable);
    Values items;
    while (static_cast<double>(items.size()) < length) {
        items.push_back(element_of(site, iterable, static_cast<double>(items.size()), 0));
    }
    return items;
}

Evaluator::Flow Evaluator::iterate(Loop& loop, const Value& iterable,
                                   const std::function<void(Value)>& assign) {
    if (is_unreadable(iterable)) { // the body is still read, for its own faults
        loop.trips = 1;
        loop.begin = [&](double) { assign(iterable); };
        return sample(loop);
    }
    loop.trips = length_of(loop.site, iterable);
    loop.follows = iterable.is_tuple() ? iterable.follows : follows_of(iterable);
    shaped_ |= loop.follows;
    loop.varied = goes_through_items(iterable);
    if (std::isnan(loop.trips)) { // as over the entries of one row of a sparse matrix
        constexpr double usual_trips = 10;
        loop.stops_on = loop.site.expression.text_of(loop.site.node);
        loop.trips = stated(stage_.trips, loop.stops_on).value_or(usual_trips);
    }
    loop.begin = [&](double position) {
        assign(element_of(loop.site, iterable, std::floor(position), loop.bit | loop.follows));
    };
    return sample(loop);
}

const Evaluator::LoopFacts& Evaluator::facts_of(const Statement& statement) {
    auto [known, added] = loop_facts_.try_emplace(&statement);
    LoopFacts& facts = known->second;
    if (added) {
        const bool whole = statement.kind == StatementKind::while_loop; // with its condition
        NameUses uses = names_used(whole ? std::span(&statement, 1) : std::span(statement.body));
        for (const Expression& target : statement.targets) {
            for (const Node& node : target.nodes()) {
                uses.erase(node.text);
            }
        }
        for (const auto& [name, use] : uses) {
            if (use.written && use.read_first) {
                facts.carried.push_back(name);
            }
        }
        facts.independent = !whole && passes_are_independent(statement, uses);
        facts.can_stop = whole || can_leave(statement.body);
    }
    return facts;
}

Evaluator::Flow Evaluator::for_loop(const Statement& statement) {
    Loop loop{.site = site_of(statement.value, statement.value.root()),
              .body = [&] { return execute(statement.body); }};
    loop.facts = facts_of(statement);
    const Flow flow = iterate(loop, evaluate(statement.value),
                              [&](Value item) { assign_all(statement, std::move(item)); });
    if (flow == Flow::goes_on && loop.stops_on.empty()) {
        return execute(statement.otherwise);
    }
    return flow == Flow::returns ? flow : Flow::goes_on;
}

Evaluator::Flow Evaluator::while_loop(const Statement& statement) {
    Loop loop{.site = site_of(statement.value, statement.value.root()),
              .trips = std::numeric_limits<double>::infinity(),
              .begin = [](double) {}};
    loop.facts = facts_of(statement);
    loop.body = [&] {
        const Truth truth = truth_of(loop.site, evaluate(statement.value));
        if (truth == Truth::unknown) {
            loop.stops_on = statement.value.text_of(statement.value.root());
        }
        return truth == Truth::no ? Flow::breaks : execute(statement.body);
    };
    return sample(loop) == Flow::returns ? Flow::returns : Flow::goes_on;
}

Value Evaluator::comprehension(const Site& site) {
    const Expression& expression = site.expression;
    const auto child = [&](std::size_t which) -> const Node& {
        return expression.nodes()[site.node.children[which]];
    };
    static constexpr std::string_view gathered = "the list";
    const Value iterable = evaluate(expression, child(2));
    return run_in({{{gathered, list_of({})}}, frame_, frame_->inside}, [&] {
        Loop loop{.site = site_of(expression, child(2))};
        loop.facts.carried = {gathered};
        loop.facts.independent = true;
        bool readable = true;
        loop.body = [&] {
            if (site.node.children.size() < 4 ||
                truth_of(site, evaluate(expression, child(3))) != Truth::no) {
                Value item = evaluate(expression, child(0));
                readable = readable && !is_unreadable(item);
                for (Value& part :
                     child(0).kind == NodeKind::starred ? std::move(item.items) : Values{item}) {
                    append(frame_->names[gathered], std::move(part));
                }
                require_few_items(site, item.items.empty() ? 0 : items_in(frame_->names[gathered]));
            }
            return Flow::goes_on;
        };
        iterate(loop, iterable,
                [&](Value item) { store(expression, child(1), Operator::none, std::move(item)); });
        return readable ? frame_->names[gathered] : unreadable();
    });
}

} // namespace gpuadvise::program
