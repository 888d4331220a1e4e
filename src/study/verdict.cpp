#include "gpuadvise/core/format.hpp"
#include "gpuadvise/study/answer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace gpuadvise::study {

std::string_view name_of(Verdict verdict) {
    constexpr std::array<std::string_view, 4> names{"gpu", "cpu-only", "too-close",
                                                    "vram-exceeded"};
    return names[static_cast<std::size_t>(verdict)];
}

std::string_view name_of(Bound bound) {
    constexpr std::array<std::string_view, 6> names{"compute",  "memory", "launch",
                                                    "transfer", "host",   "io"};
    return names[static_cast<std::size_t>(bound)];
}

Verdict verdict_for(const Interval& speedup, double min_speedup, bool fits) {
    if (!fits) {
        return Verdict::vram_exceeded;
    }
    if (speedup.low >= min_speedup) {
        return Verdict::gpu;
    }
    return speedup.high < min_speedup ? Verdict::cpu_only : Verdict::too_close;
}

std::string verdict_text(Verdict verdict, const Interval& speedup) {
    if (verdict == Verdict::cpu_only) {
        return "CPU-only";
    }
    if (verdict == Verdict::vram_exceeded) {
        return "VRAM exceeded, fall back to out-of-core";
    }
    const std::string low = format_number(speedup.low, 2);
    const std::string high = format_number(speedup.high, 2);
    const std::string range = (low == high ? low : low + "–" + high) + "x";
    return verdict == Verdict::gpu ? "GPU " + range : "Too close to call (" + range + ")";
}

double Result::cards_needed() const {
    return fits() || vram.usable_bytes <= 0
               ? 0
               : std::ceil(cards * vram.needed_bytes / vram.usable_bytes);
}

bool ranks_before(const Result& one, const Result& other) {
    const auto rank = [](const Result& result) {
        return std::tuple(result.impossible || result.refused, !result.fits(),
                          !result.cannot_tell.empty(), -result.speedup.mid);
    };
    return rank(one) < rank(other);
}

bool is_as_quick(const Result& one, const Result& best) {
    constexpr double slight = 1.03;
    return one.verdict == best.verdict && one.fits() && !one.impossible &&
           one.cannot_tell.empty() && one.gpu_seconds.mid <= slight * best.gpu_seconds.mid;
}

Bound bound_of(const model::Breakdown& breakdown) {
    // Start-up is a fixed cost of using the GPU at all, as launches are.
    const std::array parts{
        breakdown.compute,    breakdown.memory, breakdown.launch + breakdown.start_up,
        breakdown.transfer(), breakdown.host,   breakdown.io};
    return static_cast<Bound>(std::max_element(parts.begin(), parts.end()) - parts.begin());
}

} // namespace gpuadvise::study
