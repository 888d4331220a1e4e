#include "advice/reasons.hpp"
#include "advice/survey.hpp"
#include "core/phrases.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::advice {
namespace {

using phrases::times;

/// The stages that run on the GPU, in both versions.
struct Offloaded {
    double cpu_seconds = 0;
    double gpu_seconds = 0;
    double assumed_seconds = 0;
    double guessed_seconds = 0;
    const study::StageResult* heaviest = nullptr; ///< in the GPU version

    explicit Offloaded(const study::Result& result) {
        for (const study::StageResult& stage : result.stages) {
            if (stage.on_host || stage.gpu.seconds <= 0) {
                continue;
            }
            cpu_seconds += stage.cpu.seconds;
            gpu_seconds += stage.gpu.seconds;
            assumed_seconds += stage.assumed ? stage.gpu.seconds : 0;
            guessed_seconds += stage.guessed ? stage.gpu.seconds : 0;
            if (heaviest == nullptr || stage.gpu.seconds > heaviest->gpu.seconds) {
                heaviest = &stage;
            }
        }
    }

    [[nodiscard]] double gain() const { return gpu_seconds > 0 ? cpu_seconds / gpu_seconds : 1; }
};

std::string pace(double gain) {
    if (gain >= least_share + 1) {
        return times(gain) + " as fast as the CPU";
    }
    return gain > 1 - least_share ? "no faster than the CPU"
                                  : "at " + times(gain) + " the CPU's speed";
}

/// The rates that a stage reaches on each side, and where it stands on the GPU's roofline.
std::string roofline_sentences(const study::StageResult& stage, bool memory_bound) {
    const study::StageSide& gpu = stage.gpu;
    if (gpu.seconds <= 0 || stage.cpu.seconds <= 0 || (memory_bound ? gpu.bytes : gpu.flops) <= 0) {
        return {};
    }
    const auto reached = [&](const study::StageSide& side) {
        return memory_bound ? format_rate(side.bytes * side.runs / side.seconds, 2)
                            : format_flops(side.flops * side.runs / side.seconds, 2);
    };
    std::string text =
        fmt::format(" The heaviest stage, {}, achieves {} on the GPU, of a rated {}, and achieves "
                    "{} on the CPU.",
                    in_quotes(stage.name), reached(gpu),
                    memory_bound ? format_rate(gpu.bandwidth, 2) : format_flops(gpu.peak_flops, 2),
                    reached(stage.cpu));
    // Functions such as sin count as one FLOP, so a stage may be limited by them below the ridge.
    if (gpu.flops > 0 && gpu.bytes > 0 && gpu.bandwidth > 0 &&
        (gpu.flops / gpu.bytes < gpu.peak_flops / gpu.bandwidth) == memory_bound) {
        text +=
            fmt::format(" It does {} FLOP for each byte, {} the GPU's ridge point of {}.",
                        format_number(gpu.flops / gpu.bytes, 2), memory_bound ? "below" : "above",
                        format_number(gpu.peak_flops / gpu.bandwidth, 2));
    }
    return text;
}

Reason kernel_rate(const study::Result& result, const Offloaded& work) {
    const model::Breakdown& breakdown = result.breakdown;
    const auto reason = [&](CauseKind kind, const char* title, const char* start,
                            const std::string& ending) -> Reason {
        const std::string clause = start + pace(work.gain());
        return {{kind, title, phrases::capitalised(clause) + ending,
                 share_of(breakdown.kernels(), result), work.gain() > 1 + least_share},
                clause};
    };
    if (2 * work.assumed_seconds > work.gpu_seconds) {
        return reason(CauseKind::assumed_speedup, "Assumed kernel speed-up",
                      "the kernels are assumed to run ",
                      ". That is the file's own figure, neither measured nor modelled, and "
                      "every other cost of the GPU comes out of it.");
    }
    if (2 * work.guessed_seconds > work.gpu_seconds) {
        return reason(CauseKind::assumed_speedup, "Guessed kernel speed-up",
                      "the kernels are guessed to run ",
                      ", from the two memory rates. The file gives a time and nothing of the "
                      "work: add its code, or its flops and bytes.");
    }
    if (work.heaviest->gpu.flops + work.heaviest->gpu.bytes <= 0) {
        return reason(CauseKind::arithmetic_rate, "Measured stages",
                      "the stages were timed to run ", ".");
    }
    const bool memory_bound = breakdown.memory >= breakdown.compute;
    const std::string rates = "." + roofline_sentences(*work.heaviest, memory_bound);
    return memory_bound ? reason(CauseKind::memory_rate, "Memory bandwidth",
                                 "the memory-bound kernels run ", rates)
                        : reason(CauseKind::arithmetic_rate, "Arithmetic rate",
                                 "the compute-bound kernels run ", rates);
}

/// Where launches hide the kernels, the stages can still beat a slow CPU version.
Reason gain_despite_launches(const study::Result& result, const Offloaded& work) {
    const std::string clause = "the stages on the GPU run " + pace(work.gain());
    return {{CauseKind::arithmetic_rate, "Quicker stages",
             fmt::format("{}, launches included: {} against {}.", phrases::capitalised(clause),
                         format_seconds(work.gpu_seconds, 2), format_seconds(work.cpu_seconds, 2)),
             share_of(result.breakdown.kernels(), result), work.gain() > 1 + least_share},
            clause};
}

/// Whether the heaviest stage leaves most of the GPU idle, in which case its rates are no cause.
bool add_narrow_stage(const study::Result& result, const Offloaded& work, Reasons& reasons) {
    const study::StageResult& stage = *work.heaviest;
    if (stage.parallelism <= 0 || 2 * stage.parallelism > result.gpu->cores || stage.assumed) {
        return false;
    }
    const std::string clause =
        fmt::format("{} has {} for {}", in_quotes(stage.name),
                    phrases::counted(stage.parallelism, "independent work item"),
                    phrases::counted(result.gpu->cores, "GPU core"));
    reasons.push_back(
        {{CauseKind::too_little_work, "Too little parallelism",
          "The stage " + clause +
              ". One GPU core is far slower than one CPU core, and the rest are idle.",
          share_of(stage.gpu.seconds, result)},
         "the stage " + clause});
    return true;
}

/// The same where it is a long chain of kernels that reach neither the arithmetic nor the memory
/// rate: a solver that its library calls once for each matrix, say.
bool add_idle_kernels(const study::Result& result, const Offloaded& work, Reasons& reasons) {
    constexpr double idle = 0.01;
    constexpr double many = 16;
    constexpr double short_kernel = 1e-3;
    const study::StageResult& stage = *work.heaviest;
    const study::StageSide& gpu = stage.gpu;
    const double busy = std::max(gpu.flops / gpu.peak_flops, gpu.bytes / gpu.bandwidth);
    if (stage.assumed || stage.measured || gpu.kernels < many ||
        gpu.bound == study::Bound::launch || !(busy < idle * gpu.run_seconds) ||
        gpu.run_seconds > short_kernel * gpu.kernels ||
        result.breakdown.kernels() < result.breakdown.launch || work.gain() > 1) {
        return false;
    }
    const std::string clause =
        fmt::format("{} runs as {} one after another, each too small to fill the GPU",
                    in_quotes(stage.name), phrases::counted(gpu.kernels, "kernel"));
    reasons.push_back(
        {{CauseKind::small_kernels, "A chain of small kernels",
          fmt::format("The stage {}. They reach under 1% of its arithmetic and memory rates, so "
                      "neither precision nor a larger card matters, and the kernels run {}.",
                      clause, pace(work.gain())),
          share_of(gpu.seconds, result)},
         "the stage " + clause});
    return true;
}

void add_fp64_penalty(const study::Result& result, Reasons& reasons) {
    const profiles::Gpu& gpu = *result.gpu;
    const double share = share_of(result.breakdown.compute, result);
    const double multiple = gpu.fp64 / result.cpu->fp64_peak();
    // Where the kernels stream memory, or hardly count, a higher rate would change nothing.
    const bool kernels_matter = result.bound != study::Bound::launch &&
                                result.bound != study::Bound::io &&
                                2 * result.breakdown.compute > result.breakdown.memory;
    if (!result.uses_fp64 || gpu.fp64_ratio <= 0 || gpu.fp64_ratio >= 0.25 ||
        !(share >= 3 * least_share || (multiple < 3 && kernels_matter))) {
        return;
    }
    const std::string ratio = "1/" + format_count(std::round(1 / gpu.fp64_ratio));
    reasons.push_back(
        {{CauseKind::fp64_penalty, "FP64 penalty",
          fmt::format("The job is in double precision, which the {} runs at {} of its FP32 rate. "
                      "That leaves a rated {}, or {} the CPU's rated {}.",
                      gpu.name, ratio, format_flops(gpu.fp64, 2), times(multiple),
                      format_flops(result.cpu->fp64_peak(), 2)),
          share},
         fmt::format("this card runs FP64 at {} of its FP32 rate, {} the CPU's peak", ratio,
                     times(multiple))});
}

/// A library such as NumPy uses threads only inside BLAS and LAPACK.
bool library_runs_serially(const workload::Workload& workload, const study::Result& result) {
    if (!result.serial_library || result.workers.cpu > 1) {
        return false;
    }
    double serial = 0;
    for (std::size_t index = 0; index < std::min(workload.stages.size(), result.stages.size());
         ++index) {
        const workload::Stage& stage = workload.stages[index];
        if (!stage.code.empty() && !calls_linear_algebra(stage)) {
            serial += result.stages[index].cpu.seconds;
        }
    }
    return 2 * serial > result.cpu_seconds.mid;
}

void add_serial_baseline(const workload::Workload& workload, const study::Result& result,
                         Reasons& reasons) {
    const double cores = result.cpu->sockets * result.cpu->cores;
    const bool few_threads = 2 * result.threads <= cores;
    if (cores < 2 || result.speedup.mid <= 1 ||
        !(few_threads || library_runs_serially(workload, result))) {
        return;
    }
    const std::string clause = fmt::format("the CPU version uses {} of {}",
                                           phrases::amount(few_threads ? result.threads : 1),
                                           phrases::counted(cores, "core"));
    reasons.push_back(
        {{CauseKind::serial_baseline, "A CPU version that leaves cores idle",
          phrases::capitalised(clause) +
              (few_threads ? "" : ", because its library uses threads only for linear algebra") +
              ". Part of the speed-up is therefore to be had without a GPU.",
          0, true},
         clause});
}

} // namespace

void add_kernel_reasons(const workload::Workload& workload, const study::Result& result,
                        Reasons& reasons) {
    const Offloaded work(result);
    if (work.heaviest != nullptr && !add_idle_kernels(result, work, reasons)) {
        const bool narrow = add_narrow_stage(result, work, reasons);
        if (result.breakdown.kernels() >= result.breakdown.launch || work.assumed_seconds > 0) {
            reasons.push_back(kernel_rate(result, work));
        } else if (work.gain() > 1 + least_share) {
            reasons.push_back(gain_despite_launches(result, work));
        }
        if (!narrow) {
            add_fp64_penalty(result, reasons);
        }
    }
    add_serial_baseline(workload, result, reasons);
}

} // namespace gpuadvise::advice
