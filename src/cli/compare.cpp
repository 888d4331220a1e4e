#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/report/sweep.hpp"

#include <algorithm>

namespace gpuadvise::cli {
namespace {

std::string file_stem(const std::string& path) {
    std::string stem = path.substr(path.find_last_of('/') + 1);
    if (stem.size() > 5 && stem.ends_with(".json")) {
        stem.resize(stem.size() - 5);
    }
    return stem;
}

/// The file's name, or its whole path where another version has the same name.
std::string version_name(const std::string& path, const std::vector<std::string>& paths) {
    return std::ranges::count(paths, file_stem(path), file_stem) > 1 ? path : file_stem(path);
}

} // namespace

int run_compare(CommandLine& line) {
    WorkloadOptions options;
    FormatOption format;
    std::vector<std::string> paths;
    std::string over;
    PlotOption plot;
    line.argument("FILE", paths, "Two or more versions of one job; gains are against the first");
    options.declare_without_file(line);
    options.anchors = true;
    line.option(
        "--over", "KEY=VALUES", over,
        "Where to look for a crossing, as in sweep; by default around the largest shared size");
    format.declare(line);
    plot.declare(line, "Also draw each version's GPU time");
    line.example("gpuadvise compare all-pairs.json hashed.json --over n=10..1e6");
    line.parse();
    plot.check();

    std::vector<advice::Version> versions;
    versions.reserve(paths.size());
    for (const std::string& path : paths) {
        versions.push_back({version_name(path, paths), options.load(path)});
    }
    const auto axis = over.empty() ? std::nullopt : std::optional(advice::parse_axis(over));
    const advice::Comparison comparison = advice::compare(versions, axis, options.catalog());
    if (!plot.path.empty()) {
        if (!comparison.axis) {
            throw InputError({}, "there is nothing to plot: the versions share no size",
                             "name a key with --over KEY=FROM..TO");
        }
        plot.write(report::sweep_svg(report::comparison_plot(comparison)));
    }
    if (plot.path == "-") {
        return 0;
    }
    if (format.format() == report::Format::json) {
        print_json(report::comparison_json(comparison));
    } else {
        print(report::comparison_document(comparison, format.format()), format.format());
    }
    if (format.format() == report::Format::csv) {
        for (const std::string& warning : comparison.warnings) {
            print_message(warning);
        }
    }
    return 0;
}

} // namespace gpuadvise::cli
