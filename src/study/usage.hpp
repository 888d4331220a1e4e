#pragma once

#include "gpuadvise/workload/workload.hpp"

#include <string>
#include <vector>

/// How a workload's stages use names and libraries.
namespace gpuadvise::study {

/// The names that a stage writes and nothing reads after that: what the job is presumably for.
std::vector<std::string> unread_results(const workload::Workload& workload);

/// The declared arrays that no stage reads or writes.
std::vector<std::string> unused_arrays(const workload::Workload& workload);

/// The runtime whose spelling the code has. Code without a library's prefix reads as NumPy, and a
/// workload without code gives "".
std::string runtime_as_spelt(const workload::Workload& workload);

} // namespace gpuadvise::study
