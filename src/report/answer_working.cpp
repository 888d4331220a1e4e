#include "report/answer_sections.hpp"

#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/values.hpp"
#include <algorithm>
#include <map>

namespace gpuadvise::report {
namespace {

/// Many figures share a source, and a source may be a paragraph, so the table gives its number.
class SourceList {
public:
    Cell cite(const std::string& source) {
        if (source.empty()) {
            return {};
        }
        const auto [entry, added] = numbers_.try_emplace(source, numbers_.size() + 1);
        if (added) {
            list_.items.emplace_back(source);
        }
        return std::to_string(entry->second);
    }
    [[nodiscard]] const List& list() const { return list_; }

private:
    std::map<std::string, std::size_t> numbers_;
    List list_{.numbered = true};
};

Document figures_section(const Findings& findings, const study::Result& result) {
    Document section;
    section.add(Heading{"Figures"});
    SourceList sources;
    for (const auto& [key, part, profile] : profiles_of(findings, result)) {
        Table table{{{"key", "Figure"},
                     {"value", "Value"},
                     {"basis", "Basis"},
                     number_column("source", "Source")}};
        for (const profiles::Figure& figure : profile->figures) {
            table.rows.push_back({figure.key, figure.text, std::string(name_of(figure.basis)),
                                  sources.cite(figure.source)});
        }
        if (!table.rows.empty()) {
            section.add(Heading{std::string(part) + ": " + profile->name, 3}).add(std::move(table));
        }
    }
    section.add(Heading{"Sources", 3}).add(sources.list());
    return section;
}

} // namespace

std::array<NamedProfile, 5> profiles_of(const Findings& findings, const study::Result& result) {
    return {{{"cpu", "CPU", result.cpu.get()},
             {"gpu", "GPU", result.gpu.get()},
             {"link", "Link", &result.link()},
             {"cpu_runtime", "CPU runtime", &findings.runtimes.cpu},
             {"gpu_runtime", "GPU runtime", &findings.runtimes.gpu}}};
}

Document costliest_section(const Findings& findings) {
    constexpr std::size_t most = 10;
    constexpr std::size_t source_width = 48;
    const study::Result& result = findings.answer.results.front();
    if (result.working.empty()) {
        return {};
    }
    std::vector<study::LineCost> lines = result.lines;
    for (std::size_t at = 0; at < result.stages.size() && result.lines.empty(); ++at) {
        const study::StageResult& stage = result.stages[at];
        const auto& declared = findings.workload.stages;
        lines.push_back({stage.name, at < declared.size() ? declared[at].source : "",
                         stage.cpu.seconds, stage.gpu.seconds});
    }
    const auto share = [](double part, const Interval& whole) {
        return std::min(1.0, part / whole.mid);
    };
    std::ranges::stable_sort(lines, std::greater{}, [&](const study::LineCost& line) {
        return std::max(share(line.cpu_seconds, result.cpu_seconds),
                        share(line.gpu_seconds, result.gpu_seconds));
    });
    lines.resize(std::min(most, lines.size()));
    Table table{{{"at", "Line"},
                 number_column("cpu_seconds", "CPU"),
                 number_column("cpu_share", "Share"),
                 number_column("gpu_seconds", "GPU"),
                 number_column("gpu_share", "Share")}};
    if (std::ranges::any_of(lines, [](const auto& line) { return !line.source.empty(); })) {
        table.columns.push_back({"source", "Code"});
    }
    for (const study::LineCost& line : lines) {
        table.rows.push_back({line.at, format_seconds(line.cpu_seconds, 2),
                              format_percent(share(line.cpu_seconds, result.cpu_seconds)),
                              format_seconds(line.gpu_seconds, 2),
                              format_percent(share(line.gpu_seconds, result.gpu_seconds)),
                              code(shorten(line.source, source_width))});
    }
    return Document().add(Heading{"The costliest lines"}).add(std::move(table));
}

Document working_section(const Findings& findings) {
    const study::Result& result = findings.answer.results.front();
    if (result.working.empty()) {
        return {};
    }
    Document section;
    section.add(Heading{"Working for " + result.gpu->name});
    const std::string* current = nullptr;
    for (const study::Working& line : result.working) {
        if (current == nullptr || *current != line.section) {
            current = &line.section;
            section.add(Heading{line.section, 3})
                .add(Table{{{"label", "Step"},
                            {"working", "Formula = numbers"},
                            number_column("value", "Value")}});
        }
        const bool has_both = !line.formula.empty() && !line.numbers.empty();
        std::get<Table>(section.blocks.back())
            .rows.push_back({line.label,
                             muted(line.formula + (has_both ? " = " : "")) + line.numbers,
                             line.value});
    }
    section.append(figures_section(findings, result));
    return section;
}

Table working_table(const Findings& findings) {
    const study::Result& result = findings.answer.results.front();
    Table table{
        {{"section"}, {"label"}, {"formula"}, {"numbers"}, {"value"}, {"basis"}, {"source"}}};
    for (const study::Working& line : result.working) {
        table.rows.push_back({line.section, line.label, line.formula, line.numbers, line.value});
    }
    for (const auto& [key, part, profile] : profiles_of(findings, result)) {
        for (const profiles::Figure& figure : profile->figures) {
            table.rows.push_back({std::string(part) + ": " + profile->name,
                                  figure.key,
                                  {},
                                  {},
                                  figure.text,
                                  std::string(name_of(figure.basis)),
                                  figure.source});
        }
    }
    return table;
}

} // namespace gpuadvise::report
