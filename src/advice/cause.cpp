#include "gpuadvise/advice/cause.hpp"

#include "advice/reasons.hpp"
#include "core/phrases.hpp"
#include "gpuadvise/core/format.hpp"

#include <algorithm>
#include <array>

namespace gpuadvise::advice {
namespace {

/// For a job in which no one cost stands out, such as one that never reaches the GPU.
Reason plain_times(const study::Result& result) {
    const std::string clause = "the job takes " + format_seconds(result.cpu_seconds.mid, 2) +
                               " on the CPU and " + format_seconds(result.gpu_seconds.mid, 2) +
                               " with the GPU, which has little of it to do";
    return {{CauseKind::too_little_work, "Too little work for the GPU",
             phrases::capitalised(clause) + "."},
            clause};
}

Reasons ranked_reasons(const workload::Workload& workload, const study::Result& result) {
    Reasons reasons;
    add_overheads(workload, result, reasons);
    add_kernel_reasons(workload, result, reasons);
    if (reasons.empty()) {
        reasons.push_back(plain_times(result));
    }
    const bool pays = result.verdict == study::Verdict::gpu;
    std::ranges::stable_sort(reasons, {}, [&](const Reason& reason) {
        return std::pair(reason.cause.favours_gpu != pays, -reason.cause.share);
    });
    return reasons;
}

bool is_about_kernels(const Reason& reason) {
    const CauseKind kind = reason.cause.kind;
    return kind == CauseKind::arithmetic_rate || kind == CauseKind::memory_rate ||
           kind == CauseKind::assumed_speedup;
}

/// What stands against a GPU that pays all the same.
std::string sentence_for_gain(const Reasons& reasons) {
    const Reason& first = reasons.front();
    const auto against = std::ranges::find_if(reasons, [](const Reason& reason) {
        return !reason.cause.favours_gpu && reason.cause.kind != CauseKind::fp64_penalty &&
               reason.cause.share >= 2 * least_share;
    });
    if (!first.cause.favours_gpu) {
        return "the GPU pays, although " + first.clause;
    }
    if (against != reasons.end()) {
        // The kernels' figure already has their launches in it.
        const bool counted = against->cause.kind == CauseKind::small_kernels;
        return first.clause + (counted ? ", even though " : ", but ") + against->clause;
    }
    if (reasons.size() > 1 && reasons[1].cause.favours_gpu) {
        return first.clause + ", and " + reasons[1].clause;
    }
    return first.clause + ", and little time goes on anything else";
}

std::string sentence_for_loss(const Reasons& reasons, const study::Result& result) {
    const Reason& first = reasons.front();
    const auto kernels = std::ranges::find_if(reasons, is_about_kernels);
    if (!result.fits() || reasons.size() == 1) {
        return first.clause;
    }
    // Kernels that gain, and still take most of the time, gain too little: that is the story.
    if (kernels != reasons.end() && kernels->cause.favours_gpu && &*kernels != &first &&
        (result.verdict == study::Verdict::too_close || kernels->cause.share > 0.5)) {
        return kernels->clause + ", but " + first.clause;
    }
    const Reason& second = reasons[1];
    const bool minor = second.cause.share > 0 && second.cause.share < 3 * least_share;
    return second.cause.favours_gpu || minor ? first.clause : first.clause + "; " + second.clause;
}

} // namespace

std::string_view name_of(CauseKind kind) {
    constexpr std::array<std::string_view, 14> names{
        "does-not-fit",    "round-trip",  "copies",          "small-kernels",  "too-little-work",
        "host-stage",      "storage",     "contexts",        "start-up",       "fp64-penalty",
        "assumed-speedup", "memory-rate", "arithmetic-rate", "serial-baseline"};
    return names.at(static_cast<std::size_t>(kind));
}

std::vector<Cause> causes_of(const workload::Workload& workload, const study::Result& result) {
    std::vector<Cause> causes;
    for (Reason& reason : ranked_reasons(workload, result)) {
        causes.push_back(std::move(reason.cause));
    }
    return causes;
}

std::string cause_sentence(const workload::Workload& workload, const study::Result& result) {
    if (!result.cannot_tell.empty()) {
        return result.cannot_tell;
    }
    const Reasons reasons = ranked_reasons(workload, result);
    std::string sentence = result.verdict == study::Verdict::gpu
                               ? sentence_for_gain(reasons)
                               : sentence_for_loss(reasons, result);
    // Two shares of one whole need it named only once.
    constexpr std::string_view whole = " of the GPU version's time";
    const std::size_t last = sentence.rfind(whole);
    if (last != sentence.find(whole)) {
        sentence.erase(last, whole.size());
    }
    return phrases::capitalised(std::move(sentence)) + ".";
}

} // namespace gpuadvise::advice
