#include "model/kernel_time.hpp"

#include "core/text.hpp"
#include "profiles/pairing.hpp"

#include <algorithm>
#include <cmath>

// time = empty kernel + (arithmetic⁴ + memory⁴)^¼
// A GPU hides one behind the other better than a CPU does, so the corner is sharper. With too
// little parallelism, the chain of dependent steps in one thread takes the place of either.
namespace gpuadvise::model {
namespace {

using plan::Kernel;
using plan::Kind;

struct GpuDemand {
    double flops = 0; ///< at `efficiency` of the peak
    double efficiency = 1;
    double passes = 1;       ///< over its bytes
    double issue_cycles = 0; ///< multiprocessor cycles to schedule and index its elements
    double chain_cycles = 0; ///< of dependent steps, which no parallelism shortens
    double occupancy = 1;    ///< share of the memory rate that its threads can draw
    double launches = 1;
};

double ordinary_peak(const profiles::Gpu& gpu, DType dtype) {
    const bool wide = dtype == DType::fp64 || dtype == DType::complex128;
    return is_integral(dtype) ? gpu.fp32 / 2 : wide ? gpu.fp64 : gpu.fp32;
}

/// The tensor cores' rate for a product of this type; 0 where it does not run on them.
double tensor_peak(const Device& device, const Kernel& kernel) {
    const profiles::Gpu& gpu = device.gpu;
    const bool convolves = kernel.kind == Kind::convolution; // cuDNN allows TF32 by default
    if ((kernel.kind != Kind::product && !convolves) || is_integral(kernel.dtype)) {
        return 0;
    }
    if (kernel.dtype == DType::fp16 || kernel.dtype == DType::bf16) {
        return kernel.dtype == DType::fp16 ? gpu.fp16_tensor : gpu.bf16_tensor;
    }
    if (kernel.is_wide()) {
        return convolves ? 0 : gpu.fp64_tensor;
    }
    return std::max(gpu.fp32_tensor, device.host.traits.tf32 || convolves ? gpu.tf32_tensor : 0);
}

class GpuKernel {
public:
    GpuKernel(const Kernel& kernel, const Device& device, const Surroundings& around)
        : kernel_(kernel), gpu_(device.gpu), traits_(device.host.traits),
          library_(device.host.runtime.gpu), common_(device.host.runtime.common),
          streaming_(profiles::streaming_rate(device.host.cpu, gpu_)),
          tensor_(tensor_peak(device, kernel)),
          missed_(miss_share(std::max(kernel.footprint, around.working_set), gpu_.l2)) {}

    [[nodiscard]] double peak() const {
        return std::max(tensor_, ordinary_peak(gpu_, kernel_.dtype)) * gpu_.load_clock / gpu_.clock;
    }

    [[nodiscard]] double rate() const {
        // A large chip on a narrow memory bus gains more from its cache.
        const double cached = std::max(streaming_ * common_.gpu_l2_gain,
                                       common_.gpu_l2_bytes * gpu_.sm_count * gpu_.load_clock);
        return 1 / (library_.memory * (missed_ / streaming_ + (1 - missed_) / cached));
    }

    /// A lookup that misses L2 fetches a whole sector; one that hits still occupies the cache.
    [[nodiscard]] double lookup_bytes() const {
        const double missed =
            std::max(common_.cached_lookup, 1 - gpu_.l2 / 2 / std::max(1.0, kernel_.table_bytes));
        const double row =
            kernel_.kind == Kind::sparse_product ? kernel_.inner * bytes_of(kernel_.dtype) : 0;
        return kernel_.lookups * std::max(row, library_.lookup_bytes * missed);
    }

    [[nodiscard]] GpuDemand demand() const {
        switch (kernel_.kind) {
        case Kind::map:
        case Kind::gather:
            return loop();
        case Kind::reduce:
            return reduction();
        case Kind::scan:
            return scan();
        case Kind::sort:
            return sort();
        case Kind::scatter:
        case Kind::histogram:
            return atomics();
        case Kind::sparse_product:
            return {.flops = kernel_.flops, .passes = library_.sparse_passes, .launches = 2};
        case Kind::filter:
            return taps(library_.filter_tap);
        case Kind::stencil:
            return taps(library_.stencil_tap);
        case Kind::product:
        case Kind::convolution:
            return product();
        case Kind::transform:
            return transform();
        case Kind::factorisation:
            return factorisation();
        case Kind::tree:
            return tree();
        case Kind::search:
            return search();
        case Kind::counts:
            break;
        }
        return counted();
    }

private:
    [[nodiscard]] double instructions() const {
        return function_cost(kernel_, library_, [](double cost) { return cost; });
    }

