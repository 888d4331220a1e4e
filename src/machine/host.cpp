#include "machine/host.hpp"

#include "core/quantity.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "machine/kernels.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <tuple>

namespace gpuadvise::probe {
namespace {

/// Cores of one kind differ by up to 0.9 in their boost clocks, on a chip with two unlike dies.
constexpr double efficiency_clock_share = 0.88;
/// Hypervisors often show each core or two as a socket, which has no memory channels of its own.
constexpr double fewest_cores_a_socket = 4;

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Topology load_topology() {
    hwloc_topology_t handle = nullptr;
    const bool started = hwloc_topology_init(&handle) == 0;
    Topology topology(started ? handle : nullptr, hwloc_topology_destroy);
#ifdef __linux__
    // Linux tells as much as this back end, which visits every processor in turn.
    if (started) {
        hwloc_topology_set_components(handle, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    }
#endif
    if (!started || hwloc_topology_load(handle) != 0) {
        throw InputError({}, "cannot detect this machine's CPU", "name one in 'cpu' or with --cpu");
    }
    const Bitmap allowed(hwloc_bitmap_alloc(), hwloc_bitmap_free);
    if (hwloc_get_cpubind(handle, allowed.get(), HWLOC_CPUBIND_PROCESS) == 0) {
        hwloc_topology_restrict(handle, allowed.get(), 0);
    }
    return topology;
}

/// What hwloc says of an object or of anything that holds it.
std::string info_of(hwloc_obj_t object, const char* name) {
    for (; object != nullptr; object = object->parent) {
        if (const char* value = hwloc_obj_get_info_by_name(object, name)) {
            return std::string(trim(value));
        }
    }
    return {};
}

double boost_of(unsigned processor) {
    return 1e3 *
           number_after(read_system_file("/sys/devices/system/cpu/cpu" + std::to_string(processor) +
                                         "/cpufreq/cpuinfo_max_freq"),
                        "");
}

struct HardwareThread {
    hwloc_obj_t object = nullptr;
    unsigned sibling = 0; ///< 0 for a core's first thread
    double boost = 0;
    bool efficient = false;
};

/// The cores that share the cache of this level with a thread; 0 without such a cache.
int sharing_cores(hwloc_topology_t topology, hwloc_obj_type_t level, hwloc_obj_t thread) {
    const hwloc_obj* cache = hwloc_get_ancestor_obj_by_type(topology, level, thread);
    return cache != nullptr
               ? hwloc_get_nbobjs_inside_cpuset_by_type(topology, cache->cpuset, HWLOC_OBJ_CORE)
               : 0;
}

std::vector<HardwareThread> threads_of(hwloc_topology_t topology) {
    std::vector<HardwareThread> threads;
    double fastest = 0;
    for (hwloc_obj_t unit = nullptr;
         (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit)) != nullptr;) {
        const unsigned sibling = unit->parent->type == HWLOC_OBJ_CORE ? unit->sibling_rank : 0;
        const double boost = sibling > 0 ? threads.back().boost : boost_of(unit->os_index);
        threads.push_back({unit, sibling, boost});
        fastest = std::max(fastest, boost);
    }
    // Intel's efficiency cores may be nearly as fast, but share an L2 where the others do not.
    const auto sharing = [&](const HardwareThread& thread) {
        return sharing_cores(topology, HWLOC_OBJ_L2CACHE, thread.object);
    };
    const bool some_own_l2 = std::ranges::any_of(threads, [&](const HardwareThread& thread) {
        return thread.boost == fastest && sharing(thread) == 1;
    });
    for (HardwareThread& thread : threads) {
        thread.efficient =
            thread.boost > 0 && (thread.boost < efficiency_clock_share * fastest ||
                                 (thread.boost < fastest && some_own_l2 && sharing(thread) > 1));
    }
    std::stable_sort(threads.begin(), threads.end(), [](const auto& a, const auto& b) {
        return std::tie(a.sibling, a.efficient) < std::tie(b.sibling, b.efficient);
    });
    return threads;
}

/// A core's share of the cache above a thread.
double cache_share(hwloc_topology_t topology, hwloc_obj_type_t level, hwloc_obj_t thread) {
    const hwloc_obj* cache = hwloc_get_ancestor_obj_by_type(topology, level, thread);
    if (cache == nullptr) {
        return 0;
    }
    return static_cast<double>(cache->attr->cache.size) /
           std::max(sharing_cores(topology, level, thread), 1);
}

void read_caches(LocalHost& host, hwloc_topology_t topology, hwloc_obj_t first) {
    host.l1 = cache_share(topology, HWLOC_OBJ_L1CACHE, first);
    host.l2 = cache_share(topology, HWLOC_OBJ_L2CACHE, first);
    for (hwloc_obj_t cache = nullptr;
         (cache = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_L3CACHE, cache)) != nullptr;) {
        host.l3 += static_cast<double>(cache->attr->cache.size) / host.sockets;
    }
}

void read_identity(LocalHost& host, hwloc_obj_t thread) {
    host.name = info_of(thread, "CPUModel");
    const std::string vendor = info_of(thread, "CPUVendor");
    host.family = vendor.empty() ? info_of(thread, "CPUImplementer")
                                 : vendor + " " + info_of(thread, "CPUFamilyNumber");
    host.model = info_of(thread, vendor.empty() ? "CPUPart" : "CPUModelNumber");
    const std::string details = read_system_file("/proc/cpuinfo");
    host.nominal_clock = 1e6 * number_after(details, "cpu MHz");
    host.is_virtual = details.find(" hypervisor") != std::string::npos;
    host.vector_bytes = vector_kernels().vector_bytes;
}

} // namespace

LocalHost find_host(const Limits& limits) {
    const Topology topology = load_topology();
    std::vector<HardwareThread> threads = threads_of(topology.get());
    LocalHost host;
    host.has_quota = limits.processors < static_cast<double>(threads.size());
    if (host.has_quota) {
        threads.resize(static_cast<std::size_t>(std::ceil(limits.processors)));
    }
    for (const HardwareThread& thread : threads) {
        host.processors.push_back(thread.object->os_index);
        host.threads += 1;
        host.cores += thread.sibling == 0 ? 1 : 0;
        host.efficiency_cores += thread.sibling == 0 && thread.efficient ? 1 : 0;
        host.boost_clock = std::max(host.boost_clock, thread.boost);
    }
    host.sockets = std::max(hwloc_get_nbobjs_by_type(topology.get(), HWLOC_OBJ_PACKAGE), 1);
    read_caches(host, topology.get(), threads.front().object);
    if (host.cores < fewest_cores_a_socket * host.sockets ||
        std::fmod(host.cores, host.sockets) != 0) {
        host.sockets = 1;
    }
    read_identity(host, threads.front().object);
    const auto installed = static_cast<double>(hwloc_get_root_obj(topology.get())->total_memory);
    host.memory = std::min(installed, limits.memory);
    host.free_memory = std::min(host.memory, limits.free_memory);
    return host;
}

} // namespace gpuadvise::probe
