#include "gpuadvise/report/check.hpp"

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"

#include "core/files.hpp"
#include "decision/sources.hpp"
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <set>

namespace gpuadvise::cli {
namespace {

struct CheckRequest {
    WorkloadOptions workloads;
    std::vector<std::string> paths;
    std::vector<std::string> requirements;
    std::string compare_to;
    bool warn = false;
    bool accept = false;
    bool search = false;
};

/// Whether a file is a workload with something for the gate to guard. One that is named like a
/// decision counts even if it cannot be read, so that breaking it does not open the gate.
bool holds_a_decision(const std::string& path) {
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
        return false;
    }
    json::Value file;
    Faults ignored;
    if (!ignored.attempt([&] { file = parse_json(read_source(path), ignored); })) {
        return path.ends_with("decision.json");
    }
    const auto has = [&](std::string_view key) { return file.find(key) != nullptr; };
    return (has("stages") || has("jacobian") || path.ends_with("decision.json")) &&
           !has("results") && (has("decision") || has("revisit") || has("watch"));
}

void accept_watched(const std::string& path) {
    const std::string bytes = read_bytes(path);
    if (const std::string accepted = advice::with_watched_accepted(path, bytes);
        accepted != bytes) {
        replace_file(path, accepted);
        print_message("recorded the watched files' fingerprints in " + printable(path));
    }
}

bool checks_nothing(const report::CheckedFile& file) {
    return std::ranges::all_of(file.findings, [](const advice::CheckFinding& finding) {
        return finding.subject == advice::CheckFinding::Subject::caveat;
    });
}

std::string github_variable(const char* name) {
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing sets any
    return value != nullptr ? value : "";
}

/// Other steps' tools write to the same file, so it is added to and never replaced.
void append_step_summary(const std::string& markdown) {
    const std::string path = github_variable("GITHUB_STEP_SUMMARY");
    if (path.empty()) {
        return;
    }
    std::FILE* file = std::fopen(path.c_str(), "a");
    const bool written = file != nullptr && std::fputs((markdown + '\n').c_str(), file) >= 0;
    if (file == nullptr || std::fclose(file) != 0 || !written) {
        throw OutputError("cannot write the step summary " + in_quotes(path));
    }
}

void compare_with_earlier(std::vector<report::CheckedFile>& files, const std::string& path) {
    const json::Value earlier = json::parse(read_source(path));
    const json::Value* entries = earlier.find("files");
    if (files.size() > 1 && entries == nullptr) {
        throw InputError({}, in_quotes(path) + " cannot be the earlier answer for several files",
                         "save one for all with: gpuadvise check FILE... --format json");
    }
    for (report::CheckedFile& file : files) {
        file.moved = report::movements_since(earlier, file, files.size() == 1);
    }
}

std::vector<report::CheckedFile> check_files(const CheckRequest& request) {
    std::vector<expr::Expression> requirements;
    for (const std::string& text : request.requirements) {
        const auto source = make_source("--require", text);
        requirements.push_back(
            expr::parse_condition(source->text, {source, 0, source->text.size()}));
    }
    const profiles::Catalog catalog = request.workloads.catalog(Detection::refused);
    std::vector<report::CheckedFile> files;
    Faults faults;
    for (const std::string& path : request.paths) {
        faults.attempt([&] {
            if (request.accept) {
                accept_watched(path);
            }
            report::Record record = report::make_portable_record(
                request.workloads.load(path, Detection::refused), catalog);
            std::vector<advice::CheckFinding> findings = advice::check_decision(
                record.workload, record.answer, record.decided, requirements, catalog);
            for (advice::CheckFinding& finding : findings) {
                finding.severity =
                    std::min(finding.severity,
                             request.warn ? advice::Severity::warning : advice::Severity::failure);
            }
            files.push_back({path, std::move(record), std::move(findings)});
        });
    }
    faults.throw_if_any();
    if (!request.compare_to.empty()) {
        compare_with_earlier(files, request.compare_to);
    } else if (std::ranges::all_of(files, checks_nothing)) {
        throw InputError(
            {}, "there is nothing to check, so this gate could never fail",
            R"(add "decision", "revisit" or "watch" to the workload, or pass --require)");
    }
    return files;
}

void print_checked(const std::vector<report::CheckedFile>& files, const FormatOption& format) {
    if (format.name == "github") {
        print(report::check_annotations(files, github_variable("GITHUB_WORKSPACE")));
        append_step_summary(report::to_markdown(report::check_document(files)));
    } else if (format.name == "junit") {
        print(report::check_junit(files));
    } else if (format.format() == report::Format::json) {
        print_json(report::check_json(files));
    } else {
        print(report::check_document(files), format.format());
    }
}

} // namespace

int run_check(CommandLine& line) {
    CheckRequest request;
    FormatOption format;
    line.argument("FILE", request.paths, "Workload files with a decision or revisit conditions");
    line.option("--require", "EXPR", request.requirements,
                "Also fail unless this holds on every GPU; repeatable");
    line.flag("--warn", request.warn, "Report, but do not fail; bad input still exits 2");
    line.option("--compare-to", "OLD.json", request.compare_to,
                "Show what moved since this answer, saved with --format json");
    line.flag("--accept", request.accept,
              "First record the present state of the files under \"watch\"");
    line.flag("--search", request.search, "Pass over files that hold no decision, as a hook must");
    format.declare(line, {"text", "github", "junit", "markdown", "json"});
    request.workloads.declare_without_file(line);
    request.workloads.declare_measured(line);
    line.note("Exit status 1: the revisit conditions are met, the verdict is clearly against the\n"
              "file's decision, its code has changed, or a requirement does not hold. A "
              "close\ncall only warns.");
    line.example("gpuadvise check fit.json");
    line.example("gpuadvise check blur.json --require 'speedup.low >= 2' --format github");
    line.parse();
    if (request.accept && std::ranges::count(request.paths, "-") > 0) {
        throw InputError({}, "--accept writes into the workload, which cannot be standard input");
    }
    if (request.search) {
        std::set<std::string> seen;
        std::erase_if(request.paths, [&](const std::string& path) {
            return !seen.insert(path).second || !holds_a_decision(path);
        });
        if (request.paths.empty()) {
            return 0;
        }
    }

    std::vector<report::CheckedFile> files;
    try {
        files = check_files(request);
    } catch (const InputError& error) {
        if (format.name == "github") {
            print(report::error_annotations(error, github_variable("GITHUB_WORKSPACE")));
        }
        throw;
    }
    print_checked(files, format);
    const auto failed = [](const report::CheckedFile& file) {
        return advice::worst_of(file.findings) == advice::Severity::failure;
    };
    return std::any_of(files.begin(), files.end(), failed) ? 1 : 0;
}

} // namespace gpuadvise::cli
