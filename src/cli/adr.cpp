#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/report/record.hpp"

#include "decision/draft.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include <algorithm>
#include <filesystem>

namespace gpuadvise::cli {
namespace {

/// `path`, given from the working folder, as the document at `document` must name it.
std::string path_from_document(const std::string& path, const std::string& document) {
    if (document == "-") {
        return path;
    }
    // The file itself may be a link, whose own folder is where its references start.
    std::error_code error;
    const std::filesystem::path file = std::filesystem::absolute(path, error);
    const std::filesystem::path folder = std::filesystem::relative(
        file.parent_path(), std::filesystem::absolute(document, error).parent_path(), error);
    return (error ? file : folder / file.filename()).lexically_normal().generic_string();
}

/// What the options changed goes into each marker, so that a refresh gives the same figures.
std::vector<std::string> marker_settings(const WorkloadOptions& options,
                                         const std::string& document) {
    const auto part = [&](const std::string& name) {
        return to_lower(name).ends_with(".json") ? path_from_document(name, document) : name;
    };
    std::vector<std::string> words;
    if (!options.cpu.empty()) {
        words.push_back("cpu=" + part(options.cpu));
    }
    if (!options.gpus.empty()) {
        std::string list;
        for (const std::string& gpu : options.gpus) {
            list += list.empty() ? "" : ",";
            list += trim(gpu).starts_with('{') ? gpu : json::write(json::string(part(gpu)));
        }
        words.push_back("gpu=" +
                        (options.gpus.size() == 1 ? part(options.gpus.front()) : "[" + list + "]"));
    }
    if (!options.measured.empty()) {
        words.push_back("measured=" + path_from_document(options.measured, document));
    }
    words.insert(words.end(), options.sets.begin(), options.sets.end());
    return words;
}

/// Of several versions, the record is about the one that is quickest on the GPU.
workload::Workload load_versions(const WorkloadOptions& options, std::vector<std::string>& paths,
                                 const profiles::Catalog& catalog) {
    if (paths.size() > 1 && options.measured.empty()) {
        const auto quickest = std::ranges::min_element(paths, {}, [&](const std::string& path) {
            return study::evaluate(options.load(path, Detection::refused), catalog,
                                   {.details = false})
                .results.front()
                .gpu_seconds.mid;
        });
        std::rotate(paths.begin(), quickest, quickest + 1);
    }
    workload::Workload workload = options.load(paths.front(), Detection::refused);
    for (std::size_t at = 1; at < paths.size(); ++at) {
        report::add_version(workload, {paths[at]}, options.settings());
    }
    return workload;
}

} // namespace

int run_adr(CommandLine& line) {
    WorkloadOptions options;
    std::string style = "nygard";
    std::string output = "-";
    bool force = false;
    std::vector<std::string> paths;
    line.argument("FILE", paths, "The workload file, or several GPU versions to choose between");
    options.declare_without_file(line);
    options.declare_measured(line);
    line.choice("--style", style, {"nygard", "madr"}, "The record's sections; madr is MADR 4");
    line.option("-o,--output", "FILE.md", output,
                "Write the record here, with its picture beside it");
    line.flag("--force", force, "Replace that file if it exists");
    line.example("gpuadvise adr fit.json -o docs/adr/0007-stay-on-the-cpu.md");
    line.parse();
    if (std::ranges::count(paths, "-") > 0 || options.measured == "-") {
        throw InputError({}, "a record's live blocks cannot refer to standard input",
                         "save the workload as a file");
    }
    if (const std::string folder = folder_of(output); !folder.empty()) {
        std::error_code error;
        if (!std::filesystem::is_directory(folder, error)) {
            throw InputError({}, "there is no folder " + in_quotes(folder), "create it first");
        }
    }

    const profiles::Catalog catalog = options.catalog(Detection::refused);
    const report::Record record =
        report::make_portable_record(load_versions(options, paths, catalog), catalog);
    std::vector<std::string> words = marker_settings(options, output);
    for (std::size_t at = paths.size(); at-- > 1;) {
        words.insert(words.begin(), path_from_document(paths[at], output));
    }
    std::string picture = std::filesystem::path(output).stem().string() + ".svg";
    std::ranges::replace(picture, '=', '-'); // in a marker that would be a setting
    const std::string draft = report::draft_record(
        record, style == "madr" ? report::AdrStyle::madr : report::AdrStyle::nygard,
        path_from_document(paths.front(), output), words, output == "-" ? "" : picture);
    report::Refreshed refreshed = report::refresh_document(draft, output, catalog);
    for (const report::PictureFile& drawn : refreshed.pictures) {
        check_replaceable(drawn.path, picture_rule(force));
    }
    write_output(output, std::move(refreshed.text), {.force = force});
    for (report::PictureFile& drawn : refreshed.pictures) {
        write_own_file(drawn.path, std::move(drawn.svg), picture_rule(force));
    }
    return 0;
}

} // namespace gpuadvise::cli
