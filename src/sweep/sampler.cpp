#include "sweep/sampler.hpp"

#include "core/phrases.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include "gpuadvise/workload/read.hpp"

#include "study/alternatives.hpp"
#include "workload/change.hpp"
#include <algorithm>
#include <cmath>

namespace gpuadvise::advice {

Sampler::Sampler(const workload::Workload& workload, const Axis& axis,
                 const profiles::Catalog& catalog)
    : workload_(&workload), catalog_(&catalog), key_(axis.key), place_(axis.place) {}

study::Answer Sampler::at(double value, const GpuList& gpus) {
    constexpr std::size_t most_stages_kept = 5000;
    auto entry = kept_.find(value);
    if (entry == kept_.end()) {
        if (kept_.size() * (workload_->stages.size() + workload_->arrays.size()) >
            most_stages_kept) {
            kept_.clear();
        }
        json::Value number = json::number(value);
        number.place = place_;
        entry =
            kept_.emplace(value, workload::for_trial(*workload_, {{key_, number, place_}})).first;
    }
    return study::evaluate(entry->second, *catalog_, {.details = false, .gpus = gpus});
}

double try_near(double value, const std::function<void(double)>& attempt) {
    try {
        attempt(value);
        return value;
    } catch (const InputError&) {
        double tried = value;
        for (const double step : {1, 2, 4, 6, 8, 10, 16, 32, 60, 64, 100, 128, 256, 1000, 1024}) {
            // Upwards only, so that a value beyond a limit is skipped and not moved below it.
            const double near = step == 1 ? std::round(value) : step * std::ceil(value / step);
            if (near == tried || near == value || (step > 1 && near > 1.25 * value)) {
                continue;
            }
            tried = near;
            try {
                attempt(near);
                return near;
            } catch (const InputError&) {
                continue;
            }
        }
        throw;
    }
}

void try_along(const Axis& axis, const std::function<void(double)>& attempt,
               std::vector<std::string>& warnings) {
    std::optional<InputError> first_error;
    std::vector<std::string> moved;
    std::vector<std::string> skipped;
    std::optional<double> reached;
    const auto shown = [](double value) { return format_number(value, 7); };
    for (const double value : axis.values) {
        if (reached && value <= *reached) {
            continue;
        }
        try {
            const double used = try_near(value, [&](double near) {
                if (!reached || near > *reached) {
                    attempt(near);
                }
            });
            if (used != value) {
                moved.push_back(shown(value) + " to " + shown(used));
            }
            reached = std::max(used, reached.value_or(used));
        } catch (const InputError& error) {
            skipped.push_back(shown(value));
            if (!first_error) {
                first_error = error;
            }
        }
    }
    if (!reached) {
        throw first_error.value_or(InputError(axis.place, "there are no values to try"));
    }
    if (!moved.empty()) {
        warn_once(warnings, "Rounded " + axis.key + " to values at which the workload is valid: " +
                                phrases::listed(moved) + ".");
    }
    if (first_error) {
        warn_once(warnings, "Skipped " + axis.key + " = " + phrases::listed(skipped) + ": " +
                                first_error->diagnostics().front().message + ".");
    }
}

void warn_of_doubts(const study::Result& result, const std::string& lead,
                    std::vector<std::string>& warnings) {
    if (!result.cannot_tell.empty()) {
        warn_once(warnings, lead + result.cannot_tell);
    }
    for (const std::string& warning : study::leading_warnings(result)) {
        warn_once(warnings, lead + warning);
    }
}

void warn_once(std::vector<std::string>& warnings, const std::string& warning) {
    constexpr std::size_t most_warnings = 20;
    if (warnings.size() < most_warnings && std::ranges::find(warnings, warning) == warnings.end()) {
        warnings.push_back(warning);
    }
}

} // namespace gpuadvise::advice
