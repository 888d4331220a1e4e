#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/sweep.hpp"
#include "gpuadvise/report/values.hpp"
#include "gpuadvise/study/intervals.hpp"
#include "report/sweep_parts.hpp"

#include <algorithm>

namespace gpuadvise::report {
namespace {

using advice::ComparePoint;
using advice::Comparison;
using advice::Standing;

/// The quickest way, against the quickest that any other version offers.
Text quickest_text(const Comparison& comparison) {
    const auto time_of = [](const Standing& standing, bool on_gpu) -> const model::Time& {
        return on_gpu ? standing.result.gpu_time : standing.result.cpu_time;
    };
    const auto way = [](const Standing& standing, bool on_gpu) {
        return standing.name + (on_gpu ? " on the GPU" : " on the CPU");
    };
    const Standing& best = comparison.versions[comparison.best];
    const Standing* next = nullptr;
    bool next_on_gpu = false;
    for (const Standing& other : comparison.versions) {
        for (const bool on_gpu : {false, true}) {
            if (&other != &best && (next == nullptr || time_of(other, on_gpu).seconds() <
                                                           time_of(*next, next_on_gpu).seconds())) {
                next = &other;
                next_on_gpu = on_gpu;
            }
        }
    }
    const std::string winner = way(best, comparison.best_on_gpu);
    const Interval lead =
        study::ratio_of(time_of(*next, next_on_gpu), time_of(best, comparison.best_on_gpu));
    if (lead.high < 1.05) {
        return Text("A tie: ", Tone::caution) + winner + " and " + way(*next, next_on_gpu) +
               " are within 5% of each other.";
    }
    if (lead.low <= 1.001) {
        return Text("Too close to call: ", Tone::caution) + winner + " is " + format_speedup(lead) +
               " as quick as " + way(*next, next_on_gpu) + ".";
    }
    return Text("Quickest: " + winner, Tone::good) + ", " + format_speedup(lead) + " as quick as " +
           way(*next, next_on_gpu) + ".";
}

Cell gpu_seconds_cell(const study::Result& result) {
    Cell cell = seconds_cell(result.gpu_seconds);
    if (!result.fits()) {
        cell.text += Text(" (streamed)", Tone::bad);
    }
    return cell;
}

Table standings_table(const Comparison& comparison) {
    Table table{{{"version", "Version"},
                 number_column("cpu_seconds", "CPU time"),
                 number_column("gpu_seconds", "GPU time"),
                 number_column("gpu_gain", "GPU against first"),
                 number_column("needed_bytes", "VRAM"),
                 {"verdict", "Against own CPU"}}};
    for (const Standing& standing : comparison.versions) {
        const study::Result& result = standing.result;
        table.rows.push_back(
            {standing.name, seconds_cell(result.cpu_seconds), gpu_seconds_cell(result),
             speedup_cell(standing.gpu_gain), format_bytes(result.vram.needed_bytes, 2),
             result.fits() ? verdict_cell(result) : Text("VRAM exceeded", Tone::bad)});
    }
    return table;
}

Text hardware_text(const Comparison& comparison) {
    const auto pair_of = [](const Standing& standing) {
        return standing.result.gpu->name + " and " + standing.result.cpu->name;
    };
    const std::string first = pair_of(comparison.versions.front());
    if (std::ranges::all_of(comparison.versions,
                            [&](auto& one) { return pair_of(one) == first; })) {
        return muted("On " + first + ".");
    }
    std::string text;
    for (const Standing& standing : comparison.versions) {
        text += (text.empty() ? "" : "; ") + standing.name + ": " + pair_of(standing);
    }
    return muted(text + ".");
}

Table race_table(const Comparison& comparison) {
    Table table{{number_column("value", comparison.axis->key)}};
    for (const Standing& standing : comparison.versions) {
        table.columns.push_back(number_column("gpu_seconds", standing.name));
    }
    const bool two = comparison.versions.size() == 2;
    if (two) {
        table.columns.push_back(number_column("gpu_gain", "Second against first"));
    }
    for (const ComparePoint& point : comparison.points) {
        std::vector<Cell> row{axis_cell(point.value)};
        for (const Standing& standing : point.versions) {
            row.push_back(gpu_seconds_cell(standing.result));
        }
        if (two) {
            row.push_back(speedup_cell(point.versions.back().gpu_gain));
        }
        table.rows.push_back(std::move(row));
    }
    return table;
}

List crossover_list(const Comparison& comparison) {
    List list;
    for (const bool on_gpu : {true, false}) {
        const std::string side = on_gpu ? "On the GPU, " : "On the CPU, ";
        const std::size_t before = list.items.size();
        for (const advice::Crossover& crossover : comparison.crossovers) {
            if (crossover.on_gpu == on_gpu) {
                list.items.push_back(
                    side + comparison.versions[crossover.after].name + " overtakes " +
                    comparison.versions[crossover.before].name + " at " +
                    strong(comparison.axis->key + " = " + format_axis_value(crossover.value)) +
                    ".");
            }
        }
        if (list.items.size() == before) {
            list.items.emplace_back(side + "the versions do not cross in this range.");
        }
    }
    for (std::size_t index = 0; index < comparison.memory_walls.size(); ++index) {
        if (const std::optional<double>& wall = comparison.memory_walls[index]) {
            list.items.emplace_back(comparison.versions[index].name + " fits its GPU up to " +
                                    comparison.axis->key + " = " + format_axis_value(*wall) + ".");
        }
    }
    return list;
}

/// The versions at their own sizes, with no value, and then at each point.
Table flat_standings_table(const Comparison& comparison) {
    Table table;
    for (const char* key : {"version", "gpu", "cpu", "key", "value", "verdict", "speedup",
                            "cpu_seconds", "gpu_seconds", "cpu_gain", "gpu_gain", "needed_bytes"}) {
        table.columns.push_back({key});
    }
    const auto add_rows = [&](const std::vector<Standing>& standings, const Cell& key,
                              const Cell& value) {
        for (const Standing& standing : standings) {
            const study::Result& result = standing.result;
            table.rows.push_back(
                {standing.name, result.gpu->id, result.cpu->id, key, value, verdict_cell(result),
                 speedup_cell(result.speedup), seconds_cell(result.cpu_seconds),
                 seconds_cell(result.gpu_seconds), speedup_cell(standing.cpu_gain),
                 speedup_cell(standing.gpu_gain), Cell(Text(), result.vram.needed_bytes)});
        }
    };
    add_rows(comparison.versions, {}, {});
    for (const ComparePoint& point : comparison.points) {
        add_rows(point.versions, comparison.axis->key, axis_cell(point.value));
    }
    return table;
}

json::Value standings_json(const std::vector<Standing>& standings) {
    json::Value list = json::array();
    for (const Standing& standing : standings) {
        json::Value entry = json::object({{"name", json::string(standing.name)}});
        std::ranges::move(summary_json(standing.result).members, std::back_inserter(entry.members));
        entry.set("cpu_gain", to_json(standing.cpu_gain))
            .set("gpu_gain", to_json(standing.gpu_gain));
        list.items.push_back(std::move(entry));
    }
    return list;
}

} // namespace

Document comparison_document(const Comparison& comparison, Format format) {
    Document document{"Versions compared"};
    if (format == Format::csv) {
        return document.add(flat_standings_table(comparison));
    }
    document.add(Heading{document.title, 1}).add(Paragraph{quickest_text(comparison)});
    document.add(standings_table(comparison)).add(Paragraph{hardware_text(comparison)});
    if (comparison.axis) {
        const std::string title = "GPU time over " + comparison.axis->key;
        document.add(Heading{title}).add(race_table(comparison)).add(crossover_list(comparison));
        if (format == Format::html) {
            document.add(Picture{title, sweep_svg(comparison_plot(comparison))});
        }
    } else {
        document.add(Paragraph{
            "The versions share no size to vary. To find where they cross, name one with " +
            code("--over KEY=FROM..TO") + "."});
    }
    add_sweep_warnings(document, comparison.warnings);
    return document;
}

json::Value comparison_json(const Comparison& comparison) {
    const auto name_at = [&](std::size_t index) {
        return json::string(comparison.versions[index].name);
    };
    const auto side = [](bool on_gpu) { return json::string(on_gpu ? "gpu" : "cpu"); };
    json::Value points = json::array();
    for (const ComparePoint& point : comparison.points) {
        points.items.push_back(json::object(
            {{"value", json::number(point.value)}, {"results", standings_json(point.versions)}}));
    }
    json::Value crossovers = json::array();
    for (const advice::Crossover& crossover : comparison.crossovers) {
        crossovers.items.push_back(json::object({{"value", json::number(crossover.value)},
                                                 {"on", side(crossover.on_gpu)},
                                                 {"before", name_at(crossover.before)},
                                                 {"after", name_at(crossover.after)}}));
    }
    return json::object({{"version", json::number(1)},
                         {"results", standings_json(comparison.versions)},
                         {"quickest", json::object({{"name", name_at(comparison.best)},
                                                    {"on", side(comparison.best_on_gpu)}})},
                         {"axis", comparison.axis ? axis_json(*comparison.axis) : json::Value()},
                         {"points", std::move(points)},
                         {"crossovers", std::move(crossovers)},
                         {"warnings", texts_json(comparison.warnings)}});
}

SweepPlot comparison_plot(const Comparison& comparison) {
    SweepPlot plot{.title = "GPU time of each version", .seconds = true};
    if (!comparison.axis) {
        return plot;
    }
    plot.x_label = comparison.axis->key;
    for (std::size_t index = 0; index < comparison.versions.size(); ++index) {
        Curve curve{comparison.versions[index].name};
        for (const ComparePoint& point : comparison.points) {
            curve.points.push_back({point.value, point.versions[index].result.gpu_seconds});
        }
        curve.largest_fit = comparison.memory_walls.at(index);
        for (const advice::Crossover& crossover : comparison.crossovers) {
            if (crossover.on_gpu && crossover.after == index) {
                curve.break_even = crossover.value;
            }
        }
        plot.curves.push_back(std::move(curve));
    }
    return plot;
}

} // namespace gpuadvise::report
