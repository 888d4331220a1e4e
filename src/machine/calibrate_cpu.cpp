#include "machine/calibration_run.hpp"
#include "machine/figures.hpp"
#include "machine/host_speed.hpp"
#include "machine/kernels.hpp"
#include "machine/stopwatch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>

namespace gpuadvise::probe {
namespace {

constexpr double triad_bytes = 24; ///< for each element
/// Each step is far shorter than the scheduler's slice, so that most run undisturbed.
constexpr std::size_t step_elements = 65536;
constexpr std::size_t step_rounds = 32768;
/// Threads that each get less of a core's arithmetic than this all share cores in pairs.
constexpr double sibling_share = 0.6;
/// Below this, some of a virtual machine's threads do. On bare metal the cause is a power limit.
constexpr double some_siblings_share = 0.85;
/// A core's two threads together, against one of them alone.
constexpr double most_sibling_gain = 1.1;
constexpr double trusted_share = 0.8;

/// Times work on the host's first few processors, and notes how much others disturbed it.
class HostBench {
public:
    explicit HostBench(const CalibrationRun& run) : run_(&run) {}

    /// The rate of each thread. `prepare` runs on the thread, so its memory is near that core.
    std::vector<double> rates(double threads, const std::function<Step()>& prepare) {
        std::vector<Pace> paces(static_cast<std::size_t>(threads));
        team(threads, [&](std::size_t member, const std::function<void()>& wait) {
            const Step step = prepare();
            wait();
            paces[member] = pace_of(step, run_->window);
        });
        std::vector<double> found;
        for (const Pace& pace : paces) {
            found.push_back(pace.rate);
            undisturbed_ += pace.undisturbed;
            timings_ += 1;
        }
        return found;
    }

    double total(double threads, const std::function<Step()>& prepare) {
        const std::vector<double> each = rates(threads, prepare);
        return std::accumulate(each.begin(), each.end(), 0.0);
    }

    /// Bytes a second over all threads, with `bytes` of arrays between them.
    double triad(double threads, double bytes) {
        return total(threads, [&] { return triad_step(bytes / threads); });
    }

    void team(double threads, const TeamWork& work) const {
        std::vector<unsigned> processors = run_->host.processors;
        processors.resize(static_cast<std::size_t>(threads));
        run_team(processors, !run_->host.has_quota, work);
    }

    [[nodiscard]] double undisturbed() const { return undisturbed_ / timings_; }

private:
    /// Repeats small arrays, and walks through large ones a piece at a time.
    static Step triad_step(double bytes) {
        const auto wanted = static_cast<std::size_t>(bytes / triad_bytes);
        const std::size_t pieces = wanted / step_elements + 1;
        const std::size_t piece = std::max<std::size_t>(wanted / pieces / 32 * 32, 32);
        const std::size_t rounds = pieces > 1 ? 1 : 4 * step_elements / piece;
        // The arrays start at different places in a page, or loads would wait for unrelated stores.
        const std::size_t stride = (pieces * piece / 512 + 1) * 512 + 168;
        const auto pages = std::make_shared<const Pages>(3 * stride * sizeof(double));
        pages->fill();
        return [=, kernel = vector_kernels().triad, next = std::size_t{0}]() mutable {
            double* const a = static_cast<double*>(pages->data()) + next++ % pieces * piece;
            kernel(a + 2 * stride, a + stride, a, piece, rounds);
            return triad_bytes * static_cast<double>(piece * rounds);
        };
    }

