#pragma once

#include "gpuadvise/workload/workload.hpp"

#include <string>
#include <vector>

/// Where the job that a script runs differs from the one that the workload describes.
namespace gpuadvise::emit {

/// The workload's file with only what a script reproduces: no hardware, workers or stated times.
json::Value document_as_run(const workload::Workload& workload);

/// Stands in `document_as_run` for code that was read from a file, which may change afterwards.
inline constexpr std::string_view digest_key = "code_digest";

/// Equal for two pieces of code just when they parse alike. Numbers and the prefixes of
/// libraries count only `with_numbers`.
std::string digest_of_code(const std::vector<expr::Statement>& code, bool with_numbers);

/// A sentence for each setting that a script does not reproduce.
std::vector<std::string> differences_of(const workload::Workload& workload);

} // namespace gpuadvise::emit
