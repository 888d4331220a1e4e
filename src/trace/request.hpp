#pragma once

#include "gpuadvise/core/json.hpp"
#include "gpuadvise/workload/trace.hpp"
#include "trace/process.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

/// `gpuadvise trace`: runs a program, and describes it as a workload.
namespace gpuadvise::trace {

struct Request {
    /// The command and how to run it. Here `directory` is ready to open.
    workload::Trace how;
    bool output_to_errors = false;               ///< the program's output, so that ours stays apart
    std::function<void(const std::string&)> say; ///< progress, a line at a time
};

/// The runs of one request. It counts them aloud, and shows the output of only the first.
class Runs {
public:
    Runs(const Request& request, const Scratch& scratch, std::size_t count);

    /// Throws InputError if the program fails. `doing` is such as "tracing".
    Ending run(const std::string& doing, std::vector<std::string> words,
               std::optional<double> time_limit);

private:
    const Request* request_;
    const Scratch* scratch_;
    std::size_t count_;
    std::size_t done_ = 0;
};

/// Where a Python command line has its parts.
struct PythonCommand {
    std::vector<std::string> interpreter; ///< with any launcher before it, and its own options
    bool is_module = false;
    std::vector<std::string> program; ///< the script or the module, and its arguments
};

/// Empty for a program that is not Python's. Throws InputError for one that cannot be traced.
std::optional<PythonCommand> as_python(const std::vector<std::string>& command,
                                       const std::string& directory);

/// The command as a shell would take it.
std::string shell_text(const std::vector<std::string>& words);
/// The same command without absolute paths: they become relative to `directory`, in which it runs.
std::vector<std::string> portable(std::vector<std::string> command, const std::string& directory);

/// Each gives a draft: a workload's `runtime`, `params`, `arrays`, `stages` and `outputs`, and
/// under `traced` what was measured, with `sources` as a list of paths. Each throws InputError.
json::Value trace_python(const Request& request, const PythonCommand& command);
json::Value trace_compiled(const Request& request);

} // namespace gpuadvise::trace