    [[nodiscard]] double load_latency() const {
        return missed_ * common_.gpu_latency + (1 - missed_) * common_.gpu_l2_latency;
    }

    [[nodiscard]] double element_cycles() const {
        const bool updates = kernel_.kind == Kind::scatter || kernel_.kind == Kind::histogram;
        return std::max(kernel_.indexed || updates ? library_.indexed_element : library_.element,
                        kernel_.lookups > 0 ? library_.gathered_element : 0);
    }

    /// An instruction takes the slot of a multiply-add, which counts as two operations.
    [[nodiscard]] GpuDemand loop() const {
        const bool in_pieces = !traits_.fuses && !traits_.fuses_library_calls;
        return {.flops = 2 * instructions(),
                .issue_cycles = kernel_.elements * element_cycles(),
                .chain_cycles = kernel_.parallelism > 0
                                    ? kernel_.elements / kernel_.parallelism * load_latency()
                                    : 0,
                .launches = in_pieces ? kernel_.passes : 1};
    }

    [[nodiscard]] GpuDemand reduction() const {
        const double results = kernel_.outer * kernel_.inner;
        const bool finds = kernel_.count_of(ops::Function::arg_extreme) > 0;
        GpuDemand demand{.flops = 2 * instructions(),
                         .issue_cycles = kernel_.elements *
                                         (finds ? library_.arg_element : library_.reduce_element)};
        if (traits_.written_by_hand && results > 1) {
            // One thread walks each row, until rows are so few that anyone would split them.
            const double steps = std::min(kernel_.length, 4 * results);
            const double each =
                instructions() / std::max(1.0, kernel_.elements) * std::min(kernel_.inner, 4.0);
            demand.chain_cycles = steps * each * common_.instruction_latency;
        } else if (kernel_.inner > 1 || kernel_.untuned) {
            // A block's lanes cover up to a warp of neighbouring results, and share what is left.
            demand.chain_cycles = kernel_.length * std::min(kernel_.inner, library_.warp) /
                                  library_.reduce_lanes * load_latency();
            demand.issue_cycles += results * library_.indexed_element;
        } else {
            demand.issue_cycles +=
                results * library_.reduce_row * std::min(1.0, kernel_.length / library_.warp);
        }
        return demand;
    }

    [[nodiscard]] GpuDemand scan() const {
        const bool one_row = kernel_.outer * kernel_.inner == 1;
        return {.flops = kernel_.flops,
                .passes = one_row ? library_.scan_passes : library_.row_scan_passes,
                .issue_cycles = kernel_.inner > 1 ? 0 : kernel_.outer * library_.scan_row,
                .chain_cycles =
                    kernel_.inner > 1 ? kernel_.length / library_.scan_lanes * load_latency() : 0,
                .launches =
                    2 + (kernel_.substitution ? std::floor(kernel_.n / library_.substitution_rows)
                                              : 0)};
    }

    /// A radix sort makes a pass for each byte of the key, so the bytes grow with its square.
    [[nodiscard]] GpuDemand sort() const {
        const bool one_row = kernel_.outer * kernel_.inner == 1;
        return {.passes = one_row ? library_.sort_passes : library_.row_sort_passes,
                .launches =
                    std::round(library_.sort_launches * (1 + bytes_of(kernel_.dtype) / 4) / 3)};
    }

    /// Each level sorts all points by their node and one coordinate, as a sort of rows does.
    [[nodiscard]] GpuDemand tree() const {
        return {.passes = kernel_.passes * library_.row_sort_passes,
                .launches = std::round(kernel_.passes * 2 * library_.sort_launches)};
    }

    /// A thread walks the tree for each query, and its warp takes every branch that any of them
    /// does. A distance takes a power in fp64 for each coordinate, whatever the norm.
    [[nodiscard]] GpuDemand search() const {
        const double steps = kernel_.length * kernel_.n;
        const double power = library_.fp64[static_cast<std::size_t>(ops::Function::power)];
        return {.flops = 2 * kernel_.elements * steps * power,
                .issue_cycles =
                    kernel_.elements * (steps * library_.tree_step / library_.tree_threads +
                                        kernel_.k * kernel_.k * library_.tree_shift),
                .chain_cycles = steps * library_.tree_step,
                .launches = 4}; // it fills both results first, and takes a root afterwards
    }

    /// Index arithmetic runs on the fp32 units, beside the taps' own.
    [[nodiscard]] GpuDemand taps(double instructions_each) const {
        const double lanes = gpu_.fp32 / 2 / (gpu_.sm_count * gpu_.clock);
        return {.flops = kernel_.flops,
                .issue_cycles = kernel_.elements * kernel_.k * instructions_each / lanes};
    }

