#pragma once

#include "gpuadvise/study/answer.hpp"
#include "study/version.hpp"

#include <functional>

namespace gpuadvise::study {

/// How a job is made to fit a GPU's memory.
struct Fit {
    Layout layout;
    Vram vram;
    bool capped = false;
    bool exceeded = false; ///< the layout is then that of streaming
};

/// `asked` is the layout at the file's own batch size.
Fit fit_in_memory(const Setup& setup, const Layout& asked, const profiles::Gpu& gpu);

/// On the busiest card.
double needed_bytes(const Setup& setup, const Layout& layout);
/// What the GPU version keeps in host memory: all that it copies, and its host stages' arrays.
/// `cpu_peak` is that of one worker of the CPU version.
double bytes_on_host(const Version& gpu, double cpu_peak);

/// Of a batch of the given size; empty where the code does not work at that size.
using BatchMeasure = std::function<std::optional<double>(double batch)>;
/// The largest batch, up to `most`, whose measure is within `budget`; or 0.
double largest_batch_within(double most, double budget, const BatchMeasure& measure);

/// What a library keeps for itself in one worker, beside the plan's own peak.
double library_bytes(const Setup& setup, const plan::Plan& plan);

/// The pool that the runtime takes and keeps within; 0 where it has none.
double pool_bytes(const Setup& setup, const profiles::Gpu& gpu);

/// What ECC, the driver, the system and that pool leave, before contexts and other programs.
double memory_for_jobs(const Setup& setup, const profiles::Gpu& gpu);

} // namespace gpuadvise::study
