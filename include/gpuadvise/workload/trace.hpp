#pragma once

#include "gpuadvise/core/json.hpp"
#include "gpuadvise/core/source.hpp"

#include <optional>
#include <string>
#include <vector>

namespace gpuadvise::workload {

/// How `gpuadvise trace` made a workload: the file's `traced` key.
struct Trace {
    /// A file whose code ran.
    struct File {
        std::string path; ///< relative to the workload. A stage's `at` names its last parts
        std::string fingerprint;
        Place place;
    };
    /// A param that the program was run at several values of.
    struct Size {
        std::string name;
        std::vector<double> values; ///< rising. The times in the file are those of the last
    };

    std::vector<std::string> command; ///< only `trace --refresh` ever runs it
    std::string directory = ".";      ///< in which it ran, relative to the workload
    std::string function;             ///< empty for the whole program
    std::vector<std::string> include; ///< installed packages that count as the user's code
    std::vector<File> sources;
    std::vector<Size> sizes; ///< at most two
    std::optional<double> time_limit;
    bool single_run = false;
    bool compiled = false; ///< the stages are a profiler's functions, which have no counts yet
    bool stopped = false;  ///< at the time limit, so the file holds only the start of the job

    double seconds = 0;   ///< measured, without start-up
    double start_up = 0;  ///< imports, compilation and other one-time costs
    double accounted = 1; ///< the share of `seconds` that is in known operations or on the host
    std::vector<std::string> notes; ///< sentences on what was not seen
    Place place;
    std::optional<json::Value> machine; ///< the CPU that ran it
};

} // namespace gpuadvise::workload
