#include "study/stated_times.hpp"

#include "gpuadvise/workload/trace.hpp"
#include "study/memo.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::study {
namespace {

using model::Factor;
using model::Time;
using workload::Stage;
using workload::Workload;

bool states_times(const Workload& workload) {
    return workload.cpu_time || workload.kernel_speedup ||
           std::any_of(workload.stages.begin(), workload.stages.end(), [](const Stage& stage) {
               return stage.cpu_time || stage.gpu_time || stage.kernel_speedup || stage.python_time;
           });
}

/// What the time of a stage with no counts is taken to grow with: its own formula or the arrays
/// that it touches, and in any case its batch.
double size_of_opaque(const Version& version, const plan::Call& call,
                      const workload::CountRange& time) {
    const Stage& stage = version.setup.workload.stages[call.stage];
    const workload::Scope scope = plan::scope_for(version.setup.workload, call.batch);
    const double runs = stage.repeat.whole(scope) / version.repeats(call.stage);
    const bool per_batch = call.batch > 0 && stage.each != workload::Each::job;
    const plan::StatedBatch& stated = version.setup.stated_batch;
    if (plan::mentions_a_name(time.high)) {
        return runs * time.value(scope).mid * (per_batch ? stated.scale(time.high, call.batch) : 1);
    }
    const double batches = per_batch ? call.batch / stated.of_formulas : 1;
    double bytes = 0;
    for (const std::vector<plan::Binding>* bindings : {&call.reads, &call.writes}) {
        for (const plan::Binding& binding : *bindings) {
            bytes += binding.bytes * (binding.value->tensor.batch_wide ? 1 : batches);
        }
    }
    return runs * (bytes > 0 ? bytes : (per_batch ? call.batch : 1));
}

double python_seconds(const Workload& workload, const plan::Call& call) {
    const std::optional<workload::Count>& time = workload.stages[call.stage].python_time;
    return time && !is_opaque(workload.stages[call.stage])
               ? time->value(plan::scope_for(workload, call.batch))
               : 0;
}

/// An operation that the table lacks is priced as passes over memory. Where its line took longer
/// than that on the CPU, there is more to it, and the GPU has that to do too.
void add_unknown_work(const plan::Call& call, const Anchor& cpu, double spread,
                      model::CallCost& cost) {
    if (cpu.modelled > 0 &&
        std::ranges::count(call.findings.notes, ops::Note::Is::unknown, &ops::Note::is) > 0) {
        const double more =
            (cost.compute + cost.memory) * std::max(0.0, cpu.seconds.mid / cpu.modelled - 1);
        cost.device.add(Factor::gpu_library, more, spread);
        cost.lead_device += more;
        cost.compute += more;
    }
}

/// How far off a trace may be away from the sizes that it ran at: by an assumed 1.3 at four times
/// the largest, growing with the root of the distance on a log scale.
double spread_of_extrapolation(const Workload& workload) {
    if (!workload.traced) {
        return 1;
    }
    double distance = 0;
    for (const auto& [name, values] : workload.traced->sizes) {
        const double size =
            workload.params.contains(name) ? workload.params.at(name) : values.back();
        distance += std::log(std::max({1.0, size / values.back(), values.front() / size}));
    }
    return std::isfinite(distance) ? std::pow(1.3, std::sqrt(distance / std::log(4.0))) : 1;
}

Anchor anchor_of(const Version& timed, std::size_t stage, const workload::CountRange& time,
                 bool same_machine) {
    const Workload& workload = timed.setup.workload;
    const plan::Call& call = timed.plan().calls[timed.typical(stage)];
    const workload::Scope scope = plan::scope_for(workload, call.batch);
    const double runs = workload.stages[stage].repeat.whole(scope) / timed.repeats(stage);
    return {scaled(time.value(scope), runs),
            is_opaque(workload.stages[stage]) ? size_of_opaque(timed, call, time)
                                              : timed.cost_of(stage).seconds(),
            same_machine};
}

/// `slowdown` is a guess at another machine's effect, so it may be off by its own root.
Time opaque_time(const Anchor& anchor, double size, Factor factor, double slowdown = 1) {
    constexpr double least_doubt_elsewhere = 1.3;
    const double spread = model::combined(std::sqrt(std::max(slowdown, 1 / slowdown)),
                                          anchor.same_machine ? 1 : least_doubt_elsewhere);
    const Interval seconds =
        scaled(anchor.seconds, slowdown * (anchor.modelled > 0 ? size / anchor.modelled : 1));
    Time time;
    time.add(factor, {seconds.low / spread, seconds.mid, seconds.high * spread});
    return time;
}

/// Of one worker. Its ratio to a GPU's is the best guess at the speed-up of unknown work.
double memory_rate(const model::Host& host) {
    return model::dram_rate(host, model::Team(host, host.threads));
}

/// What unknown work is taken to follow on a CPU: the speed of a core where it has to stay on the
/// host, and otherwise the memory rate of its threads.
double opaque_speed(const Version& cpu, bool on_host) {
    model::Host alone = cpu.host();
    alone.workers = 1;
    return on_host ? alone.cpu.clock * alone.cpu.scalar_speed : memory_rate(alone);
}

} // namespace

