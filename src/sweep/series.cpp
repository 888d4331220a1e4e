#include "gpuadvise/advice/sweep.hpp"

#include "core/bisect.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/workload/read.hpp"
#include "sweep/sampler.hpp"

#include "gpuadvise/study/evaluate.hpp"

#include "study/setup.hpp"
#include <algorithm>
#include <iterator>

namespace gpuadvise::advice {
namespace {

constexpr std::size_t most_grid_cells = 10'000;
constexpr std::size_t most_points = 2'500'000; ///< over all GPUs; it keeps memory under 1 GiB

bool point_fits(const SweepPoint& point) {
    return point.verdict != study::Verdict::vram_exceeded;
}

SweepPoint point_of(double value, const study::Result& result) {
    return {value,
            result.verdict,
            result.speedup,
            result.cpu_seconds,
            result.gpu_seconds,
            result.bound,
            result.vram.needed_bytes,
            result.vram.usable_bytes,
            result.batch_capped};
}

/// One row of the grid: every GPU along the first axis.
class SweepRow {
public:
    SweepRow(const workload::Workload& workload, const Axis& axis, const profiles::Catalog& catalog)
        : axis_(&axis), sampler_(workload, axis, catalog),
          changes_gpu_(keyword_form(axis.key).starts_with("gpu.")) {}

    std::vector<Series> run(std::vector<std::string>& warnings) {
        try_along(
            *axis_, [&](double value) { add_points(value, warnings); }, warnings);
        std::erase_if(series_, [](const Series& series) { return series.points.empty(); });
        for (Series& series : series_) {
            find_smallest_fit(series);
            find_largest_fit(series);
            find_break_even(series);
        }
        return std::move(series_);
    }

private:
    using Test = std::function<bool(const SweepPoint&)>;

    /// Two cards may share an id and differ in their figures, so they are told apart by address
    /// unless the axis makes them afresh for each value.
    [[nodiscard]] const study::Result* result_for(const Series& series,
                                                  const study::Answer& answer) const {
        const auto found = std::ranges::find_if(answer.results, [&](const study::Result& result) {
            return changes_gpu_ ? result.gpu->id == series.gpu->id : result.gpu == series.gpu;
        });
        return found == answer.results.end() ? nullptr : &*found;
    }

    void add_points(double value, std::vector<std::string>& warnings) {
        const study::Answer answer = sampler_.at(value, gpus_);
        if (series_.empty()) {
            for (const study::Result& result : answer.results) {
                series_.push_back(
                    {.cpu = result.cpu, .gpu = result.gpu, .impossible = result.impossible});
                if (!changes_gpu_) {
                    gpus_.push_back(result.gpu);
                }
            }
        }
        for (Series& series : series_) {
            if (const study::Result* result = result_for(series, answer)) {
                series.points.push_back(point_of(value, *result));
            }
        }
        for (const std::string& warning : answer.warnings) {
            warn_once(warnings, warning);
        }
    }

    /// Narrows the step before `above`, where `test` starts to hold. The ends of the bracket that
    /// it returns are values at which the workload is valid.
    Bracket narrowed(const Series& series, std::size_t above, int digits, const Test& test) {
        const GpuList gpus = changes_gpu_ ? GpuList{} : GpuList{series.gpu};
        Bracket valid{series.points[above - 1].value, series.points[above].value};
        bisect(valid, digits, axis_->whole, [&](double value) {
            bool holds = false;
            try {
                const double used = try_near(value, [&](double near) {
                    const study::Answer answer = sampler_.at(near, gpus);
                    const study::Result* result = result_for(series, answer);
                    holds = result != nullptr && test(point_of(near, *result));
                });
                if (used > valid.below && used < valid.above) {
                    (holds ? valid.above : valid.below) = used;
                }
            } catch (const InputError&) {
                return false; // no answer here, so the bracket keeps its ends
            }
            return holds;
        });
        return valid;
    }

    void find_smallest_fit(Series& series) {
        const auto first = std::ranges::find_if(series.points, point_fits);
        if (first != series.points.begin() && first != series.points.end()) {
            const auto above = static_cast<std::size_t>(first - series.points.begin());
            series.smallest_fit = narrowed(series, above, 3, point_fits).above;
        }
    }

    void find_largest_fit(Series& series) {
        const auto last = std::find_if(series.points.rbegin(), series.points.rend(), point_fits);
        series.memory_wall = last != series.points.rbegin();
        if (last == series.points.rend()) {
            return;
        }
        const auto above = static_cast<std::size_t>(series.points.rend() - last);
        SweepPoint largest = *last;
        if (series.memory_wall) {
            const double wall = series.points[above].value;
            narrowed(series, above, 3, [&](const SweepPoint& point) {
                if (point_fits(point) && point.value > largest.value && point.value < wall) {
                    series.at_wall = largest = point;
                }
                return !point_fits(point);
            });
        }
        series.largest_fit = largest.value;
    }

