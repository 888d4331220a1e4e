#pragma once

#include "gpuadvise/advice/check.hpp"

#include <string>
#include <vector>

/// The source files that a workload describes: those whose code a trace ran, and those under
/// `watch`.
namespace gpuadvise::advice {

/// A failure for each file that has changed, or else one pass. Empty if it has no such files.
std::vector<CheckFinding> source_findings(const workload::Workload& workload);

/// The bytes of a workload file with the present fingerprints under `watch`, and all else kept.
/// Throws InputError.
std::string with_watched_accepted(const std::string& path, std::string bytes);

} // namespace gpuadvise::advice
