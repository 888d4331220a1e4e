#include "plan/nest.hpp"

#include <algorithm>

namespace gpuadvise::plan {
namespace {

using workload::Each;

bool same_count(const workload::Count& a, const workload::Count& b) {
    return a.constant == b.constant && a.expression.empty() == b.expression.empty() &&
           (a.expression.empty() || a.expression.text() == b.expression.text());
}

void add_stages(const workload::Workload& workload, Each each, std::size_t from, std::size_t to,
                Nest& outer) {
    for (std::size_t stage = from; stage < to; ++stage) {
        if (workload.stages[stage].each != each) {
            continue;
        }
        Nest* around = &outer;
        for (const workload::Count& trips : workload.stages[stage].loops) {
            std::vector<Nest>& inner = around->inner;
            if (inner.empty() || inner.back().is != Nest::Is::loop ||
                !same_count(*inner.back().trips, trips)) {
                inner.push_back({.is = Nest::Is::loop, .trips = &trips});
            }
            around = &inner.back();
        }
        around->inner.push_back({.is = Nest::Is::stage, .stage = stage});
    }
}

} // namespace

Nest nest_of(const workload::Workload& workload) {
    const std::size_t end = workload.stages.size();
    const auto first_of = [&](Each each, std::size_t otherwise) {
        const auto found = std::ranges::find(workload.stages, each, &workload::Stage::each);
        return found != workload.stages.end()
                   ? static_cast<std::size_t>(found - workload.stages.begin())
                   : otherwise;
    };
    const auto around = [&](Nest::Is is, Each each, std::size_t pivot, Nest loop) {
        Nest nest{.is = is};
        add_stages(workload, each, 0, pivot, nest);
        nest.inner.push_back(std::move(loop));
        add_stages(workload, each, pivot, end, nest);
        return nest;
    };
    Nest iterations{.is = Nest::Is::iterations};
    add_stages(workload, Each::iteration, 0, end, iterations);
    return around(Nest::Is::job, Each::job, first_of(Each::iteration, first_of(Each::batch, end)),
                  around(Nest::Is::batches, Each::batch, first_of(Each::iteration, end),
                         std::move(iterations)));
}

} // namespace gpuadvise::plan
