#pragma once

#include "gpuadvise/profiles/catalog.hpp"
#include "gpuadvise/study/answer.hpp"
#include "gpuadvise/workload/workload.hpp"

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// One workload over a range of sizes: from what size the GPU pays, and up to what size it fits.
namespace gpuadvise::advice {

struct Axis {
    std::string key; ///< as `--set` takes it: a param, "batch_size", "iterations", "workers"
    std::vector<double> values; ///< rising
    bool whole = true;          ///< only whole values are tried between them
    bool logarithmic = true;    ///< how a chart should space them
    Place place;
};

/// "n=1e3..1e8", "n=1..9:5" (five values) or "n=10,20,50". A range that spans a factor of ten is
/// spaced geometrically; `points` is its default number of values, and 0 picks round ones.
/// Throws InputError.
Axis parse_axis(std::string_view argument, std::size_t points = 0);

struct SweepPoint {
    double value = 0;
    study::Verdict verdict = study::Verdict::too_close;
    Interval speedup;
    Interval cpu_seconds;
    Interval gpu_seconds;
    study::Bound bound = study::Bound::compute;
    double needed_bytes = 0;
    double usable_bytes = 0;
    bool batch_capped = false;
};

/// One GPU along the first axis. Thresholds are searched for between the points.
struct Series {
    std::shared_ptr<const profiles::Cpu> cpu;
    std::shared_ptr<const profiles::Gpu> gpu;
    std::optional<double> second;   ///< in a grid, the value on the second axis
    std::vector<SweepPoint> points; ///< rising; values without an answer are left out

    /// The value from which `speedup.mid` stays above 1 for as long as the job fits: the first
    /// value where it always is, and empty where it does not end above 1.
    std::optional<double> break_even;
    std::optional<double> break_even_low;  ///< the same for `speedup.high`
    std::optional<double> break_even_high; ///< the same for `speedup.low`
    /// The largest value in the range that fits, or empty where none does.
    std::optional<double> largest_fit;
    /// Where the first value does not fit, as on a small `gpu.memory`: the first that does.
    std::optional<double> smallest_fit;
    bool memory_wall = false;          ///< a larger value in the range does not fit
    std::optional<SweepPoint> at_wall; ///< at `largest_fit`, where that lies between two points
    bool impossible = false;           ///< no machine has this CPU with this GPU
};

struct Sweep {
    Axis axis;
    std::optional<Axis> second;
    double min_speedup = 1.2;
    /// Never empty. Each GPU's series stand together, the GPU with the best speed-up first.
    std::vector<Series> series;
    std::vector<std::string> warnings; ///< values that were skipped and why; skipped GPUs
};

/// Over one axis, or two for a grid. Throws InputError where no value has an answer.
Sweep sweep(const workload::Workload& workload, const std::vector<Axis>& axes,
            const profiles::Catalog& catalog);

} // namespace gpuadvise::advice
