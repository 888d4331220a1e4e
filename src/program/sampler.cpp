#include "program/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

// A loop is costed from a few passes, whatever its length.
//
// - If no size and no branch depends on the pass, the last pass evaluated stands for the rest.
// - If some do, the first and the last are evaluated, and those between at the points of Gauss's
//   rule for a sum. That is exact for a cost that is a polynomial in the loop's variable, of up to
//   the third degree with two points and the fifth with three.
// - A condition such as `step >= warm_up` cuts the loop into stretches, which bisection finds.
// - Counters that grow by a fixed step are moved to each pass, which also finds where a `while`
//   on them ends. Loops that halve or double something are short, and are followed pass by pass.
namespace gpuadvise::program {
namespace {

constexpr std::size_t loop_depth_limit = 20;
constexpr double irregular_trips = 128; ///< that are followed where no rule holds
constexpr double usual_trips_on_data = 100;
constexpr double most_trips = 9e15; ///< doubles count no further

bool is_list(const Value& value) {
    return value.is_tuple() && value.text == "list";
}

double size_of_list(const Value& list) {
    return static_cast<double>(list.items.size()) + list.number;
}

/// Positions from `first` on, each with the number of the `count` passes that it stands for.
std::vector<std::pair<double, double>> gauss_points(double first, double count, bool three) {
    const double centre = first + (count - 1) / 2;
    const double variance = (count * count - 1) / 12;
    const double low =
        std::round(centre - std::sqrt(three ? (3 * count * count - 7) / 20 : variance));
    const double high = 2 * centre - low;
    if (!three) {
        return {{low, std::floor(count / 2)}, {high, std::ceil(count / 2)}};
    }
    const double outer =
        std::min(std::floor(count / 2),
                 std::round(count * variance / (2 * (centre - low) * (centre - low))));
    return {{low, outer}, {std::floor(centre), count - 2 * outer}, {high, outer}};
}

} // namespace

class Evaluator::Sampler {
public:
    Sampler(Evaluator& evaluator, Loop& loop)
        : on_(evaluator), loop_(loop), outer_loops_(evaluator.loops_.size() - 1) {}

    Flow run() {
        for (const std::string_view name : loop_.facts.carried) {
            if (std::optional<Value> value = on_.peek(name);
                value && (value->is_number() || is_list(*value))) {
                value = on_.find(name);
                value->follows |= loop_.bit;
                on_.replace(name, std::move(*value));
            }
        }
        after_ = state();
        // Passes one by one, until the rest can be told from them.
        do {
            if (!evaluate_pass(done_, 1)) {
                return last_.flow;
            }
        } while (done_ < bound() && must_step());
        sampling_ = true;
        settle_trips();
        if (trips_ - done_ <= 0 || !varies() || !regular_ || drifts()) {
            let_last_stand_for_rest();
        } else if (!evaluate_at_points()) {
            return last_.flow;
        }
        return Flow::goes_on;
    }

    /// Marks what was only guessed, and hands the counters over to the loops around this one.
    void finish() {
        for (const Pass& pass : passes_) {
            Passes& passes = on_.graph().passes[pass.index];
            passes.assumed = guessed_;
            passes.side_by_side =
                loop_.facts.independent && std::isfinite(loop_.trips) ? loop_.trips : 0;
        }
        for (auto& entry : on_.frame_->names) {
            if (Value& value = entry.second; (value.follows & loop_.bit) != 0) {
                value.follows = (value.follows & ~loop_.bit) | loop_.follows;
            }
        }
    }

private:
    [[nodiscard]] Values state() const {
        Values values;
        for (const std::string_view name : loop_.facts.carried) {
            values.push_back(on_.peek(name).value_or(Value{}));
        }
        return values;
    }

    [[nodiscard]] bool varies() const { return (on_.shaped_ & loop_.bit) != 0; }

    template <typename Test> [[nodiscard]] bool any_carried(const Test& test) const {
        return !std::equal(before_.begin(), before_.end(), after_.begin(),
                           [&](const Value& a, const Value& b) { return !test(a, b); });
    }

    [[nodiscard]] bool drifts() const {
        return any_carried([](const Value& a, const Value& b) {
            const bool lists = is_list(a) && is_list(b); // these may grow, by items of one type
            return lists ? !a.items.empty() && !b.items.empty() &&
                               !same_type(a.items.back(), b.items.back())
                         : !same_type(a, b);
        });
    }

