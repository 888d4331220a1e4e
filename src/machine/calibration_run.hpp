#pragma once

#include "gpuadvise/probe/calibrate.hpp"
#include "machine/cuda.hpp"
#include "machine/host.hpp"

#include <optional>
#include <string_view>

namespace gpuadvise::probe {

/// What the steps of one calibration share.
struct CalibrationRun {
    static constexpr int cpu_steps = 6;
    static constexpr int gpu_steps = 5;
    static constexpr const char* source = "gpuadvise calibrate";

    CalibrationOptions options;
    LocalHost host;
    double window = 0;       ///< seconds for one timing
    double memory_limit = 0; ///< the most host memory to hold at once
    int steps = cpu_steps;
    int done = 0;
    bool busy = false;

    json::Value cpu;
    std::optional<json::Value> gpu;
    Calibration result;

    void begin(std::string_view step);
};

/// The cores behind a host's threads, which together did the arithmetic of `cores_worth`.
double real_cores(const LocalHost& host, double cores_worth);

/// Adds measured figures to `run.cpu`.
void calibrate_cpu(CalibrationRun& run);

/// Sets `run.gpu`, and adds the host's copy rates to `run.cpu`. Throws GpuError, and then has
/// changed neither.
void calibrate_gpu(CalibrationRun& run, const Card& card);

/// PTX for the kernels `nothing`, `triad`, `multiply_add_f32` and `multiply_add_f64`.
std::string calibration_ptx();
/// Of each thread in each round of a multiply-add kernel.
constexpr int operations_a_round = 1024;

} // namespace gpuadvise::probe
