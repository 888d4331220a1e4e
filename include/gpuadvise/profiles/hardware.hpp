#pragma once

#include "gpuadvise/profiles/figure.hpp"

#include <memory>
#include <string>
#include <vector>

/// Hardware figures in base units: bytes, seconds, per second, watts. After loading, every figure
/// has a value: its own or a default.
namespace gpuadvise::profiles {

/// The connection between host memory and a GPU.
struct Link : Profile {
    double rated = 0;  ///< in one direction
    double upload = 0; ///< achieved from pinned memory
    double download = 0;
    double latency = 0;    ///< of one small copy, in the driver and on the wire
    bool as_given = false; ///< the user stated an achieved rate, so nothing else slows a copy
    bool unified = false;  ///< the GPU shares host memory
};

/// A disk or a network that a stage reads or writes.
struct Storage : Profile {
    double rate = 0;
    double latency = 0;    ///< of one request
    bool as_given = false; ///< the user stated the rate
};

/// What a part costs. A price of 0 is not known.
struct Offer {
    double per_hour = 0;  ///< to rent the whole machine
    double purchase = 0;  ///< to buy one card, or a host
    std::string currency; ///< empty means the workload's
    std::string provider; ///< of a cloud instance
    std::string region;
    std::string date; ///< of the price
};

struct Cpu : Profile {
    std::string vendor;
    std::string category; ///< server, workstation, desktop, laptop
    std::string architecture;

    double sockets = 1;
    double cores = 0;                 ///< a socket, efficiency cores included
    double efficiency_cores = 0;      ///< a socket
    double threads = 0;               ///< a socket
    double clock = 0;                 ///< sustained with every core busy
    double single_core_clock = 0;     ///< sustained with one core busy
    double fp64_flops_per_cycle = 0;  ///< a performance core
    double vector_bytes = 0;          ///< 16 for NEON, 32 for AVX2, 64 for AVX-512
    double efficiency_core_speed = 0; ///< vector throughput against a performance core
    double scalar_speed = 0;          ///< interpreter work a cycle, against a Sapphire Rapids core
    double fp16_instructions = 0;     ///< 1 where it multiplies that type itself
    double bf16_instructions = 0;
    double l1 = 0;        ///< data cache a core
    double l2 = 0;        ///< a core
    double l3 = 0;        ///< a socket
    double bandwidth = 0; ///< rated, a socket
    double memory = 0;    ///< of the whole host
    double power = 0;     ///< rated, a socket
    Link link;            ///< the fastest that it offers a GPU

    // What data sheets leave out. Rates are those of a STREAM triad, counting 24 bytes an element.
    double l1_rate = 0;            ///< one core
    double l2_rate = 0;            ///< one core
    double l3_rate = 0;            ///< one core
    double l3_usable = 0;          ///< a socket: what a job can count on keeping in L3
    double core_l3 = 0;            ///< the part of that within one core's reach
    double core_bandwidth = 0;     ///< one thread, from DRAM
    double achieved_bandwidth = 0; ///< every thread of a socket, from DRAM
    double memory_latency = 0;     ///< of a dependent load from DRAM
    double page_fault_rate = 0;    ///< one thread's first touch of fresh 4 KiB pages
    double huge_page_rate = 0;     ///< the same where the program asks for huge pages
    double thread_wake = 0;        ///< an empty OpenMP region on every thread
    double pageable_upload = 0;    ///< large copies to a GPU, where the link is not the limit
    double pageable_download = 0;  ///< into a buffer that is already mapped
    double pageable_cached = 0;    ///< either way, for a buffer that fits in cache (4 MiB)
    double pin_rate = 0;           ///< allocating pinned memory

    bool calibrated = false; ///< the figures above were measured on this very machine
    std::string detected;    ///< what detection found, for the report; empty for a named part

    double matrix_fp32 =
        0; ///< peak of a socket's matrix units, a quarter of it in fp64; 0 for none
    std::vector<std::string> cautions = {}; ///< how its name may mean another part
    double gpu_links = 1; ///< a socket: links at full width, which its cards share
    Offer offer = {};

    [[nodiscard]] double total_threads() const { return sockets * threads; }
    /// Over all sockets, with efficiency cores at their own speed.
    [[nodiscard]] double fp64_peak() const {
        return sockets * (cores - efficiency_cores * (1 - efficiency_core_speed)) * clock *
               fp64_flops_per_cycle;
    }
};

struct Gpu : Profile {
    std::string vendor;
    std::string category; ///< datacenter, workstation, desktop, laptop, embedded, integrated
    std::string architecture;

    // Ordinary peaks. An fp64 of 0 means no such hardware.
    double fp64 = 0;
    double fp32 = 0;
    double fp16 = 0;
    double fp64_ratio = 0; ///< nominal and exact: 1/2, 1/32, 1/64
    // Dense tensor-core peaks as libraries get them (fp32 accumulation); 0 where there are none.
    double fp64_tensor = 0;
    double tf32_tensor = 0;
    double fp16_tensor = 0;
    double bf16_tensor = 0;

    double memory = 0;
    double memory_in_use = 0; ///< by others: a display, another job
    double bandwidth = 0;     ///< rated
    double l2 = 0;            ///< the last-level cache
    double sm_count = 0;
    double cores = 0;
    double clock = 0;
    double power = 0; ///< rated
    Link link;
    bool link_stated = false; ///< the link is the user's or measured, so the CPU's does not cap it

    // What data sheets leave out.
    double achieved_bandwidth = 0; ///< of a large streaming kernel
    double launch_time = 0;        ///< for each small kernel when many are queued from C
    double sync_time = 0;          ///< what waiting for a kernel adds to its launch
    double context_memory = 0;     ///< for each process
    double context_time = 0;

    bool calibrated = false;
    std::string detected;

    double usable_memory = 0; ///< what ECC, the driver and the system leave to jobs
    double fp32_tensor = 0;   ///< of matrix units that multiply in full fp32
    double load_clock = 0;    ///< in long arithmetic, where power does not limit it
    double full_power = 0;    ///< that holding this clock in large products takes; 0 if not known
    // The share of its peak that a large product reaches, against an H100's.
    double product_speed = 0; ///< on the ordinary fp32 units
    double tensor_speed = 0;
    // A 16-bit product against an fp32 one, where no tensor cores take that type.
    double fp16_speed = 0;
    double bf16_speed = 0;
    std::vector<std::string> cautions = {}; ///< how its name may mean another part

    double count = 1;      ///< of like cards in the machine; every other figure is that of one
    bool slice = false;    ///< the figures are those of a part of a card
    std::string card = {}; ///< an instance's cards: "4 × L4"; empty where `name` says that
    std::shared_ptr<const Cpu> host = {}; ///< null where it sits in the workload's CPU
    Offer offer = {};
};

/// The link that a pair really has: the slower of the card's and the CPU's, unless it was stated.
const Link& link_between(const Cpu& cpu, const Gpu& gpu);

} // namespace gpuadvise::profiles
