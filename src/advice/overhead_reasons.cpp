#include "advice/reasons.hpp"
#include "core/phrases.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpuadvise::advice {
namespace {

using phrases::percent;

/// The copies inside the loop, or those outside it.
struct Traffic {
    double seconds = 0;
    double bytes = 0;
    double count = 0;
    std::vector<const study::CopyResult*> copies; ///< dearest first

    Traffic(const study::Result& result, bool in_loop) {
        for (const study::CopyResult& copy : result.copies) {
            if (copy.in_loop == in_loop && copy.count > 0) {
                seconds += copy.seconds;
                bytes += copy.bytes * copy.count;
                count += copy.count;
                copies.push_back(&copy);
            }
        }
        std::ranges::stable_sort(copies, std::greater{}, &study::CopyResult::seconds);
    }

    /// "u and v up and down"
    [[nodiscard]] std::string arrays() const {
        std::vector<std::string> names;
        std::array<bool, 2> ways{};
        for (const study::CopyResult* copy : copies) {
            if (copy->seconds >= least_share * seconds || names.empty()) {
                ways.at(copy->upload ? 1 : 0) = true;
                if (std::ranges::find(names, copy->array) == names.end()) {
                    names.push_back(copy->array);
                }
            }
        }
        return phrases::listed(names) + (!ways[0] ? " up" : ways[1] ? " up and down" : " down");
    }

    /// "J (1.29 GB) and r (184 MB) come down, and theta (56 B) goes up"
    [[nodiscard]] std::string movements() const {
        std::string text;
        for (const bool upload : {copies.front()->upload, !copies.front()->upload}) {
            std::vector<std::string> names;
            for (const study::CopyResult* copy : copies) {
                if (copy->upload == upload) {
                    names.push_back(copy->array + " (" + format_bytes(copy->bytes) + ")");
                }
            }
            if (!names.empty()) {
                const bool one = names.size() == 1;
                text +=
                    (text.empty() ? "" : ", and ") + phrases::listed(names) +
                    (upload ? (one ? " goes up" : " go up") : (one ? " comes down" : " come down"));
            }
        }
        return text;
    }

