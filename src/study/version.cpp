#include "study/version.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::study {

Layout make_layout(const Setup& setup, const plan::Request& request) {
    plan::Plan plan = plan::make_plan(request);
    // Every worker has a first batch, and at most one has a short one.
    plan.workers =
        setup.busy_workers(request.gpu_version ? setup.sides.gpu : setup.sides.cpu, request.batch);
    plan.batches.front().count_in_job = plan.workers;
    if (plan.batches.size() > 1) {
        const double short_ones = plan.batches.size() > 2 ? 1 : 0;
        plan.batches[1].count_in_job = setup.batches(request.batch) - plan.workers - short_ones;
    }
    return {.plan = std::make_shared<const plan::Plan>(std::move(plan)),
            .batch = request.batch,
            .share = setup.items > 0 ? setup.items / request.items : 1};
}

Layout layout_of_one_batch(const Setup& setup, const Side& side, double batch) {
    plan::Request request = setup.request(side, batch);
    request.items = 2 * batch;
    if (request.pattern == workload::Pattern::once) {
        request.pattern = workload::Pattern::per_batch;
    }
    plan::Plan plan = plan::make_plan(request);
    plan.before.clear();
    plan.after.clear();
    plan.batches.erase(plan.batches.begin(), plan.batches.end() - 1);
    plan.batches.front().count = plan.batches.front().count_in_job = plan.batch_count = 1;
    return {
        .plan = std::make_shared<const plan::Plan>(std::move(plan)), .batch = batch, .alone = true};
}

Version::Version(const Setup& job, Layout planned, const profiles::Gpu* card,
                 const model::Sheet& sheet)
    : setup(job), side(card != nullptr ? job.sides.gpu : job.sides.cpu), gpu(card),
      layout(std::move(planned)), typical_(job.workload.stages.size()) {
    spreads_.try_emplace(side.runtime.get(), *setup.cpu, gpu, *side.runtime);
    for (const RuntimePointer& runtime : side.runtimes) {
        spreads_.try_emplace(runtime.get(), *setup.cpu, gpu, *runtime);
    }
    const std::vector<plan::Call>& planned_calls = plan().calls;
    std::vector<bool> found(typical_.size());
    for (std::size_t index = 0; index < planned_calls.size(); ++index) {
        const plan::Call& call = planned_calls[index];
        routines_ |= call.kernels.routines;
        if (!found[call.stage] || call.batch == layout.batch) {
            typical_[call.stage] = index;
            found[call.stage] = true;
        }
    }
    calls.reserve(planned_calls.size());
    modelled_.reserve(planned_calls.size());
    for (std::size_t index = 0; index < planned_calls.size(); ++index) {
        const plan::Call& call = planned_calls[index];
        if (sheet.records() && typical_[call.stage] == index) {
            const std::string section = std::string(gpu != nullptr ? "GPU" : "CPU") +
                                        " version, one run of " +
                                        setup.workload.stages[call.stage].name;
            calls.push_back(price(call, sheet.in_section(section)));
        } else {
            calls.push_back(price(call, {}));
        }
        modelled_.push_back(calls.back().occupied());
    }
}

double Version::repeats(std::size_t stage) const {
    const workload::Stage& declared = setup.workload.stages[stage];
    if (side.gpu_version ? declared.vectorised.gpu : declared.vectorised.cpu) {
        return 1;
    }
    return declared.repeat.expression.empty()
               ? declared.repeat.constant
               : declared.repeat.whole(plan::scope_for(setup.workload, layout.batch));
}

model::Host Version::host_of(const profiles::Runtime& runtime,
                             const profiles::Traits& traits) const {
    return {*setup.cpu,
            runtime.on(*setup.cpu, gpu),
            traits,
            spreads_.at(&runtime),
            std::floor(setup.threads / side.workers),
            setup.busy_workers(side, layout.batch)};
}

model::Host Version::host() const {
    return host_of(*side.runtime,
                   gpu != nullptr ? side.runtime->gpu.traits : side.runtime->cpu.traits);
}

model::Surroundings Version::surroundings(const plan::Call& call) const {
    const workload::Stage& stage = setup.workload.stages[call.stage];
    // A stage that repeats, or that alone stays on the host, has the caches to itself.
    const bool alone = repeats(call.stage) > 1 || call.on_gpu != side.gpu_version;
    return {
        alone ? call.array_bytes + call.kernels.peak_bytes : plan().working_set,
        alone || side.traits[call.stage].fuses ? call.kernels.peak_bytes : plan().heap_bytes,
        side.compiled_loop && stage.each == workload::Each::iteration,
        static_cast<double>((repeats(call.stage) > 1 ? call.kernels.routines : routines_).count())};
}

