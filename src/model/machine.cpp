#include "model/machine.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::model {
namespace {

double squared_log(double spread) {
    const double logarithm = std::log(std::max(1.0, spread));
    return logarithm * logarithm;
}

/// A large L3 is shared with other cores and tenants, and a thread holds on to only so much of it.
double l3_capacity(const Host& host, const Team& team) {
    return team.physical * host.cpu.l2 +
           std::min(host.cpu.sockets * host.cpu.l3_usable / host.workers,
                    team.physical * host.cpu.core_l3);
}

} // namespace

double combined(double a, double b) {
    return std::exp(std::sqrt(squared_log(a) + squared_log(b)));
}

Spreads::Spreads(const profiles::Cpu& cpu, const profiles::Gpu* gpu,
                 const profiles::Runtime& anywhere) {
    const profiles::Runtime& runtime = anywhere.on(cpu, gpu);
    const profiles::Common& common = runtime.common;
    const auto unknown = [&](const profiles::Profile& part, bool calibrated, double data_sheet) {
        return (calibrated ? 0 : squared_log(data_sheet)) +
               static_cast<double>(part.defaulted.size()) * squared_log(common.default_spread);
    };
    const auto set = [&](Factor factor, double spread, double scale, double machine) {
        spreads_[static_cast<std::size_t>(factor)] =
            std::exp(std::sqrt(squared_log(spread) * scale * scale + machine));
    };
    const double host = unknown(cpu, cpu.calibrated, common.data_sheet_cpu_spread);
    set(Factor::cpu_calls, common.cpu_calls_spread, runtime.cpu.spread, host);
    set(Factor::cpu_memory, common.cpu_memory_spread, runtime.cpu.spread, host);
    set(Factor::page_faults, common.page_faults_spread, runtime.cpu.spread, 2 * host);
    set(Factor::cpu_arithmetic, common.cpu_arithmetic_spread, runtime.cpu.spread, host);
    set(Factor::cpu_library, common.cpu_library_spread, runtime.cpu.spread, host);
    set(Factor::storage, common.storage_spread, 1, 0);
    set(Factor::start_up, common.start_up_spread, 1, 0);
    if (gpu != nullptr) {
        const double card = unknown(*gpu, gpu->calibrated, common.data_sheet_gpu_spread);
        set(Factor::launches, common.launches_spread, runtime.gpu.spread, host);
        set(Factor::copies, common.copies_spread, runtime.gpu.spread, host);
        set(Factor::gpu_memory, common.gpu_memory_spread, runtime.gpu.spread, card);
        set(Factor::gpu_arithmetic, common.gpu_arithmetic_spread, runtime.gpu.spread, card);
        set(Factor::gpu_library, common.gpu_library_spread, runtime.gpu.spread, card);
    }
}

void Spreads::add(Time& time, Factor factor, double seconds, double widened) const {
    const double spread = spreads_[static_cast<std::size_t>(factor)];
    time.add(factor, seconds, widened > 1 ? combined(spread, widened) : spread);
}

// The system fills performance cores first, then efficiency cores, then second threads. The clock
// falls from its single-core to its all-core figure as cores wake.
Team::Team(const Host& host, double wanted_threads)
    : threads(std::clamp(wanted_threads, 1.0, host.threads)) {
    const profiles::Cpu& cpu = host.cpu;
    const double busy = threads * host.workers;
    const double all = cpu.sockets * cpu.cores;
    const double fast = all - cpu.sockets * cpu.efficiency_cores;
    const double worth = std::min(busy, fast) +
                         std::clamp(busy - fast, 0.0, all - fast) * cpu.efficiency_core_speed +
                         std::max(0.0, busy - all) * host.runtime.common.sibling_gain;
    cores = worth / host.workers;
    cores = cores > 1 ? 1 + (cores - 1) * host.runtime.cpu.thread_efficiency : cores;
    physical = std::min(busy, all) / host.workers;
    const double awake = std::sqrt(std::min(1.0, (busy - 1) / std::max(1.0, all - 1)));
    clock = cpu.single_core_clock + (cpu.clock - cpu.single_core_clock) * awake;
}

double dram_rate(const Host& host, const Team& team) {
    return std::min(team.threads * host.cpu.core_bandwidth,
                    host.cpu.sockets * host.cpu.achieved_bandwidth / host.workers);
}

// Each level adds its extra time for the share that misses the level above.
double byte_time(const Host& host, const Team& team, double footprint) {
    const profiles::Cpu& cpu = host.cpu;
    const double l1 = 1 / (cpu.l1_rate * team.cores);
    const double l2 = std::max(l1, 1 / (cpu.l2_rate * team.cores));
    const double l3 = std::max(l2, 1 / (cpu.l3_rate * team.cores));
    const double dram = std::max(l3, 1 / dram_rate(host, team));
    return l1 + miss_share(footprint, cpu.l1 * team.physical) * (l2 - l1) +
           miss_share(footprint, cpu.l2 * team.physical) * (l3 - l2) +
           miss_share(footprint, l3_capacity(host, team)) * (dram - l3);
}

// Random reads hit a cache in proportion to the part of the table that it holds. What streams past
// them evicts part of it from L2, so a table that only just fits misses half of the time. L3's rate
// gives its latency, by Little's law.
double miss_latency(const Host& host, const Team& team, double table_bytes) {
    const double bytes = std::max(1.0, table_bytes);
    const double past_l2 = 1 / (1 + (host.cpu.l2 / bytes) * (host.cpu.l2 / bytes));
    const double past_l3 = std::max(0.0, 1 - l3_capacity(host, team) / bytes);
    const double l3 =
        std::min(host.runtime.common.l3_in_flight / host.cpu.l3_rate, host.cpu.memory_latency);
    return l3 * past_l2 + (host.cpu.memory_latency - l3) * past_l3;
}

double call_rate(const Host& host) {
    const Team alone(host, 1);
    return alone.clock * std::min(1.0, alone.cores) * host.cpu.scalar_speed;
}

} // namespace gpuadvise::model