    /// Whether the bytes matter, or only the fixed cost of each copy.
    [[nodiscard]] bool is_bulk(const study::Result& result) const {
        return bytes > 0.02 * seconds * result.link().download;
    }
};

std::string of_gpu_time(double share) {
    return percent(share) + " of the GPU version's time";
}

void add_memory_wall(const study::Result& result, Reasons& reasons) {
    const study::Vram& vram = result.vram;
    std::string clause =
        fmt::format("the job needs {} of GPU memory and {} is usable",
                    format_bytes(vram.needed_bytes), format_bytes(vram.usable_bytes));
    std::string text = phrases::capitalised(clause) + ".";
    if (!vram.largest.empty()) {
        text += fmt::format(" The largest part is {}, at {}.", vram.largest.front().name,
                            format_bytes(vram.largest.front().bytes));
    }
    if (const auto& fallback = result.fallback) {
        const std::string streamed = format_seconds(fallback->streaming_seconds.mid, 2);
        const std::string stayed = format_seconds(fallback->cpu_seconds.mid, 2);
        text += fmt::format(" Streaming it through the GPU in {} takes {}, and the CPU takes {}.",
                            phrases::counted(fallback->pieces, "piece"), streamed, stayed);
        clause +=
            fallback->streaming_is_better
                ? fmt::format("; streaming it ({}) beats staying on the CPU ({})", streamed, stayed)
                : fmt::format("; staying on the CPU ({}) beats streaming it ({})", stayed,
                              streamed);
    }
    reasons.push_back(
        {{CauseKind::does_not_fit, "Too large for the GPU's memory", text, 1}, clause});
}

void add_round_trip(const study::Result& result, const Traffic& loop, double seconds,
                    Reasons& reasons) {
    const double share = share_of(seconds, result);
    const double passes = std::max(1.0, result.iterations * result.batches.gpu);
    const std::string each = format_seconds(seconds / passes, 2);
    Reason reason{{CauseKind::round_trip, "Round trip in every iteration", {}, share}};
    if (loop.copies.empty()) {
        reason.cause.title = "Waiting for the GPU";
        reason.clause =
            fmt::format("{} for the GPU take {}", phrases::counted(result.round_trips, "wait"),
                        of_gpu_time(share));
        reason.cause.text = phrases::capitalised(reason.clause) + ".";
    } else if (loop.is_bulk(result)) {
        const study::CopyResult& dearest = *loop.copies.front();
        constexpr double nearly_all = 0.8;
        const std::string what =
            dearest.seconds > nearly_all * loop.seconds
                ? fmt::format("{} ({}) {}", dearest.array, format_bytes(dearest.bytes),
                              dearest.upload ? "up" : "down")
                : fmt::format("{} ({})", loop.arrays(), format_bytes(loop.bytes / passes));
        reason.clause = fmt::format(
            "copying {} in every iteration{} takes {}", what,
            result.breakdown.sync > (1 - nearly_all) * seconds ? ", with its wait," : "",
            of_gpu_time(share));
        reason.cause.text =
            fmt::format("In every iteration {}. {} {} an iteration, or {}.", loop.movements(),
                        result.breakdown.sync > 0 ? "With the wait for synchronisation, that takes"
                                                  : "That takes",
                        each, of_gpu_time(share));
    } else {
        reason.clause =
            fmt::format("waiting for {} to reach the {} in every iteration takes {}",
                        loop.copies.front()->array, loop.copies.front()->upload ? "GPU" : "host",
                        of_gpu_time(share));
        reason.cause.text = fmt::format(
            "In every iteration {}. The bytes are few, but each of {} stops the GPU for {}, which "
            "comes to {}.",
            loop.movements(), phrases::counted(passes, "round trip"), each, of_gpu_time(share));
    }
    reasons.push_back(std::move(reason));
}

void add_copies(const workload::Workload& workload, const study::Result& result,
                const Traffic& ends, double seconds, Reasons& reasons) {
    const double share = share_of(seconds, result);
    std::string text = fmt::format(
        "{} {}. Copying {} in all takes {}, or {}.",
        result.batches.gpu > 1 ? "With the batches," : "Once in the job,", ends.movements(),
        format_bytes(ends.bytes), format_seconds(seconds, 2), of_gpu_time(share));
    if (!ends.is_bulk(result)) {
        text += " That is the fixed cost of each copy, not its bytes.";
    } else if (!workload.transfer.pinned && !result.link().as_given) {
        text += fmt::format(" From pageable memory they move at {}, on a link rated at {}.",
                            format_rate(ends.bytes / ends.seconds, 2),
                            format_rate(result.link().rated, 2));
    }
    const std::string what = ends.is_bulk(result) || ends.count < 2
                                 ? "copying " + format_bytes(ends.bytes)
                                 : "making " + phrases::amount(ends.count) + " small copies";
    reasons.push_back({{CauseKind::copies, "Copies between host and GPU", text, share},
                       fmt::format("{} between host and GPU takes {}", what, of_gpu_time(share))});
}

/// Overlap hides part of the copies, so what the job waits for is shared out between them.
void add_transfers(const workload::Workload& workload, const study::Result& result,
                   Reasons& reasons) {
    const Traffic loop(result, true);
    const Traffic ends(result, false);
    const double all = loop.seconds + ends.seconds;
    const double waited = all > 0 ? (result.breakdown.upload + result.breakdown.download) / all : 0;
    const double in_loop = loop.seconds * waited + result.breakdown.sync;
    if (share_of(in_loop, result) >= least_share) {
        add_round_trip(result, loop, in_loop, reasons);
    }
    if (share_of(ends.seconds * waited, result) >= least_share) {
        add_copies(workload, result, ends, ends.seconds * waited, reasons);
    }
}

void add_launches(const study::Result& result, Reasons& reasons) {
    const double share = share_of(result.breakdown.launch, result);
    if (share < 4 * least_share || result.launches < 1) {
        return;
    }
    const std::string launch = format_seconds(result.breakdown.launch / result.launches, 2);
    const std::string work = format_seconds(result.cpu_seconds.mid / result.launches, 2);
    if (result.launches <= 3) {
        const std::string clause = fmt::format(
            "the whole job takes the CPU {}, and starting the GPU and waiting for it "
            "takes {}",
            format_seconds(result.cpu_seconds.mid, 2), format_seconds(result.breakdown.launch, 2));
        reasons.push_back({{CauseKind::too_little_work, "Too little work",
                            phrases::capitalised(clause) + ".", share},
                           clause});
        return;
    }
    const std::string kernels = phrases::counted(result.launches, "small kernel");
    reasons.push_back(
        {{CauseKind::small_kernels, "Many small kernels",
          fmt::format("The job launches {}. Each costs {} to launch, for work that takes the CPU "
                      "{}, and the launches come to {}.",
                      kernels, launch, work, of_gpu_time(share)),
          share},
         fmt::format("launching {} takes {}", kernels, of_gpu_time(share))});
    if (result.items > 0 && result.batch_size.gpu < result.gpu->cores && share > 0.5 &&
        result.verdict != study::Verdict::gpu) {
        const std::string clause = fmt::format("a batch of {} is too little work for {}",
                                               phrases::counted(result.batch_size.gpu, "item"),
                                               phrases::counted(result.gpu->cores, "GPU core"));
        reasons.push_back({{CauseKind::too_little_work, "Too little work in a batch",
                            phrases::capitalised(clause) +
                                ", so the GPU is idle while it waits for the next launch."},
                           clause});
    }
}

/// The stage that takes longest in the GPU version, of those that `counts` accepts; or null.
const workload::Stage* dearest_stage(const workload::Workload& workload,
                                     const study::Result& result,
                                     bool (*counts)(const workload::Stage&)) {
    const workload::Stage* dearest = nullptr;
    double most = 0;
    for (std::size_t index = 0; index < std::min(workload.stages.size(), result.stages.size());
         ++index) {
        if (counts(workload.stages[index]) && result.stages[index].gpu.seconds > most) {
            dearest = &workload.stages[index];
            most = result.stages[index].gpu.seconds;
        }
    }
    return dearest;
}

/// Work that both versions wait for limits the speed-up, as in Amdahl's law.
std::string limit_from(double seconds, const study::Result& result) {
    if (share_of(seconds, result) < 4 * least_share) {
        return {};
    }
    return fmt::format(" No GPU, however fast, gives more than {} while it stays.",
                       phrases::times(result.cpu_seconds.mid / seconds));
}

void add_host_work(const workload::Workload& workload, const study::Result& result,
                   Reasons& reasons) {
    const double seconds = result.breakdown.host;
    const double share = share_of(seconds, result);
    if (share < least_share) {
        return;
    }
    const auto on_host = [](const workload::Stage& stage) { return stage.on_host; };
    const workload::Stage* stage = dearest_stage(workload, result, on_host);
    std::string what = "work";
    if (stage != nullptr) {
        what = std::ranges::count_if(workload.stages, on_host) > 1
                   ? "work such as " + in_quotes(stage->name)
                   : "the stage " + in_quotes(stage->name);
    }
    reasons.push_back({{CauseKind::host_stage, "Work left on the host",
                        fmt::format("{} stays on the host, where it takes {}, or {}.{}",
                                    phrases::capitalised(what), format_seconds(seconds, 2),
                                    of_gpu_time(share), limit_from(seconds, result)),
                        share},
                       fmt::format("{} on the host takes {}", what, of_gpu_time(share))});
}

void add_storage(const workload::Workload& workload, const study::Result& result,
                 Reasons& reasons) {
    const double seconds = result.breakdown.io;
    const double share = share_of(seconds, result);
    if (share < least_share) {
        return;
    }
    const workload::Stage* stage = dearest_stage(
        workload, result, [](const workload::Stage& one) { return one.io.has_value(); });
    std::string what = "storage";
    if (stage != nullptr) {
        const json::Value& source = stage->io->source;
        what += fmt::format(" ({} in {})",
                            source.string.empty() ? format_rate(source.number) : source.string,
                            in_quotes(stage->name));
    }
    reasons.push_back(
        {{CauseKind::storage, "Storage",
          fmt::format("Both versions wait for {}. That takes {}, or {}.{}", what,
                      format_seconds(seconds, 2), of_gpu_time(share), limit_from(seconds, result)),
          share},
         fmt::format("waiting for {} takes {}", what, of_gpu_time(share))});
}

void add_workers(const study::Result& result, Reasons& reasons) {
    if (result.workers.gpu > 1) {
        const std::string clause =
            fmt::format("{} take turns on one GPU", phrases::counted(result.workers.gpu, "worker"));
        reasons.push_back(
            {{CauseKind::contexts, "A GPU context for each worker",
              fmt::format("{}, while on the CPU they run side by side. Each opens its own context, "
                          "and those take {} of the card's {} before any data is loaded.",
                          phrases::capitalised(clause), format_bytes(result.vram.context_bytes, 2),
                          format_bytes(result.gpu->memory, 2))},
             clause});
    } else if (result.workers.cpu > 1 && result.speedup.mid < result.workers.cpu) {
        const std::string clause = fmt::format("one GPU process stands against {} on the CPU",
                                               phrases::counted(result.workers.cpu, "worker"));
        reasons.push_back({{CauseKind::contexts, "One process against many",
                            phrases::capitalised(clause) +
                                ", so it takes in turn the batches that they take side by side."},
                           clause});
    }
}

void add_start_up(const study::Result& result, Reasons& reasons) {
    const double share = share_of(result.breakdown.start_up, result);
    if (share >= least_share) {
        const std::string time = format_seconds(result.breakdown.start_up, 2);
        reasons.push_back({{CauseKind::start_up, "Start-up",
                            fmt::format("Starting the process, opening a GPU context and compiling "
                                        "take {} in every run, or {}.",
                                        time, of_gpu_time(share)),
                            share},
                           fmt::format("start-up ({}) takes {}", time, of_gpu_time(share))});
    }
}

} // namespace

double share_of(double seconds, const study::Result& result) {
    const double total = result.breakdown.total();
    return total > 0 ? std::min(1.0, seconds / total) : 0;
}

void add_overheads(const workload::Workload& workload, const study::Result& result,
                   Reasons& reasons) {
    if (!result.fits()) {
        add_memory_wall(result, reasons);
    }
    add_workers(result, reasons);
    add_transfers(workload, result, reasons);
    add_launches(result, reasons);
    add_host_work(workload, result, reasons);
    add_storage(workload, result, reasons);
    add_start_up(result, reasons);
}

} // namespace gpuadvise::advice
