#include "plan/kernels.hpp"

#include "plan/fusion.hpp"

#include <algorithm>
#include <tuple>

// From fused operations to each kernel's arithmetic, memory traffic and live memory.
namespace gpuadvise::plan {
namespace {

void widen_work(Work& work, double factor) {
    for (double* count :
         {&work.elements, &work.flops, &work.rows, &work.strided, &work.transposed, &work.outer,
          &work.lookups, &work.workspace, &work.parallelism, &work.nested_steps}) {
        *count *= factor;
    }
}

void widen_kernel(Kernel& kernel, double factor) {
    widen_work(kernel, factor);
    for (double* count :
         {&kernel.read_bytes, &kernel.recent_bytes, &kernel.write_bytes, &kernel.rewritten_bytes,
          &kernel.footprint, &kernel.fresh_bytes, &kernel.updated}) {
        *count *= factor;
    }
    for (double& count : kernel.evaluations) {
        count *= factor;
    }
}

/// All that one kernel reads of one buffer.
struct Traffic {
    std::uint32_t kernel = 0;
    std::uint32_t buffer = 0;
    double bytes = 0;
    bool aligned = true;
    double slices = 1;
};

/// Loops differ by their function and by how they take their operands, and the rest by kind. Sizes
/// play no part, or a larger job could have fewer routines and come out quicker.
std::size_t routine_of(const Operation& operation) {
    constexpr std::size_t forms = 8;
    if (operation.kind != Kind::map && operation.kind != Kind::reduce) {
        return forms * profiles::function_count + static_cast<std::size_t>(operation.kind);
    }
    return forms * static_cast<std::size_t>(operation.function) +
           (operation.reads.size() > 1 ? 4 : 0) + (operation.with_number ? 2 : 0) +
           (operation.base != nowhere ? 1 : 0);
}

class Assembly {
public:
    Assembly(const Graph& graph, const profiles::Traits& traits, bool on_gpu)
        : graph_(graph), traits_(traits), on_gpu_(on_gpu), fusion_(fuse(graph, traits)),
          storage_(graph.buffers.size()), lives_(graph.buffers.size()) {
        for (std::size_t buffer = 0; buffer < storage_.size(); ++buffer) {
            storage_[buffer] = static_cast<std::uint32_t>(buffer);
        }
    }

    Kernels run() {
        start_kernels();
        traffic_.reserve(2 * graph_.operations.size());
        for (std::size_t index = 0; index < graph_.operations.size(); ++index) {
            add_work(graph_.operations[index], fusion_.placements[index]);
        }
        add_reads();
        for (std::size_t index = 0; index < graph_.operations.size(); ++index) {
            if (fusion_.placements[index].stored) {
                add_write(graph_.operations[index],
                          fusion_.placements[index].kernels.all().front());
            }
        }
        for (Kernel& kernel : result_.list) {
            kernel.footprint = kernel.bytes() - kernel.rewritten_bytes;
        }
        find_peak();
        for (const Buffer& buffer : graph_.buffers) {
            input_bytes_ += buffer.producer == nowhere ? buffer.bytes : 0;
        }
        result_.block = block_of(0, 1, 1);
        if (!traits_.fuses) {
            for (const std::uint32_t leader : fusion_.leaders) {
                result_.routines.set(routine_of(graph_.operations[leader]));
            }
        }
        return std::move(result_);
    }

private:
    struct Life {
        std::uint32_t first = nowhere; ///< the kernel that allocates it
        std::uint32_t last = 0;
    };

    /// Takes the segments of one pass, from the next one on. `runs` is how often the stage makes
    /// the pass, and `width` how many passes of the loops around it run as one.
    Block block_of(std::uint32_t pass, double runs, double width) {
        if (graph_.segments.size() == 1) {
            return leaf(runs, width);
        }
        Block block;
        while (next_segment_ < graph_.segments.size()) {
            std::uint32_t inner = graph_.segments[next_segment_].passes;
            while (inner > pass && graph_.passes[inner].parent != pass) {
                inner = graph_.passes[inner].parent;
            }
            if (inner < pass) {
                break;
            }
            Block part;
            if (inner == pass) {
                part = leaf(runs, width);
            } else {
                // Whoever writes loops by hand gives each independent pass a thread.
                const Passes& passes = graph_.passes[inner];
                const double together =
                    traits_.written_by_hand ? std::max(1.0, passes.side_by_side) : 1;
                part = block_of(inner, runs * passes.times / together, width * together);
                part.times = passes.times / together;
            }
            const bool idle = part.inner.empty() && result_.of(part).empty() &&
                              part.views + part.wrapper_steps == 0 && !part.waits;
            if (!idle && part.times > 0) {
                block.inner.push_back(std::move(part));
            }
        }
        block.end = 0;
        return block;
    }

