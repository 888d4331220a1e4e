#include "plan/fusion.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

// The rules are those of XLA's fusion passes, which a programmer follows too: an elementwise
// result stays in registers unless it leaves the stage, a library routine needs it, or it is
// expensive and would have to be computed more than once.
namespace gpuadvise::plan {
namespace {

/// An axis this short is unrolled by hand, so reducing or broadcasting over it is free of loops.
constexpr double unrolled_length = 4;

/// How later operations use one buffer.
struct Use {
    KernelSet kernels;
    bool must_store = false;
    double reuse = 1;
    double shifted_reads = 0;
    std::uint32_t last_unaligned = nowhere; ///< the earliest kernel that reads it out of step
};

class Fuser {
public:
    Fuser(const Graph& graph, const profiles::Traits& traits)
        : graph_(graph), traits_(traits), uses_(graph.buffers.size()) {
        fusion_.placements.resize(graph.operations.size());
        fusion_.leaders.reserve(graph.operations.size());
    }

    /// Goes from the last operation to the first, so that every use of a result is known.
    Fusion run() {
        if (traits_.tiles_reductions) {
            find_tiles();
        }
        for (std::size_t index = graph_.operations.size(); index-- > 0;) {
            place(static_cast<std::uint32_t>(index));
        }
        const auto last = static_cast<std::uint32_t>(fusion_.leaders.size() - 1);
        std::reverse(fusion_.leaders.begin(), fusion_.leaders.end());
        for (Placement& placement : fusion_.placements) {
            const KernelSet backwards = std::exchange(placement.kernels, {});
            for (const std::uint32_t kernel : backwards.all()) {
                placement.kernels.insert(last - kernel);
            }
        }
        return std::move(fusion_);
    }

private:
    /// XLA's CPU backend hands a reduction, and the loops that use its result, to a tiling library.
    void find_tiles() {
        for (std::size_t index = 0; index < graph_.operations.size(); ++index) {
            const Operation& operation = graph_.operations[index];
            const auto from_tile = [&](const Access& access) {
                const std::uint32_t producer = graph_.buffers[access.buffer].producer;
                // A result that needs the whole array ends the tile.
                return producer != nowhere && fusion_.placements[producer].tiled &&
                       (graph_.operations[producer].kind == Kind::map ||
                        graph_.operations[producer].outer > 1);
            };
            fusion_.placements[index].tiled =
                operation.kind == Kind::reduce
                    ? operation.function != Function::arg_extreme
                    : tileable(operation) &&
                          std::any_of(operation.reads.begin(), operation.reads.end(), from_tile);
        }
    }

    static bool tileable(const Operation& operation) {
        return operation.kind == Kind::map && operation.base == nowhere &&
               operation.function != Function::select && operation.function != Function::join &&
               operation.function <= Function::tanh && !is_integral(operation.dtype) &&
               !is_complex(operation.dtype);
    }

    [[nodiscard]] bool elementwise(const Operation& operation) const {
        const bool unrolled = operation.kind == Kind::reduce &&
                              (traits_.written_by_hand || traits_.tiles_reductions) &&
                              operation.length <= unrolled_length;
        return operation.kind == Kind::map || unrolled ||
               (operation.kind == Kind::gather && traits_.fuses);
    }

    [[nodiscard]] bool can_inline(const Operation& operation) const {
        const Use& use = uses_[operation.result];
        if (!elementwise(operation) || use.must_store || use.kernels.all().empty() ||
            graph_.buffers[operation.result].kept || operation.base != nowhere) {
            return false;
        }
        if (traits_.tiles_reductions && operation.function == Function::join) {
            return false;
        }
        const std::span<const std::uint32_t> users = use.kernels.all();
        if (std::all_of(users.begin(), users.end(), [&](std::uint32_t kernel) {
                return fusion_.placements[fusion_.leaders[kernel]].tiled;
            })) {
            return (tileable(operation) || operation.kind == Kind::reduce) &&
                   (operation.function <= Function::select || use.reuse <= unrolled_length);
        }
        const bool cheap = operation.kind == Kind::map && operation.function <= Function::select;
        return cheap || (use.kernels.all().size() == 1 && use.shifted_reads <= 1 &&
                         use.reuse <= (traits_.written_by_hand ? unrolled_length : 1));
    }