bool is_opaque(const Stage& stage) {
    return stage.code.empty() && !stage.flops && !stage.bytes;
}

bool is_guessed(const Workload& workload, const Stage& stage) {
    return is_opaque(stage) && !stage.on_host &&
           stage.cpu_time.has_value() != stage.gpu_time.has_value() &&
           assumed_speedup(workload, stage) == nullptr;
}

const workload::CountRange* assumed_speedup(const Workload& workload, const Stage& stage) {
    if (stage.kernel_speedup && !stage.on_host) {
        return &*stage.kernel_speedup;
    }
    return workload.kernel_speedup && stage.each == workload::Each::iteration && !stage.gpu_time
               ? &*workload.kernel_speedup
               : nullptr;
}

StatedTimes::StatedTimes(const Version& cpu, const profiles::Catalog& catalog) : setup_(cpu.setup) {
    const Workload& workload = setup_.workload;
    if (!states_times(workload)) {
        return;
    }
    stages_.resize(workload.stages.size());
    const Version* kept = workload.as_timed && setup_.memo != nullptr
                              ? setup_.memo->timed_version(workload, catalog)
                              : nullptr;
    if (kept != nullptr) {
        read_cpu_times(*kept, cpu);
    } else if (workload.as_timed || setup_.moved) {
        const Setup timed(workload.as_timed ? *workload.as_timed : workload, catalog);
        read_cpu_times(plain_version(timed, nullptr), cpu);
    } else {
        read_cpu_times(cpu, cpu);
    }
    read_gpu_times(workload.as_timed ? *workload.as_timed : workload, catalog);
}

void StatedTimes::read_cpu_times(const Version& timed, const Version& cpu) {
    const bool same_machine = same_machine_ = timed.setup.cpu->id == setup_.cpu->id;
    python_slowdown_ = opaque_speed(timed, true) / opaque_speed(cpu, true);
    timed_memory_rate_ = memory_rate(timed.host());
    const Workload& workload = timed.setup.workload;
    const std::vector<std::size_t> positions = positions_in(setup_.workload, workload);
    double stated = 0;   // by stages, in one iteration, and its reads
    double modelled = 0; // the rest of it
    for (std::size_t stage = 0; stage < positions.size(); ++stage) {
        const Stage& declared = workload.stages[stage];
        const double runs = declared.each == workload::Each::iteration ? timed.repeats(stage) : 0;
        stated += runs * timed.cost_of(stage).io.seconds();
        if (declared.cpu_time && positions[stage] != no_namesake) {
            Anchor anchor = anchor_of(timed, stage, *declared.cpu_time, same_machine);
            // Plain Python does not grow with the arrays, so it is kept apart.
            const double python =
                python_seconds(workload, timed.plan().calls[timed.typical(stage)]);
            anchor.seconds = scaled(anchor.seconds, std::max(0.0, 1 - python / anchor.seconds.mid));
            stages_[positions[stage]].cpu = anchor;
            stages_[positions[stage]].cpu_slowdown =
                opaque_speed(timed, declared.on_host) / opaque_speed(cpu, declared.on_host);
            stated += runs * anchor.seconds.mid;
        } else {
            modelled += runs * timed.cost_of(stage).seconds();
        }
    }
    if (!workload.cpu_time || modelled <= 0) {
        return;
    }
    // The time of a whole iteration is shared among its stages as the model shares it.
    const Interval whole = workload.cpu_time->value(plan::scope_for(workload, timed.layout.batch));
    const Interval rest = scaled(whole, whole.mid > stated ? 1 - stated / whole.mid : 0);
    for (std::size_t stage = 0; stage < positions.size(); ++stage) {
        const Stage& declared = workload.stages[stage];
        if (declared.each == workload::Each::iteration && !declared.cpu_time &&
            !is_opaque(declared) && positions[stage] != no_namesake) {
            const double seconds = timed.cost_of(stage).seconds();
            stages_[positions[stage]].cpu =
                Anchor{scaled(rest, seconds / modelled), seconds, same_machine};
        }
    }
}