    /// The trips as far as they are known.
    [[nodiscard]] double bound() {
        if (loop_.stops_on.empty()) {
            return loop_.trips;
        }
        const double usual = std::isinf(loop_.trips) ? usual_trips_on_data : loop_.trips;
        return std::min(loop_.trips, on_.stated(on_.stage_.trips, loop_.stops_on).value_or(usual));
    }

    [[nodiscard]] bool must_step() {
        const double trips = bound();
        const bool counts = any_carried([](const Value& a, const Value& b) {
            return a.is_number() && a.number != b.number && !std::isnan(a.number);
        });
        // A second pass shows how counters move, and what the first leaves in memory.
        if (done_ == 1 && (counts || drifts() || (outer_loops_ < 2 && !varies()))) {
            return true;
        }
        constexpr double varied_trips = 256;
        const double short_loop = outer_loops_ == 0
                                      ? stepped_trips
                                      : stepped_trips / 4 / static_cast<double>(outer_loops_);
        const bool irregular = drifts() || (varies() && !regular_);
        return (loop_.varied && trips <= varied_trips) ||
               (varies() && trips <= (alike_ ? done_ + 3 : std::max(short_loop, done_ + 3))) ||
               (irregular &&
                (trips <= irregular_trips || (std::isinf(trips) && done_ < irregular_trips))) ||
               (irregular && done_ < 3);
    }

    /// False if the pass ends the loop.
    bool evaluate_pass(double position, double times) {
        const Values earlier = std::exchange(before_, {});
        if (position != done_) {
            move_counters(position);
        }
        before_ = state();
        const std::size_t first_operation = on_.graph().operations.size();
        last_ = on_.run_pass(times, [&] {
            on_.charge(loop_.site, 1);
            on_.python_steps_.back() += on_.frame_->inside == nullptr ? 1 : 0;
            loop_.begin(position);
            return loop_.body();
        });
        passes_.push_back(last_);
        double work = 0;
        for (const Operation& operation :
             std::span(on_.graph().operations).subspan(first_operation)) {
            work += 1 + operation.elements;
        }
        // A window that slides has bounds that vary, and one size.
        alike_ = (on_.chosen_ & loop_.bit) == 0 && std::exchange(work_, work) == work;
        after_ = state();
        if (!sampling_) {
            note_steps(earlier);
        }
        done_ = position + 1;
        record_carried();
        grow_lists(times - 1);
        const bool stops = last_.flow == Flow::breaks || last_.flow == Flow::returns;
        if (stops && times > 1) { // a condition that is not monotonic
            on_.weigh(last_, 1);
        }
        return !stops;
    }

    /// Counters are regular while each has moved by the same step twice running.
    void note_steps(const Values& earlier) {
        steps_.assign(after_.size(), 0);
        regular_ = true;
        for (std::size_t i = 0; i < after_.size(); ++i) {
            if (after_[i].is_number() && before_[i].is_number() &&
                after_[i].number != before_[i].number && !std::isnan(after_[i].number)) {
                steps_[i] = after_[i].number - before_[i].number;
                const double last = earlier.empty() ? 0 : before_[i].number - earlier[i].number;
                constexpr double rounding = 1e-6;
                steps_[i] = std::abs(steps_[i] - last) <= rounding * std::abs(last) ? steps_[i]
                                                                                    : std::nan("");
                regular_ = regular_ && !std::isnan(steps_[i]);
            }
        }
    }

    /// To the start of the pass at `position`. An irregular one is then unknown.
    void move_counters(double position) {
        for (std::size_t i = 0; i < steps_.size(); ++i) {
            if (Value counter = after_[i]; steps_[i] != 0 && counter.is_number()) {
                counter.number += steps_[i] * (position - done_);
                on_.replace(loop_.facts.carried[i], std::isnan(steps_[i])
                                                        ? on_.unknown_like(after_[i])
                                                        : std::move(counter));
            }
        }
    }

