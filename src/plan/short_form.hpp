#pragma once

#include "plan/plan.hpp"

/// The short form counts a Jacobian's arithmetic, and gives no code. Where code is needed, by an
/// eager library or by a script, a polynomial of as many operations stands in for it.
namespace gpuadvise::plan {

/// Whether this is the short form's first stage, whose code is not known.
bool is_jacobian(const workload::Workload& workload, const workload::Stage& stage);

/// The stand-in's kernels, for the counts in `whole` and a Jacobian of this type.
Kernels jacobian_kernels(const Kernel& whole, const Tensor& jacobian,
                         const profiles::Traits& traits, bool on_gpu);

/// The workload with the stand-in as the code of that stage, unless it would be too long.
workload::Workload with_jacobian_code(workload::Workload workload);

} // namespace gpuadvise::plan
