#pragma once

#include "study/details.hpp"

namespace gpuadvise::study {

/// The assumptions and warnings that come from the machine: its names, its memory, and how little
/// has been timed on its like.
void add_hardware_caveats(const Evaluation& evaluation, Result& result);

} // namespace gpuadvise::study
