#pragma once

#include "gpuadvise/core/dtype.hpp"
#include "profiles/runtime.hpp"

#include <array>
#include <cstdint>
#include <string_view>

namespace gpuadvise::ops {

using profiles::Factorisation;
using profiles::Function;

/// The kernel classes. Each has one cost formula for the CPU and one for the GPU.
enum class Kind : std::uint8_t {
    map,
    reduce,
    scan,
    sort,
    gather,
    scatter,
    histogram,
    product,
    sparse_product,
    transform,
    factorisation,
    filter,
    stencil,
    convolution,
    tree,   ///< of `elements` points, in `passes` levels
    search, ///< `elements` queries visit `length` points of `n` dimensions each, and keep `k`
    counts,
};

/// What an operation or a kernel does, in counts.
struct Work {
    Kind kind = Kind::map;
    DType dtype = DType::fp64; ///< that it computes in
    std::string_view label;    ///< the code that it comes from
    double elements = 0;       ///< trips of its innermost loop
    double flops = 0;
    double rows = 0;          ///< inner loops that it starts
    double strided = 0;       ///< accesses to an element that is not next to the last
    double transposed = 0;    ///< those of them that are more than a few cache lines away
    bool indexed = false;     ///< some operand is broadcast or not contiguous
    bool with_number = false; ///< some operand is a Python number
    bool reflected = false;   ///< which stands left of - or /

    /// Along an axis, `length` elements lie `inner` apart, and that happens `outer` times.
    /// For matrices, `outer` is the size of the batch.
    double outer = 1;
    double length = 1;
    double inner = 1;
    double m = 0; ///< a product is (m, k) by (k, n); a factorisation has m rows and n columns
    double n = 0;
    double k = 0;            ///< also a power's exponent, where that is a whole number
    double passes = 1;       ///< axes of a transform; pieces of a join; launches of a counts stage
    double lookups = 0;      ///< accesses at unpredictable places
    double table_bytes = 0;  ///< over which they range
    double workspace = 0;    ///< bytes that a GPU library needs beside operands and results
    double parallelism = 0;  ///< independent work items; 0 is enough to fill any device
    double threads = 1;      ///< that a search asks for on a CPU
    double nested_steps = 0; ///< of an einsum that runs as one loop over every index
    double helpers = 0;      ///< small kernels that a GPU library starts beside the main one
    double rounds = 1;       ///< of a product: how often it runs, each time on the last result
    Factorisation factorisation = Factorisation::lu;
    bool symmetric = false; ///< a product of a matrix with its own transpose
    bool left_transposed = false;
    bool right_transposed = false;
    bool untuned = false;        ///< the last reduction of a variance
    bool one_right_side = false; ///< every matrix of a batch is multiplied by the same one
    bool with_indices = false;   ///< a sort that returns positions
    bool einsum_call = false;    ///< the code spells it as an einsum
    bool from_einsum = false;    ///< and the library may run that as one nested loop
    bool svd_on_gpu = false;     ///< a least-squares problem, which CuPy solves by an SVD
    bool unsure = false;         ///< the table lacks the operation, so the counts are a guess
    bool substitution = false;   ///< a scan that solves a triangular system of `n` rows
    bool dot_products = false;   ///< a stencil in one dimension, whose taps lie side by side
    bool reorders = false;       ///< a convolution that cuDNN turns into its own layout and back
    bool small_window = false; ///< a convolution of 3 x 3 taps at stride 1, with no gaps or groups

    /// Whether it computes in 64 bits.
    [[nodiscard]] bool is_wide() const {
        return dtype == DType::fp64 || dtype == DType::complex128 || dtype == DType::int64 ||
               dtype == DType::uint64;
    }
};

} // namespace gpuadvise::ops
