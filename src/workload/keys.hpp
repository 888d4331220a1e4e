#pragma once

#include <array>
#include <string_view>

/// Every key and keyword of the workload format, in its usual spelling. The reader, `--set` and
/// the schema all take them from here. Keywords are in the order of their enums.
namespace gpuadvise::workload::keys {

template <typename... Text> constexpr auto words(const Text&... text) {
    return std::array<std::string_view, sizeof...(Text)>{static_cast<const char*>(text)...};
}

inline constexpr auto top =
    words("$schema", "version", "name", "description", "params", "precision", "cpu", "gpu",
          "runtime", "fuse", "threads", "workers", "jacobian", "flops_per_entry", "arrays",
          "stages", "outputs", "iterations", "loop", "items", "batch_size", "transfer", "sync_time",
          "cpu_time", "kernel_speedup", "cold_start", "min_speedup", "reserve", "fixed", "decision",
          "scenarios", "baselines", "revisit", "price_per_hour", "currency", "timed_at", "measured",
          "watch", "traced", "price_list", "runs_per_month", "port_cost", "service_months",
          "price_per_kwh", "deadline", "latency_budget");
inline constexpr auto price_list =
    words("prices", "currency", "region", "date", "version", "description");
inline constexpr auto stage = words(
    "name", "description", "code", "flops", "bytes", "parallelism", "kernels", "reads", "writes",
    "cpu_time", "gpu_time", "kernel_speedup", "io", "on", "runtime", "repeat", "each", "vectorised",
    "skip", "trips", "share", "loops", "at", "source", "python_time", "holds");
inline constexpr auto array = words("shape", "dtype", "nonzeros", "pattern", "fill");
inline constexpr auto code_file = words("file", "function");
inline constexpr auto io = words("bytes", "source");
inline constexpr auto transfer = words("pattern", "pinned", "overlap", "count_pinning");
inline constexpr auto sides = words("cpu", "gpu");
inline constexpr auto decision = words("choice", "gpu", "reason", "until");
inline constexpr auto scenario = words("name", "note", "workload", "set", "sum");
inline constexpr auto baseline = words("name", "seconds", "items_per_second", "workload");
inline constexpr auto condition = words("name", "workload", "when");
inline constexpr auto revisit = words("any", "all");

inline constexpr auto precisions = words("fp64", "fp32", "fp16", "bf16");
inline constexpr auto dtypes =
    words("fp64", "fp32", "fp16", "bf16", "complex", "complex64", "complex128", "int64", "int32",
          "int16", "int8", "uint64", "uint32", "uint16", "uint8", "bool");
inline constexpr auto patterns = words("resident", "once", "per-batch", "per-iteration");
inline constexpr auto loops = words("host", "compiled");
inline constexpr auto fills = words("uniform", "spd", "index");
inline constexpr auto sparsities = words("banded", "random");
inline constexpr auto eaches = words("iteration", "batch", "job");
inline constexpr auto places = words("gpu", "host");
inline constexpr auto choices = words("cpu-only", "gpu");

inline constexpr auto short_form_arrays = words("data", "theta", "r", "J");
inline constexpr auto short_form_stages = words("jacobian", "step");

} // namespace gpuadvise::workload::keys
