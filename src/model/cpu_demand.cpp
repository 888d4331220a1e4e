#include "model/cpu_demand.hpp"

#include "model/kernel_time.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::model {
namespace {

using ops::Function;
using plan::Kernel;
using plan::Kind;

class CpuKernel {
public:
    CpuKernel(const Kernel& kernel, const Host& host)
        : kernel_(kernel), host_(host), library_(host.runtime.cpu),
          scalar_(1 / host.cpu.scalar_speed),
          // Costs are quoted for two 512-bit units. Narrower cores have more ports, and lose less.
          vector_(
              std::pow(32 / host.cpu.fp64_flops_per_cycle, host.runtime.common.narrow_vectors)) {}

    [[nodiscard]] CpuDemand demand() const {
        switch (kernel_.kind) {
        case Kind::map:
        case Kind::gather:
        case Kind::reduce:
            return loop();
        case Kind::scan:
            return by_rows(kernel_.elements *
                           (kernel_.outer * kernel_.inner > 1 ? library_.row_scan : library_.scan));
        case Kind::sort:
            return by_rows(kernel_.flops *
                           (kernel_.with_indices ? library_.argsort : library_.sort) * scalar_);
        case Kind::scatter:
            return scatter();
        case Kind::histogram:
            return {.serial_cycles = kernel_.lookups * library_.histogram * scalar_};
        case Kind::sparse_product:
            return by_grain(kernel_.elements * library_.sparse * (1 + kernel_.inner) / 2 * scalar_);
        case Kind::filter: // taps, like a scan, wait for the sum before them on any core
            return by_grain(kernel_.elements * (library_.filter_element * scalar_ +
                                                kernel_.k * library_.filter_tap) +
                            stepping());
        case Kind::stencil:
            return by_grain(kernel_.elements * stencil_steps() * library_.stencil_tap * scalar_);
        case Kind::product:
            return product();
        case Kind::convolution:
            return convolution();
        case Kind::transform:
            return transform();
        case Kind::factorisation:
            return factorisation();
        case Kind::tree:
            return {.serial_cycles =
                        kernel_.elements * kernel_.passes * library_.tree_level * scalar_};
        case Kind::search:
            return {.cycles = kernel_.lookups * library_.tree_visit * scalar_,
                    .threads = kernel_.threads};
        case Kind::counts:
            break;
        }
        return counted();
    }

private:
    /// Starting inner loops, and stepping over gaps.
    [[nodiscard]] double stepping() const {
        const double far = kernel_.transposed * miss_share(kernel_.footprint, host_.cpu.l2);
        return (kernel_.rows * library_.row + kernel_.strided * library_.strided +
                far * library_.transposed) *
               scalar_;
    }

    [[nodiscard]] double stencil_steps() const {
        return kernel_.dot_products
                   ? std::min(kernel_.k, library_.dot_start) + kernel_.k / library_.dot_lanes
                   : kernel_.k;
    }

    /// PyTorch gives a thread a fixed number of elements; XLA gives it an estimated amount of work.
    [[nodiscard]] double threads_for(double cycles, double grain) const {
        const double by_elements = grain > 0 ? kernel_.elements / grain : 1;
        return library_.thread_work > 0
                   ? std::min(by_elements, (cycles + kernel_.bytes() * library_.byte_work) /
                                               library_.thread_work)
                   : by_elements;
    }

    [[nodiscard]] CpuDemand by_grain(double cycles) const {
        return {.cycles = cycles, .threads = threads_for(cycles, library_.grain)};
    }

    [[nodiscard]] CpuDemand scatter() const {
        const double cycles = (kernel_.lookups * library_.scatter +
                               (kernel_.elements - kernel_.lookups) * library_.scatter_row) *
                              scalar_;
        if (library_.scatter_grain > 0) {
            return {.cycles = cycles, .threads = kernel_.elements / library_.scatter_grain};
        }
        return {.serial_cycles = cycles};
    }

    /// Each row is serial, and threads can at best take whole rows.
    [[nodiscard]] CpuDemand by_rows(double cycles) const {
        const double rows = kernel_.outer * kernel_.inner;
        return {.cycles = cycles + stepping() + rows * library_.reduce_row * scalar_,
                .threads = host_.traits.threads_rows
                               ? std::min(kernel_.elements / library_.row_grain, rows)
                               : 1};
    }

