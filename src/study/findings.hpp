#pragma once

#include "study/details.hpp"

/// What a result says about the stages' code.
namespace gpuadvise::study {

/// Figures that only the data could tell, and operations that are unknown or that a GPU refuses.
void add_findings(const Evaluation& evaluation, Result& result);

/// Splits each stage's time among the lines of its code. `result.stages` is already filled.
void add_lines(const Evaluation& evaluation, Result& result);

} // namespace gpuadvise::study
