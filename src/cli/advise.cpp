#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "decision/sources.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/answer.hpp"
#include "gpuadvise/report/plots.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include "report/market.hpp"
#include "report/parts.hpp"

namespace gpuadvise::cli {
namespace {

/// Seeking remedies takes many evaluations, so it is done only for the GPUs whose remedies show.
std::size_t results_to_advise_on(std::size_t results, report::Format format, bool full) {
    constexpr std::size_t short_list = 10;
    const bool has_room = full || format != report::Format::text;
    return format == report::Format::json || (has_room && results <= short_list) ? results : 1;
}

void print_findings(const report::Findings& findings, report::Format format, bool full) {
    using report::Extent;
    using report::Format;
    if (format == Format::json) {
        print_json(report::answer_json(findings));
    } else if (format == Format::csv) {
        print(report::to_csv(report::answer_table(findings)));
        for (const std::string& warning : report::warnings_of(findings.answer)) {
            print_message("warning: " + warning);
        }
    } else if (format == Format::html) {
        print(report::answer_document(findings, Extent::illustrated), format);
    } else {
        const bool on_screen = format == Format::text && !full;
        print(report::answer_document(findings, on_screen ? Extent::screen : Extent::full), format);
    }
}

} // namespace

int run_advise(CommandLine& line) {
    WorkloadOptions options;
    FormatOption format;
    PlotOption plot;
    bool full = false;
    bool explain = false;
    options.declare(line);
    options.declare_measured(line);
    format.declare(line);
    plot.declare(line,
                 "Also draw the time breakdown and the roofline; for a cloud, cost against time");
    line.flag("--full", full, "Show every GPU, stage, remedy and assumption, not one screenful");
    line.flag("--explain", explain, "Also show each formula with its numbers and sources");
    line.example("gpuadvise job.json");
    line.example("gpuadvise job.json --gpu \"RTX 4090\" --gpu \"H100 SXM5\" --set precision=fp32");
    line.example("gpuadvise job.json --cpu c7i.8xlarge --gpu aws --set deadline=10min");
    line.example("gpuadvise job.json --format html > report.html");
    line.parse();
    plot.check();

    report::Findings findings{options.load()};
    const profiles::Catalog catalog = options.catalog();
    findings.answer = study::evaluate(findings.workload, catalog, {.explain = explain});
    if (const auto& measurement = findings.workload.measurement) {
        findings.unanchored = study::evaluate(*measurement->workload, catalog).results.front();
    }
    for (const advice::CheckFinding& source : advice::source_findings(findings.workload)) {
        if (source.severity == advice::Severity::failure) {
            findings.answer.warnings.push_back(source.text);
        }
    }
    const std::vector<study::Result>& results = findings.answer.results;
    // Each takes 7 kB on its way out, and a run is to stay under 1 GiB.
    constexpr std::size_t most_stage_entries = 50'000;
    if (format.format() == report::Format::json &&
        results.size() * findings.workload.stages.size() > most_stage_entries) {
        throw InputError(
            {}, "as JSON, stages times GPUs has a limit of " + format_count(most_stage_entries),
            "name fewer GPUs, or ask for --format csv");
    }
    findings.decided = advice::evaluate_decision(findings.workload, findings.answer, catalog);
    findings.runtimes = report::runtimes_of(findings.workload, catalog);
    full = full || explain;
    for (std::size_t i = 0; i < results_to_advise_on(results.size(), format.format(), full); ++i) {
        findings.advice.push_back(advice::advise(findings.workload, results[i], catalog));
    }

    if (!plot.path.empty()) {
        const std::string title = report::job_title(findings.workload);
        plot.write(findings.answer.market ? report::market_svg(*findings.answer.market, title)
                                          : report::overview_svg(results.front(), title));
    }
    if (plot.path != "-") {
        print_findings(findings, format.format(), full);
    }
    return 0;
}

} // namespace gpuadvise::cli