void StatedTimes::read_gpu_times(const Workload& timed, const profiles::Catalog& catalog) {
    if (std::none_of(timed.stages.begin(), timed.stages.end(),
                     [](const Stage& stage) { return stage.gpu_time.has_value(); })) {
        return;
    }
    // A stage was on the GPU when it was timed there, wherever the file now puts it.
    Workload offloaded = timed;
    for (Stage& stage : offloaded.stages) {
        stage.on_host = stage.on_host && !stage.gpu_time;
    }
    timed_gpu_ = gpus_of(timed, catalog).front();
    const Setup setup(offloaded, catalog, nullptr, seat_of(*timed_gpu_));
    const Version gpu = plain_version(setup, timed_gpu_.get());
    const std::vector<std::size_t> positions = positions_in(setup_.workload, timed);
    for (std::size_t stage = 0; stage < positions.size(); ++stage) {
        const std::optional<workload::CountRange>& time = timed.stages[stage].gpu_time;
        if (time && positions[stage] != no_namesake) {
            stages_[positions[stage]].gpu = anchor_of(gpu, stage, *time, true);
        }
    }
}

Time StatedTimes::python_time(const Version& version, std::size_t call) const {
    const double seconds = python_seconds(setup_.workload, version.plan().calls[call]);
    return seconds > 0 ? opaque_time({{seconds, seconds, seconds}, 0, same_machine_}, 0,
                                     Factor::stated_cpu_time, python_slowdown_)
                       : Time();
}

Time StatedTimes::host_time(const Version& version, std::size_t call) const {
    const plan::Call& planned = version.plan().calls[call];
    const Stage& stage = setup_.workload.stages[planned.stage];
    const OfStage& known = stages_[planned.stage];
    Time time = version.calls[call].host;
    if (stage.skip) {
        return time;
    }
    if (is_opaque(stage) && known.cpu && stage.cpu_time) {
        time = opaque_time(*known.cpu, size_of_opaque(version, planned, *stage.cpu_time),
                           Factor::stated_cpu_time, known.cpu_slowdown);
    } else if (is_opaque(stage) && known.gpu && stage.gpu_time) {
        time = scaled(opaque_time(*known.gpu, size_of_opaque(version, planned, *stage.gpu_time),
                                  Factor::stated_gpu_time),
                      timed_gpu_->achieved_bandwidth / memory_rate(version.host()));
        const double spread = version.side.runtime->common.guess_spread;
        add_doubt(time, 1 / spread, spread);
    } else if (known.cpu) {
        time = known.cpu->carried_to(time, Factor::stated_cpu_time);
    }
    time.add(python_time(version, call));
    if (const double spread = spread_of_extrapolation(setup_.workload);
        spread > 1 && stage.on_host) {
        add_doubt(time, 1 / spread, spread); // in both versions, so that it cancels in their ratio
    } else if (spread > 1) {                 // another size is at least another run
        const double rerun = version.side.runtime->common.rerun_spread;
        const double seconds = time.seconds();
        time.add(Factor::stated_cpu_time, {seconds * (1 / rerun - 1), 0, seconds * (rerun - 1)});
    }
    return time;
}

void StatedTimes::adjust_cpu(Version& cpu) const {
    for (std::size_t call = 0; call < cpu.calls.size() && !stages_.empty(); ++call) {
        cpu.calls[call].replace_host(host_time(cpu, call));
    }
}

