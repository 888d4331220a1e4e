#include "gpuadvise/report/sweep.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "report/parts.hpp"
#include <utility>

namespace gpuadvise::cli {

namespace {

/// As one document, the data of a large sweep would take a hundred times the memory of its points.
void print_series_by_series(advice::Sweep& sweep, report::Format format) {
    const std::vector<advice::Series> all = std::exchange(sweep.series, {});
    const bool csv = format == report::Format::csv;
    constexpr std::string_view results = "\"results\": [";
    const std::string frame = json::write(report::sweep_json(sweep), 2);
    const std::size_t middle = frame.find(results) + results.size();
    print(csv ? "" : frame.substr(0, middle) + '\n');
    for (const advice::Series& series : all) {
        sweep.series = {series};
        const bool first = &series == all.data();
        if (csv) {
            const std::string rows =
                report::render(report::sweep_document(sweep, "", format), format);
            print(std::string_view(rows).substr(first ? 0 : rows.find('\n') + 1));
        } else {
            print((first ? "" : ",\n") +
                  std::string(trim(
                      json::write(report::sweep_json(sweep).find("results")->items.front(), 2))));
        }
    }
    print(csv ? "" : '\n' + std::string(trim(frame.substr(middle))) + '\n');
}

} // namespace

int run_sweep(CommandLine& line) {
    WorkloadOptions options;
    FormatOption format;
    std::vector<std::string> over;
    PlotOption plot;
    options.declare(line);
    options.declare_measured(line);
    line.option("--over", "KEY=VALUES", over,
                "A param, batch_size, iterations or workers, and its values; twice for a grid");
    format.declare(line);
    plot.declare(line, "Also draw the speed-up, break-even and the memory wall");
    line.note("VALUES is a range (1e3..1e8), a range with a number of values (1e3..1e8:50) or a "
              "list (1,2,4,8).");
    line.example("gpuadvise sweep job.json --over n=1e3..1e8");
    line.example("gpuadvise sweep job.json --over n=1e3..1e6 --over iterations=1,10,100");
    line.parse();
    plot.check();

    std::vector<advice::Axis> axes;
    axes.reserve(over.size());
    for (const std::string& argument : over) {
        axes.push_back(advice::parse_axis(argument));
    }
    const workload::Workload workload = options.load();
    advice::Sweep sweep = advice::sweep(workload, axes, options.catalog());
    if (!plot.path.empty()) {
        plot.write(report::sweep_svg(report::sweep_plot(sweep, report::job_title(workload))));
    }
    if (plot.path == "-") {
        return 0;
    }
    if (format.format() == report::Format::json || format.format() == report::Format::csv) {
        print_series_by_series(sweep, format.format());
    } else {
        print(report::sweep_document(sweep, report::job_title(workload), format.format()),
              format.format());
    }
    if (format.format() == report::Format::csv) {
        for (const std::string& warning : sweep.warnings) {
            print_message(warning);
        }
    }
    return 0;
}

} // namespace gpuadvise::cli
