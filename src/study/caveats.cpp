#include "gpuadvise/core/format.hpp"
#include "study/details.hpp"
#include "study/hardware_caveats.hpp"
#include "workload/batching.hpp"

#include <fmt/core.h>

#include "core/phrases.hpp"
#include "gpuadvise/workload/trace.hpp"
#include "study/alternatives.hpp"
#include "workload/evidence.hpp"
#include <algorithm>

// What a reader must know before trusting a result: its assumptions and its warnings.
namespace gpuadvise::study {
namespace {

using workload::Stage;

/// Names the first of the stages for which `applies` holds, and counts the rest.
template <typename Test>
std::string stages_where(const workload::Workload& workload, const Test& applies) {
    std::string first;
    double count = 0;
    for (std::size_t stage = 0; stage < workload.stages.size(); ++stage) {
        if (!workload.stages[stage].skip && applies(stage) && ++count == 1) {
            first = fmt::format("'{}'", workload.stages[stage].name);
        }
    }
    return count > 1 ? fmt::format("{} and {} more", first, format_count(count - 1)) : first;
}

void assume_speedups(const Evaluation& evaluation, std::vector<std::string>& assumptions) {
    const workload::Workload& workload = evaluation.cpu.setup.workload;
    const workload::CountRange* first = nullptr;
    const std::string assumed = stages_where(workload, [&](std::size_t stage) {
        const workload::CountRange* range = assumed_speedup(workload, workload.stages[stage]);
        first = first != nullptr ? first : range;
        return range != nullptr;
    });
    if (first != nullptr) {
        const Interval range = first->value(plan::scope_for(workload, evaluation.gpu.layout.batch));
        assumptions.push_back(fmt::format(
            "the kernel speed-up of {}{}x for {} is assumed, not modelled",
            format_number(range.low), range.high > range.low ? "–" + format_number(range.high) : "",
            workload.kernel_speedup ? "the whole iteration" : assumed));
    }
    const std::string guessed = stages_where(
        workload, [&](std::size_t index) { return is_guessed(workload, workload.stages[index]); });
    if (!guessed.empty()) {
        assumptions.push_back(fmt::format(
            "the speed-up of {} is a guess from memory rates, for want of counts", guessed));
    }
}

void assume_work(const Evaluation& evaluation, Result& result) {
    const workload::Workload& workload = evaluation.cpu.setup.workload;
    const auto call_of = [](const Version& version, std::size_t stage) -> const plan::Call& {
        return version.plan().calls[version.typical(stage)];
    };
    const std::string unmeasured = stages_where(workload, [&](std::size_t stage) {
        const std::vector<plan::Kernel>& kernels = call_of(evaluation.gpu, stage).kernels.list;
        return std::any_of(kernels.begin(), kernels.end(), [&](const plan::Kernel& kernel) {
            return model::is_unmeasured(kernel, evaluation.gpu.side.traits[stage]);
        });
    });
    if (!unmeasured.empty()) {
        result.assumptions.push_back(fmt::format(
            "no timing covers an operation of {} in this runtime, so the interval is wider",
            unmeasured));
    }
    const std::string counted = stages_where(workload, [&](std::size_t stage) {
        return workload.stages[stage].flops && !evaluation.anchored(stage) && !workload.short_form;
    });
    if (!counted.empty()) {
        result.assumptions.push_back(
            fmt::format("a typical share of each peak for {}, so the interval is wider", counted));
    }
    const std::string per_item = stages_where(workload, [&](std::size_t stage) {
        return call_of(evaluation.gpu, stage).findings.per_item ||
               call_of(evaluation.cpu, stage).findings.per_item;
    });
    if (!per_item.empty()) {
        result.assumptions.push_back(
            fmt::format("the code for item 0 of a batch in {} is costed for every item", per_item));
    }
    if (workload.fuse.cpu || workload.fuse.gpu) {
        result.assumptions.emplace_back(
            "fused stages keep the library's own costs, which no timing confirms");
    }
    if (evaluation.gpu.layout.pieces > 1) {
        result.assumptions.emplace_back(
            "streaming cuts each stage into pieces, and passes over its arrays once");
    }
}

void warn(const Evaluation& evaluation, Result& result) {
    const Setup& setup = evaluation.cpu.setup;
    const workload::Workload& workload = setup.workload;
    double worst = 1;
    const std::string far = stages_where(workload, [&](std::size_t stage) {
        const double ratio = evaluation.stated.mismatch(stage);
        const bool counts = (ratio > 3 || ratio < 1.0 / 3) && !workload.stages[stage].on_host &&
                            workload.stages[stage].at.empty() && // a trace has seen the work
                            !workload.stages[stage].gpu_time &&
                            assumed_speedup(workload, workload.stages[stage]) == nullptr;
        worst = counts && worst == 1 ? ratio : worst;
        return counts;
    });
    if (!far.empty()) {
        result.warnings.push_back(
            fmt::format("The cpu_time of {} is {} times the model's, so the GPU interval is wider. "
                        "Check that the stage describes the work.",
                        far, format_number(worst, 2)));
    }
    if (result.host_bytes > result.cpu->memory) {
        result.warnings.push_back(
            fmt::format("The CPU version needs {}, and the host has {}. Set the CPU's \"memory\" "
                        "if it has more; paging is not modelled.",
                        format_bytes(result.host_bytes), format_bytes(result.cpu->memory)));
    }
    if (result.vram.usable_bytes <= 0) {
        result.warnings.push_back(
            fmt::format("The contexts take {}, which leaves no GPU memory. Use fewer workers.",
                        format_bytes(result.vram.context_bytes)));
    }
    if (evaluation.cpu.plan().shapes_drift) {
        result.warnings.emplace_back("An array changes its shape in every iteration, and all are "
                                     "costed like the second. Give it its mean size.");
    }
}

/// A GPU time far from the model's is of other work than the stage describes.
void warn_of_gpu_times(const Evaluation& evaluation, Result& result) {
    constexpr double slowest = 10;
    constexpr double quickest = 0.25;
    const workload::Workload& workload = evaluation.cpu.setup.workload;
    double first = 0;
    const std::string far = stages_where(workload, [&](std::size_t stage) {
        const Stage& declared = workload.stages[stage];
        if (!declared.gpu_time || declared.on_host || is_opaque(declared) ||
            evaluation.gpu.modelled_seconds(stage) <= 0) {
            return false;
        }
        const double ratio =
            evaluation.gpu.cost_of(stage).device.seconds() / evaluation.gpu.modelled_seconds(stage);
        const bool counts = ratio > 0 && (ratio > slowest || ratio < quickest);
        first = counts && first == 0 ? ratio : first;
        return counts;
    });
    if (!far.empty()) {
        result.warnings.push_back(
            fmt::format("The gpu_time of {} is {} times the model's. Check that the stage "
                        "describes the work, and that the timing {}.",
                        far, format_number(first, 2),
                        first > 1 ? "leaves out compilation and copies" : "waited for the GPU"));
    }
}

/// What the file's times and its trace were taken from.
void add_evidence(const workload::Workload& workload, Result& result) {
    std::vector<std::string> sizes;
    for (const workload::Setting& size : workload::timed_at(workload)) {
        const auto now = workload.params.find(size.key);
        if (now != workload.params.end() && workload.as_timed &&
            workload.as_timed->params.at(size.key) != now->second) {
            sizes.push_back(size.key + " = " +
                            format_number(workload.as_timed->params.at(size.key), 7));
        }
    }
    if (!sizes.empty()) {
        result.assumptions.push_back("the times taken at " + phrases::listed(sizes) +
                                     " grow as the model says");
        const std::string unscaled = stages_where(workload, [&](std::size_t index) {
            const Stage& stage = workload.stages[index];
            return is_opaque(stage) && stage.cpu_time && stage.cpu_time->high.expression.empty() &&
                   stage.reads.empty() && stage.writes.empty() && !workload.items &&
                   !workload.traced;
        });
        if (!unscaled.empty()) {
            result.warnings.push_back(
                fmt::format("The cpu_time of {} was taken at {}, and nothing says how it grows. "
                            "Time it again, or write it as a formula.",
                            unscaled, phrases::listed(sizes)));
        }
    }
    if (const std::vector<std::string> names = matrices_without_pattern(workload); !names.empty()) {
        result.assumptions.push_back("a random pattern of nonzeros in " + phrases::listed(names));
    }
    if (workload.traced && workload.traced->stopped) {
        result.warnings.emplace_back("The trace was stopped at its time limit, so this is only the "
                                     "start of the job. Trace a smaller run to its end.");
    }
    if (workload.traced && result.trace_doubts.empty()) {
        result.warnings.insert(result.warnings.end(), workload.traced->notes.begin(),
                               workload.traced->notes.end());
    }
}

/// Keys that do less than the file's author will expect.
void warn_of_idle_keys(const Evaluation& evaluation, Result& result) {
    const Setup& setup = evaluation.cpu.setup;
    const workload::Workload& workload = setup.workload;
    if (std::max(result.batch_size.cpu, result.batch_size.gpu) > 1 &&
        workload::code_ignores_batch(workload)) {
        result.warnings.emplace_back(
            "No shape names `batch`, so the code runs once for a whole batch. "
            "Put it in the shapes, or set \"batch_size\" to 1.");
    }
    if (result.batches.gpu < result.workers.gpu || result.batches.cpu < result.workers.cpu) {
        result.warnings.emplace_back("There are fewer batches than workers, so some workers are "
                                     "idle. Set \"items\" and a smaller \"batch_size\".");
    }
    if (workload.transfer.overlap && result.batches.gpu < 2 && result.fits()) {
        result.warnings.emplace_back("Overlap takes two batches or more, so it gains nothing here. "
                                     "Set \"items\" and a smaller \"batch_size\".");
    }
    if (workload.loop.gpu == workload::Loop::compiled && !setup.sides.gpu.compiled_loop) {
        result.warnings.emplace_back("The GPU loop cannot be compiled while it holds a host stage, "
                                     "a read or per-iteration copies.");
    }
}

} // namespace

void add_caveats(const Evaluation& evaluation, Result& result) {
    if (!result.cannot_tell.empty()) {
        result.warnings.push_back(result.cannot_tell);
    }
    // What a trace could not see matters most where the host decides, or away from its sizes.
    if (const workload::Workload& workload = evaluation.cpu.setup.workload;
        workload.traced && (result.bound == Bound::host ||
                            (workload.as_timed && workload.as_timed->params != workload.params))) {
        result.trace_doubts = workload.traced->notes;
    }
    std::ranges::move(leading_warnings(result), std::back_inserter(result.warnings));
    assume_speedups(evaluation, result.assumptions);
    add_evidence(evaluation.cpu.setup.workload, result);
    assume_work(evaluation, result);
    warn(evaluation, result);
    warn_of_gpu_times(evaluation, result);
    warn_of_idle_keys(evaluation, result);
    add_hardware_caveats(evaluation, result);
}

} // namespace gpuadvise::study
