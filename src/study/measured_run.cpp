#include "study/measured_run.hpp"

#include "study/stated_times.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpuadvise::study {
namespace {

using model::Factor;

/// What another machine's measured error says about this one's: half of it, on a log scale.
constexpr double trust_elsewhere = 0.5;

void scale_call(model::CallCost& cost, double factor) {
    cost.host = scaled(cost.host, factor);
    cost.device = scaled(cost.device, factor);
    for (double* part :
         {&cost.compute, &cost.memory, &cost.overhead, &cost.lead_host, &cost.lead_device}) {
        *part *= factor;
    }
}

/// With a further spread on each of its shares.
model::Time widened(const model::Time& time, double spread) {
    model::Time result;
    for (std::size_t factor = 0; factor < model::factor_count; ++factor) {
        Interval share = time.shares()[factor];
        if (share.low > 0) {
            share.low = share.mid / model::combined(share.mid / share.low, spread);
            share.high = share.mid * model::combined(share.high / share.mid, spread);
        }
        result.add(static_cast<Factor>(factor), share);
    }
    return result;
}

/// A host that ran the CPU version slower than predicted will also launch and copy slower, and
/// those two are then a little less in doubt.
void learn_from_host(double cpu_error, const profiles::Common& common, model::JobCost& total) {
    constexpr double most = 1.65; // a larger error lies in the job's description, not in the host
    const double scale = std::pow(std::clamp(cpu_error, 1 / most, most), common.host_carry);
    model::Time time;
    for (std::size_t index = 0; index < model::factor_count; ++index) {
        const auto factor = static_cast<Factor>(index);
        Interval share = total.time.shares()[index];
        if ((factor == Factor::launches || factor == Factor::copies) && share.low > 0 &&
            share.low < share.high) {
            const double mid = share.mid * scale;
            share = {mid * std::pow(share.low / share.mid, common.host_known), mid,
                     mid * std::pow(share.high / share.mid, common.host_known)};
        }
        time.add(factor, share);
    }
    model::Breakdown& parts = total.breakdown;
    if (const double on_host = parts.launch + parts.upload + parts.download; on_host > 0) {
        const double growth = 1 + (time.seconds() - total.time.seconds()) / on_host;
        for (double* part : {&parts.launch, &parts.upload, &parts.download}) {
            *part *= growth;
        }
        total.time = time;
    }
}

/// A measured job's time. Another run of it would differ a little, whatever the spread of this one.
Anchor measured_anchor(const Interval& seconds, const Version& version, bool same_machine) {
    const double rerun = version.side.runtime->common.rerun_spread;
    return {{std::min(seconds.low, seconds.mid / rerun), seconds.mid,
             std::max(seconds.high, seconds.mid * rerun)},
            version.total(false).time.seconds(),
            same_machine};
}

} // namespace

MeasuredRun::MeasuredRun(const Setup& setup, const profiles::Catalog& catalog) : setup_(setup) {
    if (!setup.workload.measurement) {
        return;
    }
    const workload::Measurement& measurement = *setup.workload.measurement;
    const Setup as_run(*measurement.workload, catalog);
    Version cpu = plain_version(as_run, nullptr);
    const StatedTimes stated(cpu, catalog);
    stated.adjust_cpu(cpu);
    std::optional<Setup> on_card;
    std::optional<Version> gpu;
    if (measurement.gpu_seconds) {
        gpu_ = gpus_of(as_run.workload, catalog).front();
        on_card.emplace(as_run.workload, catalog, nullptr, seat_of(*gpu_));
        StatedTimes(plain_version(*on_card, nullptr), catalog)
            .adjust_gpu(gpu.emplace(plain_version(*on_card, gpu_.get())), cpu, stated);
    }
    if (measurement.cpu_seconds) {
        errors_.cpu = measurement.cpu_seconds->mid / cpu.total(false).time.seconds();
    }
    if (gpu && measurement.gpu_seconds) {
        errors_.gpu = measurement.gpu_seconds->mid / gpu->total(false).time.seconds();
    }
    const std::vector<double> scales = read_stages(measurement, cpu);
    for (Version* version : {&cpu, gpu ? &*gpu : nullptr}) {
        for (std::size_t call = 0; version != nullptr && call < version->calls.size(); ++call) {
            const plan::Call& planned = version->plan().calls[call];
            scale_call(version->calls[call], planned.on_gpu ? 1 : scales[planned.stage]);
        }
    }
    if (measurement.cpu_seconds) {
        cpu_job_ = measured_anchor(*measurement.cpu_seconds, cpu, as_run.cpu->id == setup.cpu->id);
    }
    if (gpu && measurement.gpu_seconds) {
        gpu_job_ =
            measured_anchor(*measurement.gpu_seconds, *gpu,
                            gpu->setup.cpu->id == setup.cpu->id && gpu->setup.cards == setup.cards);
    }
}

