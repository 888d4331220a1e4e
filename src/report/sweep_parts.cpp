#include "report/sweep_parts.hpp"

#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/values.hpp"

#include "report/parts.hpp"
#include <algorithm>
#include <array>
#include <cmath>

namespace gpuadvise::report {
namespace {

constexpr std::size_t chart_columns = 60;
constexpr int most_chart_rows = 12;

std::string right_aligned(const std::string& text, std::size_t width) {
    return std::string(width - std::min(width, display_width(text)), ' ') + text;
}

/// The first and the last value under a chart that is `width` wide, and the key between them.
std::string chart_footer(const std::string& key, double first, double last, std::size_t width) {
    const std::string left = format_axis_value(first);
    const std::string right = format_axis_value(last);
    const std::string name = shorten(key, 24);
    const std::size_t used = left.size() + right.size() + display_width(name);
    const std::size_t gaps = std::max(width, used + 2) - used;
    return left + std::string(gaps / 2, ' ') + name + std::string(gaps - gaps / 2, ' ') + right;
}

/// The logarithms of the speed-up at one column, interpolated between the points.
struct ChartColumn {
    Interval decades;
    bool fits = true;
};

std::vector<ChartColumn> chart_columns_of(const advice::Series& series, bool logarithmic) {
    const auto place = [&](double value) { return logarithmic ? std::log(value) : value; };
    const std::vector<advice::SweepPoint> points = points_to_draw(series);
    std::vector<ChartColumn> columns;
    std::size_t next = 1;
    for (std::size_t column = 0; column < chart_columns; ++column) {
        const double x = std::lerp(place(points.front().value), place(points.back().value),
                                   static_cast<double>(column) / (chart_columns - 1));
        while (next + 1 < points.size() && place(points[next].value) < x) {
            ++next;
        }
        const advice::SweepPoint& left = points[next - 1];
        const advice::SweepPoint& right = points[next];
        const double step = place(right.value) - place(left.value);
        const bool fits =
            (!series.memory_wall || (series.largest_fit && x <= place(*series.largest_fit))) &&
            (!series.smallest_fit || x >= place(*series.smallest_fit));
        const double along = step > 0 ? (x - place(left.value)) / step : 0;
        const auto between = [&](double Interval::*end) {
            const auto decades = [](double speedup) {
                return std::log10(std::clamp(speedup, 1e-9, 1e9));
            };
            return std::lerp(decades(left.speedup.*end), decades(right.speedup.*end), along);
        };
        columns.push_back(
            {{between(&Interval::low), between(&Interval::mid), between(&Interval::high)}, fits});
    }
    return columns;
}

/// Rows are `1 / per_decade` decades high, and row 0 is 1x.
std::string chart_row(const std::vector<ChartColumn>& columns, long row, double per_decade) {
    std::string line;
    for (const ChartColumn& column : columns) {
        const auto row_of = [&](double decades) { return std::lround(decades * per_decade); };
        if (row_of(column.decades.mid) == row) {
            line += column.fits ? "●" : "×";
        } else if (row_of(column.decades.low) <= row && row <= row_of(column.decades.high)) {
            line += "░";
        } else {
            line += row == 0 ? "─" : " ";
        }
    }
    line.erase(line.find_last_not_of(' ') + 1);
    return line;
}

} // namespace

std::string format_axis_value(double value) {
    return value == std::floor(value) && value < 1e12 ? format_count(value)
                                                      : format_number(value, 4);
}

Cell axis_cell(double value) {
    return {format_axis_value(value), value};
}

Cell seconds_cell(const Interval& seconds) {
    return {format_seconds(seconds.mid, 2), seconds};
}

json::Value axis_json(const advice::Axis& axis) {
    json::Value values = json::array();
    for (const double value : axis.values) {
        values.items.push_back(json::number(value));
    }
    return json::object({{"key", json::string(axis.key)}, {"values", std::move(values)}});
}

json::Value number_or_null(const std::optional<double>& value) {
    return value ? json::number(*value) : json::Value();
}

json::Value texts_json(const std::vector<std::string>& texts) {
    json::Value list = json::array();
    for (const std::string& text : texts) {
        list.items.push_back(json::string(text));
    }
    return list;
}

void add_sweep_warnings(Document& document, const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
        document.add(Paragraph{Text("Note: ", Tone::caution) + sentence(warning)});
    }
}

