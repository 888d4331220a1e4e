#pragma once

#include "model/call_cost.hpp"

#include <span>

/// From the costs of single runs and copies to the time of a whole job.
namespace gpuadvise::model {

struct JobCost {
    Time time;
    Breakdown breakdown; ///< of the GPU version
    double launches = 0;
    double round_trips = 0;
    double upload_bytes = 0;
    double download_bytes = 0;
};

struct GpuJob {
    const plan::Plan& plan;
    std::span<const CallCost> calls;
    const Device& device;
    CopyManner manner;
    Interval sync_time;
    bool overlap = false;
    bool count_pinning = false;
    bool compiled_loop = false;
    bool free_transfers = false;
    double share = 1; ///< the whole job against the part that the plan's worker does
    double cards = 1; ///< that the workers are spread over
};

/// How often a step of a plan happens.
struct Times {
    double by_worker = 0; ///< the busiest
    double in_job = 0;
    bool in_loop = false; ///< it recurs in every iteration
};

template <typename Visit>
void for_each_step(const plan::Pass& pass, const Times& times, const Visit& visit) {
    for (const plan::Step& step : pass) {
        const bool loop = step.does == plan::Step::Does::loop;
        const Times often{times.by_worker * step.times, times.in_job * step.times,
                          times.in_loop || (loop && step.times >= 1)};
        if (loop) {
            for_each_step(step.body, often, visit);
        } else {
            visit(step, often);
        }
    }
}

/// Calls `visit(step, times)` for every run and copy of a plan.
template <typename Visit> void for_each_step(const plan::Plan& plan, const Visit& visit) {
    for_each_step(plan.before, {1, plan.workers}, visit);
    for (const plan::Batches& batches : plan.batches) {
        for (const plan::Pass* pass : {&batches.before, &batches.iterations, &batches.after}) {
            for_each_step(*pass, {batches.count, batches.count_in_job}, visit);
        }
    }
    for_each_step(plan.after, {1, plan.workers}, visit);
}

JobCost cpu_job_cost(const plan::Plan& plan, std::span<const CallCost> calls, const Host& host,
                     bool compiled_loop);
JobCost gpu_job_cost(const GpuJob& job, const Sheet& sheet);

} // namespace gpuadvise::model
