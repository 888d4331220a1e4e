#include "decision/prose.hpp"

#include "core/phrases.hpp"
#include "gpuadvise/core/format.hpp"
#include "profiles/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpuadvise::report {
namespace {

namespace phrases = phrases;
using advice::CauseKind;

/// What a cause that holds the GPU back means for a team, on either side of the decision.
struct CauseInPractice {
    CauseKind kind;
    const char* avoided;  ///< by staying on the CPU
    const char* accepted; ///< by moving to the GPU
    const char* trigger;  ///< what would remove it
};

constexpr auto causes_in_practice = std::to_array<CauseInPractice>({
    {CauseKind::does_not_fit, "the size of a problem is limited by host memory, not by the card's",
     "the data has to be streamed through the GPU in pieces, and we maintain that code",
     "a card with enough memory is to hand, or the job needs less"},
    {CauseKind::round_trip, "the loop stays as it is, with no rewrite to keep its data on the GPU",
     "the round trip in every iteration caps the gain until the whole loop runs on the GPU",
     "the loop no longer goes back to the host in every iteration"},
    {CauseKind::copies, "there are no copies between host and GPU to manage",
     "copies take a good part of the time, so a faster card alone will gain little",
     "the data is already on the GPU, or each copy feeds more work"},
    {CauseKind::small_kernels, "the many small operations need no fusing or batching",
     "each small operation that we add to the loop costs a further launch",
     "the small operations are fused or vectorised"},
    {CauseKind::too_little_work, "small runs answer at once, without waking a GPU",
     "small runs will be no quicker, and may be slower", "the problem or its batches grow"},
    {CauseKind::host_stage, "the stages that only run on the host need no port",
     "the work left on the host limits what any GPU can gain",
     "the stages on the host can run on the GPU too"},
    {CauseKind::storage, "effort can go to storage, which both versions wait for",
     "the GPU is idle while the job waits for storage", "the data moves to faster storage"},
    {CauseKind::contexts, "the worker processes stay as they are, each on its own cores",
     "the GPU does not run worker processes side by side as the CPU's cores do",
     "one process feeds the GPU, with its items in batches"},
    {CauseKind::start_up, "no run waits for a GPU context or for compilation",
     "every run first waits for a GPU context and for compilation",
     "one long-lived process serves many jobs"},
    {CauseKind::fp64_penalty, "double precision runs at full rate on the hardware that we have",
     "this card runs double precision at a small fraction of its single-precision rate",
     "a card with full-rate double precision is to hand"},
    {CauseKind::assumed_speedup, nullptr, "the gain rests on a kernel speed-up that we assumed",
     "the kernels have been timed on a GPU"},
});

std::vector<const CauseInPractice*> in_practice(const std::vector<advice::Cause>& causes) {
    constexpr double telling_share = 0.1;
    std::vector<const CauseInPractice*> found;
    for (const advice::Cause& cause : causes) {
        if (cause.share > 0 && cause.share < telling_share) {
            continue;
        }
        for (const CauseInPractice& entry : causes_in_practice) {
            const bool against = !cause.favours_gpu || cause.kind == CauseKind::assumed_speedup;
            if (entry.kind == cause.kind && against &&
                std::find(found.begin(), found.end(), &entry) == found.end()) {
                found.push_back(&entry);
            }
        }
    }
    return found;
}

std::string threshold_of(const workload::Workload& workload) {
    return format_number(workload.min_speedup) + "x";
}

std::string stages_phrase(const workload::Workload& workload) {
    if (workload.short_form) {
        return "building a Jacobian and solving for a least-squares step";
    }
    std::vector<std::string> names;
    for (const workload::Stage& stage : workload.stages) {
        names.push_back('"' + stage.name + '"');
    }
    return (names.size() == 1 ? "the stage " : "the stages ") + phrases::listed(names);
}

} // namespace

AdrProse::AdrProse(const Record& record)
    : record_(&record), best_(&record.answer.results.front()),
      causes_(advice::causes_of(record.workload, *best_)),
      rival_(record.decided.unbeaten_baseline()) {
    const bool pays = best_->verdict == study::Verdict::gpu;
    const auto& choice = record.workload.decision.choice;
    chose_gpu_ = choice ? *choice == workload::Choice::gpu : pays && rival_ == nullptr;
    backed_ = chose_gpu_ == pays && best_->verdict != study::Verdict::too_close;
}

std::string AdrProse::title() const {
    const std::string& name = record_->workload.name;
    return name.empty() ? phrases::capitalised(option(chose_gpu_))
                        : (chose_gpu_ ? "Move to the GPU: " : "Stay on the CPU: ") + name;
}

std::string AdrProse::status() const {
    return record_->workload.decision.choice ? "accepted" : "proposed";
}

std::string AdrProse::job() const {
    const workload::Workload& workload = record_->workload;
    std::string text = "The job is ";
    text += best_->iterations > 1 ? phrases::counted(best_->iterations, "iteration") + " of "
                                  : "one pass through ";
    text += stages_phrase(workload);
    if (best_->items > 0) {
        text +=
            fmt::format(", for {} taken {} at a time", phrases::counted(best_->items, "item"),
                        best_->batch_size.cpu > 1 ? phrases::amount(best_->batch_size.cpu) : "one");
    }
    text += fmt::format(". It runs in {} with {}, on {} of the {}", name_of(workload.precision),
                        record_->catalog.runtime(workload.runtime.cpu.text)->cpu.name,
                        phrases::counted(best_->threads, "thread"), best_->cpu->name);
    if (best_->workers.cpu > 1) {
        text += ", shared between " + phrases::counted(best_->workers.cpu, "worker");
    }
    return text + ".";
}

