#include "study/setup.hpp"

#include "gpuadvise/core/error.hpp"
#include "gpuadvise/core/format.hpp"
#include "study/memo.hpp"
#include "workload/batching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::study {
namespace {

using workload::Workload;

template <typename T> const T& on_side(const workload::BySide<T>& value, bool gpu) {
    return gpu ? value.gpu : value.cpu;
}

double items_of(const Workload& workload) {
    return workload.items ? workload.items->whole(workload.params) : 0;
}

double batch_of(const Workload& workload, bool gpu) {
    const double items = items_of(workload);
    return workload.batch_size
               ? std::min(items, on_side(*workload.batch_size, gpu).whole(workload.params))
               : items;
}

/// Both sides do the same work, so the file's counts are for one batch size: the CPU's.
plan::StatedBatch stated_batch_of(const Workload& workload) {
    const Workload& file =
        workload.as_timed && workload.as_timed->items ? *workload.as_timed : workload;
    if (!file.items) {
        return {};
    }
    const workload::Count& size = file.batch_size ? file.batch_size->cpu : *file.items;
    return {batch_of(file, false), std::max(1.0, std::min(size.value(workload.params),
                                                          file.items->value(workload.params)))};
}

/// A loop can be one compiled call only if nothing inside it needs the host.
bool loop_compiles(const Workload& workload, const Side& side) {
    const auto needs_host = [&](const workload::Stage& stage) {
        return stage.each == workload::Each::iteration && !stage.skip &&
               (stage.io || (side.gpu_version && stage.on_host));
    };
    const bool able = side.gpu_version
                          ? workload.transfer.pattern != workload::Pattern::per_iteration
                          : side.runtime->cpu.traits.fuses || workload.fuse.cpu;
    return on_side(workload.loop, side.gpu_version) == workload::Loop::compiled && able &&
           std::none_of(workload.stages.begin(), workload.stages.end(), needs_host);
}

Side side_of(const Workload& workload, const profiles::Catalog& catalog, bool gpu) {
    const auto runtime_named = [&](const workload::Name& name) {
        return catalog.runtime(name.text, name.place);
    };
    Side side{.gpu_version = gpu,
              .runtime = runtime_named(on_side(workload.runtime, gpu)),
              .workers = on_side(workload.workers, gpu).whole(workload.params),
              .batch = batch_of(workload, gpu)};
    side.compiled_loop = loop_compiles(workload, side);
    const RuntimePointer cpu_runtime = gpu ? runtime_named(workload.runtime.cpu) : side.runtime;
    side.runtimes.reserve(workload.stages.size());
    side.traits.reserve(workload.stages.size());
    for (const workload::Stage& stage : workload.stages) {
        const bool own = stage.on_host && stage.runtime;
        const bool on_gpu = gpu && !stage.on_host;
        const RuntimePointer& usual = on_gpu ? side.runtime : cpu_runtime;
        side.runtimes.push_back(own ? runtime_named(*stage.runtime) : usual);
        profiles::Traits traits =
            on_gpu ? side.runtime->gpu.traits : side.runtimes.back()->cpu.traits;
        if (on_side(workload.fuse, on_gpu) && !own && !traits.fuses) {
            traits.fuses = true;
            traits.merges_loops = true;
        }
        side.traits.push_back(traits);
    }
    return side;
}

} // namespace

