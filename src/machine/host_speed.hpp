#pragma once

#include "gpuadvise/core/json.hpp"

namespace gpuadvise::probe {

/// How fast one thread of this host interprets and dispatches: the clock at which the reference
/// core (`scalar_speed` 1) would do as well. Takes about 30 ms of CPU time, and ignores time that
/// other programs take.
double measure_call_rate();

/// Sets `scalar_speed` in a detected or calibrated `cpu` object, so that it gives `call_rate`.
void set_call_rate(json::Value& cpu, double call_rate);

} // namespace gpuadvise::probe
