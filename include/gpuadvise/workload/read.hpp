#pragma once

#include "gpuadvise/workload/workload.hpp"

#include <string>
#include <string_view>

/// Each function throws an InputError that lists every independent fault it finds. Shapes and
/// names inside `code` are checked later, when the workload is planned.
namespace gpuadvise::workload {

/// Reads a file; "-" is standard input.
Workload read_file(const std::string& path);
Workload read_text(std::string text, std::string name = "workload.json");
Workload read_json(json::Value document);

/// "KEY=VALUE", where the value is JSON, or else text.
Setting parse_setting(std::string_view argument);
/// The workload with these keys changed, in order, and checked again. Its other members stay as
/// they are, edits included, except for what the file works out from a key that changed.
Workload with_settings(const Workload& workload, const Settings& settings);

} // namespace gpuadvise::workload
