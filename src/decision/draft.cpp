#include "decision/draft.hpp"

#include "core/text.hpp"
#include "decision/loading.hpp"
#include "decision/prose.hpp"
#include "gpuadvise/report/live_blocks.hpp"
#include "gpuadvise/report/render.hpp"
#include "gpuadvise/workload/read.hpp"
#include "report/market.hpp"
#include "report/parts.hpp"
#include <algorithm>

namespace gpuadvise::report {
namespace {

/// Lays out a record: headings, and under them the live blocks that say something about this job.
class AdrDraft {
public:
    AdrDraft(const Record& record, std::string path, std::vector<std::string> words,
             std::string picture)
        : record_(&record), decision_(&record.workload.decision), prose_(record, path, words),
          path_(std::move(path)), words_(std::move(words)), picture_(std::move(picture)) {}

    std::string nygard() {
        section(prose_.title(), {}, 1);
        section("Status", {"status"});
        section("Context", {"context", "hardware", "drivers"});
        section("Decision", {"decision"});
        figures();
        section("Rationale", {});
        rationale();
        section("Consequences", {"consequences"});
        ways_forward();
        section("When to revisit", {});
        revisit();
        live("confirmation");
        return std::move(text_);
    }

    /// The sections of MADR 4, without the date: a draft is the same on any day.
    std::string madr() {
        text_ = std::string("---\nstatus: \"") + (decision_->choice ? "accepted" : "proposed") +
                "\"\n---\n";
        section(prose_.title(), {}, 1);
        section("Context and Problem Statement", {"context", "hardware"});
        section("Decision Drivers", {"drivers"});
        section("Considered Options", {"options"});
        section("Decision Outcome", {"outcome"});
        figures();
        section("Consequences", {"good_and_bad"}, 3);
        section("Confirmation", {"confirmation"}, 3);
        section("Pros and Cons of the Options", {});
        rationale();
        ways_forward();
        section("More Information", {});
        revisit();
        return std::move(text_);
    }

private:
    void section(const std::string& title, std::initializer_list<const char*> kinds,
                 int level = 2) {
        text_ += (text_.empty() ? "" : "\n") + to_markdown(Document().add(Heading{title, level}));
        for (const char* kind : kinds) {
            live(kind);
        }
    }

    void live(const std::string& kind, const std::string& picture = {}) {
        std::vector<std::string> words{path_, kind};
        if (!picture.empty()) {
            words.push_back(picture);
        }
        words.insert(words.end(), words_.begin(), words_.end());
        text_ += '\n' + live_block(words, "");
    }

    void figures() {
        if (prose_.compares_versions()) {
            live("compare", picture_);
            return;
        }
        live("verdict");
        if (!decision_->baselines.empty()) {
            live("baselines");
        }
        const study::Result& first = record_->answer.results.front();
        if (record_->answer.market && !market_table(*record_->answer.market).rows.empty()) {
            live("instances");
        }
        if (const auto& known = first.economics;
            known && known->gpu &&
            (known->payback || known->buying || known->gpu->tariff.origin != "price_per_hour")) {
            live("cost");
        }
        if (first.latency && decision_->budget.latency) {
            live("latency");
        }
        if (!picture_.empty()) {
            live("plot", picture_);
        }
    }

    /// A table is there only where its subject matters to the job.
    void rationale() {
        constexpr double telling = 0.1;
        const study::Result& best = record_->answer.results.front();
        if (!prose_.compares_versions()) {
            live("summary");
        }
        live("causes");
        live(best.breakdown.transfer() > telling * best.breakdown.total() ? "transfer"
                                                                          : "breakdown");
        if (std::ranges::any_of(record_->answer.results, [](const study::Result& result) {
                return result.workers.gpu > 1 ||
                       result.vram.needed_bytes > telling * result.vram.usable_bytes;
            })) {
            live("memory");
        }
        section("What this rests on", {"assumptions"}, 3);
    }

    void ways_forward() {
        section("Ways forward", {decision_->scenarios.empty() ? "outlook" : "scenarios"}, 3);
    }

    void revisit() {
        live("reopening");
        if (!decision_->revisit.empty()) {
            live("revisit");
        }
    }

    const Record* record_;
    const workload::Decision* decision_;
    Prose prose_;
    std::string path_;
    std::vector<std::string> words_;
    std::string picture_;
    std::string text_;
};

} // namespace

std::string draft_record(const Record& record, AdrStyle style, const std::string& path,
                         const std::vector<std::string>& words, const std::string& picture) {
    AdrDraft draft(record, path, words, picture);
    return style == AdrStyle::madr ? draft.madr() : draft.nygard();
}

std::string draft_adr(const Record& record, AdrStyle style, const std::string& path,
                      const std::vector<std::string>& settings) {
    return draft_record(record, style, path, settings, {});
}

void add_version(workload::Workload& workload, const workload::FileReference& file,
                 workload::Settings settings) {
    std::erase_if(settings,
                  [](const auto& setting) { return same_keyword(setting.key, "measured"); });
    const std::string name =
        job_title(advice::blaming(file.place, [&] { return workload::read_file(file.path); }));
    workload.decision.baselines.push_back(
        {.name = name, .workload = file, .place = file.place, .set = std::move(settings)});
}

} // namespace gpuadvise::report
