#include "gpuadvise/core/format.hpp"
#include "gpuadvise/profiles/catalog.hpp"
#include "machine/calibration_run.hpp"
#include "machine/detect_gpu.hpp"
#include "machine/figures.hpp"
#include "machine/stopwatch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>

namespace gpuadvise::probe {
namespace {

constexpr unsigned block_threads = 256;
constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr std::size_t cached_copy = 4 * mebibyte;
constexpr std::size_t largest_copy = 256 * mebibyte;
constexpr std::size_t largest_array = 1024 * mebibyte;
/// A context that seems larger than this is sharing the card with somebody's data.
constexpr double largest_context = 1.5e9;

/// The largest power of two from `wanted` down that `allocate` accepts.
template <typename Allocate> std::size_t allocate_most(double wanted, const Allocate& allocate) {
    for (std::size_t bytes =
             std::max(std::bit_floor(static_cast<std::size_t>(wanted)), cached_copy);
         ; bytes /= 2) {
        try {
            allocate(bytes);
            return bytes;
        } catch (const GpuError& error) {
            if (!error.out_of_memory() || bytes <= cached_copy) {
                throw;
            }
        }
    }
}

/// The kernels and three arrays on the card. They go with the context.
class DeviceBench {
public:
    DeviceBench(const Card& card, double array_bytes, double window)
        : card_(&card), window_(window) {
        card.cuda.call("cuModuleLoadData", &module_, calibration_ptx().c_str());
        bytes_ = allocate_most(array_bytes, [&](std::size_t bytes) {
            card.cuda.call("cuMemAlloc_v2", &data_, 3 * bytes);
        });
        card.cuda.call("cuMemsetD8_v2", data_, static_cast<unsigned char>(0x3F), 3 * bytes_);
    }

    [[nodiscard]] std::size_t array_bytes() const { return bytes_; }

    /// Operations a second, from launches long enough to hide their own cost.
    [[nodiscard]] double peak(const char* name) const {
        const double blocks = 32 * std::max(card_->sm_count, 1.0);
        std::uint64_t rounds = 4;
        launches(name, blocks, rounds, 1)(); // the first launch also loads the kernel
        while (rounds < (1U << 20U) &&
               seconds_for(launches(name, blocks, rounds, 1)) < window_ / 8) {
            rounds *= 2;
        }
        return rate_of(launches(name, blocks, rounds, 1),
                       blocks * block_threads * operations_a_round * static_cast<double>(rounds),
                       3);
    }

    [[nodiscard]] double bandwidth() const {
        constexpr int count = 10;
        const auto bytes = static_cast<double>(bytes_);
        return rate_of(launches("triad", bytes / (16 * block_threads), bytes_, count),
                       3 * bytes * count, 2);
    }

    /// Seconds for each of `count` empty kernels and one wait.
    [[nodiscard]] double launch_time(int count) const {
        return 1 / rate_of(launches("nothing", 1, 0, count), count, 2);
    }

    [[nodiscard]] CopyRow copy_times(std::size_t bytes, void* pageable, void* pinned) const {
        const auto up =
            card_->cuda.function<DeviceAddress, const void*, std::size_t>("cuMemcpyHtoD_v2");
        const auto down =
            card_->cuda.function<void*, DeviceAddress, std::size_t>("cuMemcpyDtoH_v2");
        const auto wait = card_->cuda.function<>("cuCtxSynchronize");
        const auto upload = [&](void* host) {
            // The call returns once pageable data is staged, before it has arrived.
            return 1 / rate_of(
                           [&] {
                               up(data_, host, bytes);
                               wait();
                           },
                           1, 1);
        };
        const auto download = [&](void* host) {
            return 1 / rate_of([&] { down(host, data_, bytes); }, 1, 1);
        };
        return {static_cast<double>(bytes), upload(pageable), download(pageable), upload(pinned),
                download(pinned)};
    }

private:
    /// Queues a kernel `count` times, and waits.
    [[nodiscard]] std::function<void()> launches(const char* name, double blocks,
                                                 std::uint64_t argument, int count) const {
        void* kernel = nullptr;
        card_->cuda.call("cuModuleGetFunction", &kernel, module_, name);
        const auto launch =
            card_->cuda.function<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, void*, void**, void**>("cuLaunchKernel");
        const auto wait = card_->cuda.function<>("cuCtxSynchronize");
        return [=, data = data_]() mutable {
            std::array<void*, 2> arguments{&data, &argument};
            for (int i = 0; i < count; ++i) {
                launch(kernel, static_cast<unsigned>(blocks), 1, 1, block_threads, 1, 1, 0, nullptr,
                       arguments.data(), nullptr);
            }
            wait();
        };
    }

    [[nodiscard]] double rate_of(const std::function<void()>& action, double work,
                                 double windows) const {
        action();
        return pace_of(
                   [&] {
                       action();
                       return work;
                   },
                   windows * window_)
            .rate;
    }