std::vector<advice::SweepPoint> points_to_draw(const advice::Series& series) {
    std::vector<advice::SweepPoint> points = series.points;
    if (series.at_wall) {
        const auto beyond =
            std::ranges::upper_bound(points, series.at_wall->value, {}, &advice::SweepPoint::value);
        advice::SweepPoint foot = *beyond;
        foot.value = std::lerp(series.at_wall->value, foot.value, 1e-3);
        points.insert(beyond, {*series.at_wall, foot});
    }
    return points;
}

std::string band_chart(const advice::Series& series, const advice::Axis& axis) {
    if (series.points.size() < 2) {
        return {};
    }
    const bool logarithmic = axis.logarithmic && series.points.front().value > 0;
    const std::vector<ChartColumn> columns = chart_columns_of(series, logarithmic);
    double least = 0;
    double most = 0;
    for (const ChartColumn& column : columns) {
        least = std::min(least, column.decades.low);
        most = std::max(most, column.decades.high);
    }
    double per_decade = 12;
    for (const double coarser : {6.0, 4.0, 3.0, 2.0, 1.0, 0.5}) {
        per_decade = (most - least) * per_decade > most_chart_rows ? coarser : per_decade;
    }
    constexpr std::size_t label_width = 9;
    const long rows_a_label =
        std::lround(per_decade > 4 ? per_decade / 3 : std::max(1.0, per_decade));
    std::string chart;
    for (long row = std::lround(most * per_decade); row >= std::lround(least * per_decade); --row) {
        const bool labelled = row % rows_a_label == 0;
        const double speedup = std::pow(10, static_cast<double>(row) / per_decade);
        chart += right_aligned(labelled ? format_speedup(speedup) : "", label_width) +
                 (labelled ? " ┤" : " │") + chart_row(columns, row, per_decade) + "\n";
    }
    const std::string margin(label_width + 2, ' ');
    chart +=
        margin + chart_footer(axis.key + (logarithmic ? " (log)" : ""), series.points.front().value,
                              series.points.back().value, chart_columns);
    return chart + "\n" + margin + "● speed-up   ░ 80% interval" +
           (series.memory_wall || series.smallest_fit ? "   × does not fit\n" : "\n");
}

std::string verdict_map(std::span<const advice::Series> rows, const advice::Sweep& sweep) {
    constexpr std::array<const char*, 4> marks{"█", "·", "░", "×"}; // in the order of Verdict
    const std::vector<double>& values = sweep.axis.values;
    const std::size_t repeats = std::max<std::size_t>(1, chart_columns / values.size());
    const std::size_t width = std::min(chart_columns, repeats * values.size());
    const std::string key = shorten(sweep.second->key, 15);
    const std::size_t label_width =
        std::max(display_width(key), format_axis_value(sweep.second->values.back()).size());
    std::string map = right_aligned(key, label_width) + "\n";
    for (const advice::Series& series : rows) {
        map += right_aligned(format_axis_value(series.second.value_or(0)), label_width) + " │";
        for (std::size_t column = 0; column < width; ++column) {
            const double value = values[column * values.size() / width];
            const auto point =
                std::ranges::lower_bound(series.points, value, {}, &advice::SweepPoint::value);
            const bool answered = point != series.points.end() && point->value <= 1.25 * value;
            map += answered ? marks.at(static_cast<std::size_t>(point->verdict)) : " ";
        }
        map += "│\n";
    }
    const std::string margin(label_width + 2, ' ');
    return map + margin + chart_footer(sweep.axis.key, values.front(), values.back(), width) +
           "\n" + margin + "█ GPU   ░ too close   · CPU-only   × does not fit\n";
}

} // namespace gpuadvise::report