std::vector<double> Version::kernel_weights(std::size_t stage) const {
    const plan::Call& call = plan().calls[typical_[stage]];
    const model::Host host = host_of(*side.runtimes[stage], side.traits[stage]);
    if (!call.on_gpu) {
        return model::kernel_weights(call, host, nullptr, surroundings(call));
    }
    const model::Device device{host, *gpu, profiles::link_between(*setup.cpu, *gpu)};
    return model::kernel_weights(call, host, &device, surroundings(call));
}

model::CallCost Version::price(const plan::Call& call, const model::Sheet& sheet) const {
    const workload::Stage& stage = setup.workload.stages[call.stage];
    const model::Host host = host_of(*side.runtimes[call.stage], side.traits[call.stage]);
    const model::Surroundings around = surroundings(call);
    model::CallCost cost =
        call.on_gpu && gpu != nullptr
            ? model::gpu_call_cost(call, {host, *gpu, profiles::link_between(*setup.cpu, *gpu)},
                                   around, layout.pieces, sheet)
            : model::cpu_call_cost(call, host, around, sheet);
    if (gpu == nullptr && side.runtimes[call.stage] != side.runtime && !stage.skip) {
        const double arrays = static_cast<double>(call.reads.size() + call.writes.size());
        const double rate = model::call_rate(host);
        const double seconds =
            sheet.note("handover", "[arrays] × [cycles] / [interpreter speed]",
                       {{arrays}, {side.runtime->cpu.handover}, {rate, model::Unit::hertz}},
                       arrays * side.runtime->cpu.handover / rate);
        host.spreads.add(cost.host, model::Factor::cpu_calls, seconds);
        cost.overhead += seconds;
        cost.lead_host += seconds;
    }
    if (!call.on_gpu) {
        sheet.note("one run", "[rooflines and page faults] + [calls and wake-ups]",
                   {{cost.compute + cost.memory, model::Unit::seconds},
                    {cost.overhead, model::Unit::seconds}},
                   cost.seconds());
    }
    if (stage.io) {
        cost.io = model::io_cost(call.io_bytes, *setup.storages[call.stage], host, sheet);
    }
    return cost;
}

model::CopyManner Version::copy_manner() const {
    return {setup.workload.transfer.pinned, layout.pieces};
}

double Version::start_up_seconds() const {
    double seconds = gpu != nullptr ? side.runtime->gpu.start_up + gpu->context_time
                                    : side.runtime->cpu.start_up;
    for (const std::size_t index : typical_) {
        const plan::Call& call = plan().calls[index];
        const profiles::Runtime& runtime = *side.runtimes[call.stage];
        seconds += call.kernels.list.empty()
                       ? 0
                       : (call.on_gpu ? runtime.gpu.compile : runtime.cpu.compile);
    }
    return seconds;
}

model::JobCost Version::total(bool free_transfers, const model::Sheet& sheet) const {
    const workload::Workload& workload = setup.workload;
    const model::Host driver = host();
    model::JobCost cost;
    if (gpu == nullptr) {
        cost = model::cpu_job_cost(plan(), calls, driver, side.compiled_loop);
    } else {
        const model::Device device{driver, *gpu, profiles::link_between(*setup.cpu, *gpu)};
        const Interval sync =
            workload.sync_time ? workload.sync_time->value(plan::scope_for(workload, layout.batch))
                               : Interval{};
        cost = model::gpu_job_cost({plan(), calls, device, copy_manner(), sync,
                                    workload.transfer.overlap,
                                    workload.transfer.count_pinning && !layout.alone,
                                    side.compiled_loop, free_transfers, layout.share, setup.cards},
                                   sheet);
    }
    if (workload.cold_start && !layout.alone) {
        cost.breakdown.start_up = start_up_seconds();
        driver.spreads.add(cost.time, model::Factor::start_up, cost.breakdown.start_up);
    }
    // Even a job with nothing to do takes a cycle, so that every ratio is finite.
    if (const double cycle = 1 / setup.cpu->clock; cost.time.seconds() < cycle) {
        cost.time.add(model::Factor::cpu_calls, cycle, 1);
        cost.breakdown.host += cycle;
    }
    return cost;
}

} // namespace gpuadvise::study