    /// As if the last pass had been made `more` times again.
    void grow_lists(double more) {
        for (std::size_t i = 0; i < after_.size() && more > 0; ++i) {
            const double added = is_list(before_[i]) && is_list(after_[i])
                                     ? size_of_list(after_[i]) - size_of_list(before_[i])
                                     : 0;
            if (added <= 0) {
                continue;
            }
            Value& list = after_[i];
            const auto period =
                std::min(static_cast<std::size_t>(std::min(added, 1e9)), list.items.size());
            for (const Value& item : std::span(list.items).last(period)) {
                each_tensor(item, [&](const Tensor& tensor) {
                    const Buffer& buffer = on_.graph().buffers[tensor.buffer];
                    on_.result_.piled_bytes += buffer.producer != nowhere ? more * buffer.bytes : 0;
                });
            }
            const double size = size_of_list(list) + std::round(added * more);
            double items = items_in(list);
            while (static_cast<double>(list.items.size()) < std::min<double>(size, kept_items)) {
                list.items.push_back(list.items[list.items.size() - period]);
                require_few_items(loop_.site, items += 1 + items_in(list.items.back()));
            }
            list.number = size - static_cast<double>(list.items.size());
            on_.replace(loop_.facts.carried[i], list);
        }
    }

    void record_carried() {
        if (on_.open_calls_.empty()) {
            return;
        }
        Call& call = (*on_.open_calls_.back())[last_.call];
        call.independent = loop_.facts.independent;
        call.place = loop_.site.expression.place_of(loop_.site.node);
        for (std::size_t i = 0; i < after_.size(); ++i) {
            const auto input = on_.inputs_.find(loop_.facts.carried[i]);
            const bool imported =
                before_[i].tensor.variable == 0 ||
                (done_ == 1 && input != on_.inputs_.end() && on_.frame_ == &on_.top_);
            const Value& before =
                imported && input != on_.inputs_.end() ? input->second : before_[i];
            if (before.is_array() && same_type(before, after_[i]) &&
                before.tensor.variable != after_[i].tensor.variable) {
                call.carried.emplace_back(before.tensor.variable, after_[i].tensor.variable);
            }
        }
    }

    [[nodiscard]] bool survives(double position) {
        bool goes_on = false;
        const std::size_t faults = on_.result_.faults.size();
        on_.on_trial([&] {
            move_counters(position);
            const Flow flow = on_.run_pass(0,
                                           [&] {
                                               on_.charge(loop_.site, 1);
                                               loop_.begin(position);
                                               return loop_.body();
                                           })
                                  .flow;
            goes_on = flow != Flow::breaks && flow != Flow::returns &&
                      on_.result_.faults.size() == faults;
        });
        return goes_on;
    }

    /// Finds the first pass that a condition on the counters would end.
    void settle_trips() {
        trips_ = bound();
        bool tested_last = false; // the last pass of a `while` only finds its condition false
        const bool on_data = !loop_.stops_on.empty();
        if (loop_.facts.can_stop && varies() && regular_ && trips_ > done_ &&
            (std::isinf(trips_) || !survives(std::ceil(trips_) - 1))) {
            double good = done_ - 1;
            double bad = std::ceil(trips_) - 1;
            for (double reach = 8; std::isinf(bad) && good < most_trips; reach *= 8) {
                (survives(good + reach) ? good : bad) = good + reach;
            }
            while (bad - good > 1 && good < most_trips) {
                const double middle = std::floor((good + bad) / 2);
                (survives(middle) ? good : bad) = middle;
            }
            trips_ = bad + 1;
            tested_last = std::isinf(loop_.trips);
        }
        if (std::isinf(trips_) && regular_ && !drifts() && on_.result_.faults.empty()) {
            loop_.site.fail(
                fmt::format("this loop does not end within the limit of {:g} passes", most_trips),
                "check what its condition compares, or write a 'for' loop");
        }
        if (std::isinf(trips_)) {
            loop_.stops_on = loop_.site.expression.text_of(loop_.site.node);
            trips_ = on_.stated(on_.stage_.trips, loop_.stops_on).value_or(10 * done_);
        }
        if ((on_data || !loop_.stops_on.empty()) && !on_.stated(on_.stage_.trips, loop_.stops_on)) {
            on_.guess("trips", loop_.stops_on, tested_last ? trips_ - 1 : trips_);
            guessed_ = true;
        }
    }

