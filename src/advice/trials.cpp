#include "advice/trials.hpp"

#include "advice/survey.hpp"
#include "core/phrases.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "study/memo.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::advice {
namespace {

/// Ten thousand stages must be answered in seconds, so the number of evaluations falls as each
/// gets dearer. It is counted and not timed, to keep the answer the same on every machine.
double evaluations_for(const workload::Workload& workload, const study::Result& base) {
    std::size_t size = workload.arrays.size() + workload.params.size();
    for (const workload::Stage& stage : workload.stages) {
        size += 4;
        for (const expr::Statement& statement : stage.code) {
            size += statement.value.nodes().size();
        }
    }
    // Batches are planned several times: the first, the rest, a short last one, and to cap them.
    const double plans = workload.items ? 4 : 1;
    return std::clamp(7e5 / (plans * static_cast<double>(size + 1) + 4 * base.reading_steps), 4.0,
                      200.0);
}

bool names_another_gpu(const workload::Setting& changed) {
    return changed.key == "gpu" || changed.key.starts_with("gpu.");
}

bool clearly_beats(const study::Result& one, const study::Result& other, TimeOf time, double gain) {
    if (time == &study::Result::gpu_seconds && one.fits() != other.fits()) {
        return one.fits();
    }
    return (one.*time).mid * gain < (other.*time).mid;
}

constexpr std::size_t most_untried = 5;

std::string name_of(const Recipe& recipe) {
    std::vector<std::string_view> names;
    names.reserve(recipe.size());
    for (const Change& change : recipe) {
        names.emplace_back(change.name);
    }
    return join_words(names, "and");
}

bool has_idle_workers(const study::Result& result) {
    return result.batches.gpu < result.workers.gpu;
}

} // namespace

workload::Setting setting(std::string key, json::Value value) {
    return {std::move(key), std::move(value), {}};
}

workload::Settings settings_of(const Recipe& recipe) {
    workload::Settings settings;
    for (const Change& change : recipe) {
        settings.insert(settings.end(), change.set.begin(), change.set.end());
    }
    // `transfer` as a whole would undo the keys inside it that came before.
    std::stable_partition(settings.begin(), settings.end(),
                          [](const auto& one) { return one.key == "transfer"; });
    return settings;
}

Trials::Trials(const workload::Workload& workload, const study::Result& base,
               const profiles::Catalog& catalog)
    : workload_(&workload), base_(&base), catalog_(&catalog),
      memo_(std::make_shared<study::Memo>(workload)), budget_(evaluations_for(workload, base)) {}

const profiles::Library& Trials::library(bool gpu) const {
    // The catalog keeps every runtime that it has read.
    const profiles::Runtime& runtime =
        *catalog_->runtime((gpu ? workload_->runtime.gpu : workload_->runtime.cpu).text);
    return gpu ? static_cast<const profiles::Library&>(runtime.gpu) : runtime.cpu;
}

void Trials::allow(double share, double at_least) {
    left_ = std::max(at_least, std::round(share * budget_));
}

std::optional<study::Result> Trials::run(const workload::Settings& settings,
                                         study::Options options) {
    const auto barred = [&](const workload::Setting& changed) {
        return is_fixed(*workload_, changed.key);
    };
    last_error_.clear();
    if (left_ < 1 || std::ranges::any_of(settings, barred)) {
        return std::nullopt;
    }
    --left_;
    options.details = false;
    options.memo = memo_.get();
    if (std::ranges::none_of(settings, names_another_gpu)) {
        options.gpus = {base_->gpu};
    }
    try {
        study::Answer answer = settings.empty()
                                   ? study::evaluate(memo_->base(), *catalog_, options)
                                   : study::evaluate(memo_->base(), settings, *catalog_, options);
        return std::move(answer.results.front());
    } catch (const InputError& error) {
        last_error_ = error.diagnostics().front().message;
        return std::nullopt;
    }
}

std::optional<Trial> Trials::best_of(const std::vector<Recipe>& ways, TimeOf time) {
    std::optional<Trial> best;
    for (const Recipe& recipe :
         std::span(ways).last(is_thrifty() && !ways.empty() ? 1 : ways.size())) {
        std::optional<study::Result> result =
            recipe.empty() ? std::nullopt : run(settings_of(recipe));
        if (!recipe.empty() && !last_error_.empty() && untried_.size() < most_untried) {
            untried_.push_back(name_of(recipe) + ": " + last_error_);
        }
        if (result && (!best || clearly_beats(*result, best->result, time, least_extra_gain))) {
            best = Trial{recipe, std::move(*result)};
        }
    }
    return best;
}

Trial Trials::pruned(Trial trial, TimeOf time, double gain) {
    // A change may have been needed only by one that goes later, so go round until all stay.
    std::size_t index = 0;
    for (std::size_t kept = 0;
         kept < trial.recipe.size() && trial.recipe.size() > 1 && !is_thrifty();) {
        index = (index == 0 ? trial.recipe.size() : index) - 1;
        Recipe fewer = trial.recipe;
        fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
        std::optional<study::Result> result = run(settings_of(fewer));
        // Workers that are left without a batch are one process by another name.
        if (result && !clearly_beats(trial.result, *result, time, gain) &&
            (!has_idle_workers(*result) || has_idle_workers(trial.result))) {
            trial = {std::move(fewer), std::move(*result)};
            kept = 0;
        } else {
            ++kept;
        }
    }
    return trial;
}

Remedy Trials::remedy_from(const Trial& trial, TimeOf time) const {
    Remedy remedy{.set = settings_of(trial.recipe), .result = trial.result};

    for (const Change& change : trial.recipe) {
        remedy.ids.push_back(change.id);

        remedy.note += (remedy.note.empty() || change.note.empty() ? "" : " ") + change.note;
    }
    remedy.name = name_of(trial.recipe);
    const double before = (base_->*time).mid;
    const double after = (trial.result.*time).mid;
    remedy.seconds_saved = std::max(0.0, before - after);
    remedy.gain = after > 0 ? before / after : 1;
    remedy.makes_it_fit =
        time == &study::Result::gpu_seconds && !base_->fits() && trial.result.fits();
    remedy.lowers_speedup = time == &study::Result::gpu_seconds &&
                            trial.result.cpu_seconds.mid < base_->cpu_seconds.mid &&
                            trial.result.speedup.mid * least_extra_gain < base_->speedup.mid;
    if (remedy.lowers_speedup) {
        remedy.note = fmt::format("The CPU gains more, so the speed-up falls from {} to {}.{}{}",
                                  phrases::times(base_->speedup.mid),
                                  phrases::times(trial.result.speedup.mid),
                                  remedy.note.empty() ? "" : " ", remedy.note);
    }
    return remedy;
}

} // namespace gpuadvise::advice