    const CalibrationRun* run_;
    double undisturbed_ = 0;
    double timings_ = 0;
};

struct Arithmetic {
    double clock = 0; ///< of the performance cores among the threads
    double peak = 0;  ///< over all threads
};

/// The best of three, as whatever else runs on a core can only lower it.
Arithmetic measure_arithmetic(HostBench& bench, double threads, double fast_cores) {
    Arithmetic best;
    for (int attempt = 0; attempt < 3; ++attempt) {
        const std::vector<double> clocks = bench.rates(
            threads, []() -> Step { return [] { return spend_cycles(step_rounds / 8); }; });
        const double counted = std::min(threads, fast_cores);
        const auto end = clocks.begin() + static_cast<std::ptrdiff_t>(counted);
        best.clock = std::max(best.clock, std::accumulate(clocks.begin(), end, 0.0) / counted);
        best.peak = std::max(best.peak, bench.total(threads, []() -> Step {
            return [kernel = vector_kernels().multiply_add] { return kernel(step_rounds); };
        }));
    }
    return best;
}

/// Also corrects `run.host` where a hypervisor shows each thread of a core as a core.
void measure_cores(CalibrationRun& run, HostBench& bench) {
    LocalHost& host = run.host;
    const FigureWriter figures(run.cpu, profiles::cpu_schema);
    const double fast_cores = host.cores - host.efficiency_cores;
    const Arithmetic one = measure_arithmetic(bench, 1, fast_cores);
    const Arithmetic all = measure_arithmetic(bench, host.threads, fast_cores);
    const double core_flops = one.peak / one.clock;
    const double cores_worth = all.peak / all.clock / core_flops;
    host.cores = real_cores(host, cores_worth);
    figures.set("cores", host.cores / host.sockets);
    run.cpu.set("efficiency_cores", json::number(std::floor(host.efficiency_cores / host.sockets)));
    figures.set("threads", std::floor(host.threads / host.sockets));
    figures.set("clock", all.clock);
    figures.set("single_core_clock", std::max(one.clock, all.clock));
    figures.set("vector_bytes", host.vector_bytes);
    // These make the profile's peak the measured one.
    if (host.efficiency_cores > 0) {
        const double speed =
            std::clamp((cores_worth - fast_cores) / host.efficiency_cores, 0.1, 1.0);
        figures.set("efficiency_core_speed", speed);
        figures.set("fp64_flops_per_cycle",
                    all.peak / all.clock / (fast_cores + speed * host.efficiency_cores));
    } else {
        figures.set("fp64_flops_per_cycle",
                    std::min(all.peak / all.clock / host.cores, most_sibling_gain * core_flops));
    }
}

/// Working sets in bytes: of one core for the caches, and of the whole machine for memory.
struct WorkingSets {
    double l1;
    double l2;
    double l3;
    double memory;
};

WorkingSets working_sets(const CalibrationRun& run) {
    const LocalHost& host = run.host;
    const double l2 = host.l2 > 0 ? host.l2 : 0x1p19;
    const double caches = host.sockets * host.l3 + host.cores * l2;
    return {(host.l1 > 0 ? host.l1 : 0x1p15) / 2, l2 / 2, 3 * l2,
            std::min(std::clamp(4 * caches, 0x1p29, 0x1p32), run.memory_limit)};
}

void measure_bandwidth(CalibrationRun& run, HostBench& bench, const WorkingSets& sets) {
    const LocalHost& host = run.host;
    double best = 0;
    for (double threads = 1;;
         threads = std::min(threads * (host.threads > 32 ? 4 : 2), host.threads)) {
        const double cores = std::min(threads, host.cores);
        const bool fits = cores * sets.l3 < host.sockets * host.l3;
        run.result.bandwidth.push_back(
            {threads, bench.triad(threads, cores * sets.l1), bench.triad(threads, cores * sets.l2),
             fits ? bench.triad(threads, cores * sets.l3) : 0, bench.triad(threads, sets.memory)});
        best = std::max(best, run.result.bandwidth.back().memory);
        if (threads == host.threads) {
            break;
        }
    }
    const BandwidthRow& one = run.result.bandwidth.front();
    const FigureWriter figures(run.cpu, profiles::cpu_schema);
    figures.set("l1_rate", one.l1);
    figures.set("l2_rate", one.l2);
    figures.set("l3_rate", one.l3);
    figures.set("core_bandwidth", one.memory);
    figures.set("achieved_bandwidth", best / host.sockets);
    if (run.cpu.find("profile") == nullptr) {
        figures.assume("bandwidth", best / host.sockets, "not known; at least the achieved rate");
    }
}

/// The working set at which a triad's time a byte is half-way from that of L3 to that of memory.
double cache_reach(HostBench& bench, double threads, double smallest, double largest,
                   double memory_rate) {
    constexpr double growth = 1.5;
    const double half_way = 2 / (1 / bench.triad(threads, smallest) + 1 / memory_rate);
    double bytes = smallest;
    while (bytes * growth < largest && half_way > 1.1 * memory_rate &&
           bench.triad(threads, bytes * growth) > half_way) {
        bytes *= growth;
    }
    return std::min(bytes * std::sqrt(growth), largest);
}

void measure_shared_cache(CalibrationRun& run, HostBench& bench, const WorkingSets& sets) {
    const LocalHost& host = run.host;
    if (host.l3 == 0) {
        return;
    }
    const double whole = std::min(host.sockets * host.l3, sets.memory);
    const double alone = cache_reach(bench, 1, std::min(sets.l3, whole), whole / host.sockets,
                                     run.result.bandwidth.front().memory);
    const double together =
        cache_reach(bench, host.threads, std::min(host.cores * sets.l3 / 2, whole), whole,
                    run.result.bandwidth.back().memory);
    const FigureWriter figures(run.cpu, profiles::cpu_schema);
    figures.set("core_l3", alone);
    figures.set("l3_usable", std::max(alone, together / host.sockets));
}

double measure_latency(HostBench& bench, double bytes) {
    constexpr std::size_t loads = 1000;
    const std::size_t size = std::bit_floor(static_cast<std::size_t>(std::min(bytes, 0x1p30)));
    return 1 / bench.total(1, [&]() -> Step {
        const auto pages = std::make_shared<const Pages>(size, Pages::Size::huge);
        link_lines(pages->data(), size / cache_line);
        return [pages, at = pages->data()]() mutable {
            at = chase_links(at, loads);
            return static_cast<double>(loads);
        };
    });
}

/// The first write to fresh memory, a piece at a time.
double measure_faults(double bytes, Pages::Size size) {
    constexpr std::size_t piece = std::size_t{4} << 20U;
    const std::size_t pieces =
        std::max<std::size_t>(static_cast<std::size_t>(std::min(bytes, 0x1p28)) / piece, 1);
    std::vector<double> times;
    // The first block is a warm-up: a hypervisor may have to back it with memory of its own.
    for (int block = 0; block < 3; ++block) {
        const Pages pages(pieces * piece, size);
        for (std::size_t i = 0; i < pieces; ++i) {
            char* const start = static_cast<char*>(pages.data()) + i * piece;
            const double seconds = seconds_for([&] { std::memset(start, 1, piece); });
            if (block > 0) {
                times.push_back(seconds);
            }
        }
    }
    return piece / median_of(times);
}

/// An empty parallel region as OpenMP runs it: a barrier to start and one to end, both spinning.
double measure_wake(const CalibrationRun& run, const HostBench& bench) {
    constexpr std::size_t regions = 16;
    const auto threads = static_cast<std::size_t>(run.host.threads);
    Barrier barrier;
    std::atomic<bool> finished = false;
    double rate = 0;
    // The flag changes only between a batch's last barrier and the next one's first.
    const auto batch = [&] {
        wait_for_all(barrier, threads);
        if (finished) {
            return 0.0;
        }
        for (std::size_t i = 1; i < 2 * regions; ++i) {
            wait_for_all(barrier, threads);
        }
        return static_cast<double>(regions);
    };
    bench.team(run.host.threads, [&](std::size_t member, const std::function<void()>& wait) {
        wait();
        if (member == 0) {
            rate = pace_of(batch, run.window).rate;
            finished = true;
        }
        while (batch() > 0) {
        }
    });
    return 1 / rate;
}

} // namespace

double real_cores(const LocalHost& host, double cores_worth) {
    if (host.cores != host.threads || host.efficiency_cores > 0) {
        return host.cores; // the system knows its siblings
    }
    const double each_socket = host.cores / host.sockets;
    // Libraries split a loop evenly and wait for the slowest thread, so a few pairs slow it as much
    // as all would.
    const double share = host.is_virtual ? some_siblings_share : sibling_share;
    return cores_worth < share * host.cores ? host.sockets * std::ceil(each_socket / 2)
                                            : host.cores;
}

void calibrate_cpu(CalibrationRun& run) {
    HostBench bench(run);
    const FigureWriter figures(run.cpu, profiles::cpu_schema);
    figures.set("l1", run.host.l1);
    figures.set("l2", run.host.l2);

    run.begin("clock, cores and arithmetic");
    measure_cores(run, bench);
    set_call_rate(run.cpu, measure_call_rate());
    const WorkingSets sets = working_sets(run);
    run.begin("bandwidth");
    measure_bandwidth(run, bench, sets);
    run.begin("shared cache");
    measure_shared_cache(run, bench, sets);
    run.begin("memory latency");
    figures.set("memory_latency", measure_latency(bench, sets.memory));
    run.begin("page faults");
    figures.set("page_fault_rate", measure_faults(sets.memory, Pages::Size::small));
    figures.set("huge_page_rate", measure_faults(sets.memory, Pages::Size::huge));
    run.begin("thread wake-up");
    figures.set("thread_wake", measure_wake(run, bench));

    run.busy = bench.undisturbed() < trusted_share;
    if (run.busy) {
        run.result.warnings.push_back(fmt::format(
            "this machine is too busy to trust: other work took {:.0f}% of the time; calibrate "
            "again when it is idle",
            100 * (1 - bench.undisturbed())));
    }
    if (!run.options.quick && sets.memory < 2 * run.host.sockets * run.host.l3) {
        run.result.warnings.emplace_back(
            "too little memory is free to get clear of the caches, so the bandwidth is too high");
    }
}

} // namespace gpuadvise::probe