    [[nodiscard]] double function_cycles() const {
        const double vector_cycles = host_.runtime.common.vector_cycles;
        const double width = kernel_.is_wide() ? 1 : library_.tiled_fp32;
        return function_cost(kernel_, library_, [&](double cost) {
            cost = kernel_.tiled ? std::min(std::max(cost, library_.tiled_operation * width),
                                            library_.tiled_function * width)
                                 : cost;
            return std::min(cost, vector_cycles) * vector_ +
                   std::max(0.0, cost - vector_cycles) * scalar_;
        });
    }

    [[nodiscard]] bool draws() const {
        return kernel_.count_of(Function::normal) + kernel_.count_of(Function::uniform) > 0;
    }

    [[nodiscard]] double loop_threads(double cycles) const {
        const auto* first =
            kernel_.evaluations.begin() + static_cast<std::ptrdiff_t>(Function::sqrt);
        const auto* last = kernel_.evaluations.begin() + static_cast<std::ptrdiff_t>(Function::erf);
        const bool maths = std::any_of(first, last + 1, [](double count) { return count > 0; }) &&
                           kernel_.count_of(Function::power) == 0;
        if (kernel_.tiled) {
            return threads_for(cycles, 1);
        }
        double threads = threads_for(cycles, maths || kernel_.lookups > 0 ? library_.function_grain
                                                                          : library_.grain);
        if (library_.stream_threads < 1 && (kernel_.flops <= kernel_.bytes() || draws()) &&
            kernel_.lookups == 0) {
            // XLA takes such a loop to be bound by memory, and splits it by the size of its result.
            threads = std::min(std::pow(host_.threads, library_.stream_threads),
                               std::max(kernel_.write_bytes, kernel_.read_bytes / 4) /
                                   library_.stream_grain);
        }
        if (kernel_.kind != Kind::reduce || host_.traits.written_by_hand) {
            return threads;
        }
        // Threads share the results of a reduction, in whole cache lines. Only a plain sum or
        // extreme of everything is split along its length.
        const double results = kernel_.outer * std::ceil(kernel_.inner * bytes_of(kernel_.dtype) /
                                                         library_.reduce_bytes);
        const bool splits =
            kernel_.outer * kernel_.inner == 1 && kernel_.count_of(Function::arg_extreme) == 0;
        return splits ? threads : std::min(threads, results);
    }

    [[nodiscard]] CpuDemand loop() const {
        double cycles =
            function_cycles() + stepping() + kernel_.lookups * library_.lookup * scalar_;
        cycles += kernel_.kind == Kind::reduce && kernel_.inner == 1
                      ? kernel_.outer * library_.reduce_row * scalar_
                      : 0;
        if (kernel_.kind == Kind::reduce && kernel_.inner > 1) {
            cycles += kernel_.count_of(Function::arg_extreme) * library_.strided_arg * scalar_;
        }
        if (kernel_.dtype == DType::fp16) { // two operands in and a result out, or one operand in
            cycles += kernel_.flops * (kernel_.kind == Kind::reduce ? 1 : 3) *
                      library_.half_conversion * scalar_;
        }
        if (kernel_.kind == Kind::map && kernel_.rows > 1) {
            cycles += std::min(kernel_.elements, kernel_.rows * library_.buffer_elements) *
                      library_.buffered * scalar_;
        }
        // An eager library draws from one generator, and XLA writes a slice on one thread.
        if (draws() && !host_.traits.fuses) {
            return {.serial_cycles = cycles};
        }
        if (kernel_.updated > 0) {
            return {.serial_cycles = cycles + kernel_.updated * library_.update * scalar_,
                    .threads = loop_threads(0)};
        }
        const double setting_up =
            kernel_.tiled && kernel_.kind == Kind::reduce
                ? library_.tile_call * miss_share(kernel_.elements, library_.least_tiled)
                : 0;
        return {.cycles = cycles,
                .serial_cycles = setting_up * scalar_,
                .threads = loop_threads(cycles),
                .regions = draws() ? library_.draw_regions : 1};
    }

    [[nodiscard]] double precision_penalty() const {
        if (kernel_.dtype != DType::fp16 && kernel_.dtype != DType::bf16) {
            return 1;
        }
        const bool half = kernel_.dtype == DType::fp16;
        const double usual = half ? library_.half_product : library_.bfloat_product;
        if ((half ? host_.cpu.fp16_instructions : host_.cpu.bf16_instructions) > 0) {
            return usual;
        }
        // The fall-back converts as it goes, in vector code only where it can take dot products.
        const bool dots = kernel_.right_transposed || kernel_.n <= 1;
        return std::max(usual, dots ? library_.emulated_dot : library_.emulated_product);
    }

