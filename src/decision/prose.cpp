#include "decision/prose.hpp"

#include "core/phrases.hpp"
#include "decision/prose_money.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/answer.hpp"
#include "gpuadvise/report/values.hpp"
#include "gpuadvise/workload/trace.hpp"
#include "profiles/runtime.hpp"
#include "report/parts.hpp"

#include <fmt/core.h>

#include <algorithm>

// The passages that say what was decided, and why.
namespace gpuadvise::report {
namespace {

using phrases::capitalised;
using study::Verdict;

std::string quoted_name(const std::string& name) {
    return '"' + name + '"';
}

std::string work_phrase(const workload::Workload& workload) {
    if (workload.short_form) {
        return "building a Jacobian and solving for a least-squares step";
    }
    std::vector<std::string> names;
    for (const workload::Stage& stage : workload.stages) {
        names.push_back(quoted_name(stage.name));
    }
    return (names.size() == 1 ? "the stage " : "the stages ") + phrases::listed(names);
}

Text job_sentence(const workload::Workload& workload, const study::Result& result) {
    if (const auto& trace = workload.traced) {
        std::string command;
        for (const std::string& word : trace->command) {
            command += (command.empty() ? "" : " ") + word;
        }
        return "The job is " + (trace->function.empty() ? Text() : code(trace->function) + " in ") +
               code(command) + ", traced line by line.";
    }
    std::string text =
        "The job is " +
        (result.iterations > 1 ? phrases::counted(result.iterations, "iteration") + " of "
                               : "one pass through ") +
        work_phrase(workload);
    if (result.items > 0) {
        text += ", for " + phrases::counted(result.items, "item");
        if (result.batches.cpu > 1) {
            text += " taken " +
                    (result.batch_size.cpu > 1 ? phrases::amount(result.batch_size.cpu) : "one") +
                    " at a time";
        }
    }
    return text + ".";
}

} // namespace

Prose::Prose(const Record& record, std::string path, std::vector<std::string> words)
    : record_(&record), decision_(&record.workload.decision), path_(std::move(path)),
      words_(std::move(words)),
      judgement_(advice::judge(record.workload, record.answer, record.decided, record.catalog)),
      result_(judgement_.result) {
    for (const workload::Baseline& baseline : decision_->baselines) {
        if (baseline.workload) {
            versions_.push_back(quoted_name(baseline.name));
        }
    }
    verdict_ = compares_versions() ? judgement_.against_baseline : judgement_.overall();
    chose_gpu_ =
        decision_->choice ? *decision_->choice == workload::Choice::gpu : verdict_ == Verdict::gpu;
    if (chose_gpu_ && !decision_->choice && !compares_versions() && record.answer.market) {
        const study::Market& market = *record.answer.market;
        const study::Lineup& cpus = market.fields.cpu;
        if (!cpus.cheapest.empty() && (!market.cost_ratio || market.cost_ratio->high < 1)) {
            rented_ = &cpus.candidates[cpus.cheapest.front()];
            chose_gpu_ = false;
        }
    }
    if (chose_gpu_ && !decision_->choice && !compares_versions()) {
        if (const auto& rival = advice().rival; rival && rival->share_of_gain >= 1) {
            preferred_ = &rival->remedy;
            chose_gpu_ = false;
        }
    }
}

const std::vector<Prose::Kind>& Prose::table() {
    static const std::vector<Kind> all{{"status", &Prose::status},
                                       {"context", &Prose::context},
                                       {"drivers", &Prose::drivers},
                                       {"options", &Prose::options},
                                       {"decision", &Prose::decision},
                                       {"outcome", &Prose::outcome},
                                       {"summary", &Prose::summary},
                                       {"causes", &Prose::causes},
                                       {"assumptions", &Prose::assumptions},
                                       {"consequences", &Prose::consequences},
                                       {"good_and_bad", &Prose::good_and_bad},
                                       {"outlook", &Prose::outlook},
                                       {"reopening", &Prose::reopening},
                                       {"confirmation", &Prose::confirmation}};
    return all;
}

std::vector<std::string_view> Prose::kinds() {
    std::vector<std::string_view> names;
    std::ranges::transform(table(), std::back_inserter(names), &Kind::name);
    return names;
}

std::optional<Document> Prose::passage(std::string_view kind) const {
    const auto found = std::ranges::find(table(), kind, &Kind::name);
    return found == table().end() ? std::nullopt : std::optional((this->*found->write)());
}

const advice::Advice& Prose::advice() const {
    if (!advice_) {
        advice_ = advice::advise(record_->workload, *result_, record_->catalog);
    }
    return *advice_;
}

std::string Prose::threshold() const {
    return format_number(record_->workload.min_speedup) + "x";
}

std::string Prose::title() const {
    const std::string job = job_title(record_->workload);
    if (compares_versions()) {
        return "Which GPU version: " + quoted_name(job) + " or " + phrases::listed(versions_);
    }
    return job.empty() ? "CPU or GPU" : "CPU or GPU: " + job;
}

std::string Prose::option(bool gpu) const {
    if (gpu) {
        return (compares_versions() ? "run " + quoted_name(job_title(record_->workload))
                                    : "run the job") +
               " on the " + result_->gpu->name;
    }
    if (rented_ != nullptr) {
        return "run the job on the " + rented_->bill.machine + ", without a GPU" +
               (rented_->workers > 0 ? ", with " + phrases::counted(rented_->workers, "worker")
                                     : "");
    }
    if (preferred_ != nullptr) {
        return "keep the job on the CPU, and " + preferred_->name;
    }
    const advice::BaselineAnswer* baseline = judgement_.baseline;
    const bool by_baseline =
        baseline != nullptr &&
        (compares_versions() || baseline->seconds.mid * 1.05 < result_->cpu_seconds.mid);
    return by_baseline ? "stay with " + quoted_name(baseline->name) : "keep the job on the CPU";
}

std::string Prose::reason() const {
    const advice::BaselineAnswer* baseline = judgement_.baseline;
    const bool by_baseline = baseline != nullptr &&
                             (compares_versions() || baseline->speedup.mid < result_->speedup.mid);
    std::string subject = compares_versions() ? quoted_name(job_title(record_->workload))
                                              : "the " + result_->gpu->name;
    subject = chose_gpu_ ? "there it" : subject;
    const std::string gain =
        fmt::format("{} is {} as quick as {}{}", subject,
                    format_speedup(by_baseline ? baseline->speedup : result_->speedup),
                    by_baseline ? quoted_name(baseline->name) : "the CPU",
                    result_->fits() ? "" : " when the job, which does not fit, is streamed");
    if (rented_ != nullptr) {
        return fmt::format("it takes {} there, and {}", format_time(rented_->seconds),
                           record_->answer.market->cost_ratio
                               ? "every GPU that would do costs more"
                               : "no GPU is sure to hold it and finish in time");
    }
    if (preferred_ != nullptr) {
        return fmt::format("it then takes {}, against {} on the {} and {} today",
                           format_seconds(preferred_->result.cpu_seconds.mid, 2),
                           format_seconds(result_->gpu_seconds.mid, 2), result_->gpu->name,
                           format_seconds(result_->cpu_seconds.mid, 2));
    }
    if (!result_->cannot_tell.empty()) {
        return "nothing yet shows what a GPU would gain";
    }
    if (verdict_ == Verdict::too_close) {
        return fmt::format("{}, which {} the {} that we ask for", gain,
                           chose_gpu_ ? "may well reach" : "does not clearly reach", threshold());
    }
    return fmt::format("{}, {} the {} that we ask for", gain,
                       verdict_ == Verdict::gpu ? "clearly above" : "short of", threshold());
}

Document Prose::status() const {
    return Document().add(Paragraph{decision_->choice ? "Accepted" : "Proposed"});
}

Document Prose::context() const {
    const workload::Workload& workload = record_->workload;
    std::string machine = fmt::format(
        " It runs in {} with {}, on {} of the {}",
        result_->uses_fp64 || workload.precision != DType::fp64 ? name_of(workload.precision)
                                                                : "fp32 or narrower types",
        record_->catalog.runtime(workload.runtime.cpu.text)->cpu.name,
        phrases::counted(result_->threads, "thread"), result_->cpu->name);
    if (result_->workers.cpu > 1) {
        machine += ", shared between " + phrases::counted(result_->workers.cpu, "worker");
    }
    machine += ", and takes " + format_time(result_->cpu_seconds) + ". ";
    const std::string question = compares_versions()
                                     ? "On the GPU, is it enough quicker than " +
                                           phrases::listed(versions_) + " to be worth having?"
                                     : "Would a GPU make it enough quicker to be worth a port?";
    return Document()
        .add(Paragraph{workload.description})
        .add(Paragraph{job_sentence(workload, *result_) + machine + question});
}

Document Prose::drivers() const {
    const workload::Workload& workload = record_->workload;
    List list{{fmt::format(
        "A GPU version has to make the whole job, copies included, at least {} as quick{}.",
        threshold(), decision_->baselines.empty() ? "" : " as any other way that we have")}};
    if (!workload.fixed.empty()) {
        list.items.emplace_back(
            fmt::format("We will not change {} to get there.", phrases::listed(workload.fixed)));
    }
    add_money_drivers(workload, *result_, list);
    if (workload.cold_start) {
        list.items.emplace_back("Every run starts cold, so start-up and compilation count.");
    }
    return list.items.size() == 1 ? Document().add(Paragraph{list.items.front()})
                                  : Document().add(std::move(list));
}

Document Prose::options() const {
    List list{{capitalised(option(chose_gpu_)), capitalised(option(!chose_gpu_))}};
    for (const workload::Scenario& scenario : decision_->scenarios) {
        list.items.emplace_back(capitalised(scenario.name));
    }
    if (const auto& rival = advice().rival; rival && preferred_ == nullptr) {
        list.items.emplace_back("On the CPU, " + rival->remedy.name);
    }
    return Document().add(std::move(list));
}

Document Prose::decided(const std::string& opening) const {
    const bool against = preferred_ == nullptr && rented_ == nullptr &&
                         verdict_ == (chose_gpu_ ? Verdict::cpu_only : Verdict::gpu);
    Text text = opening + (against ? ", although " : ", because ") + reason() + ".";
    if (!decision_->reason.empty()) {
        text += " Our reason: " + decision_->reason + (decision_->reason.ends_with('.') ? "" : ".");
    } else if (against) {
        text += " The estimate is against this decision, and no reason is on record.";
    }
    if (judgement_.until && judgement_.until->met) {
        text += " " + strong("Its bound has been reached, so the decision is open again.");
    }

    List beside;
    if (compares_versions() && judgement_.against_cpu != Verdict::gpu) {
        beside.items.emplace_back(
            "Against its own CPU version, the GPU does not clearly pay: it is " +
            format_speedup(result_->speedup) + " as quick.");
    }
    if (const auto& rival = advice().rival; rival && preferred_ == nullptr) {
        beside.items.push_back(strong("Without a GPU.") + " " + rival->text);
    }
    if (result_->cannot_tell.empty()) {
        add_money_items(*record_, *result_, beside);
    }
    if (verdict_ == Verdict::too_close && result_->cannot_tell.empty() &&
        !result_->doubts.empty()) {
        beside.items.push_back(strong("To settle it,") + " " +
                               sentence(result_->doubts.front().measurement) + ".");
    }
    for (const std::string& warning : result_->warnings) {
        beside.items.push_back(strong("Warning.") + " " + sentence(warning));
    }
    for (const std::string& warning : record_->answer.warnings) {
        beside.items.push_back(strong("Warning.") + " " + sentence(warning));
    }
    return Document().add(Paragraph{text}).add(std::move(beside));
}

Document Prose::decision() const {
    return decided("We will " + option(chose_gpu_));
}

Document Prose::outcome() const {
    return decided("Chosen option: \"" + capitalised(option(chose_gpu_)) + '"');
}

Document Prose::summary() const {
    const std::size_t gpus = record_->answer.results.size();
    const std::string among = gpus > 1 && !decision_->card && !record_->answer.market
                                  ? fmt::format(", the best of {} GPUs", gpus)
                                  : "";
    std::string text = fmt::format(" on the {}{}. {}", result_->gpu->name, among,
                                   advice::cause_sentence(record_->workload, *result_));
    if (const auto known = study::economics_of(record_->workload, *result_);
        known && known->paying_speedup) {
        text += fmt::format(" At these prices the GPU is the cheaper from a speed-up of {}.",
                            format_speedup(*known->paying_speedup));
    }
    return Document().add(Paragraph{"The verdict is " + strong(result_->text()) + text});
}

Document Prose::causes() const {
    Document document;
    if (record_->answer.results.size() > 1) {
        document.add(
            Paragraph{fmt::format("The figures are those of the {} card, the {}.",
                                  decision_->card ? "decision's" : "best", result_->gpu->name)});
    }
    List list;
    for (const advice::Cause& cause : advice::causes_of(record_->workload, *result_)) {
        list.items.push_back(strong(cause.title + ".") + (" " + cause.text));
    }
    return document.add(std::move(list));
}

Document Prose::assumptions() const {
    Text lead = "Four measurements in five should land inside a range.";
    if (const auto& measured = record_->workload.measurement) {
        lead += measured->gpu_seconds
                    ? " The estimate is anchored on a measured run, which took " +
                          format_seconds(measured->gpu_seconds->mid) + " on a GPU"
                    : " The estimate is anchored on a measured run, without a GPU";
        lead += measured->cpu_seconds
                    ? ", and " + format_seconds(measured->cpu_seconds->mid) + " on the CPU."
                    : ".";
        for (const std::string& note : measured->notes) {
            lead += " " + note;
        }
    } else if (std::ranges::none_of(record_->workload.stages,
                                    [](const auto& stage) { return stage.gpu_time.has_value(); })) {
        lead += std::ranges::any_of(result_->stages, &study::StageResult::measured)
                    ? " CPU times were measured, and nothing was timed on a GPU."
                    : " Neither version was timed.";
    }
    List list;
    for (const std::string& assumption : result_->assumptions) {
        list.items.push_back(sentence(assumption));
    }
    return Document()
        .add(Paragraph{lead + (list.items.empty() ? "" : " The estimate assumes:")})
        .add(std::move(list));
}

} // namespace gpuadvise::report
