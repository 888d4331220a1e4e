#pragma once

#include "gpuadvise/model/time.hpp"
#include "gpuadvise/profiles/hardware.hpp"
#include "profiles/runtime.hpp"

#include <array>

namespace gpuadvise::model {

/// How far each factor may be off on one machine under one runtime.
class Spreads {
public:
    /// Without a GPU, only the CPU's factors are of use.
    Spreads(const profiles::Cpu& cpu, const profiles::Gpu* gpu, const profiles::Runtime& anywhere);

    /// `widened` is a further, independent spread.
    void add(Time& time, Factor factor, double seconds, double widened = 1) const;

private:
    std::array<double, factor_count> spreads_{};
};

/// Two independent spreads as one: their logarithms add in quadrature.
double combined(double a, double b);

/// The share of a working set that a cache misses. It rises smoothly, as real caches are neither
/// fully associative nor empty at the start.
inline double miss_share(double bytes, double capacity) {
    const double ratio = capacity / (bytes > 1 ? bytes : 1);
    return 1 / (1 + ratio * ratio * ratio);
}

/// One worker's part of the CPU, under one runtime.
struct Host {
    const profiles::Cpu& cpu;
    const profiles::Runtime& runtime;
    const profiles::Traits& traits;
    const Spreads& spreads;
    double threads = 1; ///< of this worker
    double workers = 1; ///< that are busy at the same time
};

/// The threads that run one kernel, beside those of the other workers.
struct Team {
    Team(const Host& host, double wanted_threads);

    double threads = 1;
    double cores = 1;    ///< what they are worth in performance cores
    double physical = 1; ///< cores that they occupy, each with its own caches
    double clock = 0;
};

/// Seconds for a byte of a STREAM triad over `footprint` bytes, through the cache levels.
double byte_time(const Host& host, const Team& team, double footprint);
/// Seconds for a load from an unpredictable place in a table, beyond a hit in L2.
double miss_latency(const Host& host, const Team& team, double table_bytes);
double dram_rate(const Host& host, const Team& team);
/// Cycles a second of interpreter and driver code, in those of the reference core.
double call_rate(const Host& host);

/// A GPU, and the host that drives it.
struct Device {
    const Host& host;
    const profiles::Gpu& gpu;
    const profiles::Link& link;
};

} // namespace gpuadvise::model