    Block leaf(double runs, double width) {
        const Segment& segment = graph_.segments[next_segment_];
        Block block{.first = next_kernel_};
        for (; next_kernel_ < fusion_.leaders.size() &&
               graph_.operations[fusion_.leaders[next_kernel_]].segment == next_segment_;
             ++next_kernel_) {
            if (Kernel& kernel = result_.list[next_kernel_]; width > 1) {
                kernel.rows = kernel.scalar ? 0 : kernel.rows;
                kernel.scalar = false;
                kernel.unsure = true;
                widen_kernel(kernel, width);
                kernel.footprint = std::min(kernel.footprint, input_bytes_ + result_.peak_bytes);
            }
        }
        block.end = next_kernel_;
        block.waits = segment.waits && width == 1; // inside a kernel, a value is simply at hand
        if (!traits_.fuses) {
            block.views = segment.views;
            block.wrapper_steps = segment.wrapper_steps;
        }
        block.returns = block.waits && segment.returns && segment.passes != 0 && traits_.fuses &&
                        !traits_.written_by_hand;
        result_.waits +=
            block.returns || (block.waits && (!traits_.fuses || segment.passes == 0)) ? runs : 0;
        ++next_segment_;
        return block;
    }

    /// A scratch copy that a kernel makes for itself.
    static void add_copy(Kernel& kernel, double bytes) {
        kernel.read_bytes += bytes;
        kernel.write_bytes += bytes;
        kernel.fresh_bytes += bytes;
        kernel.fresh_arrays += 1;
    }

    void start_kernels() {
        result_.list.reserve(fusion_.leaders.size());
        for (const std::uint32_t leader : fusion_.leaders) {
            const Operation& operation = graph_.operations[leader];
            Kernel& kernel = result_.list.emplace_back();
            static_cast<Work&>(kernel) = operation;
            widen_work(kernel, operation.items);
            kernel.flops = 0;
            kernel.lookups = 0;
            kernel.scalar = operation.scalar;
            kernel.tiled = fusion_.placements[leader].tiled;
            kernel.untuned = operation.untuned && traits_.plain_variance;
            if (kernel.left_transposed && traits_.copies_transposed) {
                add_copy(kernel, kernel.m * kernel.k * bytes_of(kernel.dtype));
            }
            kernel.from_einsum = operation.from_einsum && traits_.naive_einsum;
            if (kernel.factorisation == Factorisation::eigh && kernel.outer > 1 &&
                traits_.pads_batched_eigh) {
                constexpr double padding = 68000; // elements, from the peaks of batched-eigh.json
                kernel.workspace += kernel.outer * padding * bytes_of(kernel.dtype);
            }
            if (kernel.svd_on_gpu && on_gpu_) {
                kernel.factorisation = Factorisation::svd;
            }
            if (kernel.kind == Kind::factorisation && traits_.linalg_in_fp64) {
                kernel.dtype = promote(kernel.dtype, DType::fp64);
            }
        }
    }