void StatedTimes::adjust_gpu_call(Version& gpu, std::size_t call, const Version& cpu,
                                  const StatedTimes& of_cpu) const {
    const plan::Call& planned = gpu.plan().calls[call];
    const Stage& stage = setup_.workload.stages[planned.stage];
    const OfStage& known = stages_[planned.stage];
    model::CallCost& cost = gpu.calls[call];
    const auto cpu_time_over = [&](const Interval& speedup) {
        const double batches = planned.batch > 0 && stage.each != workload::Each::job
                                   ? planned.batch / cpu.layout.batch
                                   : 1;
        const double runs = cpu.repeats(planned.stage) / gpu.repeats(planned.stage);
        Time time = scaled(cpu.cost_of(planned.stage).host, batches * runs / speedup.mid);
        add_doubt(time, speedup.mid / speedup.high, speedup.mid / speedup.low);
        return time;
    };
    if (const workload::CountRange* assumed = assumed_speedup(setup_.workload, stage)) {
        const Time time =
            cpu_time_over(assumed->value(plan::scope_for(setup_.workload, planned.batch)));
        planned.on_gpu ? cost.replace_device(time) : cost.replace_host(time);
    } else if (!planned.on_gpu) {
        cost.replace_host(host_time(gpu, call));
    } else if (known.gpu) {
        Anchor anchor = *known.gpu;
        anchor.same_machine = timed_gpu_->id == gpu.gpu->id;
        if (is_opaque(stage) && stage.gpu_time) {
            cost.replace_device(opaque_time(
                anchor, size_of_opaque(gpu, planned, *stage.gpu_time), Factor::stated_gpu_time,
                timed_gpu_->achieved_bandwidth / gpu.gpu->achieved_bandwidth));
        } else {
            const double device = cost.device.seconds();
            cost.replace_device(
                anchor.carried_to(scaled(cost.device, device > 0 ? cost.seconds() / device : 0),
                                  Factor::stated_gpu_time));
        }
    } else if (is_opaque(stage)) {
        const double guess = of_cpu.stages_[planned.stage].cpu_slowdown *
                             gpu.gpu->achieved_bandwidth / timed_memory_rate_;
        const double spread = gpu.side.runtime->common.guess_spread;
        cost.replace_device(cpu_time_over({guess / spread, guess, guess * spread}));
    } else {
        // Beyond the model's own error, a stated CPU time says that the work is not what the file
        // says. Either the CPU code is poor or there is more to do, and the GPU would do that too.
        constexpr double usual_error = 2;
        const double ratio = mismatch(planned.stage);
        const double excess = std::max({1.0, ratio / usual_error, 1 / (ratio * usual_error)});
        add_doubt(cost.device, std::pow(excess, ratio > 1 ? -0.15 : -0.9),
                  std::pow(excess, ratio > 1 ? 0.9 : 0.15));
        if (known.cpu) {
            add_unknown_work(planned, *known.cpu, gpu.side.runtime->common.guess_spread, cost);
        }
        cost.add_python(python_time(gpu, call));
    }
}

void StatedTimes::adjust_gpu(Version& gpu, const Version& cpu, const StatedTimes& of_cpu) const {
    for (std::size_t call = 0; call < gpu.calls.size() && !stages_.empty(); ++call) {
        adjust_gpu_call(gpu, call, cpu, of_cpu);
        if (const double spread = spread_of_extrapolation(setup_.workload);
            spread > 1 && gpu.plan().calls[call].on_gpu) {
            add_doubt(gpu.calls[call].host, 1 / spread, spread);
            add_doubt(gpu.calls[call].device, 1 / spread, spread);
        }
    }
}

bool StatedTimes::anchors_stage(std::size_t stage) const {
    return !stages_.empty() && (stages_[stage].cpu || stages_[stage].gpu);
}

double StatedTimes::mismatch(std::size_t stage) const {
    // A trace has seen the work, so there a miss is the model's.
    if (stages_.empty() || is_opaque(setup_.workload.stages[stage]) ||
        !setup_.workload.stages[stage].at.empty()) {
        return 1;
    }
    const std::optional<Anchor>& anchor = stages_[stage].cpu;
    return anchor && anchor->modelled > 0 && anchor->seconds.mid > 0
               ? anchor->seconds.mid / anchor->modelled
               : 1;
}

} // namespace gpuadvise::study
