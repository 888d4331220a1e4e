#include "gpuadvise/probe/calibrate.hpp"

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "report/profiles.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace gpuadvise::cli {
namespace {

/// A bar that is redrawn on a terminal, and otherwise a line for each step.
class ProgressDisplay {
public:
    ProgressDisplay() = default;
    ProgressDisplay(const ProgressDisplay&) = delete;
    ProgressDisplay& operator=(const ProgressDisplay&) = delete;
    ~ProgressDisplay() { redraw(""); }

    void show(std::string_view step, double done) const {
        if (on_terminal_) {
            const std::string bar(static_cast<std::size_t>(done * 20), '#');
            redraw(fmt::format("[{:.<20}] measuring {}", bar, step));
        } else {
            print_message(fmt::format("[{:3.0f}%] measuring {}", 100 * done, step));
        }
    }

private:
    void redraw(const std::string& text) const {
        if (on_terminal_) {
            std::fputs(fmt::format("\r{:<60}\r", text).c_str(), stderr);
        }
    }

    bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
};

/// So that nobody waits for measurements that cannot be kept.
void check_destination(const std::string& path) {
    struct stat status {};
    const bool exists = ::stat(path.c_str(), &status) == 0;
    const std::string folder = folder_of(path).empty() ? "." : folder_of(path);
    if (path.empty() || (exists && S_ISDIR(status.st_mode)) ||
        ::access((exists ? path : folder).c_str(), W_OK) != 0) {
        throw InputError({}, "cannot write to " + in_quotes(path),
                         "give --out a file in a folder that exists and that you may write to");
    }
}

/// An interruption waits until the file is whole and in place.
void write_uninterrupted(const std::string& path, const std::string& text, const Overwrite& rule) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before);
    write_output(path, text, rule);
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

probe::Calibration calibrate_with_progress(probe::CalibrationOptions options) {
    const ProgressDisplay display;
    options.progress = [&](std::string_view step, double done) { display.show(step, done); };
    return probe::calibrate(options);
}

} // namespace

int run_calibrate(CommandLine& line) {
    std::string path = "machine.json";
    bool no_gpu = false;
    Overwrite rule{.kind = "by gpuadvise calibrate",
                   .released = "Measured by gpuadvise calibrate on "};
    probe::CalibrationOptions options;
    line.option("-o,--out", "FILE.json", path, "The profile to write; - is standard output");
    line.flag("--force", rule.force,
              "Replace a file that calibrate did not write, or that was edited");
    line.flag("--no-gpu", no_gpu, "Leave the GPU alone");
    line.flag("--quick", options.quick, "A rough trial, of a second or so");
    line.example("gpuadvise calibrate --out machine.json");
    line.example("gpuadvise job.json --cpu machine.json --gpu machine.json");
    line.parse();
    options.gpu = !no_gpu;
    if (path != "-") {
        check_destination(path);
        check_replaceable(path, rule);
    }

    const probe::Calibration calibration = calibrate_with_progress(options);
    const profiles::Catalog catalog;
    profiles::Cards parts{profiles::card_of(catalog.cpu(*calibration.profile.find("cpu")))};
    if (const json::Value* gpu = calibration.profile.find("gpu")) {
        parts.push_back(profiles::card_of(catalog.gpus(*gpu).front()));
    }
    json::Value file = calibration.profile;
    file.set("description",
             json::string(file.find("description")->string + "; " + std::string(blank_seal)));
    write_uninterrupted(path, json::write(file, 2) + '\n', rule);
    if (path != "-") {
        report::Document document = report::calibration_report(calibration, parts);
        document.add(report::Paragraph{"Wrote " + report::code(path) +
                                       ". Name it as a workload's " +
                                       (parts.size() > 1 ? "cpu and gpu." : "cpu.")});
        print(document, report::Format::text);
    }
    for (const std::string& warning : calibration.warnings) {
        print_message("warning: " + warning);
    }
    return 0;
}

} // namespace gpuadvise::cli