    /// A transposing copy is slow once it writes many streams and outgrows the cache.
    [[nodiscard]] double transposing() const {
        const double elements = kernel_.m * kernel_.k;
        const double missed = miss_share(elements * bytes_of(kernel_.dtype), 2 * host_.cpu.l2);
        return elements * library_.transposed_copy * scalar_ * kernel_.m /
               (kernel_.m + library_.quick_streams) *
               (library_.cached_transpose + (1 - library_.cached_transpose) * missed);
    }

    // cycles = padded operations / (peak x efficiency) + packing of the operands
    [[nodiscard]] CpuDemand product() const {
        if (kernel_.from_einsum || is_integral(kernel_.dtype)) {
            const double steps = kernel_.from_einsum ? kernel_.nested_steps : kernel_.flops / 2;
            const double inner_loops = steps / std::max({1.0, kernel_.m, kernel_.n, kernel_.k});
            return {.serial_cycles = (steps * (kernel_.from_einsum ? library_.naive_product
                                                                   : library_.integer_product) +
                                      inner_loops * library_.reduce_row) *
                                     scalar_};
        }
        const bool folds = kernel_.one_right_side && host_.traits.threads_batches;
        const double batch = folds ? 1 : kernel_.outer;
        const double m = std::max(1.0, kernel_.m * (folds ? kernel_.outer : 1));
        const double n = std::max(1.0, kernel_.n);
        const double starts = batch * library_.product_start * scalar_;
        const double copied = kernel_.left_transposed ? transposing() : 0;
        const double shared =
            host_.traits.threads_batches ? 1 : batch; // calls that each wake the threads
        // A BLAS that feeds a matrix unit wakes none of the library's threads.
        const double regions = batch == 1 && matrix_peak(kernel_, host_) > 0 ? 0 : shared;
        const double width = bytes_of(kernel_.dtype) / 8;
        if (std::min(m, n) == 1) {
            const double elements = batch * m * n * kernel_.k;
            return {.cycles =
                        elements * library_.vector_product * width * vector_ * precision_penalty() +
                        starts + copied + batch * m * n * library_.vector_row * scalar_,
                    .threads = elements / shared / library_.vector_grain,
                    .regions = regions};
        }
        const double tile = library_.product_tile;
        const double half = kernel_.symmetric && host_.traits.symmetric_product ? 0.5 : 1;
        const double padded =
            kernel_.flops * half * std::hypot(1.0, tile / m) * std::hypot(1.0, tile / n);
        const double large = miss_share(kernel_.flops / batch, library_.small_product);
        const double packed = large * batch * ((m + n) * kernel_.k + m * n);
        double threads = kernel_.flops / shared / library_.product_grain *
                         (host_.traits.threads_batches ? 1 : large);
        if (!host_.traits.splits_depth) {
            threads = std::min(threads, std::max(m, n) / library_.solver_block);
        }
        const double slowed = precision_penalty() * (batch > 1 ? library_.batched_product : 1);
        CpuDemand demand{
            .cycles = packed * library_.product_packing * width + starts + copied,
            .threads = precision_penalty() > 10 && !host_.traits.threads_batches ? 1 : threads,
            .regions = regions};
        if (const double unit = matrix_peak(kernel_, host_); unit > 0) {
            demand.unit_seconds = padded * slowed / (unit * library_.matrix_efficiency);
        } else {
            demand.cycles +=
                padded * slowed / (flops_per_cycle(kernel_, host_) * library_.product_efficiency);
        }
        return demand;
    }

    /// A matrix product over patches, which are packed as its operands are.
    [[nodiscard]] CpuDemand convolution() const {
        const double rate = flops_per_cycle(kernel_, host_) * library_.product_efficiency *
                            library_.convolution_efficiency;
        return {.cycles = kernel_.flops / rate + kernel_.m * kernel_.k * library_.product_packing *
                                                     bytes_of(kernel_.dtype) / 8,
                .threads = kernel_.flops / library_.product_grain};
    }