    const Card* card_;
    double window_;
    void* module_ = nullptr;
    DeviceAddress data_ = 0;
    std::size_t bytes_ = 0;
};

void measure_context(CalibrationRun& run, const Card& card, const Context& context,
                     const FigureWriter& figures) {
    const double before =
        card.free_memory > 0 ? std::min(card.free_memory, card.memory) : card.memory;
    const double taken = before - context.free_memory();
    if (taken >= mebibyte && taken < largest_context) {
        figures.set("context_memory", taken);
    }
    if (card.memory - context.free_memory() > largest_context + 0.1 * card.memory &&
        !card.integrated) {
        run.result.warnings.push_back(
            "other programs hold " + format_bytes(card.memory - context.free_memory()) +
            " of the GPU's memory; if they are running on it, its figures are too low");
    }
}

/// Times copies of rising size, and returns the rate at which memory is pinned.
double measure_copies(CalibrationRun& run, const Card& card, const DeviceBench& bench,
                      std::vector<CopyRow>& rows) {
    const double wanted = std::min(static_cast<double>(std::min(largest_copy, bench.array_bytes())),
                                   run.memory_limit / 2);
    void* pinned = nullptr;
    double pinning = 0;
    const std::size_t largest = allocate_most(wanted, [&](std::size_t bytes) {
        pinning = seconds_for([&] { card.cuda.call("cuMemAllocHost_v2", &pinned, bytes); });
    });
    const auto free_pinned = [&](void* data) { card.cuda.release("cuMemFreeHost", data); };
    const std::unique_ptr<void, decltype(free_pinned)> owner(pinned, free_pinned);
    std::memset(pinned, 1, largest);
    const Pages pageable(largest);
    pageable.fill();
    for (const std::size_t bytes :
         {std::size_t{64}, mebibyte / 16, cached_copy, 16 * cached_copy}) {
        if (bytes < largest) {
            rows.push_back(bench.copy_times(bytes, pageable.data(), pinned));
        }
    }
    rows.push_back(bench.copy_times(largest, pageable.data(), pinned));
    return static_cast<double>(largest) / pinning;
}

json::Value measured_link(const json::Value& gpu, const std::vector<CopyRow>& rows) {
    const CopyRow& small = rows.front();
    const CopyRow& large = rows.back();
    json::Value link =
        json::object({{"profile", json::string(profiles::Catalog().gpus(gpu).front()->link.id)}});
    const FigureWriter figures(link, profiles::link_schema);
    figures.set("upload", large.bytes / large.pinned_upload);
    figures.set("download", large.bytes / large.pinned_download);
    figures.set("latency", (small.pageable_upload + small.pageable_download + small.pinned_upload +
                            small.pinned_download) /
                               4);
    return link;
}

void write_host_copies(json::Value& cpu, const std::vector<CopyRow>& rows, double pin_rate) {
    const FigureWriter figures(cpu, profiles::cpu_schema);
    figures.set("pageable_upload", rows.back().bytes / rows.back().pageable_upload);
    figures.set("pageable_download", rows.back().bytes / rows.back().pageable_download);
    for (const CopyRow& row : rows) {
        if (row.bytes == cached_copy) {
            figures.set("pageable_cached",
                        2 * row.bytes / (row.pageable_upload + row.pageable_download));
        }
    }
    figures.set("pin_rate", pin_rate);
}

} // namespace

void calibrate_gpu(CalibrationRun& run, const Card& card) {
    json::Value gpu = describe_card(card);
    const FigureWriter figures(gpu, profiles::gpu_schema);

    run.begin("GPU context");
    std::optional<Context> context;
    figures.set("context_time", seconds_for([&] { context.emplace(card); }));
    measure_context(run, card, *context, figures);
    const double room =
        std::min(context->free_memory() / 6, card.integrated ? run.memory_limit / 6 : card.memory);
    const DeviceBench bench(
        card, std::min(room, run.options.quick ? 16.0 * mebibyte : largest_array), run.window);

    run.begin("GPU arithmetic");
    figures.set("fp32", bench.peak("multiply_add_f32"));
    figures.set("fp64", bench.peak("multiply_add_f64"));

    run.begin("GPU bandwidth");
    if (3 * static_cast<double>(bench.array_bytes()) > 4 * card.l2) {
        figures.set("achieved_bandwidth", bench.bandwidth());
    } else if (!run.options.quick) {
        run.result.warnings.emplace_back("too little GPU memory is free to measure its bandwidth");
    }

    run.begin("GPU launches");
    const double queued = bench.launch_time(1000);
    figures.set("launch_time", queued);
    figures.set("sync_time", bench.launch_time(1) - queued);

    run.begin("copies to and from the GPU");
    std::vector<CopyRow> rows;
    const double pin_rate = measure_copies(run, card, bench, rows);
    gpu.set("link", measured_link(gpu, rows));
    write_host_copies(run.cpu, rows, pin_rate);
    run.result.copies = std::move(rows);
    run.gpu = std::move(gpu);
}

} // namespace gpuadvise::probe