    /// The GPU may draw level only after the last point that fits, so the wall counts as a point.
    void find_break_even(Series& series) {
        Series fitting = series;
        if (series.at_wall) {
            fitting.points.insert(std::ranges::upper_bound(fitting.points, series.at_wall->value,
                                                           {}, &SweepPoint::value),
                                  *series.at_wall);
        }
        series.break_even = break_even(fitting, &Interval::mid, 3);
        series.break_even_low = break_even(fitting, &Interval::high, 2);
        series.break_even_high = break_even(fitting, &Interval::low, 2);
        // The ends are rounded more coarsely, and must not pass the middle.
        if (series.break_even && series.break_even_low) {
            series.break_even_low = std::min(*series.break_even_low, *series.break_even);
        }
        if (series.break_even && series.break_even_high) {
            series.break_even_high = std::max(*series.break_even_high, *series.break_even);
        }
    }

    std::optional<double> break_even(const Series& series, double Interval::*end, int digits) {
        const Test gains = [&](const SweepPoint& point) {
            return point_fits(point) && point.speedup.*end > 1;
        };
        const auto last = std::find_if(series.points.rbegin(), series.points.rend(), point_fits);
        const auto loss = std::find_if_not(last, series.points.rend(), gains);
        if (loss == last) {
            return std::nullopt;
        }
        const auto first = static_cast<std::size_t>(series.points.rend() - loss);
        return first == 0 ? series.points.front().value
                          : narrowed(series, first, digits, gains).above;
    }

    const Axis* axis_;
    Sampler sampler_;
    bool changes_gpu_;
    GpuList gpus_;
    std::vector<Series> series_;
};

void check_axes(const std::vector<Axis>& axes) {
    if (axes.empty() || axes.size() > 2) {
        throw InputError(axes.empty() ? Place{} : axes.back().place,
                         "a sweep takes one axis or two",
                         "give --over once, as in --over n=1e3..1e8, or twice for a grid");
    }
    if (axes.size() == 2 && axes[0].key == axes[1].key) {
        throw InputError(axes[1].place, in_quotes(axes[1].key) + " is on both axes",
                         "list all its values in one --over");
    }
    if (axes.size() == 2 && axes[0].values.size() * axes[1].values.size() > most_grid_cells) {
        throw InputError(axes[1].place,
                         "a grid takes at most " + format_count(most_grid_cells) + " cells",
                         "ask for fewer values");
    }
}

/// By the best speed-up that each GPU reaches while the job fits.
void rank_by_gpu(std::vector<Series>& all) {
    std::map<std::string, double> best;

    for (const Series& series : all) {
        double& most = best[series.gpu->name];
        for (const SweepPoint& point : series.points) {
            most =
                series.impossible ? -1 : std::max(most, point_fits(point) ? point.speedup.mid : 0);
        }
    }
    std::ranges::stable_sort(all, {}, [&](const Series& series) {
        return std::pair<double, std::string_view>(-best.at(series.gpu->name), series.gpu->name);
    });
}

} // namespace

Sweep sweep(const workload::Workload& workload, const std::vector<Axis>& axes,
            const profiles::Catalog& catalog) {
    check_axes(axes);
    const std::size_t cells =
        axes.front().values.size() * (axes.size() > 1 ? axes.back().values.size() : 1);
    if (cells * study::gpus_of(workload, catalog).size() > most_points) {
        throw InputError(axes.back().place,
                         "a sweep has a limit of " + format_count(most_points) +
                             " points over all its GPUs",
                         "ask for fewer values, or fewer GPUs");
    }
    Sweep found{.axis = axes.front(), .min_speedup = workload.min_speedup};
    if (axes.size() == 1) {
        found.series = SweepRow(workload, axes.front(), catalog).run(found.warnings);
    } else {
        const Axis& second = axes.back();
        found.second = second;
        const auto add_row = [&](double value) {
            json::Value number = json::number(value);
            number.place = second.place;
            const workload::Workload changed =
                workload::with_settings(workload, {{second.key, number, second.place}});
            for (Series& series : SweepRow(changed, axes.front(), catalog).run(found.warnings)) {
                series.second = value;
                found.series.push_back(std::move(series));
            }
        };
        try_along(second, add_row, found.warnings);
    }
    rank_by_gpu(found.series);
    // What is in doubt about the file is in doubt at every size.
    try {
        warn_of_doubts(study::evaluate(workload, catalog, {.gpus = {found.series.front().gpu}})
                           .results.front(),
                       "", found.warnings);
    } catch (const InputError&) {
        return found; // the file has no answer at its own size, which the sweep did not ask for
    }
    return found;
}

} // namespace gpuadvise::advice
