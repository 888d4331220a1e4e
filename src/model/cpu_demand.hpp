#pragma once

#include "model/machine.hpp"
#include "ops/work.hpp"

namespace gpuadvise::model {

/// What a kernel asks of the cores, before threads share it.
struct CpuDemand {
    double cycles = 0; ///< that threads share
    double serial_cycles = 0;
    double unit_seconds = 0; ///< on a matrix unit, however many threads feed it
    double threads = 1;      ///< that the library would use, given enough
    double passes = 1;       ///< over its bytes
    double regions = 1;      ///< times that it wakes the threads
};

CpuDemand cpu_demand(const plan::Kernel& kernel, const Host& host);

bool uses_blas(plan::Kind kind);

/// One worker's share of the matrix units' peak; 0 where this kernel does not run on them.
double matrix_peak(const plan::Kernel& kernel, const Host& host);

/// One core's peak, in the kernel's type.
double flops_per_cycle(const plan::Kernel& kernel, const Host& host);

} // namespace gpuadvise::model