    void add_work(const Operation& operation, const Placement& placement) {
        // A compiler turns a small whole power into multiplications, and so does PyTorch a cube.
        const bool multiplied = (operation.function == Function::power ||
                                 operation.function == Function::signed_power) &&
                                operation.k >= 1 && operation.k <= (traits_.fuses ? 16 : 3) &&
                                (traits_.fuses || traits_.fuses_library_calls);
        const auto function =
            static_cast<std::size_t>(multiplied ? Function::arithmetic : operation.function);
        const bool free_copy = operation.function == Function::copy && !placement.stored;
        for (const std::uint32_t index : placement.kernels.all()) {
            Kernel& kernel = result_.list[index];
            kernel.evaluations[function] += free_copy ? 0 : operation.evaluations * operation.items;
            kernel.flops += operation.flops * operation.items;
            kernel.lookups += operation.lookups * operation.items;
            kernel.unsure = kernel.unsure || operation.unsure;
            kernel.table_bytes = std::max(kernel.table_bytes, operation.table_bytes);
            if (kernel.kind == Kind::map || kernel.kind == Kind::reduce) {
                kernel.dtype = higher(kernel.dtype, operation.dtype);
                kernel.rows = std::max(kernel.rows, operation.rows * operation.items);
                kernel.strided = std::max(kernel.strided, operation.strided * operation.items);
                kernel.transposed =
                    std::max(kernel.transposed, operation.transposed * operation.items);
                kernel.indexed = kernel.indexed || operation.indexed;
            }
            for (const Access& access : operation.reads) {
                const std::uint32_t producer = graph_.buffers[access.buffer].producer;
                if (producer == nowhere || !fusion_.placements[producer].kernels.contains(index)) {
                    traffic_.push_back(
                        {index, access.buffer, access.bytes * operation.items, access.aligned});
                }
            }
        }
    }

    static bool in_order(const Traffic& a, const Traffic& b) {
        return std::tie(a.kernel, a.buffer) < std::tie(b.kernel, b.buffer);
    }

    /// Overlapping slices of one array, as in a stencil, come from memory once.
    void add_reads() {
        if (!std::is_sorted(traffic_.begin(), traffic_.end(), in_order)) {
            std::stable_sort(traffic_.begin(), traffic_.end(), in_order);
        }
        std::size_t merged = 0;
        for (const Traffic& read : traffic_) {
            if (merged == 0 || in_order(traffic_[merged - 1], read)) {
                traffic_[merged++] = read;
            } else {
                Traffic& total = traffic_[merged - 1];
                total.bytes = std::max(
                    {total.bytes, read.bytes,
                     std::min(total.bytes + read.bytes, graph_.buffers[read.buffer].bytes)});
                total.aligned = total.aligned && read.aligned;
                total.slices += 1;
            }
        }
        traffic_.resize(merged);
        for (const Traffic& read : traffic_) {
            Kernel& kernel = result_.list[read.kernel];
            const bool in_tile = kernel.tiled && read.kernel > 0 &&
                                 result_.list[read.kernel - 1].tiled &&
                                 read_of(read.kernel - 1, read.buffer) != nullptr &&
                                 result_.list[read.kernel - 1].outer > 1;
            if (in_tile) {
                continue;
            }
            kernel.read_bytes += read.bytes;
            kernel.recent_bytes += graph_.buffers[read.buffer].producer != nowhere ? read.bytes : 0;
            kernel.streams +=
                std::min(1.0, read.bytes / std::max(1.0, kernel.elements * bytes_of(kernel.dtype)));
        }
    }

    [[nodiscard]] const Traffic* read_of(std::uint32_t kernel, std::uint32_t buffer) const {
        const Traffic wanted{kernel, buffer};
        const auto found = std::lower_bound(traffic_.begin(), traffic_.end(), wanted, in_order);
        return found != traffic_.end() && !in_order(wanted, *found) ? &*found : nullptr;
    }

    /// The buffer whose memory takes an operation's result, or `nowhere` if it needs new memory.
    [[nodiscard]] std::uint32_t reused_buffer(const Operation& operation,
                                              std::uint32_t kernel) const {
        std::uint32_t old = operation.base;
        if (old != nowhere && traits_.copies_on_update) {
            return graph_.buffers[old].producer != nowhere ? old : nowhere;
        }
        if (old == nowhere && traits_.reuses_temporaries) {
            const auto found = std::find_if(operation.reads.begin(), operation.reads.end(),
                                            [](const Access& access) { return access.disposable; });
            return found != operation.reads.end() ? found->buffer : nowhere;
        }
        if (traits_.allocates) {
            return old;
        }
        // By hand, a result goes over its old value unless the loop still needs its neighbours.
        old = old != nowhere ? old : graph_.buffers[operation.result].replaces;
        const Traffic* read = old != nowhere ? read_of(kernel, old) : nullptr;
        return read == nullptr || read->aligned || operation.kind == Kind::scan ? old : nowhere;
    }

