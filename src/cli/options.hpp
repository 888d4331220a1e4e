#pragma once

#include "cli/command_line.hpp"
#include "gpuadvise/profiles/catalog.hpp"
#include "gpuadvise/report/render.hpp"
#include "gpuadvise/workload/workload.hpp"

#include "core/files.hpp"
#include <cstdint>
#include <string>
#include <vector>

/// Options that several commands share.
namespace gpuadvise::cli {

/// Whether a catalog may look at this machine. Output that must be the same everywhere may not.
enum class Detection : std::uint8_t { allowed, refused };

/// `--profiles DIR`.
struct CatalogOptions {
    std::vector<std::string> folders;

    void declare(CommandLine& line);
    [[nodiscard]] profiles::Catalog catalog(Detection detection = Detection::allowed) const;
};

/// FILE, `--cpu`, `--gpu`, `--set` and `--profiles`.
struct WorkloadOptions {
    std::string file;
    std::string cpu;
    std::vector<std::string> gpus;
    std::vector<std::string> sets;
    std::string measured;
    bool anchors = false;
    CatalogOptions profiles;

    void declare(CommandLine& line);
    void declare_without_file(CommandLine& line); ///< for a command that takes several files
    /// `--measured`. `load` then anchors on that, or on the measurement that the file names.
    void declare_measured(CommandLine& line);

    /// `--cpu` and `--gpu`, then each `--set` in order.
    [[nodiscard]] workload::Settings settings() const;
    /// The file with the settings applied.
    [[nodiscard]] workload::Workload load() const { return load(file); }
    [[nodiscard]] workload::Workload load(const std::string& path,
                                          Detection detection = Detection::allowed) const;
    [[nodiscard]] profiles::Catalog catalog(Detection detection = Detection::allowed) const {
        return profiles.catalog(detection);
    }
};

/// `--format`.
struct FormatOption {
    std::string name;

    /// The first is the default. A command may add names of its own, and then looks at `name`.
    void declare(CommandLine& line,
                 std::vector<std::string> names = {"text", "markdown", "json", "csv", "html"});
    [[nodiscard]] report::Format format() const; ///< text for a name that is not a Format
};

/// Which files a picture may replace.
Overwrite picture_rule(bool force);

/// `--plot FILE.svg`.
struct PlotOption {
    std::string path; ///< empty for no picture; "-" prints the picture in place of the report

    bool force = false;

    void declare(CommandLine& line, const std::string& help);
    /// Refuses a name that does not end in .svg, and a file that is not ours to replace.
    void check() const;
    void write(std::string svg) const;
};

} // namespace gpuadvise::cli