Setup::Setup(const Workload& source, const profiles::Catalog& catalog, Memo* shared,
             const Seat& seat)
    : workload(source), symbols(source),
      cpu(seat.cpu ? seat.cpu
                   : (source.cpu ? catalog.cpu(*source.cpu) : catalog.cpu(json::string("local")))),
      threads(cpu->total_threads()), items(items_of(source)), sides{side_of(source, catalog, false),
                                                                    side_of(source, catalog, true)},
      memo(shared), moved(!seat.is_usual()),
      lowered_(shared != nullptr ? shared->graphs_for(source, symbols)
                                 : std::span<plan::KeptGraphs>()) {
    if (lowered_.empty()) {
        own_graphs_.resize(source.stages.size());
        lowered_ = own_graphs_;
    }
    stated_batch = stated_batch_of(source);
    if (workload.threads) {
        const double asked = workload.threads->whole(workload.params);
        if (asked > threads) {
            warnings.push_back(
                fmt::format("threads is {}, but the {} has {}, so that many are used.",
                            format_count(asked), cpu->name, format_count(threads)));
        }
        threads = std::min(threads, asked);
    }
    if (moved) {
        take_seat(seat);
    }
    require_threads_for(false);
    sides.gpu.workers = std::min(sides.gpu.workers, threads); // its own host may have more
    for (const workload::Stage& stage : workload.stages) {
        storages.push_back(stage.io ? catalog.storage(stage.io->source) : nullptr);
    }
}

void Setup::require_threads_for(bool gpu) const {
    const workload::Count& asked = on_side(workload.workers, gpu);
    if (const double workers = asked.whole(workload.params); workers > threads && !moved) {
        throw InputError(asked.place,
                         fmt::format("workers is {}, but there are only {} threads",
                                     format_count(workers), format_count(threads)),
                         R"(each worker needs a thread: lower "workers", or raise "threads")");
    }
}

// Each card is driven by a worker of its own. Only independent batches are spread, and a job that
// leaves their size open is cut into one for each.
void Setup::take_seat(const Seat& seat) {
    for (Side* side : {&sides.cpu, &sides.gpu}) {
        side->workers = std::min(threads, seat.workers > 0 ? seat.workers : side->workers);
    }
    const double driven = std::min(seat.cards, cpu->total_threads());
    if (driven <= 1 || items <= 0) {
        return;
    }
    Side& side = sides.gpu;
    if ((!workload.batch_size || workload.batch_size->gpu.key == "items") &&
        !workload::code_ignores_batch(workload)) {
        side.batch = std::ceil(items / std::max(driven, side.workers));
    }
    cards = std::min(driven, batches(side.batch));
    side.workers = std::max(side.workers, cards);
    threads = std::max(threads, side.workers);
}

double Setup::on_one_card(double workers) const {
    return std::ceil(workers / cards);
}

double Setup::batches(double batch) const {
    return items > 0 ? std::ceil(items / batch) : 1;
}

double Setup::busy_workers(const Side& side, double batch) const {
    return std::min(side.workers, batches(batch));
}

plan::Request Setup::request(const Side& side, double batch) const {
    // The short last batch matters only when it is the one batch of the last round.
    const double workers = busy_workers(side, batch);
    const double rounds = std::ceil(batches(batch) / workers);
    const double last_round = items - (rounds - 1) * workers * batch;
    const double share =
        workers > 1 ? (rounds - 1) * batch + std::clamp(last_round, 1.0, batch) : items;
    return {.workload = workload,
            .symbols = symbols,
            .traits = side.traits,
            .gpu_version = side.gpu_version,
            .pattern = side.gpu_version ? workload.transfer.pattern : workload::Pattern::resident,
            .items = share,
            .batch = batch,
            .stated_batch = stated_batch,
            .lowered = lowered_};
}

std::vector<GpuPointer> gpus_of(const Workload& workload, const profiles::Catalog& catalog) {
    if (workload.gpus.empty()) {
        return catalog.common_gpus();
    }
    std::vector<GpuPointer> gpus;
    for (const json::Value& spec : workload.gpus) {
        for (GpuPointer& gpu : catalog.gpus(spec)) {
            if (workload.gpus.size() == 1 ||
                std::find(gpus.begin(), gpus.end(), gpu) == gpus.end()) {
                gpus.push_back(std::move(gpu));
            }
        }
    }
    return gpus;
}

} // namespace gpuadvise::study
