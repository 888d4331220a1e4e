#include "model/cpu_demand.hpp"
#include "model/kernel_time.hpp"

#include <algorithm>
#include <cmath>

// time = thread wake-up + sqrt(arithmetic² + memory²) + page faults
// A core overlaps arithmetic with memory traffic only in part, so the roofline's corner is rounded.
namespace gpuadvise::model {
namespace {

using plan::Kernel;

// glibc maps a large array afresh in every call. Smaller ones come from the heap, which it hands
// back to the system once enough of it is free at the same time.
double fresh_share(const Kernel& kernel, const Host& host, const Surroundings& around) {
    if (kernel.fresh_arrays == 0 || around.compiled_loop) {
        return 0;
    }
    // A compiled stage takes all its temporaries as one block.
    const double block =
        host.traits.fuses ? kernel.fresh_bytes : kernel.fresh_bytes / kernel.fresh_arrays;
    if (block >= host.runtime.cpu.mapped_bytes) {
        return 1;
    }
    return std::min(1.0, host.runtime.cpu.heap_faults) *
           miss_share(around.temporaries, host.runtime.cpu.heap_bytes);
}

// Inputs were last touched a whole working set ago; temporaries are as warm as the kernel is small.
double memory_time(const Kernel& kernel, const Host& host, const Team& team,
                   const Surroundings& around, double passes, const Sheet& sheet) {
    const profiles::Common& common = host.runtime.common;
    // The system has just zeroed a fresh page, so it is in cache like one that was just read.
    const double warm =
        kernel.rewritten_bytes + kernel.fresh_bytes * fresh_share(kernel, host, around);
    const double written =
        kernel.write_bytes - std::min(warm, kernel.write_bytes) * (1 - common.rewrite);
    const double near = kernel.recent_bytes + (host.traits.allocates ? written : 0);
    const double bytes = std::max(1.0, kernel.read_bytes + written);
    const double near_time = byte_time(host, team, kernel.footprint);
    const double far_time = byte_time(host, team, std::max(kernel.footprint, around.working_set));
    // Each stream has its own prefetcher, so a loop over fewer arrays keeps fewer lines in flight.
    const double slowdown = host.runtime.cpu.memory *
                            std::pow(3 / std::clamp(kernel.streams, 1.0, 3.0), common.few_streams);
    const double rate = bytes / (slowdown * (near * near_time + (bytes - near) * far_time));
    const double streaming = sheet.note("memory", "[bytes] × [passes] / [rate through the caches]",
                                        {{bytes, Unit::bytes}, {passes}, {rate, Unit::byte_rate}},
                                        bytes * passes / rate);
    if (kernel.lookups == 0) {
        return streaming;
    }
    const double latency = miss_latency(host, team, kernel.table_bytes);
    const double in_flight = host.runtime.cpu.lookups_in_flight * team.cores;
    return streaming + sheet.note("cache misses", "[lookups] × [mean wait] / [in flight]",
                                  {{kernel.lookups}, {latency, Unit::seconds}, {in_flight}},
                                  kernel.lookups * latency / in_flight);
}

double fault_time(const Kernel& kernel, const Host& host, const Team& team,
                  const Surroundings& around, const Sheet& sheet) {
    const double serial = host.runtime.common.serial_faults;
    const double share = fresh_share(kernel, host, around);
    const double one_thread =
        host.traits.huge_pages ? host.cpu.huge_page_rate : host.cpu.page_fault_rate;
    const double rate = one_thread / host.runtime.cpu.faults / (serial + (1 - serial) / team.cores);
    return sheet.note("page faults", "[new bytes] × [share on fresh pages] / [first-touch rate]",
                      {{kernel.fresh_bytes, Unit::bytes}, {share}, {rate, Unit::byte_rate}},
                      kernel.fresh_bytes * share / rate);
}

// The measured cost of a region grows as its threads to the power of two thirds.
double wake_time(const Host& host, const Team& team, const Surroundings& around) {
    const profiles::CpuLibrary& library = host.runtime.cpu;
    const double woken =
        (host.traits.wakes_all_threads ? host.threads : team.threads) / host.cpu.total_threads();
    return host.cpu.thread_wake * std::cbrt(woken * woken) * library.region *
           (1 + library.cold_region * cold_share(host, around)) * std::min(1.0, team.threads - 1);
}

} // namespace

KernelTime cpu_kernel_time(const Kernel& kernel, const Host& host, const Surroundings& around,
                           const Sheet& sheet) {
    const CpuDemand demand = cpu_demand(kernel, host);
    const Team team(host, demand.threads);
    const double on_unit = sheet.note(
        "matrix unit", "[operations] at a share of [its peak]",
        {{kernel.flops}, {matrix_peak(kernel, host), Unit::flop_rate}}, demand.unit_seconds);
    const double arithmetic =
        on_unit +
        sheet.note(
            "arithmetic", "([shared cycles] / [cores] + [serial cycles]) / [clock]",
            {{demand.cycles}, {team.cores}, {demand.serial_cycles}, {team.clock, Unit::hertz}},
            (demand.cycles / team.cores + demand.serial_cycles / std::min(1.0, team.cores)) /
                team.clock);
    const double memory = memory_time(kernel, host, team, around, demand.passes, sheet);
    const double body = sheet.note("roofline", "√(([arithmetic])² + ([memory])²)",
                                   {{arithmetic, Unit::seconds}, {memory, Unit::seconds}},
                                   std::hypot(arithmetic, memory));

    const double wake = wake_time(host, team, around);
    const double by_memory = (memory / body) * (memory / body);
    return {.overhead =
                sheet.note("threads", "[regions] × [wake-up]",
                           {{demand.regions}, {wake, Unit::seconds}}, demand.regions * wake),
            .arithmetic = body * (1 - by_memory),
            .memory = body * by_memory,
            .faults = fault_time(kernel, host, team, around, sheet),
            // A symmetric product skips half of the operations that are counted for it.
            .peak_flops = std::max({team.cores * team.clock * flops_per_cycle(kernel, host),
                                    matrix_peak(kernel, host), kernel.flops / body}),
            .bandwidth = dram_rate(host, team)};
}

} // namespace gpuadvise::model
