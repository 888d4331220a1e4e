#include "profiles/pairing.hpp"

#include "core/text.hpp"
#include "profiles/names.hpp"

#include <algorithm>

namespace gpuadvise::profiles {
namespace {

/// Below this size Metal allows a smaller share, as in profiles/defaults/gpu.json.
constexpr double metal_step = 36 * 0x1p30;
constexpr double small_metal_share = 0.667;

bool took_default(const Gpu& gpu, std::string_view key) {
    return std::ranges::find(gpu.defaulted, key) != gpu.defaulted.end();
}

} // namespace

bool is_given(const Profile& part, std::string_view key) {
    const Figure* figure = part.figure(key);
    return figure != nullptr &&
           (figure->basis == Basis::stated || figure->basis == Basis::measured);
}

bool shares_memory(const Gpu& gpu) {
    return gpu.link.unified && gpu.category == "integrated";
}

bool can_pair(const Cpu& cpu, const Gpu& gpu) {
    if (gpu.vendor.empty() || gpu.link_stated || !gpu.detected.empty() ||
        (cpu.vendor.empty() && cpu.architecture.empty())) {
        return true;
    }
    if (same_keyword(cpu.vendor, "apple") || same_keyword(gpu.vendor, "apple")) {
        return same_keyword(cpu.vendor, gpu.vendor) &&
               PartName(cpu.name, false).words == PartName(gpu.name, true).words;
    }
    if (gpu.link.id == "nvlink-c2c") {
        return cpu.architecture == "Neoverse V2" && !same_keyword(cpu.vendor, "aws") &&
               !same_keyword(cpu.vendor, "google");
    }
    if (!gpu.link.unified) {
        return true;
    }
    // The cores of a Jetson, a GB10 or an MI300A are in no table.
    return gpu.category == "integrated" && cpu.category != "server" &&
           same_keyword(cpu.vendor, gpu.vendor);
}

double usable_memory(const Cpu& cpu, const Gpu& gpu) {
    const bool from_host = shares_memory(gpu) && !is_given(gpu, "memory") &&
                           (is_given(cpu, "memory") || took_default(gpu, "memory")) &&
                           can_pair(cpu, gpu);
    if (!from_host) {
        return gpu.usable_memory;
    }
    const bool smaller =
        cpu.memory < gpu.memory && cpu.memory < metal_step && same_keyword(gpu.vendor, "apple");
    return (smaller ? small_metal_share : gpu.usable_memory / gpu.memory) * cpu.memory;
}

double streaming_rate(const Cpu& cpu, const Gpu& gpu) {
    const bool from_host = shares_memory(gpu) && took_default(gpu, "bandwidth");
    return gpu.achieved_bandwidth * (from_host ? cpu.bandwidth / gpu.bandwidth : 1);
}

} // namespace gpuadvise::profiles
