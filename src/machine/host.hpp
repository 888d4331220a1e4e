#pragma once

#include "gpuadvise/core/json.hpp"
#include "machine/limits.hpp"

#include <string>
#include <vector>

namespace gpuadvise::probe {

/// The part of this machine that this process may use. An unknown figure is 0.
struct LocalHost {
    std::string name;   ///< as lscpu prints it
    std::string family; ///< "GenuineIntel 6", or Arm's implementer
    std::string model;  ///< "143", or Arm's part

    double sockets = 1;
    double cores = 0; ///< over all sockets, like the next two
    double efficiency_cores = 0;
    double threads = 0;
    double l1 = 0; ///< a core
    double l2 = 0; ///< a core
    double l3 = 0; ///< a socket
    double boost_clock = 0;
    double nominal_clock = 0;
    double vector_bytes = 0;
    double memory = 0;
    double free_memory = 0;
    bool is_virtual = false;
    bool has_quota = false; ///< a container's share of time, not fewer processors, limits `threads`

    /// The system's numbers for the hardware threads: one of each core, performance cores first,
    /// and then their siblings.
    std::vector<unsigned> processors;
};

/// Asks hwloc. Throws InputError.
LocalHost find_host(const Limits& limits = read_limits());

/// As a workload's `cpu` object.
json::Value describe_host(const LocalHost& found);

} // namespace gpuadvise::probe