    /// Updates of one element queue up behind each other.
    [[nodiscard]] GpuDemand atomics() const {
        const double places =
            std::max(kernel_.length, kernel_.kind == Kind::histogram ? library_.private_bins : 1);
        return {.flops = kernel_.flops,
                .issue_cycles = kernel_.elements * element_cycles(),
                .chain_cycles = kernel_.elements / places * library_.atomic,
                .launches = 2};
    }

    [[nodiscard]] double padding(double side) const {
        return std::hypot(1.0, library_.product_tile / std::max(1.0, side));
    }

    /// Of the peak, in a large product. A card that is rated for less power than its chip then
    /// draws lowers its clock.
    [[nodiscard]] double product_share() const {
        if (kernel_.is_wide()) {
            // Where fp64 units are scarce, the rest of the chip keeps them busy all the time.
            return gpu_.fp64 < gpu_.fp32 / 8 ? 1 : library_.fp64_efficiency;
        }
        const double throttled = gpu_.power < gpu_.full_power
                                     ? std::pow(gpu_.power / gpu_.full_power, common_.throttling)
                                     : 1;
        if (tensor_ > 0) {
            return throttled * library_.tensor_efficiency * gpu_.tensor_speed;
        }
        const double type = kernel_.dtype == DType::fp16   ? gpu_.fp16_speed
                            : kernel_.dtype == DType::bf16 ? gpu_.bf16_speed
                                                           : 1;
        return throttled * library_.product_efficiency * gpu_.product_speed * type;
    }

    /// Against a product. A convolution gathers its patches, which tells more the further tensor
    /// cores are ahead of the rest of the chip. Without them, Winograd's method saves arithmetic.
    [[nodiscard]] double convolution_share() const {
        const double ahead = tensor_ * bytes_of(kernel_.dtype) / 4 / gpu_.fp32;
        const double starved = std::min(1.0, ahead / common_.tensor_lead);
        const bool saves = kernel_.small_window && !kernel_.is_wide() && tensor_ == 0;
        // Its products are smaller: over tiles of 4 x 4 results, and a ninth as deep.
        const double gain =
            library_.winograd / (padding(kernel_.m / 16) * padding(4 * kernel_.k / 9));
        return std::lerp(library_.direct_convolution, library_.convolution_efficiency, starved) *
               (saves ? std::max(1.0, gain) : 1);
    }

    [[nodiscard]] GpuDemand product() const {
        const bool folds = kernel_.one_right_side && (traits_.fuses || traits_.fuses_library_calls);
        const double starts = (folds ? 1 : kernel_.outer) * library_.product_start;
        const double m = std::max(1.0, kernel_.m * (folds ? kernel_.outer : 1));
        const double n = std::max(1.0, kernel_.n);
        if (std::min(m, n) == 1 && kernel_.kind == Kind::product && kernel_.rounds <= 1) {
            return {.flops = kernel_.flops, .issue_cycles = starts / 4};
        }
        return {.flops = kernel_.flops * padding(m) * padding(n) * padding(4 * kernel_.k),
                .efficiency =
                    product_share() * (kernel_.kind == Kind::convolution ? convolution_share() : 1),
                .issue_cycles = starts,
                .chain_cycles = kernel_.rounds * std::min(kernel_.k, library_.unsplit_depth) *
                                library_.product_step};
    }

    /// One pass transforms what fits in shared memory.
    [[nodiscard]] GpuDemand transform() const {
        const double passes =
            kernel_.passes - 1 +
            std::ceil(std::log2(std::max(2.0, kernel_.length)) / std::log2(library_.fft_points));
        return {.flops = kernel_.flops,
                .efficiency = library_.general_efficiency,
                .passes = passes,
                .issue_cycles =
                    kernel_.elements * passes * library_.fft_element * bytes_of(kernel_.dtype) / 16,
                .launches = passes};
    }

    // Columns are eliminated in turn, at a fixed cost each, so time grows with n before n³.
    // Small matrices of a batch get a block each; larger ones run one after another.
    [[nodiscard]] GpuDemand factorisation() const {
        const auto kind = static_cast<std::size_t>(kernel_.factorisation);
        GpuDemand demand{.flops = kernel_.flops,
                         .efficiency = library_.product_efficiency,
                         .launches = library_.solver_launches};
        const double columns = kernel_.n * library_.solver_column[kind];
        if (kernel_.outer > 1 && kernel_.n <= library_.solver_batch[kind]) {
            // A matrix takes a warp, however small it is.
            demand.chain_cycles = columns + (kernel_.elements + kernel_.outer * library_.warp) *
                                                library_.solver_column[kind] *
                                                library_.batched_solver / gpu_.sm_count;
        } else {
            demand.chain_cycles =
                kernel_.outer * columns + kernel_.flops / (library_.solver_efficiency[kind] *
                                                           library_.solver_flops * gpu_.sm_count);
            demand.chain_cycles +=
                kernel_.outer * (kernel_.m - kernel_.n) * kernel_.n * library_.solver_tall;
            demand.launches *= kernel_.outer;
        }
        return demand;
    }

