#pragma once

#include "advice/changes.hpp"

/// Changes to a traced program, each of which names the lines to edit.
namespace gpuadvise::advice {

/// Offloading only the lines that pay, and waiting less often.
void propose_for_lines(const Trials& trials, Candidates& candidates);

/// ", above all fit.py:20 and fit.py:24": the lines with the most time in small kernels and
/// temporaries. Empty where the stages name no lines.
std::string lines_to_fuse(const Trials& trials);

} // namespace gpuadvise::advice
