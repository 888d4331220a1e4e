#pragma once

#include "emit/inputs.hpp"
#include "emit/stage_code.hpp"
#include "gpuadvise/core/error.hpp"

/// Which stages a script runs, in which loops, and on which inputs.
namespace gpuadvise::emit {

/// Throws InputError for a runtime that scripts do not have.
const Runtime& runtime_of(const workload::Name& name);

struct Input {
    ops::Tensor tensor;
    const workload::Array* declared = nullptr;
    bool operand = false; ///< it lies wherever it is read
};

/// The job for one side and one size of batch.
struct Pass {
    bool gpu = false;
    double batch = 1;
    Lines phases; ///< the entries of a Python dictionary
    std::vector<std::pair<std::string, Input>> inputs;
    std::set<std::string> made;
};

struct Stages {
    std::string python; ///< the stages' functions
    std::string cpp;    ///< the loops of the native ones
    Inputs inputs;
    double least_bytes = 0; ///< of the largest array that goes into or out of a stage on the CPU
    Lines left_out;
    Lines notes; ///< why
};

/// Fills in each pass. A stage that one of them cannot run is left out of all. Throws InputError
/// where no stage is left.
Stages write_stages(const workload::Workload& workload, std::span<Pass> passes);

} // namespace gpuadvise::emit
