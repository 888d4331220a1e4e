#include "study/alternatives.hpp"

#include "core/phrases.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include "gpuadvise/workload/read.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gpuadvise::study {
namespace {

/// A reading is what the file meant all along, so its stated times were taken that way too.
// NOLINTNEXTLINE(misc-no-recursion): the workload as timed has none of its own
workload::Workload read_otherwise(const workload::Workload& workload, const Gap& gap) {
    workload::Workload other = workload::with_settings(workload, gap.set);
    other.as_timed =
        workload.as_timed
            ? std::make_shared<const workload::Workload>(read_otherwise(*workload.as_timed, gap))
            : nullptr;
    return other;
}

bool answers_differ(const Result& one, const Result& other) {
    constexpr double telling = 2;
    const double ratio = one.speedup.mid / other.speedup.mid;
    return one.verdict != other.verdict || ratio >= telling || ratio <= 1 / telling;
}

Alternative alternative_from(const Gap& gap, const Result& other) {
    std::string answer = other.fits() ? other.text() : "VRAM exceeded";
    if (other.verdict == Verdict::cpu_only) {
        answer += " (" + phrases::times(other.speedup.mid) + ")";
    }
    return {gap.key,
            fmt::format("{}. {} the answer is {}: {}.", gap.missing,
                        phrases::capitalised(gap.reading), answer, gap.fix),
            gap.set, other.verdict, other.speedup};
}

std::string why_times_do_not_tell(const workload::Workload& workload, const Result& result) {
    workload::BySide<double> guessed;
    double known = 0;
    std::vector<std::string> names;
    for (std::size_t at = 0; at < result.stages.size(); ++at) {
        if (const StageResult& stage = result.stages[at]; stage.guessed && stage.gpu.seconds > 0) {
            guessed = {guessed.cpu + stage.cpu.seconds, guessed.gpu + stage.gpu.seconds};
            known += workload.stages[at].cpu_time ? stage.cpu.seconds : stage.gpu.seconds;
            names.push_back(in_quotes(stage.name));
        }
    }
    // A gain stands if it needs none from those stages, a loss if it lies elsewhere, and a close
    // call if they are slight.
    const double cpu = result.cpu_seconds.mid;
    const double gpu_rest = std::max(0.0, result.gpu_seconds.mid - guessed.gpu);
    bool stands = 10 * guessed.cpu < cpu;
    if (result.verdict == Verdict::gpu) {
        stands = (cpu - guessed.cpu + known) * result.speedup.low / result.speedup.mid >=
                 workload.min_speedup * (gpu_rest + known);
    } else if (result.verdict == Verdict::cpu_only) {
        stands = result.speedup.high * result.gpu_seconds.mid < workload.min_speedup * gpu_rest;
    }
    return names.empty() || stands
               ? ""
               : fmt::format(
                     R"(The file gives a time for {} and nothing of the work, and a time alone says nothing about a GPU. Add its "code", or its "flops" and "bytes".)",
                     phrases::listed(names));
}

std::string why_operations_do_not_tell(const Result& result) {
    double seconds = 0;
    std::set<std::string> names;
    for (const StageResult& stage : result.stages) {
        if (!stage.unknown.empty() && !stage.on_host && !stage.assumed) {
            seconds += stage.cpu.seconds;
            names.insert(stage.unknown.begin(), stage.unknown.end());
        }
    }
    return 2 * seconds <= result.cpu_seconds.mid
               ? ""
               : fmt::format(
                     R"(Most of the time goes to stages with operations that the model does not know: {}. Give those stages "flops" and "bytes" in place of their code, or a "kernel_speedup".)",
                     phrases::listed({names.begin(), names.end()}));
}

std::string no_such_machine(const Result& result) {
    return fmt::format(
        R"(No machine has both the {} and the {} GPU, which comes with its own processor. Name that one as the "cpu", or another "gpu".)",
        result.gpu_host().name, result.gpu->name);
}

} // namespace

void add_alternatives(const workload::Workload& workload, const profiles::Catalog& catalog,
                      std::vector<Result>& results) {
    Options options{.details = false};
    std::ranges::transform(results, std::back_inserter(options.gpus), &Result::gpu);
    for (const Gap& gap : gaps_of(workload, results.front(), catalog)) {
        try {
            for (const Result& other :
                 evaluate(read_otherwise(workload, gap), catalog, options).results) {
                Result& result = *std::ranges::find(results, other.gpu, &Result::gpu);
                const bool told =
                    !result.alternatives.empty() && result.alternatives.back().key == gap.key;
                if (result.cannot_tell.empty() && !told && answers_differ(result, other)) {
                    result.alternatives.push_back(alternative_from(gap, other));
                }
            }
        } catch (const InputError& error) {
            for (Result& result : results) {
                result.assumptions.push_back(
                    fmt::format("the default for \"{}\", as it could not be tried {}: {}", gap.key,
                                gap.reading, error.diagnostics().front().message));
            }
        }
    }
    for (Result& result : results) {
        std::ranges::transform(result.alternatives,
                               std::inserter(result.warnings, result.warnings.begin()),
                               &Alternative::text);
    }
}

std::vector<std::string> leading_warnings(const Result& result) {
    std::vector<std::string> warnings;
    if (result.impossible) {
        warnings.push_back(no_such_machine(result));
    }
    if (!result.foreign_library.empty()) {
        warnings.push_back(fmt::format(
            "{} is made for NVIDIA cards. The estimate for the {} takes an equally good port to "
            "its own toolkit for granted.",
            result.foreign_library, result.gpu->name));
    }
    warnings.insert(warnings.end(), result.trace_doubts.begin(), result.trace_doubts.end());
    std::ranges::transform(result.alternatives, std::back_inserter(warnings), &Alternative::text);
    return warnings;
}

void withhold_if_unsupported(const workload::Workload& workload, Result& result) {
    if (result.refused) {
        result.cannot_tell =
            R"(The GPU's library refuses an operation of this job. Change its types, or give its stage "on": "host".)";
    } else if (result.fits()) {
        result.cannot_tell = why_times_do_not_tell(workload, result);
        result.cannot_tell =
            result.cannot_tell.empty() ? why_operations_do_not_tell(result) : result.cannot_tell;
    }
    if (!result.cannot_tell.empty()) {
        result.verdict = Verdict::too_close;
    }
}

} // namespace gpuadvise::study
