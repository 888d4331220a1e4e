#pragma once

#include "ops/graph.hpp"

#include <array>
#include <vector>

namespace gpuadvise::plan {

using namespace ops;

/// The few kernels in which one operation runs. A cheap one is recomputed by each that needs it.
class KernelSet {
public:
    /// False when the set is full.
    bool insert(std::uint32_t kernel);
    [[nodiscard]] bool contains(std::uint32_t kernel) const;
    [[nodiscard]] std::span<const std::uint32_t> all() const { return {kernels_.data(), size_}; }

private:
    std::array<std::uint32_t, 3> kernels_{};
    std::size_t size_ = 0;
};

struct Placement {
    KernelSet kernels;
    bool tiled = false; ///< it runs in cache tiles with the reductions around it
    bool stored = true; ///< its result goes to memory
};

struct Fusion {
    std::vector<Placement> placements; ///< by operation
    std::vector<std::uint32_t>
        leaders; ///< by kernel: the operation that gives it its class and loop
};

/// Groups operations into kernels, numbered in the order in which they run.
Fusion fuse(const Graph& graph, const profiles::Traits& traits);

} // namespace gpuadvise::plan
