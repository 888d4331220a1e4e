#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "core/files.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"
#include "decision/diff.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/record.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

namespace gpuadvise::cli {
namespace {

struct StaleFile {
    std::string path;
    std::string fresh;
    std::string diff; ///< empty for a picture
    std::string old;  ///< a document as it was read
};

std::string without_carriage_returns(std::string text) {
    std::erase(text, '\r');
    return text;
}

/// Works out every change before any is made, so that one bad file leaves all as they were.
class DocumentSurvey {
public:
    DocumentSurvey(profiles::Catalog catalog, bool filters)
        : catalog_(std::move(catalog)), filters_(filters) {}

    void add(const std::string& path) {
        const std::string bytes = read_bytes(path);
        report::Refreshed refreshed = report::refresh_document(bytes, path, catalog_);
        blocks_ += refreshed.blocks;
        for (report::PictureFile& picture : refreshed.pictures) {
            add_picture(std::move(picture));
        }
        if (refreshed.text != bytes || (path == "-" && filters_)) {
            std::string diff = report::unified_diff(bytes, refreshed.text, path);
            stale_.push_back({path, std::move(refreshed.text), std::move(diff), bytes});
        }
    }

    [[nodiscard]] const std::vector<StaleFile>& stale() const { return stale_; }
    [[nodiscard]] std::size_t blocks() const { return blocks_; }

private:
    void add_picture(report::PictureFile picture) {
        const auto [entry, is_new] = pictures_.emplace(picture.path, picture.svg);
        if (entry->second != picture.svg) {
            throw InputError({}, "two documents draw different plots as " + in_quotes(picture.path),
                             "name another file after 'plot' in one marker, such as other.svg");
        }
        std::error_code error;
        const std::string folder = folder_of(picture.path);
        if (!folder.empty() && !std::filesystem::is_directory(folder, error)) {
            throw InputError({}, "there is no folder for the plot " + in_quotes(picture.path),
                             "create it first");
        }
        // Git on Windows may have changed the line ends, which does not change the picture.
        if (is_new && (!std::filesystem::exists(picture.path, error) ||
                       without_carriage_returns(read_bytes(picture.path)) != picture.svg)) {
            stale_.push_back({std::move(picture.path), std::move(picture.svg), {}});
        }
    }

    profiles::Catalog catalog_;
    bool filters_; ///< standard input is copied to standard output, changed or not
    std::vector<StaleFile> stale_;
    std::map<std::string, std::string> pictures_;
    std::size_t blocks_ = 0;
};

/// Working out the blocks takes time, in which somebody may have saved the document.
void refuse_to_lose_work(const StaleFile& file, bool force) {
    if (file.path == "-") {
        return;
    }
    if (file.diff.empty()) {
        check_replaceable(file.path, picture_rule(force));
    } else if (read_bytes(file.path) != file.old) {
        throw InputError({},
                         in_quotes(file.path) +
                             " changed while it was being refreshed, so nothing was written",
                         "run the command again");
    }
}

void print_stale(const StaleFile& file) {
    print(file.diff.empty() ? "The picture " + printable(file.path) + " is missing or stale.\n"
                            : report::printable_lines(without_carriage_returns(file.diff)));
}

} // namespace

int run_doc(CommandLine& line) {
    std::vector<std::string> paths;
    bool check = false;
    CatalogOptions profiles;
    line.argument("FILE.md", paths,
                  "Markdown documents; - copies standard input to standard output");
    line.flag("--check", check, "Change nothing; print the diff and exit 1 if a block is stale");
    bool force = false;
    line.flag("--force", force, "Let a picture replace a file that gpuadvise did not draw");
    profiles.declare(line);
    line.note(
        "A block lies between the lines <!-- BEGIN_GPUADVISE workload.json KIND --> and\n"
        "<!-- END_GPUADVISE -->. KIND is one of `gpuadvise table`, a passage such as\n"
        "decision or causes, or report, plot, sweep or compare. Paths start at the document.");
    line.example("gpuadvise doc docs/adr/*.md");
    line.example("gpuadvise doc --check docs/adr/*.md");
    line.parse();

    DocumentSurvey survey(profiles.catalog(Detection::refused), !check);
    Faults faults;
    for (const std::string& path : paths) {
        faults.attempt([&] { survey.add(path); });
    }
    faults.throw_if_any();
    if (survey.blocks() == 0) {
        print_message("note: found no live blocks; `gpuadvise doc --help` shows their markers");
    }
    for (const StaleFile& file : survey.stale()) {
        if (!check) {
            refuse_to_lose_work(file, force);
        }
    }
    for (const StaleFile& file : survey.stale()) {
        if (check) {
            print_stale(file);
        } else {
            write_file(file.path, file.fresh);
            if (file.path != "-") {
                print_message("refreshed " + printable(file.path));
            }
        }
    }
    if (check && !survey.stale().empty()) {
        print_message(
            "Live blocks are stale. To refresh them, run `gpuadvise doc` without --check.");
        return 1;
    }
    return 0;
}

} // namespace gpuadvise::cli
