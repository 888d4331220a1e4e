#include "core/phrases.hpp"
#include "decision/prose.hpp"
#include "gpuadvise/report/live_blocks.hpp"
#include "gpuadvise/report/record.hpp"
#include "gpuadvise/report/render.hpp"

namespace gpuadvise::report {
namespace {

using phrases::capitalised;

/// Writes a record from top to bottom. The two styles order the same passages differently.
class AdrDraft {
public:
    AdrDraft(const Record& record, std::string path, std::vector<std::string> settings)
        : record_(&record), decision_(&record.workload.decision), prose_(record),
          path_(std::move(path)), settings_(std::move(settings)) {}

    std::string nygard() {
        add(Heading{prose_.title(), 1});
        add(Heading{"Status"});
        say(capitalised(prose_.status()));
        add(Heading{"Context"});
        context();
        std::string drivers;
        for (const std::string& driver : prose_.drivers()) {
            drivers += driver + ' ';
        }
        say(drivers);
        add(Heading{"Decision"});
        say("We will " + prose_.option(prose_.chose_gpu()) + ", because " + prose_.reason() + ".");
        verdict();
        add(Heading{"Rationale"});
        rationale();
        add(Heading{"Consequences"});
        List list;
        for (const Consequence& consequence : prose_.consequences(prose_.chose_gpu())) {
            list.items.emplace_back(capitalised(consequence.clause) + ".");
        }
        add(std::move(list));
        ways_forward();
        add(Heading{"When to revisit"});
        revisit();
        confirmation();
        return std::move(text_);
    }

    /// The sections of MADR 4, without the date: a draft is the same on any day.
    std::string madr() {
        const bool gpu = prose_.chose_gpu();
        text_ = "---\nstatus: \"" + prose_.status() + "\"\n---\n";
        add(Heading{prose_.title(), 1});
        add(Heading{"Context and Problem Statement"});
        context();
        add(Heading{"Decision Drivers"});
        const std::vector<std::string> drivers = prose_.drivers();
        add(List{{drivers.begin(), drivers.end()}});
        add(Heading{"Considered Options"});
        List options{{option_title(gpu), option_title(!gpu)}};
        for (const workload::Scenario& scenario : decision_->scenarios) {
            options.items.emplace_back(capitalised(scenario.name));
        }
        add(std::move(options));
        add(Heading{"Decision Outcome"});
        say("Chosen option: \"" + option_title(gpu) + "\", because " + prose_.reason() + ".");
        verdict();
        add(Heading{"Consequences", 3});
        good_and_bad(gpu);
        add(Heading{"Confirmation", 3});
        confirmation();
        add(Heading{"Pros and Cons of the Options"});
        add(Heading{option_title(true), 3});
        rationale();
        if (gpu) {
            add(Heading{option_title(false), 3});
        }
        good_and_bad(!gpu);
        add(Heading{decision_->scenarios.empty() ? "Changes to the job" : "Upgrade paths", 3});
        ways_forward();
        add(Heading{"More Information"});
        revisit();
        return std::move(text_);
    }

private:
    void add(Block block) {
        text_ += (text_.empty() ? "" : "\n") + to_markdown(Document().add(std::move(block)));
    }

    void say(Text text) {
        if (!text.plain().empty()) {
            add(Paragraph{std::move(text)});
        }
    }

    void live(const std::string& kind) {
        std::vector<std::string> words{path_, kind};
        words.insert(words.end(), settings_.begin(), settings_.end());
        text_ += '\n' + live_block(words, "");
    }

    [[nodiscard]] std::string option_title(bool gpu) const {
        return capitalised(prose_.option(gpu));
    }

    void context() {
        say(record_->workload.description);
        say(prose_.job() + " " + prose_.question());
        live("hardware");
    }

    void verdict() {
        live("summary");
        live("verdict");
        say("The figures are estimates; four measurements in five should land inside a range.");
        say(prose_.caveat());
    }

    void rationale() {
        const study::Result& best = record_->answer.results.front();
        live("causes");
        if (best.upload_bytes + best.download_bytes > 0) {
            say("From the size of the copies to the net speed-up:");
            live("transfer");
        } else {
            say("The GPU version's time goes to:");
            live("breakdown");
        }
        say(best.workers.gpu > 1 ? "Each worker's context comes out of the card's memory first:"
                                 : "The job needs this much of the card's memory:");
        live("memory");
        if (!decision_->baselines.empty()) {
            say("The GPU version also has to beat the other ways in which we could do the job:");
            live("baselines");
        }
    }

    void good_and_bad(bool gpu) {
        List list;
        for (const Consequence& consequence : prose_.consequences(gpu)) {
            list.items.emplace_back((consequence.good ? "Good, because " : "Bad, because ") +
                                    consequence.clause + ".");
        }
        add(std::move(list));
    }

    void ways_forward() {
        if (decision_->scenarios.empty()) {
            say("These changes would do most for the job:");
            live("remedies");
        } else {
            say("We weighed these upgrade paths, and leave them open:");
            live("scenarios");
        }
    }

    void revisit() {
        if (decision_->revisit.empty()) {
            say("We will look at this again when:");
            List list;
            for (const std::string& trigger : prose_.triggers()) {
                list.items.emplace_back(trigger);
            }
            add(std::move(list));
            return;
        }
        const char* which =
            decision_->revisit_on_any ? "any of these holds" : "all of these hold on one GPU";
        say(std::string("We will look at this again when ") +
            (decision_->revisit.size() == 1 ? "this holds" : which) + ":");
        live("revisit");
    }

    void confirmation() {
        const Text check = code("gpuadvise check");
        const Text file = code(path_);
        Text text;
        if (decision_->choice) {
            text = check + " on " + file + " fails when the verdict turns against this decision" +
                   (decision_->revisit.empty() ? "." : ", or when its revisit conditions are met.");
        } else {
            text = "Once this is accepted, add " +
                   code(prose_.chose_gpu() ? R"("decision": "gpu")" : R"("decision": "cpu-only")") +
                   " to " + file + ", so that " + check +
                   " fails when the verdict turns against it.";
        }
        say(text + " " + code("gpuadvise doc") + " refreshes the figures in this record.");
    }

    const Record* record_;
    const workload::Decision* decision_;
    AdrProse prose_;
    std::string path_;
    std::vector<std::string> settings_;
    std::string text_;
};

} // namespace

std::string draft_adr(const Record& record, AdrStyle style, const std::string& path,
                      const std::vector<std::string>& settings) {
    AdrDraft draft(record, path, settings);
    return style == AdrStyle::madr ? draft.madr() : draft.nygard();
}

} // namespace gpuadvise::report