    [[nodiscard]] GpuDemand counted() const {
        GpuDemand demand{.flops = kernel_.flops,
                         .efficiency = library_.general_efficiency,
                         .launches = kernel_.passes};
        if (kernel_.parallelism > 0) {
            const double threads = std::max(1.0, kernel_.parallelism);
            const double warp = library_.warp;
            demand.efficiency *= std::min(1.0, std::max(warp, threads) / (warp * gpu_.sm_count));
            demand.chain_cycles = kernel_.flops / threads / 2 * common_.instruction_latency;
            demand.occupancy = std::min(1.0, threads * common_.bytes_in_flight * gpu_.clock /
                                                 load_latency() / rate());
        }
        return demand;
    }

    const Kernel& kernel_;
    const profiles::Gpu& gpu_;
    const profiles::Traits& traits_;
    const profiles::GpuLibrary& library_;
    const profiles::Common& common_;
    double streaming_;
    double tensor_;
    double missed_; ///< the share of its bytes that L2 misses
};

} // namespace

KernelTime gpu_kernel_time(const Kernel& kernel, const Device& device, const Surroundings& around,
                           const Sheet& sheet) {
    const profiles::Gpu& gpu = device.gpu;
    const GpuKernel model(kernel, device, around);
    GpuDemand demand = model.demand();
    demand.launches +=
        kernel.helpers + (kernel.reorders ? device.host.runtime.gpu.layout_kernels : 0);
    const double throughput =
        sheet.note("arithmetic", "[operation slots] / ([peak] × [efficiency])",
                   {{demand.flops}, {model.peak(), Unit::flop_rate}, {demand.efficiency}},
                   demand.flops / (model.peak() * demand.efficiency));
    const double chain = sheet.note("dependent steps", "[cycles] / [clock]",
                                    {{demand.chain_cycles}, {gpu.clock, Unit::hertz}},
                                    demand.chain_cycles / gpu.clock);
    const double bytes = kernel.bytes() * demand.passes + model.lookup_bytes();
    const double streaming =
        sheet.note("memory", "[bytes over all passes] / ([rate] × [occupancy])",
                   {{bytes, Unit::bytes}, {model.rate(), Unit::byte_rate}, {demand.occupancy}},
                   bytes / (model.rate() * demand.occupancy));
    const double issue =
        sheet.note("indexing", "[cycles] / ([multiprocessors] × [clock])",
                   {{demand.issue_cycles}, {gpu.sm_count}, {gpu.clock, Unit::hertz}},
                   demand.issue_cycles / (gpu.sm_count * gpu.clock));

    const double arithmetic = std::max(throughput, chain);
    const double memory = std::max(streaming, issue);
    const double larger = std::max({arithmetic, memory, 1e-30});
    const auto fourth = [&](double seconds) {
        return seconds / larger * (seconds / larger) * (seconds / larger) * (seconds / larger);
    };
    const double sum = std::max(1.0, fourth(arithmetic) + fourth(memory));
    const double body = sheet.note(
        "roofline", "(([arithmetic or dependent steps])⁴ + ([memory or indexing])⁴)^¼",
        {{arithmetic, Unit::seconds}, {memory, Unit::seconds}}, larger * std::sqrt(std::sqrt(sum)));
    const double empty = device.host.runtime.common.kernel_cycles / gpu.clock;
    return {.overhead =
                sheet.note("kernel start", "[kernels] × [empty kernel]",
                           {{demand.launches}, {empty, Unit::seconds}}, demand.launches * empty),
            .arithmetic = body * fourth(arithmetic) / sum,
            .memory = body * (1 - fourth(arithmetic) / sum),
            .launches = demand.launches,
            .peak_flops = std::max(model.peak(), kernel.flops / body),
            .bandwidth = gpu.bandwidth * profiles::streaming_rate(device.host.cpu, gpu) /
                         gpu.achieved_bandwidth};
}

bool is_timed_on(const profiles::GpuLibrary& library, Kind kind) {
    return !library.timed ||
           has_word(*library.timed, name_of(kind == Kind::counts ? Kind::map : kind));
}

std::string_view name_of(Kind kind) {
    constexpr std::array<std::string_view, 17> names{
        "map",       "reduce",      "scan",   "sort",      "gather",        "scatter",
        "histogram", "product",     "sparse", "transform", "factorisation", "filter",
        "stencil",   "convolution", "tree",   "search",    "counts"};
    return names.at(static_cast<std::size_t>(kind));
}

} // namespace gpuadvise::model
