#include "study/anchor.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace gpuadvise::study {

using model::Factor;
using model::Time;
using workload::Stage;
using workload::Workload;

Time Anchor::carried_to(const Time& now, Factor factor) const {
    const double growth = modelled > 0 && now.seconds() > 0 ? now.seconds() / modelled : 1;
    // At 30 times the size, or on another machine, most of what the anchor told us is lost.
    const double distance = std::abs(std::log(growth)) / std::log(30.0);
    const double doubted =
        now.seconds() > 0 ? std::min(0.8, std::sqrt(distance) * 0.8 + (same_machine ? 0 : 0.6)) : 0;
    Time time = scaled(now, doubted > 0 ? doubted * seconds.mid * growth / now.seconds() : 0);
    time.add(factor, scaled(seconds, growth * (1 - doubted)));
    return time;
}

Interval scaled(const Interval& interval, double factor) {
    return {interval.low * factor, interval.mid * factor, interval.high * factor};
}

Time scaled(const Time& time, double factor) {
    Time result;
    result.add(time, factor);
    return result;
}

void add_doubt(Time& time, double down, double up) {
    const double seconds = time.seconds();
    time.add(Factor::stated_speedup, {seconds * (down - 1), 0, seconds * (up - 1)});
}

std::vector<std::size_t> positions_in(const Workload& workload, const Workload& other) {
    std::unordered_map<std::string_view, std::size_t> by_name;
    for (std::size_t stage = 0; stage < workload.stages.size(); ++stage) {
        by_name.emplace(workload.stages[stage].name, stage);
    }
    std::vector<std::size_t> positions;
    for (const Stage& stage : other.stages) {
        const auto found = by_name.find(stage.name);
        positions.push_back(found != by_name.end() ? found->second : no_namesake);
    }
    return positions;
}

Version plain_version(const Setup& setup, const profiles::Gpu* gpu) {
    const Side& side = gpu != nullptr ? setup.sides.gpu : setup.sides.cpu;
    return {setup, make_layout(setup, setup.request(side, side.batch)), gpu};
}

} // namespace gpuadvise::study
