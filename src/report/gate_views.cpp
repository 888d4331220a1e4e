#include "gpuadvise/report/check.hpp"

#include "gpuadvise/report/decision.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/render.hpp"
#include "gpuadvise/report/values.hpp"

#include <fmt/core.h>

#include "report/parts.hpp"
#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

namespace gpuadvise::report {
namespace {

using advice::CheckFinding;
using advice::Severity;

struct SeverityWords {
    const char* label;
    Tone tone;
    const char* data;
    const char* annotation;
};

const SeverityWords& words_for(Severity severity) {
    static constexpr std::array<SeverityWords, 3> words{
        {{"Pass", Tone::good, "pass", "notice"},
         {"Warning", Tone::caution, "warning", "warning"},
         {"Fail", Tone::bad, "fail", "error"}}};
    return words.at(static_cast<std::size_t>(severity));
}

constexpr const char* nothing_checked = "nothing to check: the file has no 'decision' or 'revisit'";

Table movements_table(const std::vector<Movement>& moved) {
    Table table{{{"subject", "What moved"},
                 {"figure", "Figure"},
                 number_column("before", "Before"),
                 number_column("now", "Now")}};
    const auto cell = [](const std::string& text) {
        return text.empty() ? Cell("none", json::Value()) : Cell(text);
    };
    for (const Movement& movement : moved) {
        table.rows.push_back(
            {movement.subject, movement.figure, cell(movement.before), cell(movement.now)});
    }
    return table;
}

Document checked_file_document(const CheckedFile& file) {
    const SeverityWords& worst = words_for(advice::worst_of(file.findings));
    Document document;
    document.add(Heading{code(file.path) + ": " + Text(worst.data, worst.tone), 3});
    Facts facts;
    for (const CheckFinding& finding : file.findings) {
        facts.items.push_back({words_for(finding.severity).label, {sentence(finding.text)}});
    }
    if (file.findings.empty()) {
        facts.items.push_back({"Note", {nothing_checked}});
    }

    document.add(std::move(facts));
    if (const advice::RevisitOnGpu* nearest = file.record.decided.revisit.nearest()) {
        document.add(revisit_table(file.record.workload.decision, {{*nearest}}));
    }
    if (file.moved && file.moved->empty()) {
        document.add(Paragraph{"Nothing has moved since the earlier answer."});
    } else if (file.moved) {
        document.add(movements_table(*file.moved));
    }
    return document;
}

/// One line for each condition, on the GPU where the most of them hold.
std::vector<std::string> condition_lines(const Record& record) {
    std::vector<std::string> lines;
    const advice::RevisitOnGpu* nearest = record.decided.revisit.nearest();
    for (const workload::Condition& condition : record.workload.decision.revisit) {
        const advice::ConditionOutcome& outcome = nearest->outcomes[lines.size()];
        const std::string& test = condition.when.text();
        lines.push_back(fmt::format("{}: {}{} ({})", outcome.met ? "met" : "not met",
                                    condition.name == test ? "" : condition.name + ", ", test,
                                    advice::readings_text(outcome)));
    }
    return lines;
}

std::string movement_line(const Movement& movement) {
    return fmt::format("{}, {}: {} -> {}", movement.subject, movement.figure,
                       movement.before.empty() ? "none" : movement.before,
                       movement.now.empty() ? "none" : movement.now);
}

std::string junit_case(const CheckedFile& file, const CheckFinding& finding) {
    std::string details = escape_xml(finding.text);
    if (finding.subject == CheckFinding::Subject::revisit) {
        for (const std::string& line : condition_lines(file.record)) {
            details += '\n' + escape_xml(line);
        }
    }
    const std::string body = finding.severity == Severity::failure
                                 ? fmt::format(R"(<failure message="{}">{}</failure>)",
                                               escape_xml(finding.text), details)
                                 : fmt::format("<system-out>{}: {}</system-out>",
                                               words_for(finding.severity).label, details);
    return fmt::format("    <testcase classname=\"{0}\" name=\"{1}\" file=\"{0}\">\n"
                       "      {2}\n"
                       "    </testcase>\n",
                       escape_xml(file.path), escape_xml(finding.name), body);
}

/// Percent-encodes what would end a workflow command or one of its properties.
std::string annotation_text(std::string_view text, std::string_view reserved) {
    std::string encoded;
    for (const char c : printable_lines(text)) {
        if (c == '%' || c == '\n' || reserved.find(c) != std::string_view::npos) {
            encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
        } else {
            encoded += c;
        }
    }
    return encoded;
}

std::string path_in_workspace(const std::string& path, const std::string& workspace) {
    std::error_code error;
    const std::filesystem::path inside =
        workspace.empty()
            ? ""
            : std::filesystem::relative(std::filesystem::absolute(path, error), workspace, error);
    return inside.empty() || *inside.begin() == ".."
               ? std::filesystem::path(path).lexically_normal().generic_string()
               : inside.generic_string();
}

struct Annotator {
    std::string workspace;
    std::string commands;
    std::map<Severity, std::vector<std::string>> messages; ///< all of each level, shown or not

    /// GitHub shows ten annotations of each level for a step, so the tenth holds all the rest.
    static constexpr std::size_t most_shown = 9;

    std::string finish() {
        for (const auto& [severity, all] : messages) {
            std::string rest;
            for (std::size_t at = most_shown; at < all.size(); ++at) {
                rest += (rest.empty() ? "" : "\n") + all[at];
            }
            if (!rest.empty()) {
                commands += fmt::format("::{} title={} more::{}\n", words_for(severity).annotation,
                                        all.size() - most_shown, annotation_text(rest, ""));
            }
        }
        return std::move(commands);
    }

