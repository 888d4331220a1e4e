#pragma once

#include "gpuadvise/workload/workload.hpp"

#include <optional>
#include <string_view>
#include <vector>

/// The keys that tie a workload to what it was made from: `timed_at`, `measured` and `watch`.
namespace gpuadvise::workload {

/// Each throws InputError, naming `key`. `what` is such as "a workload file".
FileReference read_path(const json::Value& value, std::string_view key, std::string_view what);
Settings read_settings(const json::Value& value, std::string_view key);
std::vector<WatchedFile> read_watched(const json::Value& value, std::string_view key);

/// The file that `measured` names. Reading a workload does not open it.
std::optional<FileReference> named_measurement(const Workload& workload);

/// The sizes at which the stated times were taken; none where the file does not say.
Settings timed_at(const Workload& workload);

} // namespace gpuadvise::workload
