#include "advice/changes.hpp"
#include "advice/survey.hpp"
#include "core/phrases.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::advice {
namespace {

using workload::Pattern;

/// The arrays that take most of the copying time, inside the loop or outside it.
std::string dearest_arrays(const study::Result& result, bool in_loop) {
    std::vector<const study::CopyResult*> copies;
    for (const study::CopyResult& copy : result.copies) {
        if (copy.in_loop == in_loop) {
            copies.push_back(&copy);
        }
    }
    std::ranges::stable_sort(copies, std::greater{}, &study::CopyResult::seconds);
    std::vector<std::string> names;
    for (const study::CopyResult* copy : copies) {
        if (names.size() < 3 && copy->seconds >= copies.front()->seconds / 4 &&
            std::ranges::find(names, copy->array) == names.end()) {
            names.push_back(copy->array);
        }
    }
    return names.empty() ? "the data" : phrases::listed(names);
}

workload::Setting pattern_setting(const workload::Workload& workload, const char* pattern) {
    const workload::Transfer& transfer = workload.transfer;
    const bool bare = !transfer.pinned && !transfer.overlap && !transfer.count_pinning &&
                      !is_fixed(workload, "transfer");
    return setting(bare ? "transfer" : "transfer.pattern", json::string(pattern));
}

/// Data can only be on the GPU already if this job does not have to fetch or make it.
bool could_be_resident(const workload::Workload& workload) {
    return !workload.cold_start &&
           std::ranges::none_of(workload.stages, [](const workload::Stage& stage) {
               return stage.io || stage.skip || (stage.on_host && stage.code.empty());
           });
}

void propose_patterns(const Trials& trials, Candidates& candidates) {
    const workload::Workload& workload = trials.workload();
    const study::Result& base = trials.base();
    const Pattern pattern = workload.transfer.pattern;
    if (pattern == Pattern::per_iteration) {
        Change keep{"keep-on-gpu",
                    "keep " + dearest_arrays(base, true) + " on the GPU between iterations",
                    "",
                    {pattern_setting(workload, workload.items ? "per-batch" : "once")}};
        if (workload.short_form) {
            keep.name = "keep the Jacobian on the GPU to remove the round trip";
            keep.note = "The optimiser's step has to run there too.";
        }
        candidates.push_back({{{keep}}});
        return;
    }
    if (pattern == Pattern::per_batch && base.batches.gpu > 1 && !workload.outputs.empty()) {
        candidates.push_back({{{{"copy-once",
                                 "synchronise and download once, not after every batch",
                                 "The results pile up in GPU memory until the end.",
                                 {pattern_setting(workload, "once")}}}}});
    }
    if (pattern != Pattern::resident && base.fits() && could_be_resident(workload)) {
        candidates.push_back(
            {{{{"resident",
                "keep " + dearest_arrays(base, false) + " on the GPU between jobs",
                "This holds only where the steps before and after this job run on the GPU too.",
                {pattern_setting(workload, "resident")}}}},
             Use::alone});
    }
}

Change pinning() {
    return {"pin",
            "pin the host buffers",
            "The time that pinning takes is counted.",
            {setting("transfer.pinned", json::boolean(true)),
             setting("transfer.count_pinning", json::boolean(true))}};
}

Change overlapping() {
    return {"overlap",
            "overlap batches by double buffering",
            "One batch is read and copied while another is computed, in twice the buffers.",
            {setting("transfer.overlap", json::boolean(true))}};
}

Change batching(double size, const study::Result& base) {
    return {
        "batch", batching_name(size, base), "", {setting("batch_size.gpu", json::number(size))}};
}

Change one_process(const study::Result& base) {
    return {"one-process",
            "use one GPU process in place of " + phrases::amount(base.workers.gpu),
            "The CPU version keeps its workers.",
            {setting("workers.gpu", json::number(1))}};
}

/// Where the GPU waits for the host, several processes can prepare its batches side by side.
void propose_loaders(const Trials& trials, Candidates& candidates) {
    const study::Result& base = trials.base();
    const double most =
        std::min({base.gpu->host ? base.gpu->host->total_threads() : base.threads,
                  base.gpu_host().sockets * base.gpu_host().cores, base.batches.gpu / 2});
    if (base.breakdown.host < 0.2 * base.breakdown.total()) {
        return;
    }
    std::vector<Recipe> ways;
    for (const double wanted : {2, 4, 8, 16}) {
        const double workers = std::floor(std::min(wanted, most));
        if (workers > base.workers.gpu && wanted < 2 * most) {
            ways.push_back(
                {{"loader-workers",
                  "prepare the batches in " + phrases::amount(workers) + " worker processes",
                  "In PyTorch that is the DataLoader's num_workers. It helps the CPU version too, "
                  "which this figure leaves as it is.",
                  {setting("workers.gpu", json::number(workers))}}});
        }
    }
    candidates.push_back({std::move(ways)});
}

bool batch_may_change(const Trials& trials) {
    return batch_is_free(trials.workload(), trials.base().batch_size.gpu);
}

/// The largest batch that fits once `recipe` is carried out, or 0 where it cannot grow.
double largest_batch(Trials& trials, Recipe recipe, double workers) {
    const study::Result& base = trials.base();
    const double share = std::ceil(base.items / workers);
    if (!batch_may_change(trials) || share <= base.batch_size.gpu) {
        return 0;
    }
    recipe.push_back(batching(share, base));
    const std::optional<Trial> trial = trials.best_of({recipe}, &study::Result::gpu_seconds);
    const study::Result* result = trial ? &trial->result : nullptr;
    if (result == nullptr || result->batch_size.gpu <= base.batch_size.gpu) {
        return 0;
    }
    // The edge of memory is not known to more than two digits.
    const double size = result->batch_size.gpu;
    const double step = std::pow(10.0, std::max(0.0, std::floor(std::log10(size)) - 1));
    return result->batch_capped ? std::floor(size / step) * step : size;
}

/// `recipe` with each of a few batch sizes up to `largest`, smallest first.
void add_larger_batches(const Recipe& recipe, double largest, const study::Result& base,
                        std::vector<Recipe>& ways) {
    const double now = base.batch_size.gpu;
    for (const double size : {16 * now, 256 * now, 4096 * now, largest}) {
        if (size > now && (size == largest || 4 * size <= largest)) {
            ways.push_back(recipe);
            ways.back().push_back(batching(size, base));
        }
    }
}

/// Overlap needs many batches to hide anything, and each must be large enough to be worth a copy.
void propose_overlap(const Trials& trials, double largest, Candidates& candidates) {
    const study::Result& base = trials.base();
    const workload::Transfer& transfer = trials.workload().transfer;
    if (!trials.workload().items || transfer.overlap || base.items < 2) {
        return;
    }
    std::vector<Recipe> ways;
    if (base.batches.gpu > base.workers.gpu) {
        ways.push_back({overlapping()});
    }
    const double now = base.batch_size.gpu;
    const double size =
        std::min({16 * now, std::max(now, std::floor(largest / 2)), std::ceil(base.items / 16)});
    const model::Breakdown& parts = base.breakdown;
    const bool much_to_hide = parts.transfer() + parts.host + parts.io > 0.1 * parts.total();
    if ((size > now || (size < now && much_to_hide)) && batch_may_change(trials)) {
        ways.push_back({batching(size, base), overlapping()});
    }
    for (std::size_t index = 0, count = ways.size(); index < count && !transfer.pinned; ++index) {
        ways.push_back(ways[index]);
        ways.back().push_back(pinning());
    }
    candidates.push_back({std::move(ways)});
}

} // namespace

std::string batching_name(double size, const study::Result& base) {
    return size >= base.items ? "run all " + phrases::counted(base.items, "item") + " as one batch"
                              : "run batches of " + phrases::amount(size);
}

void propose_for_data(Trials& trials, Candidates& candidates) {
    const study::Result& base = trials.base();
    const bool copies = base.upload_bytes + base.download_bytes > 0;
    if (copies) {
        propose_patterns(trials, candidates);
    }
    if (base.workers.gpu > 1) {
        const Recipe alone{one_process(base)};
        std::vector<Recipe> ways{alone};
        add_larger_batches(alone, largest_batch(trials, alone, 1), base, ways);
        candidates.push_back({std::move(ways)});
    }
    propose_loaders(trials, candidates);
    const double largest = largest_batch(trials, {}, base.workers.gpu);
    candidates.emplace_back();
    add_larger_batches({}, largest, base, candidates.back().ways);
    if (copies || base.breakdown.host + base.breakdown.io > 0) {
        propose_overlap(trials, largest, candidates);
    }
    if (copies && !trials.workload().transfer.pinned) {
        candidates.push_back({{{pinning()}}});
    }
}

} // namespace gpuadvise::advice
