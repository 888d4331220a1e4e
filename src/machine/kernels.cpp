#include "machine/kernels.hpp"

#include <cstdint>
#include <initializer_list>
#include <thread>

// Only Highway's headers are used. Its library, which holds the run-time dispatch, times the clock
// as it loads, and would add 5 ms to every start.
#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL)
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define HWY_COMPILE_ONLY_STATIC
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpuadvise::probe::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;

/// Enough sums to hide the latency of every unit, and few enough to stay in registers.
constexpr std::size_t chains = HWY_ARCH_X86 ? 12 : 20;

double multiply_add(std::size_t rounds) {
    const Doubles tag;
    volatile double unknown = 1e-9; // so that the compiler can work nothing out
    const auto factor = hn::Set(tag, unknown);
    const auto other = hn::Set(tag, unknown);
    hn::Vec<Doubles> sums[chains];
#pragma GCC unroll 20
    for (auto& sum : sums) {
        sum = hn::Set(tag, unknown);
    }
    for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 20
        for (auto& sum : sums) {
            // Arm's instruction overwrites the addend. On x86 this form keeps the product from
            // being hoisted where there is no fused instruction.
            sum = HWY_ARCH_X86 ? hn::MulAdd(sum, factor, other) : hn::MulAdd(factor, other, sum);
        }
    }
    auto total = factor;
#pragma GCC unroll 20
    for (const auto& sum : sums) {
        total = hn::Add(total, sum);
    }
    unknown = hn::GetLane(total);
    return static_cast<double>(2 * chains * hn::Lanes(tag) * rounds);
}

void triad(double* a, const double* b, const double* c, std::size_t count, std::size_t rounds) {
    const Doubles tag;
    const auto scale = hn::Set(tag, 3.0);
    for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
            hn::Store(hn::MulAdd(scale, hn::Load(tag, c + i), hn::Load(tag, b + i)), tag, a + i);
        }
        asm volatile("" ::: "memory"); // each round counts
    }
}

[[maybe_unused]] VectorKernels kernels() {
    return {static_cast<double>(sizeof(double) * hn::Lanes(Doubles())), multiply_add, triad};
}

} // namespace
} // namespace gpuadvise::probe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpuadvise::probe {

VectorKernels vector_kernels() {
#if defined(__x86_64__)
    using Maker = VectorKernels (*)();
    const bool sse4 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("aes");
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi2");
    const bool avx3 = avx2 && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
    for (const Maker make : {avx3 ? Maker{HWY_CHOOSE_AVX3(kernels)} : nullptr,
                             avx2 ? Maker{HWY_CHOOSE_AVX2(kernels)} : nullptr,
                             sse4 ? Maker{HWY_CHOOSE_SSE4(kernels)} : nullptr}) {
        if (make != nullptr) {
            return make();
        }
    }
#endif
    return HWY_STATIC_DISPATCH(kernels)();
}

double spend_cycles(std::size_t rounds) {
    constexpr std::size_t length = 64;
    std::uint64_t sum = 0;
    std::uint64_t step = 1;
    asm volatile("" : "+r"(step)); // recent cores add a constant in no time at all
    for (std::size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 64
        for (std::size_t i = 0; i < length; ++i) {
            sum += step;
            asm volatile("" : "+r"(sum));
        }
    }
    return static_cast<double>(length * rounds);
}

void link_lines(void* block, std::size_t lines) {
    // A linear congruence with these constants visits every residue of a power of two.
    constexpr std::uint64_t multiplier = 6364136223846793005U;
    constexpr std::uint64_t increment = 1442695040888963407U;
    constexpr std::size_t stride = cache_line / sizeof(void*);
    auto* const slots = static_cast<void**>(block);
    for (std::size_t line = 0; line < lines; ++line) {
        slots[line * stride] = slots + ((line * multiplier + increment) & (lines - 1)) * stride;
    }
}

void* chase_links(void* start, std::size_t steps) {
    for (; steps > 0; --steps) {
        start = *static_cast<void**>(start);
    }
    return start;
}

void wait_for_all(Barrier& barrier, std::size_t threads) {
    constexpr std::size_t patience = 100000; // after which a thread may be waiting for our core
    const std::size_t generation = barrier.generation;
    if (++barrier.arrived == threads) {
        barrier.arrived = 0;
        ++barrier.generation;
    }
    for (std::size_t spins = 0; barrier.generation == generation; ++spins) {
        if (spins > patience) {
            std::this_thread::yield();
        }
#if defined(__x86_64__)
        __builtin_ia32_pause();
#endif
    }
}

} // namespace gpuadvise::probe
#endif