    void add_write(const Operation& operation, std::uint32_t index) {
        Kernel& kernel = result_.list[index];
        const double written = operation.write_bytes * operation.items;
        const double whole = graph_.buffers[operation.result].bytes;
        const std::uint32_t reused = reused_buffer(operation, index);
        kernel.write_bytes += written;
        if (reused != nowhere) {
            storage_[operation.result] = storage_[reused];
        }
        if (reused != nowhere && read_of(index, reused) != nullptr) {
            kernel.rewritten_bytes += written;
        } else {
            kernel.streams +=
                std::min(1.0, written / std::max(1.0, kernel.elements * bytes_of(kernel.dtype)));
        }
        if (reused == nowhere && traits_.allocates) {
            kernel.fresh_bytes += std::max(whole, written);
            kernel.fresh_arrays += 1;
        }
        const bool partial =
            operation.base != nowhere && (written < whole || operation.kind == Kind::scatter);
        if (partial && traits_.copies_on_update) {
            kernel.updated = operation.kind == Kind::map ? kernel.flops + operation.elements : 0;
            // The update is done in place, so XLA first copies out every slice that it reads.
            const Traffic* own =
                on_gpu_ || operation.kind != Kind::map ? nullptr : read_of(index, operation.base);
            constexpr double distinct_slices = 4; // beyond its neighbours, a stencil repeats itself
            const double slices =
                own != nullptr && own->slices > 1 ? std::min(own->slices, distinct_slices) : 0;
            for (int slice = 0; slice < slices; ++slice) {
                add_copy(kernel, written);
            }
            kernel.read_bytes += reused == nowhere ? whole : 0;
            kernel.write_bytes += reused == nowhere ? whole : 0;
        }
    }

    [[nodiscard]] std::uint32_t kernel_of(std::size_t operation) const {
        return fusion_.placements[operation].kernels.all().front();
    }

    void trace_lives() {
        const auto end = static_cast<std::uint32_t>(result_.list.size());
        const auto extend = [&](std::size_t buffer, std::uint32_t kernel) {
            Life& life = lives_[storage_[buffer]];
            life.last = std::max(life.last, kernel);
        };
        for (std::size_t index = 0; index < graph_.buffers.size(); ++index) {
            const Buffer& buffer = graph_.buffers[index];
            if (buffer.producer == nowhere || !fusion_.placements[buffer.producer].stored) {
                continue;
            }
            if (storage_[index] == index) {
                lives_[index].first = kernel_of(buffer.producer);
            }
            extend(index, buffer.kept ? end : kernel_of(buffer.producer));
            if (!traits_.fuses && buffer.held_until > 0) {
                extend(index, kernel_of(buffer.held_until - 1));
            }
        }
        for (const Traffic& read : traffic_) {
            extend(read.buffer, read.kernel);
        }
    }

    void find_peak() {
        trace_lives();
        std::vector<double> change(result_.list.size() + 2);
        for (std::size_t index = 0; index < lives_.size(); ++index) {
            if (lives_[index].first != nowhere) {
                change[lives_[index].first] += graph_.buffers[index].bytes;
                change[lives_[index].last + 1] -= graph_.buffers[index].bytes;
            }
        }
        double live = 0;
        for (std::size_t index = 0; index < result_.list.size(); ++index) {
            live += change[index];
            const double workspace = on_gpu_ ? result_.list[index].workspace : 0;
            if (live + workspace > result_.peak_bytes) {
                result_.peak_bytes = live + workspace;
                result_.workspace_bytes = workspace;
            }
        }
    }

    const Graph& graph_;
    const profiles::Traits& traits_;
    bool on_gpu_;
    Fusion fusion_;
    std::vector<Traffic> traffic_;
    std::vector<std::uint32_t> storage_; ///< by buffer: the one whose memory it lives in
    std::vector<Life> lives_;
    std::size_t next_segment_ = 0;
    std::size_t next_kernel_ = 0;
    double input_bytes_ = 0;
    Kernels result_;
};

} // namespace

void Kernels::widen(double factor) {
    for (Kernel& kernel : list) {
        widen_kernel(kernel, factor);
    }
    peak_bytes *= factor;
    workspace_bytes *= factor;
}

Kernels kernels_of(const Graph& graph, const profiles::Traits& traits, bool on_gpu) {
    return Assembly(graph, traits, on_gpu).run();
}

} // namespace gpuadvise::plan
