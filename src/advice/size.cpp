#include "advice/changes.hpp"
#include "advice/survey.hpp"
#include "core/bisect.hpp"
#include "core/phrases.hpp"
#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace gpuadvise::advice {
namespace {

/// The one number that says how large the job is.
struct Extent {
    std::string key;
    double current = 0;
    bool counts_items = false;
};

std::optional<Extent> extent_of(const Trials& trials, bool by_items) {
    const workload::Workload& workload = trials.workload();
    const std::vector<std::string> in_items =
        workload.items ? names_in(*workload.items) : std::vector<std::string>{};
    if (by_items && in_items.empty()) {
        return Extent{"items", trials.base().items, true};
    }
    for (const std::string& name : size_params(workload)) {
        const bool counts_items = std::ranges::find(in_items, name) != in_items.end();
        if (counts_items == by_items && !is_fixed(workload, name)) {
            return Extent{name, workload.params.at(name), counts_items};
        }
    }
    const auto data = std::ranges::find(workload.arrays, "data", &workload::Array::name);
    if (workload.short_form && !by_items && data != workload.arrays.end()) {
        double rows = 1;
        for (const workload::Count& dimension : data->shape) {
            rows *= dimension.value(workload.params);
        }
        return Extent{"jacobian", rows};
    }
    return std::nullopt;
}

/// Looks for the size at which the answer changes, under one recipe.
class SizeSearch {
public:
    SizeSearch(Trials& trials, Extent extent, Recipe recipe)
        : trials_(&trials), extent_(std::move(extent)), recipe_(std::move(recipe)) {}

    /// Grows tenfold at a time until the GPU pays, or the job outgrows either memory.
    std::optional<SizeHint> smallest_that_pays() {
        const auto pays = [&](double size) {
            const study::Result* result = at(size);
            return result != nullptr && result->verdict == study::Verdict::gpu;
        };
        if (extent_.counts_items && pays(extent_.current)) {
            return std::nullopt; // larger batches are enough, and the remedies say so
        }
        double below = extent_.current;
        double last_speedup = 0;
        for (int step = 0; step < most_steps; ++step) {
            const double size = rounded(10 * below, 1);
            const study::Result* result = at(size);
            if (pays(size)) {
                return hint(bisect({below, size}, 1, true, pays).above);
            }
            if (result == nullptr || !result->fits() || result->host_bytes > result->cpu->memory ||
                (step > 2 && result->speedup.mid < least_gain * last_speedup)) {
                break;
            }
            below = size;
            last_speedup = result->speedup.mid;
        }
        return std::nullopt;
    }

    std::optional<SizeHint> largest_that_fits() {
        const auto exceeds = [&](double size) {
            const study::Result* result = at(size);
            return result == nullptr || !result->fits();
        };
        double above = extent_.current;
        for (int step = 0; step < most_steps && above > 1; ++step) {
            const double size = std::ceil(rounded(above / 10, 1));
            if (!exceeds(size)) {
                return hint(bisect({size, above}, 2, true, exceeds).below);
            }
            above = size;
        }
        return std::nullopt;
    }

private:
    static constexpr int most_steps = 7;

    [[nodiscard]] double gpu_workers() const {
        const bool alone = std::ranges::find(recipe_, "one-process", &Change::id) != recipe_.end();
        return alone ? 1 : trials_->base().workers.gpu;
    }

    [[nodiscard]] workload::Settings settings_at(double size) const {
        const workload::Workload& workload = trials_->workload();
        workload::Settings settings = settings_of(recipe_);
        json::Value value = json::number(size);
        if (extent_.key == "jacobian") {
            value = json::array({value, workload.document->find("jacobian")->items.back()});
        }
        settings.push_back(setting(extent_.key, value));
        // More items in batches as small as today's would change nothing.
        if (extent_.counts_items) {
            std::erase_if(settings, [](const auto& one) { return one.key == "batch_size.gpu"; });
            const double items = std::ceil(trials_->base().items * size / extent_.current);
            if (workload.batch_size) {
                settings.push_back(
                    setting("batch_size.gpu", json::number(std::ceil(items / gpu_workers()))));
            }
        }
        return settings;
    }

    const study::Result* at(double size) {
        const auto [entry, fresh] = results_.try_emplace(size);
        if (fresh) {
            entry->second = trials_->run(settings_at(size));
        }
        return entry->second ? &*entry->second : nullptr;
    }

    SizeHint hint(double size) {
        return {extent_.key, extent_.current, size, settings_at(size), *at(size), {}};
    }

    Trials* trials_;
    Extent extent_;
    Recipe recipe_;
    std::map<double, std::optional<study::Result>> results_;
};

std::string size_phrase(const SizeHint& hint) {
    const std::string value = phrases::amount(hint.value);
    const std::string now = " (now " + phrases::amount(hint.current) + ")";
    if (hint.key == "jacobian") {
        return value + " rows of the Jacobian" + now;
    }
    return hint.key == "items" ? value + " items" + now : hint.key + " = " + value + now;
}

std::optional<SizeHint> growth(Trials& trials, const Extent& extent, Recipe recipe) {
    // The search sets the batch size itself.
    std::erase_if(recipe,
                  [&](const Change& one) { return extent.counts_items && one.id == "batch"; });
    std::optional<SizeHint> hint = SizeSearch(trials, extent, recipe).smallest_that_pays();
    if (hint) {
        std::vector<std::string_view> names;
        for (const Change& change : recipe) {
            names.emplace_back(change.name);
        }
        hint->text =
            fmt::format("Grow the job: the GPU pays from about {}{}{}.", size_phrase(*hint),
                        extent.counts_items ? ", in batches as large as fit" : "",
                        recipe.empty() ? "" : ", once you " + join_words(names, "and"));
    }
    return hint;
}

} // namespace

std::optional<SizeHint> find_size(Trials& trials, const std::optional<Trial>& help) {
    const workload::Workload& workload = trials.workload();
    const study::Result& base = trials.base();
    if (base.verdict == study::Verdict::gpu) {
        return std::nullopt;
    }
    const bool by_items = base.fits() && !is_fixed(workload, "items") &&
                          !is_fixed(workload, "batch_size.gpu") &&
                          batch_is_free(workload, base.batch_size.gpu);
    std::optional<Extent> extent = extent_of(trials, by_items);
    if (!base.fits()) {
        extent = extent ? extent : extent_of(trials, workload.items.has_value());
        auto hint = extent ? SizeSearch(trials, *extent, {}).largest_that_fits() : std::nullopt;
        if (hint) {
            hint->text = "The job fits this GPU up to about " + size_phrase(*hint) + ".";
        }
        return hint;
    }
    // Where a change to the code makes the GPU pay at today's size, and the job is not simply
    // small, growing is beside the point.
    const bool mended = help && help->result.verdict == study::Verdict::gpu;
    if (!extent || (mended && base.bound != study::Bound::launch)) {
        return std::nullopt;
    }
    std::optional<SizeHint> hint = growth(trials, *extent, {});
    return hint || !help || mended ? hint : growth(trials, *extent, help->recipe);
}

} // namespace gpuadvise::advice
