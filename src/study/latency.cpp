#include "study/latency.hpp"

#include "gpuadvise/core/error.hpp"
#include "gpuadvise/study/intervals.hpp"
#include "study/capacity.hpp"
#include "study/limits.hpp"
#include "workload/batching.hpp"

#include <algorithm>

namespace gpuadvise::study {

Latency latency_of(Job& job, const Station& station, const Station& rival, const profiles::Gpu* gpu,
                   double batch) {
    // One batch has the machine to itself.
    const Setup& usual = station.setup;
    std::optional<Station> idle;
    if ((gpu != nullptr ? usual.sides.gpu : usual.sides.cpu).workers > 1) {
        idle.emplace(job, Seat{usual.cpu, 1, 1});
    }
    const Station& host = idle ? *idle : station;
    const auto seconds_for = [&](const Layout& layout) {
        Version version(host.setup, layout, gpu);
        return interval_of(gpu != nullptr ? host.total_of_gpu(version, rival).time
                                          : host.total_of_cpu(version));
    };
    Latency latency{seconds_for(host.layout(gpu != nullptr, batch))};
    const std::optional<double>& budget = job.workload.decision.budget.latency;
    if (!budget) {
        return latency;
    }
    if (workload::code_ignores_batch(job.workload)) { // no other size can be priced
        latency.largest_batch = meets(budget, latency.seconds) ? batch : 0;
        return latency;
    }
    const double memory = gpu != nullptr ? memory_for_jobs(host.setup, *gpu) - gpu->memory_in_use -
                                               gpu->context_memory
                                         : host.setup.cpu->memory;
    const auto share_of_limits = [&](double size) -> std::optional<double> {
        try {
            const Layout layout = layout_of_one_batch(
                host.setup, gpu != nullptr ? host.setup.sides.gpu : host.setup.sides.cpu, size);
            const double bytes =
                gpu != nullptr ? needed_bytes(host.setup, layout) : layout.plan->peak_bytes;
            return std::max(seconds_for(layout).high / *budget, bytes / std::max(1.0, memory));
        } catch (const InputError&) {
            return std::nullopt;
        }
    };
    latency.largest_batch = largest_batch_within(usual.items, 1, share_of_limits);
    if (latency.largest_batch == 0 && share_of_limits(batch).value_or(2) <= 1) {
        latency.largest_batch = batch; // the code works only at the file's own size
    }
    return latency;
}

} // namespace gpuadvise::study
