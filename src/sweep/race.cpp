#include "gpuadvise/advice/compare.hpp"

#include "advice/survey.hpp"
#include "core/bisect.hpp"
#include "core/phrases.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include "gpuadvise/study/intervals.hpp"
#include "sweep/sampler.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::advice {
namespace {

void set_gains(std::vector<Standing>& standings) {
    const study::Result& first = standings.front().result;
    for (Standing& standing : standings) {
        standing.cpu_gain = study::ratio_of(first.cpu_time, standing.result.cpu_time);
        standing.gpu_gain = study::ratio_of(first.gpu_time, standing.result.gpu_time);
    }
}

double seconds_on(const Standing& standing, bool on_gpu) {
    return on_gpu ? standing.result.gpu_seconds.mid : standing.result.cpu_seconds.mid;
}

/// The position of the quickest version, or empty where two share the lead.
std::optional<std::size_t> leader_of(const std::vector<Standing>& standings, bool on_gpu) {
    const auto seconds = [&](const Standing& standing) { return seconds_on(standing, on_gpu); };
    const auto best = std::ranges::min_element(standings, {}, seconds);
    const auto level = [&](const Standing& other) {
        return seconds(other) <= 1.001 * seconds(*best);
    };
    if (std::ranges::count_if(standings, level) > 1) {
        return std::nullopt;
    }
    return static_cast<std::size_t>(best - standings.begin());
}

void find_quickest(Comparison& comparison) {
    comparison.best_on_gpu = false;
    for (const bool on_gpu : {false, true}) {
        for (std::size_t index = 0; index < comparison.versions.size(); ++index) {
            if (seconds_on(comparison.versions[index], on_gpu) <
                seconds_on(comparison.versions[comparison.best], comparison.best_on_gpu)) {
                comparison.best = index;
                comparison.best_on_gpu = on_gpu;
            }
        }
    }
}

/// Versions of one job should do the same amount of it.
void warn_of_differing_sizes(const std::vector<Version>& versions,
                             std::vector<std::string>& warnings) {
    const Version& first = versions.front();
    for (const std::string& name : size_params(first.workload)) {
        const double value = first.workload.params.at(name);
        for (const Version& other : versions) {
            const auto found = other.workload.params.find(name);
            if (found != other.workload.params.end() && found->second != value) {
                warn_once(warnings, name + " is " + format_number(value, 7) + " in " + first.name +
                                        " and " + format_number(found->second, 7) + " in " +
                                        other.name + "; --set " + name +
                                        "=VALUE makes them alike.");
            }
        }
    }
}

/// From a thousandth of the largest shared size to a hundred times it, a decade at a time.
std::optional<Axis> shared_axis(const std::vector<Version>& versions) {
    const workload::Workload& first = versions.front().workload;
    for (const std::string& name : size_params(first)) {
        if (std::ranges::all_of(versions, [&](const Version& version) {
                return version.workload.params.contains(name);
            })) {
            Axis axis{name};
            const double own = std::round(std::log10(first.params.at(name)));
            for (int step = -3; step <= 2; ++step) {
                if (own + step >= 1 && own + step < 300) {
                    axis.values.push_back(rounded(std::pow(10.0, own + step), 1));
                }
            }
            return axis.values.empty() ? std::nullopt : std::optional(axis);
        }
    }
    return std::nullopt;
}

/// Every version along the axis, each staying on the GPU that it has at its own size.
class Race {
public:
    Race(const std::vector<Version>& versions, const profiles::Catalog& catalog, Comparison& into)
        : comparison_(&into) {
        for (const Version& version : versions) {
            samplers_.emplace_back(version.workload, *into.axis, catalog);
        }
    }

    void run() {
        const auto add_point = [&](double value) {
            comparison_->points.push_back({value, standings_at(value)});
        };
        try_along(*comparison_->axis, add_point, comparison_->warnings);
        add_crossovers(true);
        add_crossovers(false);
        for (std::size_t index = 0; index < samplers_.size(); ++index) {
            comparison_->memory_walls.push_back(memory_wall(index));
        }
        std::ranges::stable_sort(comparison_->crossovers, {}, &Crossover::value);
    }

private:
    std::vector<Standing> standings_at(double value) {
        const bool changes_gpu = comparison_->axis->key.starts_with("gpu.");
        std::vector<Standing> standings;
        for (std::size_t index = 0; index < samplers_.size(); ++index) {
            const Standing& own = comparison_->versions[index];
            const GpuList gpus = changes_gpu ? GpuList{} : GpuList{own.result.gpu};
            standings.push_back({own.name, samplers_[index].at(value, gpus).results.front()});
        }
        set_gains(standings);
        return standings;
    }

    Bracket narrowed(Bracket bracket,
                     const std::function<bool(const std::vector<Standing>&)>& test) {
        return bisect(bracket, 3, comparison_->axis->whole, [&](double value) {
            std::vector<Standing> standings;
            try {
                try_near(value, [&](double near) { standings = standings_at(near); });
            } catch (const InputError&) {
                return false;
            }
            return test(standings);
        });
    }

    std::optional<double> memory_wall(std::size_t version) {
        const auto exceeds = [&](const std::vector<Standing>& at) {
            return !at[version].result.fits();
        };
        const std::vector<ComparePoint>& points = comparison_->points;
        const auto beyond = std::ranges::find_if(points, exceeds, &ComparePoint::versions);
        if (beyond == points.begin() || beyond == points.end()) {
            return std::nullopt;
        }
        return narrowed({std::prev(beyond)->value, beyond->value}, exceeds).below;
    }

    void add_crossovers(bool on_gpu) {
        std::optional<std::size_t> leader;
        double led_at = 0;
        for (const ComparePoint& point : comparison_->points) {
            const std::optional<std::size_t> now = leader_of(point.versions, on_gpu);
            if (!now) {
                continue;
            }
            if (leader && *now != *leader) {
                const auto overtaken = [&](const std::vector<Standing>& at) {
                    return seconds_on(at[*now], on_gpu) < seconds_on(at[*leader], on_gpu);
                };
                comparison_->crossovers.push_back(
                    {narrowed({led_at, point.value}, overtaken).above, on_gpu, *leader, *now});
            }
            leader = now;
            led_at = point.value;
        }
    }

    Comparison* comparison_;
    std::vector<Sampler> samplers_;
};

} // namespace

Comparison compare(const std::vector<Version>& versions, const std::optional<Axis>& axis,
                   const profiles::Catalog& catalog) {
    if (versions.size() < 2) {
        throw InputError({}, "a comparison needs two workloads or more",
                         "name a file for each version, as in gpuadvise compare a.json b.json");
    }
    Comparison comparison;
    for (const Version& version : versions) {
        study::Answer answer = study::evaluate(version.workload, catalog);
        warn_of_doubts(answer.results.front(), version.name + ": ", comparison.warnings);
        comparison.versions.push_back({version.name, std::move(answer.results.front())});
        for (const std::string& warning : answer.warnings) {
            warn_once(comparison.warnings, warning);
        }
    }
    set_gains(comparison.versions);
    find_quickest(comparison);
    warn_of_differing_sizes(versions, comparison.warnings);
    comparison.axis = axis ? axis : shared_axis(versions);
    if (!comparison.axis) {
        return comparison;
    }
    try {
        Race(versions, catalog, comparison).run();
    } catch (const InputError&) {
        if (axis) {
            throw;
        }
        comparison.axis
            .reset(); // the user did not ask for it, and the versions have no answer there
    }
    return comparison;
}

} // namespace gpuadvise::advice
