#include "profiles/platforms.hpp"

#include "core/text.hpp"
#include "gpuadvise/profiles/hardware.hpp"
#include "profiles/runtime_reader.hpp"

namespace gpuadvise::profiles {
namespace {

std::string_view platform_of(const Cpu& cpu) {
    if (same_keyword(cpu.vendor, "apple") || cpu.architecture.starts_with("Apple")) {
        return "apple";
    }
    return cpu.architecture.starts_with("Zen") ? "zen" : "";
}

std::string_view platform_of(const Gpu& gpu) {
    if (gpu.vendor.empty() || same_keyword(gpu.vendor, "nvidia")) {
        return "";
    }
    return same_keyword(gpu.vendor, "amd")     ? "rocm"
           : same_keyword(gpu.vendor, "apple") ? "metal"
           : same_keyword(gpu.vendor, "intel") ? "oneapi"
                                               : "other";
}

} // namespace

const Runtime& Platforms::variant(const Runtime& base, std::string_view cpu, std::string_view gpu) {
    if (const auto known = variants_.find({cpu, gpu}); known != variants_.end()) {
        return known->second;
    }
    Runtime runtime{{.id = base.id, .name = base.name}, base.cpu, base.gpu, base.common, nullptr};
    for (const std::string_view name : {cpu, gpu}) {
        if (!name.empty()) {
            read_platform(files_.file("platforms/" + std::string(name)), runtime);
        }
    }
    return variants_.emplace(std::pair(cpu, gpu), std::move(runtime)).first->second;
}

const Runtime& Runtime::on(const Cpu& host, const Gpu* card) const {
    const std::string_view of_cpu = platform_of(host);
    const std::string_view of_gpu = card != nullptr ? platform_of(*card) : "";
    return !platforms || (of_cpu.empty() && of_gpu.empty())
               ? *this
               : platforms->variant(*this, of_cpu, of_gpu);
}

} // namespace gpuadvise::profiles