std::vector<double> MeasuredRun::read_stages(const workload::Measurement& measurement,
                                             const Version& cpu) {
    const std::vector<workload::Stage>& stages = cpu.setup.workload.stages;
    const std::vector<std::size_t> positions = positions_in(setup_.workload, cpu.setup.workload);
    const double trust = cpu.setup.cpu->id == setup_.cpu->id ? 1 : trust_elsewhere;
    std::vector<double> scales(stages.size(), 1);
    scales_.assign(setup_.workload.stages.size(), 1);
    for (const workload::Measurement::StageTime& time : measurement.stages) {
        const auto found = std::find_if(stages.begin(), stages.end(),
                                        [&](const auto& stage) { return stage.name == time.name; });
        const auto stage = static_cast<std::size_t>(found - stages.begin());
        if (found != stages.end() && positions[stage] != no_namesake && time.cpu_seconds &&
            cpu.cost_of(stage).seconds() > 0) {
            scales[stage] = time.cpu_seconds->mid / cpu.cost_of(stage).seconds();
            scales_[positions[stage]] = std::pow(scales[stage], trust);
        }
    }
    return scales;
}

bool MeasuredRun::anchors_gpu_on(const Version& version) const {
    return gpu_job_ && gpu_job_->same_machine && version.gpu->id == gpu_->id;
}

void MeasuredRun::adjust_stages(Version& version) const {
    for (std::size_t call = 0; call < version.calls.size() && !scales_.empty(); ++call) {
        const plan::Call& planned = version.plan().calls[call];
        // An assumed speed-up divides the CPU version's time, which has been scaled already.
        const bool assumed =
            version.gpu != nullptr &&
            assumed_speedup(setup_.workload, setup_.workload.stages[planned.stage]) != nullptr;
        if (!planned.on_gpu && !assumed) {
            model::CallCost& cost = version.calls[call];
            cost.replace_host(scaled(cost.host, scales_[planned.stage]));
        }
    }
}

void MeasuredRun::adjust_total(const Version& version, model::JobCost& total) const {
    std::optional<Anchor> anchor = version.gpu != nullptr ? gpu_job_ : cpu_job_;
    if (!anchor) {
        if (cpu_job_ && cpu_job_->same_machine) {
            learn_from_host(errors_.cpu, version.side.runtime->common, total);
        }
        return;
    }
    anchor->same_machine =
        anchor->same_machine && (version.gpu == nullptr || version.gpu->id == gpu_->id);
    // Instances with one kind of card differ only in their hosts.
    const bool same_card = version.gpu != nullptr && (version.gpu->host || gpu_->host) &&
                           version.gpu->fp32 == gpu_->fp32 &&
                           version.gpu->bandwidth == gpu_->bandwidth;
    if (!anchor->same_machine && !same_card) {
        anchor->seconds = scaled(
            anchor->seconds, std::pow(anchor->modelled / anchor->seconds.mid, 1 - trust_elsewhere));
    }
    const double before = total.time.seconds();
    total.time = anchor->carried_to(total.time, version.gpu != nullptr ? Factor::stated_gpu_time
                                                                       : Factor::stated_cpu_time);
    if (!anchor->same_machine) { // all of that machine's error may be this one's too, or none
        const double error = version.gpu != nullptr ? errors_.gpu : errors_.cpu;
        total.time = widened(total.time, std::pow(std::max(error, 1 / error), trust_elsewhere));
    }
    const model::Breakdown parts = std::exchange(total.breakdown, {});
    total.breakdown.add(parts, total.time.seconds() / before);
}

} // namespace gpuadvise::study
