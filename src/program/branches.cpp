#include "program/evaluator.hpp"

#include <algorithm>
#include <cmath>

// A condition on plain numbers chooses its arm. One on the data runs both, each with its share.
namespace gpuadvise::program {

Evaluator::Pass Evaluator::enter(double times) {
    Pass pass{static_cast<std::uint32_t>(graph().passes.size())};
    graph().passes.push_back({.parent = current_pass(), .times = times});
    graph().segments.push_back({.passes = pass.index});
    python_steps_.push_back(0);
    if (!open_calls_.empty()) {
        pass.call = open_calls_.back()->size();
        open_calls_.back()->push_back({.form = Call::Form::loop, .times = times});
        open_calls_.push_back(&open_calls_.back()->back().body);
    }
    return pass;
}

void Evaluator::leave(std::uint32_t outer) {
    if (current_pass() == outer) {
        return;
    }
    for (std::uint32_t pass = current_pass(); pass != outer && !open_calls_.empty();
         pass = graph().passes[pass].parent) {
        open_calls_.pop_back();
    }
    graph().segments.push_back({.passes = outer});
}

Evaluator::Pass Evaluator::run_pass(double times, const Action& action) {
    const std::uint32_t outer = current_pass();
    Pass pass = enter(times);
    try {
        pass.flow = action();
    } catch (const InputError&) {
        leave(outer);
        throw;
    }
    leave(outer);
    return pass;
}

/// Only just after the pass, from the code around it.
void Evaluator::weigh(const Pass& pass, double times) {
    graph().passes[pass.index].times = times;
    if (!open_calls_.empty()) {
        (*open_calls_.back())[pass.call].times = times;
    }
}

Evaluator::Flow Evaluator::branch(const Site& condition, const Action& first,
                                  const Action& second) {
    const Level level(*this, condition);
    if (const std::optional<double> share = periodic_share(condition)) {
        return either(condition, share, first, second);
    }
    const Truth truth = truth_of(condition, evaluate(condition.expression, condition.node));
    if (truth == Truth::unknown) {
        return either(condition, std::nullopt, first, second);
    }
    return truth == Truth::yes ? first() : second();
}

/// A few passes say nothing of `step % 100 == 0`, so that is tried on the remainders instead.
std::optional<double> Evaluator::periodic_share(const Site& condition) {
    const std::span<const Node> nodes = condition.expression.nodes();
    const auto remainder = std::ranges::find_if(nodes, [&](const Node& node) {
        return node.op == Operator::modulo && node.offset >= condition.node.offset &&
               node.offset + node.length <= condition.node.offset + condition.node.length;
    });
    if (loops_.empty() || remainder == nodes.end() || forced_.first != nullptr) {
        return std::nullopt;
    }
    std::optional<double> share;
    on_trial([&] {
        const std::uint32_t follows =
            follows_of(evaluate(condition.expression, nodes[remainder->children.front()]));
        const Value period = evaluate(condition.expression, nodes[remainder->children.back()]);
        if (!period.is_number() || !(period.number >= 2) ||
            std::ranges::none_of(loops_, [&](const Loop* loop) {
                return (loop->bit & follows) != 0 && loop->trips > stepped_trips;
            })) {
            return;
        }
        // Of a long period: the first and last few remainders, and one for all between.
        constexpr int few = 16;
        const double between = std::max(0.0, period.number - 2 * few);
        double taken = 0;
        for (int step = 0; step < std::min(period.number, 2.0 * few + 1); ++step) {
            const bool middle = step == few && between > 0;
            forced_ = {&*remainder,
                       step <= few || between == 0 ? step : period.number - 1 - (2 * few - step)};
            const Value holds = evaluate(condition.expression, condition.node);
            forced_ = {};
            if (!holds.is_number() || std::isnan(holds.number)) {
                return;
            }
            taken += (holds.number != 0 ? 1 : 0) * (middle ? between : 1);
        }
        share = taken / period.number;
    });
    return share;
}

Value Evaluator::merged(Value likely, const Value& other) {
    if (likely.is_none() || (likely.is_number() && other.is_array())) {
        return other;
    }
    if (likely.is_number() && other.is_number() && likely.number != other.number) {
        likely.tensor.dtype = promote(likely.tensor.dtype, other.tensor.dtype);
        return unknown_like(likely);
    }
    if (likely.is_tuple() && other.is_tuple() && likely.text != "list") {
        for (std::size_t i = 0; i < std::min(likely.items.size(), other.items.size()); ++i) {
            likely.items[i] = merged(std::move(likely.items[i]), other.items[i]);
        }
    }
    return likely;
}

Evaluator::Flow Evaluator::either(const Site& condition, std::optional<double> known,
                                  const Action& first, const Action& second) {
    const std::string_view code = condition.expression.text_of(condition.node);
    known = known ? known : stated(stage_.shares, code);
    const double share = known.value_or(0.5);
    charge(condition, steps_to_copy());
    std::array<Names, 2> names{Names(), frame_->names};
    std::array<Pass, 2> arms{run_pass(share, first)};
    names[0] = std::exchange(frame_->names, std::move(names[1]));
    arms[1] = run_pass(1 - share, second);
    names[1] = std::move(frame_->names);

    Loop* const loop = !loops_.empty() && loops_.back()->frame == frame_ ? loops_.back() : nullptr;
    const auto ends_loop = [&](const Pass& arm) {
        return loop != nullptr && (arm.flow == Flow::breaks || arm.flow == Flow::returns);
    };
    if (ends_loop(arms[0]) != ends_loop(arms[1])) { // taken once at most, so it sets the trips
        const std::size_t stays = ends_loop(arms[0]) ? 1 : 0;
        loop->stops_on = code;
        weigh(arms[stays], 1);
        weigh(arms[1 - stays], 0);
        names[stays].merge(names[1 - stays]);
        frame_->names = std::move(names[stays]);
        return arms[stays].flow;
    }
    const std::array goes_on{arms[0].flow == Flow::goes_on, arms[1].flow == Flow::goes_on};
    const std::size_t likely = (goes_on[0] != goes_on[1] ? goes_on[0] : share >= 0.5) ? 0 : 1;
    frame_->names = std::move(names[likely]);
    for (auto& [name, other] : names[1 - likely]) {
        if (const auto [held, added] = frame_->names.try_emplace(name, other);
            !added && goes_on[1 - likely]) {
            held->second = merged(std::move(held->second), other);
        }
    }
    // The share matters only where an arm has work, or skips some.
    const std::vector<Operation>& operations = graph().operations;
    const bool works =
        !operations.empty() && graph().segments[operations.back().segment].passes >= arms[0].index;
    if (!known && (works || goes_on[0] != goes_on[1])) {
        guess("share", code, share);
        graph().passes[arms[0].index].assumed = graph().passes[arms[1].index].assumed = true;
    }
    if (goes_on[0] != goes_on[1]) { // for the rest of the pass, or of the function
        graph().passes[enter(likely == 0 ? share : 1 - share).index].assumed = !known;
    }
    return arms[likely].flow;
}

void Evaluator::on_trial(const std::function<void()>& action) {
    Graph& now = graph();
    const Names names = frame_->names;
    const Names inputs = inputs_;
    const std::optional<Value> returned = frame_->returned;
    const std::array sizes{now.buffers.size(),  now.operations.size(), now.passes.size(),
                           now.segments.size(), result_.reads.size(),  result_.faults.size(),
                           input_calls_.size()};
    const Segment segment = now.segments.back();
    const double piled = result_.piled_bytes;
    std::vector<Calls*> open = std::exchange(open_calls_, {});
    steps_ += steps_to_copy() + static_cast<double>(now.buffers.size()) / 128;
    const auto undo = [&] {
        now.buffers.resize(sizes[0]);
        now.operations.resize(sizes[1]);
        now.passes.resize(sizes[2]);
        python_steps_.resize(sizes[2]);
        now.segments.resize(sizes[3]);
        now.segments.back() = segment;
        result_.reads.resize(sizes[4]);
        result_.faults.resize(sizes[5]);
        result_.piled_bytes = piled;
        for (Buffer& buffer : now.buffers) {
            buffer.successor = buffer.successor < sizes[0] ? buffer.successor : nowhere;
            buffer.held_until = std::min(buffer.held_until, static_cast<std::uint32_t>(sizes[1]));
        }
        frame_->names = names;
        frame_->returned = returned;
        inputs_ = inputs;
        open_calls_ = std::move(open);
    };
    try {
        action();
    } catch (const InputError&) {
        undo();
        throw;
    }
    undo();
}

} // namespace gpuadvise::program
