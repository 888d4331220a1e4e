#pragma once

#include <atomic>
#include <cstddef>

/// The loops that calibration times. They are optimised in every kind of build.
namespace gpuadvise::probe {

struct VectorKernels {
    double vector_bytes;
    /// Independent fp64 multiply-adds in registers. Returns the operations done.
    double (*multiply_add)(std::size_t rounds);
    /// a = b + s * c. The arrays are aligned to 64 bytes, and `count` is a multiple of 32.
    void (*triad)(double* a, const double* b, const double* c, std::size_t count,
                  std::size_t rounds);
};

/// For the widest vectors that this processor has.
VectorKernels vector_kernels();

/// A chain of integer additions, each of which takes one cycle. Returns how many.
double spend_cycles(std::size_t rounds);

constexpr std::size_t cache_line = 64;

/// Links the cache lines of a block, a power of two of them, into one cycle that no prefetcher
/// can follow.
void link_lines(void* block, std::size_t lines);
/// Follows those links, and returns where it got to.
void* chase_links(void* start, std::size_t steps);

struct Barrier {
    alignas(2 * cache_line) std::atomic<std::size_t> arrived = 0;
    alignas(2 * cache_line) std::atomic<std::size_t> generation = 0;
};

/// Spins until that many threads have arrived, as OpenMP's threads do between regions.
void wait_for_all(Barrier& barrier, std::size_t threads);

} // namespace gpuadvise::probe
