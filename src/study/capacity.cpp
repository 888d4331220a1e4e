#include "study/capacity.hpp"

#include "gpuadvise/core/error.hpp"
#include "profiles/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpuadvise::study {
namespace {

/// Empty where the code only works at the file's own batch size.
std::optional<Layout> layout_at(const Setup& setup, double batch, workload::Pattern pattern) {
    plan::Request request = setup.request(setup.sides.gpu, batch);
    request.pattern = pattern;
    try {
        return make_layout(setup, request);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// The largest batch, up to `most`, that needs no more than `budget`.
std::optional<Layout> largest_batch(const Setup& setup, double most, workload::Pattern pattern,
                                    double budget) {
    std::optional<Layout> best;
    const double found = largest_batch_within(most, budget, [&](double batch) {
        const std::optional<Layout> tried = layout_at(setup, batch, pattern);
        const auto bytes = tried ? std::optional(needed_bytes(setup, *tried)) : std::nullopt;
        best = bytes && *bytes <= budget ? tried : best;
        return bytes;
    });
    return found > 0 ? best : std::nullopt;
}

/// The smallest arrays stay on the GPU, in up to half of its memory. Gives the largest of them.
double largest_resident(std::vector<double> held, double budget) {
    std::sort(held.begin(), held.end());
    double total = 0;
    double largest = 0;
    for (std::size_t i = 0; i < held.size() && (total += held[i]) <= budget / 2; ++i) {
        largest = i + 1 < held.size() && held[i + 1] == held[i] ? largest : held[i];
    }
    return largest;
}

// Out of core, each stage takes its large arrays through the GPU in pieces. That assumes that a
// stage can be cut up, and that one pass over its arrays is enough.
Layout streamed(const Setup& setup, const Layout& asked, double budget) {
    const workload::Pattern stated = setup.workload.transfer.pattern;
    const workload::Pattern pattern =
        stated == workload::Pattern::per_iteration ? stated : workload::Pattern::per_batch;
    if (setup.items > 0 && pattern != stated) {
        if (std::optional<Layout> batched = largest_batch(setup, asked.batch, pattern, budget)) {
            return *batched;
        }
    }
    const double each =
        budget / setup.on_one_card(setup.busy_workers(setup.sides.gpu, asked.batch));
    plan::Request request = setup.request(setup.sides.gpu, asked.batch);
    request.pattern = pattern;
    request.streamed_above = largest_resident(asked.plan->held, each);
    Layout layout = make_layout(setup, request);
    const double buffers = setup.workload.transfer.overlap ? 2 : 1;
    layout.pieces = std::max(2.0, std::ceil(asked.plan->working_set * buffers / each));
    return layout;
}

} // namespace

double needed_bytes(const Setup& setup, const Layout& layout) {
    constexpr double smallest_allocation = 512;
    const double one =
        std::max(smallest_allocation, layout.plan->peak_bytes + library_bytes(setup, *layout.plan));
    return one * setup.on_one_card(setup.busy_workers(setup.sides.gpu, layout.batch));
}

// Most measures are close to linear in the batch size, so interpolation finds it at once; every
// third step bisects in case they are not.
double largest_batch_within(double most, double budget, const BatchMeasure& measure) {
    std::optional<double> within = measure(1);
    std::optional<double> beyond = within && *within <= budget ? measure(most) : std::nullopt;
    if (!within || !beyond) {
        return 0;
    }
    if (*beyond <= budget) {
        return most;
    }
    double best = 1;
    constexpr int most_steps = 200;
    for (int step = 0; step < most_steps && most - best > 1; ++step) {
        const double guess = step % 3 == 2
                                 ? std::sqrt(best * most)
                                 : best + (most - best) * (budget - *within) / (*beyond - *within);
        const double batch = std::min(std::max(std::floor(guess), best + 1), most - 1);
        if (const std::optional<double> tried = measure(batch); tried && *tried <= budget) {
            best = batch;
            within = tried;
        } else {
            most = batch;
            beyond = tried ? tried : beyond;
        }
    }
    return best;
}

// Host stages free what they no longer need, so with them it is at most the CPU version's peak.
double bytes_on_host(const Version& gpu, double cpu_peak) {
    const plan::Plan& plan = gpu.plan();
    std::vector<double> held(plan.names.size());
    model::for_each_step(plan, [&](const plan::Step& step, const model::Times& /*times*/) {
        if (step.does != plan::Step::Does::run) {
            held[step.index] = std::max(held[step.index], step.bytes);
        }
    });
    const double copied = std::accumulate(held.begin(), held.end(), 0.0);
    double temporaries = 0;
    for (const plan::Call& call : plan.calls) {
        for (const auto* bindings : {&call.reads, &call.writes}) {
            for (const plan::Binding& binding : *bindings) {
                held[binding.symbol] =
                    std::max(held[binding.symbol], call.on_gpu ? 0 : binding.bytes);
            }
        }
        temporaries = std::max(temporaries, call.on_gpu ? 0 : call.kernels.peak_bytes);
    }
    const double all = std::accumulate(held.begin(), held.end(), temporaries);
    return std::max(copied, std::min(all, cpu_peak)) *
           gpu.setup.busy_workers(gpu.side, gpu.layout.batch);
}

double library_bytes(const Setup& setup, const plan::Plan& plan) {
    return plan.uses_blas ? setup.sides.gpu.runtime->gpu.workspace : 0;
}

double pool_bytes(const Setup& setup, const profiles::Gpu& gpu) {
    const double share = setup.sides.gpu.runtime->on(*setup.cpu, &gpu).gpu.memory_pool;
    // Whoever states what is usable has set the pool to match.
    return share < 1 && gpu.figure("usable_memory")->basis != profiles::Basis::stated
               ? share * gpu.memory
               : 0;
}

double memory_for_jobs(const Setup& setup, const profiles::Gpu& gpu) {
    const double usable = profiles::usable_memory(*setup.cpu, gpu);
    const double pool = pool_bytes(setup, gpu);
    // A context lies outside the pool.
    const double contexts = setup.on_one_card(setup.sides.gpu.workers) * gpu.context_memory;
    return pool > 0 ? std::min(usable, pool + contexts + gpu.memory_in_use) : usable;
}

Fit fit_in_memory(const Setup& setup, const Layout& asked, const profiles::Gpu& gpu) {
    Fit fit{asked};
    fit.vram.context_bytes = setup.on_one_card(setup.sides.gpu.workers) * gpu.context_memory;
    fit.vram.usable_bytes =
        std::max(0.0, memory_for_jobs(setup, gpu) - gpu.memory_in_use - fit.vram.context_bytes);
    fit.vram.needed_bytes = needed_bytes(setup, asked);
    if (fit.vram.needed_bytes <= fit.vram.usable_bytes) {
        return fit;
    }
    const double budget = fit.vram.usable_bytes * (1 - setup.workload.reserve);
    if (asked.batch > 1) {
        const workload::Pattern pattern = setup.workload.transfer.pattern;
        std::optional<Layout> capped = largest_batch(setup, asked.batch, pattern, budget);
        if (!capped) { // one item at a time may use the reserve, as it could if the file said so
            capped = largest_batch(setup, 1, pattern, fit.vram.usable_bytes);
        }
        if (capped) {
            fit.layout = *capped;
            fit.vram.needed_bytes = needed_bytes(setup, fit.layout);
            fit.capped = true;
            return fit;
        }
    }
    fit.exceeded = true;
    // Where the contexts leave nothing, streaming is priced as if a little had been freed.
    fit.layout = streamed(setup, asked, std::max(budget, gpu.memory / 100));
    return fit;
}

} // namespace gpuadvise::study
