#pragma once

#include "study/station.hpp"

namespace gpuadvise::study {

/// Of the version that `station` runs in batches of `batch`: on `gpu`, or without one on the CPU.
/// `rival` is as for Station::total_of_gpu.
Latency latency_of(Job& job, const Station& station, const Station& rival, const profiles::Gpu* gpu,
                   double batch);

} // namespace gpuadvise::study