std::string AdrProse::question() const {
    std::vector<std::string> gpus;
    for (const study::Result& result : record_->answer.results) {
        gpus.push_back(result.gpu->name);
    }
    return fmt::format("Would a GPU make it enough quicker to be worth a port? We weighed the {}.",
                       phrases::listed(gpus));
}

std::vector<std::string> AdrProse::drivers() const {
    const workload::Workload& workload = record_->workload;
    std::vector<std::string> drivers{fmt::format(
        "A GPU version has to make the whole job, copies included, at least {} as quick.",
        threshold_of(workload))};
    if (!workload.fixed.empty()) {
        drivers.push_back(
            fmt::format("We will not change {} to get there.", phrases::listed(workload.fixed)));
    }
    if (const auto& prices = workload.decision.price_per_hour) {
        drivers.push_back(fmt::format("An hour costs {} without a GPU and {} with one.",
                                      format_number(prices->cpu, 4),
                                      format_number(prices->gpu, 4)));
    }
    if (workload.cold_start) {
        drivers.emplace_back("Every run starts cold, so start-up and compilation count.");
    }
    return drivers;
}

std::string AdrProse::option(bool gpu) const {
    return gpu ? "run the job on the " + best_->gpu->name : "keep the job on the CPU";
}

std::string AdrProse::reason() const {
    const std::string threshold = threshold_of(record_->workload);
    const char* subject = record_->answer.results.size() > 1 ? "the best GPU" : "the GPU";
    if (best_->verdict == study::Verdict::too_close) {
        return chose_gpu_ ? fmt::format("it may well reach the {} that we ask for", threshold)
                          : fmt::format("nothing yet shows that {} reaches the {} that we ask for",
                                        subject, threshold);
    }
    if (!backed_ && !chose_gpu_ && rival_ != nullptr) {
        return fmt::format("{} is not clearly {} as quick as \"{}\"", subject, threshold,
                           rival_->name);
    }
    if (!backed_) {
        return "of reasons other than speed";
    }
    if (!best_->fits()) {
        return fmt::format("it does not fit the memory of {}", subject);
    }
    return chose_gpu_
               ? fmt::format("even the low end of the estimate clears the {} that we ask for",
                             threshold)
               : fmt::format("{} falls short of the {} that we ask for, even at the high end of "
                             "the estimate",
                             subject, threshold);
}

std::string AdrProse::caveat() const {
    if (best_->verdict == study::Verdict::too_close) {
        return "The estimate is too close to settle this." +
               (best_->doubts.empty() ? ""
                                      : " The measurement that would narrow it most: " +
                                            best_->doubts.front().measurement + ".");
    }
    if (rival_ != nullptr && best_->verdict == study::Verdict::gpu) {
        return chose_gpu_ ? fmt::format("The GPU beats this CPU, but not clearly the baseline "
                                        "\"{}\". Say here why that is no option.",
                                        rival_->name)
                          : "The GPU does beat this CPU alone, so a check of the decision "
                            "\"cpu-only\" fails. To gate on the baseline, make it the file's CPU "
                            "or use revisit conditions.";
    }
    if (!backed_) {
        return "The estimate is against this decision, and its check fails. Give the reasons here, "
               "or change the decision.";
    }
    const auto& fallback = best_->fallback;
    return fallback && fallback->streaming_is_better
               ? "Streaming the data through the GPU would be quicker than the CPU, but it takes "
                 "an "
                 "out-of-core version that we would have to write and maintain."
               : "";
}

std::vector<Consequence> AdrProse::consequences(bool gpu) const {
    const bool pays = best_->verdict == study::Verdict::gpu;
    std::vector<Consequence> all;
    if (!gpu) {
        all.push_back({true, "there is one code path to test, and it runs without a GPU"});
    } else if (pays) {
        all.push_back({true, "the job finishes sooner, by the margin in the verdict"});
    } else {
        all.push_back({false, best_->verdict == study::Verdict::too_close
                                  ? "the gain may be too small to be worth the port"
                                  : "the port does not bring the gain that we ask for"});
    }
    for (const CauseInPractice* entry : in_practice(causes_)) {
        if (const char* clause = gpu ? entry->accepted : entry->avoided) {
            all.push_back({!gpu, clause});
        }
    }
    if (gpu) {
        all.push_back({false, "development, tests and production all need a GPU and its drivers"});
    } else if (best_->speedup.mid > 1 && best_->fits()) {
        all.push_back({false, pays ? "we give up a clear gain" : "we give up what gain there is"});
    } else {
        all.push_back({false, "the job gets no quicker, unless we improve the CPU version"});
    }
    return all;
}

std::vector<std::string> AdrProse::triggers() const {
    if (chose_gpu_) {
        return {"the problem outgrows the card's memory",
                "the problem shrinks, or work moves to the host, until the gain is below " +
                    threshold_of(record_->workload)};
    }
    std::vector<std::string> triggers;
    for (const CauseInPractice* entry : in_practice(causes_)) {
        triggers.emplace_back(entry->trigger);
    }
    triggers.emplace_back("the job or the hardware changes enough to change the verdict");
    return triggers;
}

} // namespace gpuadvise::report
