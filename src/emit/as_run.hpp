#pragma once

#include "gpuadvise/workload/workload.hpp"

#include <string>
#include <vector>

/// Where the job that a script runs differs from the one that the workload describes.
namespace gpuadvise::probe {

/// The workload's file with only what a script reproduces: no hardware, workers or stated times.
json::Value document_as_run(const workload::Workload& workload);

/// A sentence for each setting that a script does not reproduce.
std::vector<std::string> differences_of(const workload::Workload& workload);

/// Whether this is the short form's first stage, whose code is not known.
bool is_jacobian(const workload::Workload& workload, const workload::Stage& stage);

/// The workload with made-up code, of the same arithmetic, for the short form's first stage.
workload::Workload with_jacobian_code(workload::Workload workload);

} // namespace gpuadvise::probe
