#include "core/phrases.hpp"
#include "decision/prose.hpp"
#include "gpuadvise/advice/check.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/values.hpp"
#include "report/parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

// The passages of a record that look ahead: what follows, what would help, and when to look again.
namespace gpuadvise::report {
namespace {

using advice::CauseKind;

/// What a cause that holds the GPU back means for a team.
struct CauseInPractice {
    CauseKind kind;
    const char* accepted; ///< by moving to the GPU
    const char* trigger;  ///< what would remove it
};

constexpr auto causes_in_practice = std::to_array<CauseInPractice>({
    {CauseKind::does_not_fit,
     "the data has to be streamed through the GPU in pieces, and we maintain that code",
     "a card with enough memory is to hand, or the job needs less"},
    {CauseKind::round_trip,
     "the round trip in every iteration caps the gain until the whole loop runs on the GPU",
     "the loop no longer goes back to the host in every iteration"},
    {CauseKind::copies,
     "copies take a good part of the time, so a faster card alone will gain little",
     "the data is already on the GPU, or each copy feeds more work"},
    {CauseKind::small_kernels,
     "each small operation that we add to the loop costs a further launch",
     "the small operations are fused or vectorised"},
    {CauseKind::too_little_work, "small runs will be no quicker, and may be slower",
     "the problem or its batches grow"},
    {CauseKind::host_stage, "the work left on the host limits what any GPU can gain",
     "the stages on the host can run on the GPU too"},
    {CauseKind::storage, "the GPU is idle while the job waits for storage",
     "the data moves to faster storage"},
    {CauseKind::contexts,
     "the GPU does not run worker processes side by side as the CPU's cores do",
     "one process feeds the GPU, with its items in batches"},
    {CauseKind::start_up, "every run first waits for a GPU context and for compilation",
     "one long-lived process serves many jobs"},
    {CauseKind::fp64_penalty,
     "this card runs double precision at a small fraction of its single-precision rate",
     "a card with full-rate double precision is to hand"},
    {CauseKind::assumed_speedup, "the gain rests on a kernel speed-up that we assumed",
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

Text remedy_line(const advice::Remedy& remedy, const char* lead) {
    const study::Result& result = remedy.result;
    return fmt::format(
        "{}: {} on the GPU, {} as quick as the CPU. {}", phrases::capitalised(lead + remedy.name),
        format_seconds(result.gpu_seconds.mid, 2), format_speedup(result.speedup), remedy.note);
}

} // namespace

std::vector<Prose::Consequence> Prose::effects() const {
    const bool pays = verdict_ == study::Verdict::gpu;
    const advice::BaselineAnswer* baseline = judgement_.baseline;
    const bool by_baseline =
        baseline != nullptr &&
        (compares_versions() || baseline->seconds.mid < result_->cpu_seconds.mid);
    const double now = by_baseline ? baseline->seconds.mid : result_->cpu_seconds.mid;
    const std::string times = fmt::format(
        "{} in place of {}", format_seconds(result_->gpu_seconds.mid, 2), format_seconds(now, 2));
    const bool known = result_->cannot_tell.empty();
    std::vector<Consequence> all;
    if (chose_gpu_) {
        all.push_back({pays, known ? "the job takes " + times : "the port may gain nothing"});
    } else if (preferred_ != nullptr) {
        all.push_back({false, "the CPU version has to be changed first"});
    } else if (known && result_->gpu_seconds.mid < now) {
        all.push_back({false, "we pass up a run of " + times});
    }
    if (!chose_gpu_) {
        all.push_back({true, by_baseline && preferred_ == nullptr
                                 ? "nothing has to be rewritten"
                                 : "there is one code path to test, and it runs without a GPU"});
    }
    if (chose_gpu_ && known) {
        for (const CauseInPractice* entry :
             in_practice(advice::causes_of(record_->workload, *result_))) {
            all.push_back({false, entry->accepted});
        }
    }
    if (chose_gpu_ && !compares_versions()) {
        all.push_back(
            {false,
             fmt::format(
                 "development, tests and production all need a GPU, with {} of memory for the job",
                 format_bytes(result_->vram.needed_bytes + result_->vram.context_bytes, 2))});
    }
    return all;
}

Document Prose::consequences() const {
    List list;
    for (const Consequence& consequence : effects()) {
        list.items.emplace_back(phrases::capitalised(consequence.clause) + ".");
    }
    return Document().add(std::move(list));
}

Document Prose::good_and_bad() const {
    List list;
    for (const Consequence& consequence : effects()) {
        list.items.emplace_back((consequence.good ? "Good, because " : "Bad, because ") +
                                consequence.clause + ".");
    }
    return Document().add(std::move(list));
}

Document Prose::outlook() const {
    constexpr std::size_t most = 3;
    List list;
    for (std::size_t at = 0; at < std::min(most, advice().remedies.size()); ++at) {
        list.items.push_back(remedy_line(advice().remedies[at], ""));
    }
    if (const auto& all = advice().combination) {
        list.items.push_back(remedy_line(*all, "together, "));
    }
    if (const auto& size = advice().size) {
        list.items.emplace_back(size->text);
    }
    if (list.items.empty()) {
        return Document().add(
            Paragraph{result_->cannot_tell.empty()
                          ? "No change to the GPU version that was tried gains enough to matter."
                          : "Describe the work first."});
    }
    return Document().add(std::move(list));
}

Document Prose::reopening() const {
    List list;
    if (decision_->until && judgement_.until) {
        list.items.push_back(code(decision_->until->when.text()) + "; now " +
                             advice::readings_text(*judgement_.until));
    } else {
        list.items.emplace_back(
            fmt::format("the speed-up{} is clearly {} {}",
                        preferred_ != nullptr ? " over the better CPU version" : "",
                        chose_gpu_ ? "below" : "above", threshold()));
    }
    if (record_->workload.traced || !decision_->watched.empty()) {
        list.items.emplace_back("the code that this was worked out from changes");
    }
    if (const std::size_t count = decision_->revisit.size(); count > 0) {
        list.items.emplace_back(count == 1 ? "the condition below holds"
                                           : (decision_->revisit_on_any
                                                  ? "any condition below holds"
                                                  : "all the conditions below hold on one GPU"));
    } else if (!chose_gpu_ && verdict_ != study::Verdict::gpu && result_->cannot_tell.empty()) {
        for (const CauseInPractice* entry :
             in_practice(advice::causes_of(record_->workload, *result_))) {
            list.items.emplace_back(entry->trigger);
        }
    }
    return Document().add(Paragraph{"We will look at this again when:"}).add(std::move(list));
}

Document Prose::confirmation() const {
    Text text = code("gpuadvise check") + " on " + code(path_);
    if (decision_->choice) {
        text += " fails once this decision no longer stands.";
    } else {
        const std::string choice =
            chose_gpu_ ? fmt::format(R"({{"choice": "gpu", "gpu": "{}"}})", result_->gpu->name)
                       : R"("cpu-only")";
        text += " will guard this decision once that file " +
                (preferred_ != nullptr ? "describes the better CPU version (" +
                                             code(format_settings(preferred_->set)) + ") and "
                                       : Text()) +
                "has " + code("\"decision\": " + choice) + ".";
    }
    if (!words_.empty()) {
        text += " It judges the file as it stands, while the figures here are for it with";
        for (const std::string& word : words_) {
            text += (&word == words_.data() ? " " : ", ") + code(word);
        }
        text += ".";
    }
    return Document().add(
        Paragraph{text + " " + code("gpuadvise doc") + " refreshes this record."});
}

} // namespace gpuadvise::report
