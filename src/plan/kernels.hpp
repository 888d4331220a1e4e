#pragma once

#include "ops/graph.hpp"

#include <bitset>
#include <vector>

namespace gpuadvise::plan {

using ops::Graph;
using ops::Kind;

/// One loop or one library routine, as a runtime really runs it.
struct Kernel : ops::Work {
    std::array<double, profiles::function_count> evaluations{};
    double read_bytes = 0;
    double recent_bytes = 0; ///< those of read_bytes that this stage has just made
    double write_bytes = 0;
    double rewritten_bytes = 0; ///< those of write_bytes that go where it has just read
    double footprint = 0;       ///< bytes of cache that it needs
    double streams = 0;         ///< large arrays that it walks at once
    double fresh_bytes = 0;     ///< allocated for its results
    double fresh_arrays = 0;
    double updated = 0;  ///< operations whose results go into a slice of an immutable array
    bool tiled = false;  ///< it runs in cache tiles with the reductions around it
    bool scalar = false; ///< all its operands are single numbers

    [[nodiscard]] double bytes() const { return read_bytes + write_bytes; }
    [[nodiscard]] double count_of(ops::Function function) const {
        return evaluations[static_cast<std::size_t>(function)];
    }
};

/// Which paths through a library some code takes, one bit for each.
using Routines = std::bitset<256>;

/// Kernels that run one after another, or else the blocks of a loop's body.
struct Block {
    double times = 1;      ///< for each run of the block around it
    std::size_t first = 0; ///< of its kernels
    std::size_t end = std::numeric_limits<std::size_t>::max();
    double views = 0;
    double wrapper_steps = 0;
    bool waits = false;   ///< it ends with the host reading a result
    bool returns = false; ///< to Python, from a loop that would otherwise be compiled
    std::vector<Block> inner;
};

/// One run of a stage's code under one runtime.
struct Kernels {
    std::vector<Kernel> list;
    Block block;
    double waits = 0;        ///< that return to Python, in one run
    double python_steps = 0; ///< see program::Lowered
    Routines routines;
    double peak_bytes = 0;      ///< the most that it holds at once beside its inputs
    double workspace_bytes = 0; ///< the part of that which is a GPU library's

    [[nodiscard]] std::span<const Kernel> of(const Block& part) const {
        return std::span(list).first(std::min(part.end, list.size())).subspan(part.first);
    }
    /// The same calls over `factor` times the elements.
    void widen(double factor);
};

Kernels kernels_of(const Graph& graph, const profiles::Traits& traits, bool on_gpu);

} // namespace gpuadvise::plan
