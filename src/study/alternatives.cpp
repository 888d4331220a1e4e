#include "study/alternatives.hpp"

#include "core/phrases.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include "gpuadvise/workload/read.hpp"

#include <fmt/core.h>

#include <algorithm>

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

std::string no_such_machine(const Result& result) {
    return fmt::format(
        R"(No machine has both the {} and the {} GPU, which comes with its own processor. Name that one as the "cpu", or another "gpu".)",
        result.cpu->name, result.gpu->name);
}

std::vector<std::string> leading_warnings(const Result& result) {
    std::vector<std::string> warnings;
    if (result.impossible) {
        warnings.push_back(no_such_machine(result));
    }
    std::ranges::transform(result.alternatives, std::back_inserter(warnings), &Alternative::text);
    return warnings;
}

void withhold_if_guessed(const workload::Workload& workload, Result& result) {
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
    // A gain stands if it needs none from those stages, and a loss if it lies elsewhere.
    const double without_gain = (result.cpu_seconds.mid - guessed.cpu + known) /
                                (result.gpu_seconds.mid - guessed.gpu + known);
    const double at_best = result.speedup.high * result.gpu_seconds.mid /
                           std::max(1e-300, result.gpu_seconds.mid - guessed.gpu);
    const bool stands =
        result.verdict == Verdict::gpu
            ? without_gain * result.speedup.low / result.speedup.mid >= workload.min_speedup
            : (result.verdict == Verdict::cpu_only ? at_best < workload.min_speedup
                                                   : 10 * guessed.cpu < result.cpu_seconds.mid);
    if (!names.empty() && result.fits() && !stands) {
        result.cannot_tell = fmt::format(
            R"(The file gives a time for {} and nothing of the work, and a time alone says nothing about a GPU. Add its "code", or its "flops" and "bytes".)",
            phrases::listed(names));
        result.verdict = Verdict::too_close;
    }
}

} // namespace gpuadvise::study