    /// Whether a stored result can come from the loop of the kernel that runs next.
    [[nodiscard]] bool can_merge(const Operation& operation) const {
        if (!traits_.merges_loops || fusion_.leaders.empty() ||
            graph_.operations[fusion_.leaders.back()].segment != operation.segment ||
            (operation.base != nowhere && !traits_.written_by_hand) ||
            uses_[operation.result].last_unaligned == fusion_.leaders.size() - 1) {
            return false;
        }
        const Operation& leader = graph_.operations[fusion_.leaders.back()];
        const auto results = [](const Operation& loop) {
            return loop.elements / (loop.kind == Kind::reduce ? loop.length : 1);
        };
        if (leader.kind != Kind::map && leader.kind != Kind::reduce) {
            return false;
        }
        if (operation.kind == Kind::reduce) {
            return results(operation) == results(leader) &&
                   (leader.kind == Kind::map ||
                    (operation.length == leader.length && operation.inner == leader.inner));
        }
        return operation.kind == Kind::map &&
               (operation.elements == leader.elements || operation.elements == results(leader));
    }

    static bool one_call(const Operation& a, const Operation& b) {
        return a.one_kernel && b.one_kernel && a.call == b.call && a.segment == b.segment;
    }

    static std::tuple<bool, double, bool> weight_of(const Operation& operation) {
        const bool routine = operation.kind != Kind::map && operation.kind != Kind::reduce;
        return {routine, routine ? operation.flops : operation.elements,
                operation.kind == Kind::reduce};
    }

    void place(std::uint32_t index) {
        const Operation& operation = graph_.operations[index];
        Placement& placement = fusion_.placements[index];
        // Of a call that is one kernel, the last operation starts it and the weightiest leads it.
        const bool joins = index + 1 < graph_.operations.size() &&
                           one_call(operation, graph_.operations[index + 1]);
        if (!operation.one_kernel && can_inline(operation)) {
            placement.kernels = uses_[operation.result].kernels;
            placement.stored = false;
        } else {
            if (joins) {
                std::uint32_t& leader = fusion_.leaders.back();
                leader =
                    weight_of(operation) > weight_of(graph_.operations[leader]) ? index : leader;
            } else if (operation.one_kernel || !can_merge(operation)) {
                fusion_.leaders.push_back(index);
            } else if (operation.kind == Kind::reduce) {
                fusion_.leaders.back() = index;
            }
            const auto kernel = static_cast<std::uint32_t>(fusion_.leaders.size() - 1);
            placement.kernels.insert(kernel);
            const Use& use = uses_[operation.result];
            placement.stored = graph_.buffers[operation.result].kept || use.must_store ||
                               use.kernels.all().size() != 1 || !use.kernels.contains(kernel);
        }
        note_reads(operation, placement);
    }

    void note_reads(const Operation& operation, const Placement& placement) {
        const Use inherited = placement.stored ? Use{} : uses_[operation.result];
        const bool takes_producers = operation.kind == Kind::map || operation.kind == Kind::reduce;
        for (const Access& access : operation.reads) {
            const std::uint32_t producer = graph_.buffers[access.buffer].producer;
            if (producer == nowhere) {
                continue;
            }
            const bool is_index =
                operation.kind == Kind::gather && &access != &operation.reads.front();
            const bool same_call =
                traits_.fuses_library_calls && graph_.operations[producer].call == operation.call;
            const bool fusible = one_call(graph_.operations[producer], operation) ||
                                 ((takes_producers || is_index) && (traits_.fuses || same_call) &&
                                  graph_.operations[producer].segment == operation.segment);
            Use& use = uses_[access.buffer];
            use.must_store = use.must_store || !fusible;
            use.reuse = std::max(use.reuse, access.reuse * inherited.reuse);
            use.shifted_reads += access.aligned || access.reuse > 1 ? inherited.shifted_reads : 1;
            for (const std::uint32_t kernel : placement.kernels.all()) {
                use.must_store = !use.kernels.insert(kernel) || use.must_store;
                if (!access.aligned || !fusible || inherited.last_unaligned == kernel) {
                    use.last_unaligned = use.last_unaligned == nowhere
                                             ? kernel
                                             : std::max(use.last_unaligned, kernel);
                }
            }
        }
        if (operation.base != nowhere) {
            uses_[operation.base].must_store = true;
            uses_[operation.base].last_unaligned = placement.kernels.all().front();
        }
    }

    const Graph& graph_;
    const profiles::Traits& traits_;
    std::vector<Use> uses_;
    Fusion fusion_;
};

} // namespace

bool KernelSet::contains(std::uint32_t kernel) const {
    const std::span<const std::uint32_t> kernels = all();
    return std::find(kernels.begin(), kernels.end(), kernel) != kernels.end();
}

bool KernelSet::insert(std::uint32_t kernel) {
    if (contains(kernel)) {
        return true;
    }
    if (size_ == kernels_.size()) {
        return false;
    }
    kernels_[size_++] = kernel;
    return true;
}

Fusion fuse(const Graph& graph, const profiles::Traits& traits) {
    return Fuser(graph, traits).run();
}

} // namespace gpuadvise::plan
