#include "study/details.hpp"

#include "gpuadvise/study/intervals.hpp"
#include "study/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::study {
namespace {

using model::Factor;

Bound bound_of_call(const model::CallCost& cost, bool host_stage) {
    const double host = cost.device.seconds() > 0 ? cost.host.seconds() : 0;
    model::Breakdown parts{.compute = cost.compute,
                           .memory = cost.memory,
                           .launch = std::max(host, cost.overhead),
                           .io = cost.io.seconds()};
    if (host_stage) {
        parts = {.host = cost.seconds(), .io = parts.io};
    } else if (parts.total() == parts.io) {
        parts.compute = cost.seconds();
    }
    return bound_of(parts);
}

std::vector<StageSide> stage_sides(const Version& version) {
    std::vector<StageSide> sides(version.setup.workload.stages.size());
    for (std::size_t stage = 0; stage < sides.size(); ++stage) {
        const model::CallCost& cost = version.cost_of(stage);
        const bool host_stage =
            version.gpu != nullptr && !version.plan().calls[version.typical(stage)].on_gpu;
        sides[stage] = {.flops = cost.flops,
                        .bytes = cost.bytes,
                        .kernels = cost.launches,
                        .peak_flops = cost.peak_flops,
                        .bandwidth = cost.bandwidth,
                        .bound = bound_of_call(cost, host_stage)};
    }
    model::for_each_step(version.plan(), [&](const plan::Step& step, const model::Times& times) {
        if (step.does == plan::Step::Does::run) {
            const model::CallCost& cost = version.calls[step.index];
            const double device = cost.device.seconds();
            StageSide& side = sides[version.plan().calls[step.index].stage];
            side.runs += times.in_job;
            side.seconds += std::max(times.by_worker * cost.occupied(),
                                     times.in_job * device / version.setup.cards) +
                            times.by_worker * cost.io.seconds();
            side.run_seconds += times.in_job * (cost.occupied() + cost.io.seconds());
        }
    });
    for (StageSide& side : sides) {
        side.run_seconds /= std::max(1.0, side.runs);
    }
    return sides;
}

std::vector<CopyResult> copies_of(const Version& gpu, std::vector<StageResult>& stages) {
    const model::Host host = gpu.host();
    const model::Device device{host, *gpu.gpu, profiles::link_between(host.cpu, *gpu.gpu)};
    std::map<std::pair<std::uint32_t, bool>, CopyResult> by_array;
    model::for_each_step(gpu.plan(), [&](const plan::Step& step, const model::Times& times) {
        if (step.does != plan::Step::Does::run) {
            const bool upload = step.does == plan::Step::Does::upload;
            CopyResult& copy = by_array[{step.index, upload}];
            copy.array = gpu.plan().names[step.index];
            copy.upload = upload;
            copy.in_loop = copy.in_loop || times.in_loop;
            copy.bytes = std::max(copy.bytes, step.bytes);
            copy.count += times.in_job;
            const double seconds =
                times.in_job * model::copy_cost(step, device, gpu.copy_manner(), {}).time.seconds();
            copy.seconds += seconds;
            if (step.stage < stages.size()) {
                stages[step.stage].waits += upload ? 0 : times.in_job;
                stages[step.stage].copy_seconds += seconds;
                stages[step.stage].copy_bytes += times.in_job * step.bytes;
            }
        }
    });
    std::vector<CopyResult> copies;
    copies.reserve(by_array.size());
    for (auto& entry : by_array) {
        copies.push_back(std::move(entry.second));
    }
    std::stable_sort(copies.begin(), copies.end(), [](const CopyResult& a, const CopyResult& b) {
        return a.seconds > b.seconds;
    });
    return copies;
}

std::vector<Holding> largest_holdings(const Setup& setup, const plan::Plan& plan) {
    std::vector<Holding> holdings{
        {setup.workload.traced ? "all its arrays" : "temporaries", plan.temporaries},
        {"library workspace", plan.workspace + library_bytes(setup, plan)},
        {"other batches", plan.peak_bytes - plan.working_set}};
    for (std::size_t symbol = 0; symbol < plan.held.size(); ++symbol) {
        holdings.push_back({std::string(plan.names[symbol]), plan.held[symbol]});
    }
    std::erase_if(holdings, [](const Holding& holding) { return holding.bytes <= 0; });
    std::stable_sort(holdings.begin(), holdings.end(),
                     [](const Holding& a, const Holding& b) { return a.bytes > b.bytes; });
    constexpr std::size_t most = 8;
    holdings.resize(std::min(most, holdings.size()));
    return holdings;
}

/// The stage whose time rests most on a factor.
std::string_view stage_resting_on(const Version& version, const std::vector<StageSide>& sides,
                                  Factor factor) {
    std::size_t best = 0;
    double most = -1;
    for (std::size_t stage = 0; stage < sides.size(); ++stage) {
        double width = 0;
        for (const model::Time* time :
             {&version.cost_of(stage).host, &version.cost_of(stage).device}) {
            const Interval& share = time->shares()[static_cast<std::size_t>(factor)];
            width += (share.high - share.low) * sides[stage].runs;
        }
        if (version.gpu != nullptr && version.setup.workload.stages[stage].on_host) {
            width = 0; // no GPU could time it
        }
        if (width > most) {
            most = width;
            best = stage;
        }
    }
    return version.setup.workload.stages[best].name;
}

struct Remover {
    std::string_view name;
    std::string_view measurement; ///< {0} is a stage
};

constexpr std::string_view time_cpu = "time stage '{0}' on the CPU, and give it as \"cpu_time\"";
constexpr std::string_view time_gpu = "time stage '{0}' on the GPU, and give it as \"gpu_time\"";
constexpr std::string_view run_bench =
    "run the script from `gpuadvise bench` on the GPU machine, and pass its result to --measured";
constexpr std::array<Remover, model::factor_count> removers{{
    {"CPU call overhead", time_cpu},
    {"CPU memory rate", time_cpu},
    {"page faults", time_cpu},
    {"CPU arithmetic rate", time_cpu},
    {"CPU library speed", time_cpu},
    {"launch and call overhead", run_bench},
    {"copy rate",
     "measure the copy rate with `gpuadvise calibrate`, or give it as the GPU's \"link\""},
    {"GPU memory rate", time_gpu},
    {"GPU arithmetic rate", time_gpu},
    {"GPU library speed", time_gpu},
    {"storage rate", "measure the read rate, and give it as \"io.source\""},
    {"start-up time", "time an empty run of each version"},
    {"stated CPU time", "time stage '{0}' on the CPU more often, and narrow its \"cpu_time\""},
    {"stated GPU time", "time stage '{0}' on the GPU more often, and narrow its \"gpu_time\""},
    {"assumed speed-up", time_gpu},
    {"stated synchronisation",
     "time one round trip between GPU and host, and give it as \"sync_time\""},
}};

std::vector<Doubt> doubts_of(const Evaluation& evaluation, const Result& result,
                             const workload::BySide<std::vector<StageSide>>& sides) {
    const auto shares = variance_shares(result.cpu_time, result.gpu_time);
    std::vector<Doubt> doubts;
    for (std::size_t index = 0; index < model::factor_count; ++index) {
        if (shares[index] < 0.005) {
            continue;
        }
        const auto factor = static_cast<Factor>(index);
        const bool of_cpu = factor <= Factor::cpu_library || factor == Factor::stated_cpu_time;
        const std::string_view stage = of_cpu ? stage_resting_on(evaluation.cpu, sides.cpu, factor)
                                              : stage_resting_on(evaluation.gpu, sides.gpu, factor);
        // Downloads fault pages too, and a CPU time would not settle those.
        const bool in_downloads = factor == Factor::page_faults &&
                                  result.gpu_time.shares()[index].mid * result.speedup.mid >
                                      result.cpu_time.shares()[index].mid;
        const bool untimed = factor == Factor::stated_speedup &&
                             (result.gpu->host || result.gpu->slice || result.cards > 1) &&
                             std::ranges::none_of(result.stages, &StageResult::assumed);
        doubts.push_back(
            {factor, untimed ? "the GPU's machine" : std::string(removers[index].name),
             shares[index],
             fmt::format(
                 fmt::runtime(in_downloads || untimed ? run_bench : removers[index].measurement),
                 stage)});
    }
    // One measurement may remove several doubts, so they are ranked by what it removes in all.
    const auto removed = [&, all = doubts](const Doubt& doubt) {
        double total = 0;
        for (const Doubt& other : all) {
            total += other.measurement == doubt.measurement ? other.share : 0;
        }
        return std::pair(total, doubt.share);
    };
    std::stable_sort(doubts.begin(), doubts.end(),
                     [&](const Doubt& a, const Doubt& b) { return removed(a) > removed(b); });
    return doubts;
}

} // namespace

void add_details(const Evaluation& evaluation, Result& result) {
    const Setup& setup = evaluation.gpu.setup;
    const workload::BySide<std::vector<StageSide>> sides{stage_sides(evaluation.cpu),
                                                         stage_sides(evaluation.gpu)};
    for (std::size_t stage = 0; stage < sides.cpu.size(); ++stage) {
        const workload::Stage& declared = setup.workload.stages[stage];
        const plan::Call& call = evaluation.gpu.plan().calls[evaluation.gpu.typical(stage)];
        result.stages.push_back(
            {declared.name, !call.on_gpu, evaluation.anchored(stage),
             assumed_speedup(setup.workload, declared) != nullptr, sides.cpu[stage],
             sides.gpu[stage], is_guessed(setup.workload, declared),
             call.kernels.list.empty() ? 0 : call.kernels.list.front().parallelism});
    }
    result.copies = copies_of(evaluation.gpu, result.stages);
    result.vram.largest = largest_holdings(setup, evaluation.sized);
    add_findings(evaluation, result);
    result.doubts = doubts_of(evaluation, result, sides);
}

} // namespace gpuadvise::study