    [[nodiscard]] CpuDemand transform() const {
        const double butterflies = kernel_.flops / 5;
        const double spill =
            1 +
            library_.fft_spill * miss_share(kernel_.length * bytes_of(kernel_.dtype), host_.cpu.l2);
        const double cycles = spill * butterflies *
                              (kernel_.is_wide() ? library_.fft : library_.fft_fp32) *
                              std::sqrt(vector_);
        CpuDemand demand{.cycles = cycles + kernel_.strided * library_.strided * scalar_,
                         .passes = spill * library_.fft_passes * kernel_.passes};
        if (host_.traits.threads_batches) {
            const double threads = kernel_.elements / std::max(1.0, library_.fft_grain);
            demand.threads = std::min(
                threads,
                kernel_.outer * (host_.traits.threads_one_fft ? library_.one_fft_threads : 1));
        }
        return demand;
    }

    // The updates of the trailing matrix run on every thread; panels and copies stay on one.
    [[nodiscard]] CpuDemand factorisation() const {
        const auto kind = static_cast<std::size_t>(kernel_.factorisation);
        const double width = kernel_.is_wide() ? 1 : library_.solver_fp32;
        // Panels of a small matrix stay in cache, and cost less for each element.
        const double tall = (kernel_.m - kernel_.n) * kernel_.n * library_.solver_tall *
                            std::min(1.0, 2 * kernel_.n / library_.widest_panel);
        const bool pivots = kernel_.factorisation == ops::Factorisation::lu ||
                            kernel_.factorisation == ops::Factorisation::inverse;
        const double panels =
            kernel_.n * kernel_.n * library_.solver_square[kind] *
            std::pow(std::min(1.0, kernel_.n / library_.cached_side), library_.small_panels);
        return {.cycles = kernel_.flops * library_.solver_time /
                          (flops_per_cycle(kernel_, host_) * library_.solver_efficiency[kind]),
                .serial_cycles = ((kernel_.outer * (panels * library_.solver_time + tall) +
                                   kernel_.elements * library_.solver_copy) *
                                      width +
                                  kernel_.outer * library_.solver_start) *
                                 scalar_,
                .threads = std::min(kernel_.flops / kernel_.outer / library_.product_grain,
                                    kernel_.n / library_.solver_block),
                .regions =
                    kernel_.outer * (1 + (pivots ? std::min(kernel_.n, library_.widest_panel) *
                                                       library_.pivot_regions
                                                 : 0))};
    }

    [[nodiscard]] CpuDemand counted() const {
        const double cycles =
            kernel_.flops / (flops_per_cycle(kernel_, host_) * library_.general_efficiency) +
            kernel_.bytes() / 8 * library_.general_access;
        double threads = kernel_.parallelism > 0 ? kernel_.parallelism : host_.threads;
        if (library_.grain != 1) { // the library decides, by the number of elements
            threads = library_.grain > 0
                          ? std::min(threads,
                                     std::max(kernel_.bytes() / 24, kernel_.flops) / library_.grain)
                          : 1;
        }
        if (library_.stream_threads < 1) { // XLA counts only the plain operations among them
            const double intensity = kernel_.flops / std::max(1.0, 4 * kernel_.bytes());
            threads = std::min(threads, std::pow(host_.threads, library_.stream_threads) *
                                            std::max(1.0, intensity));
        }
        return {.cycles = cycles, .threads = threads};
    }

    const Kernel& kernel_;
    const Host& host_;
    const profiles::CpuLibrary& library_;
    double scalar_; ///< cycles of this core for one of the reference core's, in scalar code
    double vector_; ///< and in vector code
};

} // namespace

CpuDemand cpu_demand(const Kernel& kernel, const Host& host) {
    CpuDemand demand = CpuKernel(kernel, host).demand();
    if (const double most = host.runtime.cpu.most_threads; most > 0 && uses_blas(kernel.kind)) {
        demand.threads = std::min(demand.threads, most);
    }
    return demand;
}

bool uses_blas(Kind kind) {
    return kind == Kind::product || kind == Kind::factorisation;
}

double matrix_peak(const Kernel& kernel, const Host& host) {
    const bool taken = kernel.kind == Kind::product && host.runtime.cpu.matrix_efficiency > 0 &&
                       kernel.dtype != DType::fp16 && kernel.dtype != DType::bf16;
    return taken
               ? host.cpu.sockets * host.cpu.matrix_fp32 / (kernel.is_wide() ? 4 : 1) / host.workers
               : 0;
}

double flops_per_cycle(const Kernel& kernel, const Host& host) {
    return host.cpu.fp64_flops_per_cycle * (kernel.is_wide() ? 1 : 2);
}

} // namespace gpuadvise::model
