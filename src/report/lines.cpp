#include "report/lines.hpp"

#include "core/phrases.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/values.hpp"
#include "gpuadvise/workload/trace.hpp"
#include "report/parts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

namespace gpuadvise::report {
namespace {

using Lines = std::vector<SourceLine>;

void add_once(std::vector<std::string>& names, const std::string& name) {
    if (!name.empty() && std::find(names.begin(), names.end(), name) == names.end()) {
        names.push_back(name);
    }
}

/// "scipy.optimize.brentq" for the stage "fit.py:20 scipy.optimize.brentq (2)".
std::string host_call_of(const workload::Stage& stage) {
    const std::string rest =
        stage.name.starts_with(stage.at + " ") ? stage.name.substr(stage.at.size() + 1) : "";
    if (!stage.code.empty()) {
        return "array code";
    }
    return rest.empty() || rest.starts_with('(') ? "plain Python" : rest.substr(0, rest.find(" ("));
}

/// The lines whose `figure` is above `least`, the greatest first.
template <typename Figure> Lines greatest(Lines lines, Figure figure, double least = 0) {
    std::erase_if(lines,
                  [&](const SourceLine& line) { return std::invoke(figure, line) <= least; });
    std::stable_sort(lines.begin(), lines.end(), [&](const SourceLine& a, const SourceLine& b) {
        return std::invoke(figure, a) > std::invoke(figure, b);
    });
    return lines;
}

/// On a screen, as many as fit on one line.
template <typename Describe>
void add_line_fact(Facts& facts, const char* label, const Lines& lines, const Allowance& allowance,
                   Describe describe) {
    constexpr std::size_t room_for_more = 14;
    Fact fact{label, {}};
    std::string joined;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string text =
            fmt::format("{} {}", shorten(lines[i].at, allowance.name_width), describe(lines[i]));
        if (allowance.is_full()) {
            fact.lines.emplace_back(text);
        } else if (i > 0 && joined.size() + text.size() + room_for_more > fact_width) {
            joined += fmt::format("; {} more", lines.size() - i);
            break;
        } else {
            joined += (i > 0 ? "; " : "") + shorten(text, fact_width - room_for_more);
        }
    }
    if (!joined.empty()) {
        fact.lines.emplace_back(joined);
    }
    if (!fact.lines.empty()) {
        facts.items.push_back(std::move(fact));
    }
}

/// The whole program's gain if all that may go to the GPU took no time there: Amdahl's law.
double ceiling_of(const Lines& lines) {
    double whole = 0;
    double staying = 0;
    for (const SourceLine& line : lines) {
        whole += line.cpu_seconds;
        staying += line.host_seconds > 0 ? line.cpu_seconds : 0;
    }
    return staying > 0 ? whole / staying : 0;
}

void add_compiled_facts(Facts& facts, const Lines& lines) {
    if (const double ceiling = ceiling_of(lines); ceiling > 0) {
        facts.items.push_back(
            {"Ceiling",
             {fmt::format("{} for the whole program, if its hot functions took no time at all",
                          format_speedup(ceiling))}});
    }
    std::vector<std::string> names;
    for (const SourceLine& line : greatest(lines, &SourceLine::cpu_seconds)) {
        if (line.lacks_counts) {
            names.push_back(line.at);
        }
    }
    if (!names.empty()) {
        facts.items.push_back({"Fill in",
                               {code("flops") + ", " + code("bytes") + " and " + code("kernels") +
                                " over the whole run, and the arrays that each " + code("reads") +
                                " and " + code("writes") + ", for " + phrases::listed(names)}});
    }
}

void add_python_facts(Facts& facts, const Lines& lines, const study::Result& result,
                      const Allowance& allowance) {
    // What is slight is left off a screen.
    const double least = allowance.is_full() ? 0 : 0.005 * result.gpu_seconds.mid;
    add_line_fact(facts, "Waits", greatest(lines, &SourceLine::waits, allowance.is_full() ? 0 : 9),
                  allowance, [](const SourceLine& line) {
                      return fmt::format("({})", phrases::counted(std::ceil(line.waits), "time"));
                  });
    const auto array_copies = [](const SourceLine& line) {
        constexpr double scalar_bytes = 16; // fetching one is a wait, and is listed as that
        return line.copy_bytes > scalar_bytes * line.waits ? line.copy_seconds : 0;
    };
    add_line_fact(facts, "Copies", greatest(lines, array_copies, least), allowance,
                  [](const SourceLine& line) {
                      return fmt::format("({} in {})", format_bytes(line.copy_bytes, 2),
                                         format_seconds(line.copy_seconds, 2));
                  });
    add_line_fact(facts, "Host only", greatest(lines, &SourceLine::host_seconds, least), allowance,
                  [](const SourceLine& line) {
                      return fmt::format("{} ({})", fmt::join(line.host_calls, ", "),
                                         format_seconds(line.host_seconds, 2));
                  });
    const auto unknown_time = [](const SourceLine& line) {
        return line.unknown.empty() ? -1 : line.cpu_seconds;
    };
    add_line_fact(
        facts, "Unknown", greatest(lines, unknown_time, -1), allowance,
        [](const SourceLine& line) { return fmt::format("{}", fmt::join(line.unknown, ", ")); });
}

Fact traced_fact(const workload::Trace& trace) {
    std::string text =
        fmt::format("{} measured, {} of it accounted for", format_seconds(trace.seconds, 2),
                    format_percent(trace.accounted));
    if (trace.start_up > 0.05 * trace.seconds) {
        text += fmt::format("; {} of start-up is left out", format_seconds(trace.start_up, 2));
    }
    return {"Traced", {text}};
}

} // namespace