    void let_last_stand_for_rest() {
        const double rest = std::max(trips_ - done_, -1.0);
        on_.weigh(last_, 1 + rest);
        if (rest <= 0) {
            return;
        }
        on_.result_.findings.shapes_drift = on_.result_.findings.shapes_drift || drifts();
        grow_lists(rest);
        for (auto& [name, value] :
             on_.frame_->names) { // worked out for a pass that is not the last
            if (value.is_number() && (value.follows & loop_.bit) != 0 &&
                std::ranges::find(loop_.facts.carried, name) == loop_.facts.carried.end()) {
                value = on_.unknown_like(value);
            }
        }
        move_counters(trips_);
        on_.run_pass(0, [&] {
            loop_.begin(std::ceil(trips_) - 1);
            return Flow::goes_on;
        });
    }

    [[nodiscard]] auto path_at(double position) {
        loop_.path.clear();
        static_cast<void>(survives(position));
        return loop_.path;
    }

    /// The first position before `end` whose pass takes another path than the next one's; or `end`.
    [[nodiscard]] double end_of_stretch(double end) {
        constexpr std::size_t deepest = 3; // each level of search multiplies the work
        if (loop_.path.empty() || outer_loops_ >= deepest || end - done_ < 2) {
            return end;
        }
        const auto path = path_at(done_);
        double same = done_;
        double other = std::floor((done_ + end) / 2);
        if (path_at(other) == path) {
            same = std::exchange(other, end - 1);
            if (path_at(other) == path) {
                return end;
            }
        }
        while (other - same > 1) {
            const double middle = std::floor((same + other) / 2);
            (path_at(middle) == path ? same : other) = middle;
        }
        return other;
    }

    bool evaluate_stretch(double end) {
        const bool three = outer_loops_ == 0;
        // An odd number of passes has one in the middle.
        while (done_ < end && (end - done_ <= 3 || (three && std::fmod(end - done_, 2) == 0))) {
            if (!evaluate_pass(done_, 1)) {
                return false;
            }
        }
        if (done_ < end) {
            for (const auto& [position, times] : gauss_points(done_, end - done_, three)) {
                if (!evaluate_pass(position, times)) {
                    return false;
                }
            }
            move_counters(end);
            after_ = state();
            done_ = end;
        }
        return true;
    }

    bool evaluate_at_points() {
        if (trips_ > most_trips) {
            loop_.site.fail(
                fmt::format("its passes differ, and are more than the limit of {:g}", most_trips),
                "check the loop's bounds");
        }
        const double last = std::ceil(trips_) - 1;
        constexpr int most_stretches = 6;
        for (int stretch = 1; done_ < last; ++stretch) {
            if (!evaluate_stretch(stretch < most_stretches ? end_of_stretch(last) : last)) {
                return false;
            }
        }
        return evaluate_pass(last, trips_ - last);
    }

    Evaluator& on_;
    Loop& loop_;
    std::size_t outer_loops_;
    double done_ = 0; ///< the position after the last pass evaluated
    double trips_ = 0;
    Pass last_;
    std::vector<Pass> passes_;
    Values before_; ///< of the carried names, around the last pass
    Values after_;
    std::vector<double> steps_; ///< by carried name; NaN for an irregular counter
    double work_ = -1;
    bool alike_ = false;    ///< the last two passes did the same work
    bool sampling_ = false; ///< the passes no longer follow one another
    bool regular_ = true;
    bool guessed_ = false;
};

Evaluator::Flow Evaluator::sample(Loop& loop) {
    const Level level(*this, loop.site);
    if (loops_.size() >= loop_depth_limit) {
        refuse(loop.site,
               fmt::format("loops nest deeper than the limit of {} levels", loop_depth_limit),
               "run the program with `gpuadvise trace`");
    }
    if (loop.trips <= 0) {
        return Flow::goes_on;
    }
    loop.frame = frame_;
    loop.bit = 1U << loops_.size();
    loops_.push_back(&loop);
    shaped_ &= ~loop.bit;
    chosen_ &= ~loop.bit;
    try {
        Sampler sampler(*this, loop);
        const Flow flow = sampler.run();
        sampler.finish();
        loops_.pop_back();
        return flow;
    } catch (const InputError&) {
        loops_.pop_back();
        throw;
    }
}

} // namespace gpuadvise::program
