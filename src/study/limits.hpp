#pragma once

#include "gpuadvise/core/interval.hpp"

#include <optional>

/// A time against a deadline or a latency budget.
namespace gpuadvise::study {

/// Only a whole interval meets a limit. Without a limit, any does.
inline bool meets(const std::optional<double>& limit, const Interval& seconds) {
    return !limit || seconds.high <= *limit;
}

inline bool misses(double limit, const Interval& seconds) {
    return seconds.low > limit;
}

inline const char* against_limit(double limit, const Interval& seconds) {
    return meets(limit, seconds) ? "meets" : (misses(limit, seconds) ? "misses" : "may miss");
}

} // namespace gpuadvise::study