std::vector<SourceLine> source_lines(const workload::Workload& workload,
                                     const study::Result& result) {
    Lines lines;
    std::map<std::string, std::size_t> positions;
    std::vector<double> heaviest;
    for (std::size_t i = 0; i < std::min(workload.stages.size(), result.stages.size()); ++i) {
        const workload::Stage& stage = workload.stages[i];
        const study::StageResult& cost = result.stages[i];
        const std::string& at = stage.at.empty() ? stage.name : stage.at;
        const std::size_t position = positions.try_emplace(at, lines.size()).first->second;
        if (position == lines.size()) {
            lines.push_back({.at = at, .source = stage.source});
            heaviest.push_back(0);
        }
        SourceLine& line = lines[position];
        line.cpu_seconds += cost.cpu.seconds;
        line.gpu_seconds += cost.gpu.seconds;
        line.waits += cost.waits;
        line.copy_bytes += cost.copy_bytes;
        line.copy_seconds += cost.copy_seconds;
        line.lacks_counts = line.lacks_counts || (cost.guessed && !cost.on_host);
        if (cost.gpu.seconds > heaviest[position]) {
            heaviest[position] = cost.gpu.seconds;
            line.bound = cost.on_host ? study::Bound::host : cost.gpu.bound;
        }
        if (cost.on_host) {
            line.host_seconds += cost.gpu.seconds;
            add_once(line.host_calls, stage.at.empty() ? "" : host_call_of(stage));
        }
        for (const std::string& name : cost.on_host ? std::vector<std::string>() : cost.unknown) {
            add_once(line.unknown, name);
        }
    }
    return lines;
}

Document lines_section(const Findings& findings, const Allowance& allowance) {
    constexpr std::size_t screen_source_width = 62; // with the line's name
    const workload::Trace& trace = *findings.workload.traced;
    const study::Result& result = findings.answer.results.front();
    const Lines lines = source_lines(findings.workload, result);
    const auto weight = [&](const SourceLine& line) {
        return std::max(line.cpu_seconds / result.cpu_seconds.mid,
                        (line.gpu_seconds + line.copy_seconds) / result.gpu_seconds.mid);
    };
    Lines shown = greatest(lines, weight, allowance.is_full() ? -1 : 0.005);
    // The lines are what a trace is for, so they get more of a screen than stages do.
    const std::size_t more = allowance.is_full() || allowance.gpus == 0 ? 0 : 2;
    shown.resize(std::min(shown.size(), allowance.stages + more));
    std::size_t name_width = 20;
    for (const SourceLine& line : shown) {
        name_width = std::clamp(line.at.size(), name_width, allowance.name_width);
    }

    const Unit cpu_time = time_unit(result.cpu_seconds.mid);
    const Unit gpu_time = time_unit(std::min(result.cpu_seconds.mid, result.gpu_seconds.mid));
    Table table{
        {{"at", list_title(trace.compiled ? "Function" : "Line", shown.size(), lines.size())},
         number_column("cpu_seconds", "CPU", cpu_time.name),
         number_column("gpu_seconds", "GPU", gpu_time.name),
         {"bound", "Limited by"},
         trace.compiled ? number_column("ceiling", "Ceiling alone") : Column{"source", "Source"}}};
    for (const SourceLine& line : shown) {
        const double others = result.cpu_seconds.mid - line.cpu_seconds;
        const bool has_ceiling = line.host_seconds == 0 && others > 1e-3 * line.cpu_seconds;
        const std::string ceiling =
            has_ceiling ? format_speedup(result.cpu_seconds.mid / others) : "–";
        const std::size_t width =
            allowance.is_full() ? Allowance::all : screen_source_width - name_width;
        table.rows.push_back({shorten(line.at, allowance.name_width),
                              cpu_time.cell(line.cpu_seconds, 2),
                              line.lacks_counts ? Cell("?") : gpu_time.cell(line.gpu_seconds, 2),
                              line.lacks_counts ? "no counts" : std::string(limit_name(line.bound)),
                              trace.compiled ? Text(ceiling) : code(shorten(line.source, width))});
    }

    Facts facts;
    if (trace.compiled) {
        add_compiled_facts(facts, lines);
    } else {
        add_python_facts(facts, lines, result, allowance);
    }
    facts.items.push_back(traced_fact(trace));
    Document section;
    if (allowance.is_full()) {
        section.add(Heading{trace.compiled ? "Functions" : "Lines"});
    }
    section.add(std::move(table)).add(std::move(facts));
    return section;
}

json::Value traced_json(const Findings& findings) {
    const workload::Trace& trace = *findings.workload.traced;
    const Lines lines = source_lines(findings.workload, findings.answer.results.front());
    json::Value listed = json::array();
    for (const SourceLine& line : lines) {
        listed.items.push_back(json::object({{"at", json::string(line.at)},
                                             {"source", json::string(line.source)},
                                             {"cpu_seconds", json::number(line.cpu_seconds)},
                                             {"gpu_seconds", json::number(line.gpu_seconds)},
                                             {"waits", json::number(line.waits)},
                                             {"copy_bytes", json::number(line.copy_bytes)},
                                             {"copy_seconds", json::number(line.copy_seconds)},
                                             {"host_only", strings_json(line.host_calls)},
                                             {"unknown", strings_json(line.unknown)}}));
    }
    const double ceiling = trace.compiled ? ceiling_of(lines) : 0;
    return json::object({{"cpu_seconds", json::number(trace.seconds)},
                         {"start_up_seconds", json::number(trace.start_up)},
                         {"accounted", json::number(trace.accounted)},
                         {"ceiling", ceiling > 0 ? json::number(ceiling) : json::Value()},
                         {"lines", std::move(listed)}});
}

} // namespace gpuadvise::report
