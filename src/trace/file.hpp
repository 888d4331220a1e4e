#pragma once

#include "gpuadvise/core/json.hpp"
#include "gpuadvise/workload/trace.hpp"

#include <optional>
#include <string>

/// The workload file that a trace writes, and what it keeps of the one before.
namespace gpuadvise::trace {

/// The earlier trace at `path`; empty if there is no file. Throws InputError, unless `force` is
/// given, for a file that no trace wrote; and for a place that cannot be written to.
std::optional<json::Value> earlier_trace(const std::string& path, bool force);

/// Whether what the trace wrote in the stages has been changed since.
bool was_edited(const json::Value& document);

/// A draft with the rest of what the file holds: the command, the sources and this machine. Its
/// paths are relative to `folder`. A draft's `least_time`, the seconds at the least of its sizes,
/// checks how its times grow.
json::Value completed(json::Value draft, const workload::Trace& how, const std::string& folder);

/// The text of the file. It keeps the keys, stages and comments that the user added to `earlier`,
/// and those of its figures that the new ones differ from only by noise.
std::string file_text(json::Value document, const std::optional<json::Value>& earlier);

} // namespace gpuadvise::trace
