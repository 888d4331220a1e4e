#include "gpuadvise/report/sweep.hpp"

#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/values.hpp"
#include "report/sweep_parts.hpp"

#include <algorithm>

namespace gpuadvise::report {
namespace {

using advice::Series;
using advice::Sweep;
using advice::SweepPoint;

Cell point_verdict_cell(const SweepPoint& point) {
    const std::string kind(name_of(point.verdict));
    const std::string shown = point.verdict == study::Verdict::gpu         ? "GPU"
                              : point.verdict == study::Verdict::cpu_only  ? "CPU-only"
                              : point.verdict == study::Verdict::too_close ? "too close"
                                                                           : "VRAM exceeded";
    return {Text(shown, tone_of(point.verdict)), json::string(kind)};
}

std::vector<Column> point_columns(const Sweep& sweep) {
    return {number_column("value", sweep.axis.key),   {"verdict", "Verdict"},
            number_column("speedup", "Speed-up"),     number_column("cpu_seconds", "CPU time"),
            number_column("gpu_seconds", "GPU time"), {"bound", "Bound"},
            number_column("needed_bytes", "VRAM")};
}

std::vector<Cell> point_cells(const SweepPoint& point) {
    return {axis_cell(point.value),
            point_verdict_cell(point),
            speedup_cell(point.speedup),
            seconds_cell(point.cpu_seconds),
            seconds_cell(point.gpu_seconds),
            std::string(name_of(point.bound)),
            {format_bytes(point.needed_bytes, 2) + (point.batch_capped ? " (batch capped)" : ""),
             point.needed_bytes}};
}

Table points_table(const Sweep& sweep, const Series& series) {
    Table table{point_columns(sweep)};
    std::ranges::transform(series.points, std::back_inserter(table.rows), point_cells);
    return table;
}

/// Every point of every series, each row complete in itself.
Table flat_points_table(const Sweep& sweep) {
    Table table{{{"gpu"}, {"cpu"}, {"key"}}};
    std::ranges::copy(point_columns(sweep), std::back_inserter(table.columns));
    table.columns.insert(table.columns.end(), {{"break_even"}, {"largest_fit"}});
    if (sweep.second) {
        table.columns.insert(table.columns.end(), {{"second_key"}, {"second_value"}});
    }
    for (const Series& series : sweep.series) {
        for (const SweepPoint& point : series.points) {
            std::vector<Cell> row{series.gpu->id, series.cpu->id, sweep.axis.key};
            std::ranges::move(point_cells(point), std::back_inserter(row));
            row.emplace_back(Text(), number_or_null(series.break_even));
            row.emplace_back(Text(), number_or_null(series.largest_fit));
            if (sweep.second) {
                row.insert(row.end(), {sweep.second->key, axis_cell(series.second.value_or(0))});
            }
            table.rows.push_back(std::move(row));
        }
    }
    return table;
}

bool gains_from_the_start(const Series& series) {
    return series.break_even == series.points.front().value;
}

/// "3,000 to 12,000", where either end may lie outside the range.
std::string break_even_span(const Series& series) {
    if (!series.break_even_low) {
        return {};
    }
    const bool from_start = *series.break_even_low == series.points.front().value;
    const std::string low = format_axis_value(*series.break_even_low);
    if (!series.break_even_high) {
        return from_start ? "not settled" : low + " or more";
    }
    const std::string high = format_axis_value(*series.break_even_high);
    if (from_start) {
        return high + " or less";
    }
    return low == high ? low : low + " to " + high;
}

const SweepPoint* best_point(const Series& series) {
    const SweepPoint* best = nullptr;
    for (const SweepPoint& point : series.points) {
        if (point.verdict != study::Verdict::vram_exceeded &&
            (best == nullptr || point.speedup.mid > best->speedup.mid)) {
            best = &point;
        }
    }
    const bool wall_is_better =
        best != nullptr && series.at_wall && series.at_wall->speedup.mid > 1.05 * best->speedup.mid;
    return wall_is_better ? &*series.at_wall : best;
}

Text break_even_text(const Series& series, const std::string& key) {
    const SweepPoint* best = best_point(series);
    if (best == nullptr) {
        return {"The job does not fit the GPU's memory anywhere in this range.", Tone::bad};
    }
    const std::string peak = " The best is " + format_speedup(best->speedup.mid) + ", at " + key +
                             " = " + format_axis_value(best->value) + ".";
    if (!series.break_even) {
        return Text(best->speedup.mid > 1 ? "The GPU does not stay quicker as " + key + " grows."
                                          : "The GPU does not break even in this range.",
                    Tone::strong) +
               peak;
    }
    if (series.smallest_fit && *series.break_even <= *series.smallest_fit) {
        return Text("The GPU is quicker as soon as the job fits.", Tone::good) + peak;
    }
    if (gains_from_the_start(series)) {
        return (series.break_even_high == series.break_even
                    ? Text("The GPU is quicker from the first value on.", Tone::good)
                    : Text("The GPU is probably quicker from the first value on, but the interval "
                           "there holds 1x.",
                           Tone::caution)) +
               peak;
    }
    return Text("The GPU breaks even at " + key + " = " + format_axis_value(*series.break_even),
                Tone::good) +
           " (80% interval: " + break_even_span(series) + ")." + peak;
}

Text memory_text(const Series& series, const std::string& key) {
    if (!series.largest_fit) {
        return {};
    }
    std::string range;
    if (series.smallest_fit) {
        range += " from " + key + " = " + format_axis_value(*series.smallest_fit);
    }
    if (series.memory_wall) {
        range += " up to " + key + " = " + format_axis_value(*series.largest_fit);
    }
    return " The job fits the GPU's memory" + (range.empty() ? " throughout" : range) + ".";
}

/// A row for each series, named by its GPU, its value on the second axis, or both.
Table thresholds_table(const Sweep& sweep, bool several_gpus) {
    Table table;
    if (several_gpus) {
        table.columns.push_back({"gpu", "GPU"});
    }
    if (sweep.second) {
        table.columns.push_back(number_column("second_value", sweep.second->key));
    }
    table.columns.insert(table.columns.end(),
                         {number_column("break_even", "Break-even " + sweep.axis.key),
                          number_column("break_even_interval", "80% interval"),
                          number_column("largest_fit", "Largest fit"),
                          number_column("best_speedup", "Best speed-up")});
    for (const Series& series : sweep.series) {
        std::vector<Cell>& row = table.rows.emplace_back();
        if (several_gpus) {
            row.emplace_back(series.gpu->name +
                             muted(series.impossible ? " (no such machine)" : ""));
        }
        if (series.second) {
            row.push_back(axis_cell(*series.second));
        }
        const auto shown = [](const std::optional<double>& value, const char* bound) {
            return value ? bound + format_axis_value(*value) : "none";
        };
        row.emplace_back(shown(series.break_even, gains_from_the_start(series) ? "≤ " : ""));
        row.emplace_back(break_even_span(series));
        row.emplace_back(shown(series.largest_fit, series.memory_wall ? "" : "≥ "));
        const SweepPoint* best = best_point(series);
        row.emplace_back(best != nullptr ? format_speedup(best->speedup.mid) : "");
    }
    return table;
}

/// Speed-ups, with a row for each value of the first axis and a column for some of the second's.
Table grid_table(const Sweep& sweep, std::span<const Series> rows) {
    const std::size_t count = std::min<std::size_t>(rows.size(), 8);
    std::vector<const Series*> shown;
    std::vector<double> values;
    Table table{{number_column("value", sweep.axis.key + " \\ " + sweep.second->key)}};
    for (std::size_t index = 0; index < count; ++index) {
        const Series& series =
            rows[index * (rows.size() - 1) / std::max<std::size_t>(1, count - 1)];
        shown.push_back(&series);
        table.columns.push_back(
            number_column("speedup", format_axis_value(series.second.value_or(0))));
        std::ranges::transform(series.points, std::back_inserter(values), &SweepPoint::value);
    }
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    for (const double value : values) {
        std::vector<Cell> row{axis_cell(value)};
        for (const Series* series : shown) {
            const auto point = std::ranges::find(series->points, value, &SweepPoint::value);
            if (point == series->points.end()) {
                row.emplace_back();
            } else {
                const bool fits = point->verdict != study::Verdict::vram_exceeded;
                row.emplace_back(Text(fits ? format_speedup(point->speedup.mid) : "no fit",
                                      tone_of(point->verdict)));
            }
        }
        table.rows.push_back(std::move(row));
    }
    return table;
}

/// The series of the best GPU: one, or one for each value of the second axis.
std::span<const Series> leading_series(const Sweep& sweep) {
    std::size_t count = 1;
    while (sweep.second && count < sweep.series.size() &&
           sweep.series[count].gpu->name == sweep.series.front().gpu->name) {
        ++count;
    }
    return std::span(sweep.series).first(count);
}

json::Value point_json(const SweepPoint& point) {
    return json::object(
        {{"value", json::number(point.value)},
         {"verdict", json::object({{"kind", json::string(std::string(name_of(point.verdict)))},
                                   {"text", json::string(study::verdict_text(point.verdict,
                                                                             point.speedup))}})},
         {"speedup", to_json(point.speedup)},
         {"cpu_seconds", to_json(point.cpu_seconds)},
         {"gpu_seconds", to_json(point.gpu_seconds)},
         {"bound", json::string(std::string(name_of(point.bound)))},
         {"vram", json::object({{"needed_bytes", json::number(point.needed_bytes)},
                                {"usable_bytes", json::number(point.usable_bytes)}})},
         {"batch_capped", json::boolean(point.batch_capped)}});
}

json::Value series_json(const Series& series) {
    json::Value entry = json::object(
        {{"gpu", json::string(series.gpu->id)}, {"cpu", json::string(series.cpu->id)}});
    if (series.second) {
        entry.set("second_value", json::number(*series.second));
    }
    entry.set("break_even", number_or_null(series.break_even));
    entry.set("break_even_interval",
              json::object({{"low", number_or_null(series.break_even_low)},
                            {"mid", number_or_null(series.break_even)},
                            {"high", number_or_null(series.break_even_high)}}));
    entry.set("impossible", json::boolean(series.impossible));
    entry.set("smallest_fit", number_or_null(series.smallest_fit));
    entry.set("largest_fit", number_or_null(series.largest_fit));
    entry.set("memory_wall", json::boolean(series.memory_wall));
    json::Value points = json::array();
    std::ranges::transform(series.points, std::back_inserter(points.items), point_json);
    entry.set("points", std::move(points));
    return entry;
}

} // namespace

Document sweep_document(const Sweep& sweep, const std::string& title, Format format) {
    Document document{title.empty() ? "Sweep over " + sweep.axis.key : title};
    if (format == Format::csv) {
        return document.add(flat_points_table(sweep));
    }
    const std::span<const Series> leading = leading_series(sweep);
    const Series& first = leading.front();
    const bool several_gpus = leading.size() < sweep.series.size();
    document.add(Heading{document.title, 1});
    document.add(Paragraph{muted(first.gpu->name + (several_gpus ? ", the best of the GPUs," : "") +
                                 " against " + first.cpu->name)});
    if (sweep.second) {
        document.add(grid_table(sweep, leading));
    } else {
        document.add(
            Paragraph{break_even_text(first, sweep.axis.key) + memory_text(first, sweep.axis.key)});
        document.add(points_table(sweep, first));
    }
    if (format == Format::html) {
        document.add(
            Picture{"The speed-up against " + sweep.axis.key, sweep_svg(sweep_plot(sweep, ""))});
    } else if (std::string chart =
                   sweep.second ? verdict_map(leading, sweep) : band_chart(first, sweep.axis);
               !chart.empty()) {
        document.add(Preformatted{std::move(chart), "text"});
    }
    if (sweep.series.size() > 1) {
        document.add(thresholds_table(sweep, several_gpus));
    }
    add_sweep_warnings(document, sweep.warnings);
    return document;
}

json::Value sweep_json(const Sweep& sweep) {
    json::Value axes = json::array({axis_json(sweep.axis)});
    if (sweep.second) {
        axes.items.push_back(axis_json(*sweep.second));
    }
    json::Value results = json::array();
    std::ranges::transform(sweep.series, std::back_inserter(results.items), series_json);
    json::Value whole = json::object({{"version", json::number(1)}});
    whole.set("axes", std::move(axes)).set("results", std::move(results));
    whole.set("warnings", texts_json(sweep.warnings));
    return whole;
}

SweepPlot sweep_plot(const Sweep& sweep, const std::string& title) {
    SweepPlot plot{title, sweep.axis.key, {}, sweep.min_speedup};
    for (const Series& series : sweep.second ? leading_series(sweep) : std::span(sweep.series)) {
        if (series.impossible && !sweep.series.front().impossible) {
            continue;
        }
        Curve curve{series.second ? sweep.second->key + " = " + format_axis_value(*series.second)
                                  : series.gpu->name};
        for (const SweepPoint& point : points_to_draw(series)) {
            curve.points.push_back({point.value, point.speedup});
        }
        if (!gains_from_the_start(series)) {
            curve.break_even = series.break_even;
        }
        if (series.memory_wall) {
            curve.largest_fit = series.largest_fit.value_or(0);
        }
        plot.curves.push_back(std::move(curve));
    }
    return plot;
}

} // namespace gpuadvise::report