    /// Without a place in a file, the annotation is about all of `path`.
    void add(Severity severity, const std::string& path, const Place& place,
             const std::string& title, const std::string& message) {
        messages[severity].push_back((path.empty() ? "" : path + ": ") + message);
        if (messages[severity].size() > most_shown) {
            return;
        }
        std::string where;
        if (!path.empty()) {
            where = "file=" + annotation_text(path_in_workspace(path, workspace), ":,") + ",";
        }
        if (place.source && place.source->name == path) {
            where += fmt::format("line={},", place.line());
        }
        commands += fmt::format("::{} {}title={}::{}\n", words_for(severity).annotation, where,
                                annotation_text(title, ":,"), annotation_text(message, ""));
    }

    void add_conditions(const CheckedFile& file, const CheckFinding& finding) {
        const std::vector<std::string> lines = condition_lines(file.record);
        for (std::size_t at = 0; at < lines.size(); ++at) {
            const bool met = file.record.decided.revisit.nearest()->outcomes[at].met;
            add(met ? finding.severity : Severity::pass, file.path,
                file.record.workload.decision.revisit[at].place, finding.text, lines[at]);
        }
    }
};

} // namespace

Document check_document(const std::vector<CheckedFile>& files) {
    Document document;
    for (const CheckedFile& file : files) {
        document.append(checked_file_document(file));
    }
    return document;
}

json::Value check_json(const std::vector<CheckedFile>& files) {
    Severity worst = Severity::pass;
    json::Value entries = json::array();
    for (const CheckedFile& file : files) {
        const Severity severity = advice::worst_of(file.findings);
        worst = std::max(worst, severity);
        json::Value findings = json::array();
        for (const CheckFinding& finding : file.findings) {
            findings.items.push_back(
                json::object({{"name", json::string(finding.name)},
                              {"status", json::string(words_for(finding.severity).data)},
                              {"text", json::string(finding.text)}}));
        }
        json::Value results = json::array();
        for (const study::Result& result : file.record.answer.results) {
            results.items.push_back(summary_json(result));
        }
        json::Value entry = json::object({{"file", json::string(file.path)},
                                          {"status", json::string(words_for(severity).data)},
                                          {"findings", std::move(findings)},
                                          {"results", std::move(results)}});
        add_decision_json(entry, file.record.workload.decision, file.record.answer,
                          file.record.decided);
        if (file.moved) {
            entry.set("moved", to_json(movements_table(*file.moved)));
        }
        entries.items.push_back(std::move(entry));
    }
    return json::object({{"version", json::number(1)},
                         {"status", json::string(words_for(worst).data)},
                         {"files", std::move(entries)}});
}

std::string check_junit(const std::vector<CheckedFile>& files) {
    std::string suites;
    std::size_t all_tests = 0;
    std::size_t all_failures = 0;
    for (const CheckedFile& file : files) {
        std::string cases;
        std::size_t failures = 0;
        for (const CheckFinding& finding : file.findings) {
            cases += junit_case(file, finding);
            failures += finding.severity == Severity::failure ? 1 : 0;
        }
        if (file.moved && !file.moved->empty()) {
            cases += "    <system-out>";
            for (const Movement& movement : *file.moved) {
                cases += escape_xml(movement_line(movement)) + '\n';
            }
            cases += "</system-out>\n";
        }
        suites +=
            fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\">\n"
                        "{}  </testsuite>\n",
                        escape_xml(file.path), file.findings.size(), failures, cases);
        all_tests += file.findings.size();
        all_failures += failures;
    }
    return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                       "<testsuites name=\"gpuadvise check\" tests=\"{}\" failures=\"{}\">\n"
                       "{}</testsuites>\n",
                       all_tests, all_failures, suites);
}

std::string check_annotations(const std::vector<CheckedFile>& files, const std::string& workspace) {
    Annotator annotator{workspace};
    for (const CheckedFile& file : files) {
        for (const CheckFinding& finding : file.findings) {
            if (finding.subject == CheckFinding::Subject::revisit) {
                annotator.add_conditions(file, finding);
            } else {
                annotator.add(finding.severity, file.path, finding.place, finding.name,
                              finding.text);
            }
        }
        if (file.findings.empty()) {
            annotator.add(Severity::pass, file.path, {}, "gpuadvise", nothing_checked);
        }
        if (file.moved && !file.moved->empty()) {
            std::string lines;
            for (const Movement& movement : *file.moved) {
                lines += (lines.empty() ? "" : "\n") + movement_line(movement);
            }
            annotator.add(Severity::pass, file.path, {}, "Moved since the earlier answer", lines);
        }
    }
    return annotator.finish();
}

std::string error_annotations(const InputError& error, const std::string& workspace) {
    Annotator annotator{workspace};
    for (const Diagnostic& fault : error.diagnostics()) {
        // The other sources are "<stdin>" and options such as "--require".
        const bool in_file =
            fault.place.source && fault.place.source->name.find_first_of("<-") != 0;
        annotator.add(Severity::failure, in_file ? fault.place.source->name : "", fault.place,
                      "Bad input", fault.message + (fault.fix.empty() ? "" : "\n" + fault.fix));
    }
    return annotator.finish();
}

} // namespace gpuadvise::report
