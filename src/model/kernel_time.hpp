#pragma once

#include "model/machine.hpp"
#include "model/sheet.hpp"
#include "plan/kernels.hpp"

/// The roofline of one kernel, on either side.
namespace gpuadvise::model {

/// Where a kernel runs within its job.
struct Surroundings {
    double working_set = 0; ///< bytes touched between two uses of an input
    double temporaries = 0; ///< the most that its stage holds at once
    bool compiled_loop = false;
    double routines = 0; ///< different ones that run between two uses of each
};

struct KernelTime {
    double overhead = 0;   ///< CPU: waking threads. GPU: starting and draining the kernel
    double arithmetic = 0; ///< these two are shares of one roofline time, so they add
    double memory = 0;
    double faults = 0;
    double launches = 0;
    double peak_flops = 0; ///< the roof over it
    double bandwidth = 0;
};

KernelTime cpu_kernel_time(const plan::Kernel& kernel, const Host& host, const Surroundings& around,
                           const Sheet& sheet);
KernelTime gpu_kernel_time(const plan::Kernel& kernel, const Device& device,
                           const Surroundings& around, const Sheet& sheet);

/// Whether any timing on the library's platform covers this kind of kernel.
bool is_timed_on(const profiles::GpuLibrary& library, plan::Kind kind);
/// As a platform's `timed` spells it.
std::string_view name_of(plan::Kind kind);

/// How far the job's library calls have pushed each other's code out of the core, from 0 to 1.
double cold_share(const Host& host, const Surroundings& around);
/// Whether a tuned library routine does the work, rather than a plain loop.
bool is_library(plan::Kind kind);
/// Cycles that a call of this kind costs beyond a plain operator.
double extra_call_cycles(const plan::Kernel& kernel, const profiles::Library& library);
/// The cost of all its functions: CPU cycles or GPU instructions. `adjusted` maps one's cost.
template <typename Adjust>
double function_cost(const plan::Kernel& kernel, const profiles::Library& library,
                     const Adjust& adjusted) {
    const bool wide = kernel.is_wide();
    double total = 0;
    for (std::size_t function = 0; function < profiles::function_count; ++function) {
        if (kernel.evaluations[function] > 0) {
            total += kernel.evaluations[function] *
                     adjusted((wide ? library.fp64 : library.fp32)[function]);
        }
    }
    return total;
}

} // namespace gpuadvise::model
