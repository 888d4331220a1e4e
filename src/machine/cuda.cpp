#include "machine/cuda.hpp"

#include <dlfcn.h>

#include <array>

namespace gpuadvise::probe {
namespace {

/// The driver's own numbers for CUdevice_attribute.
enum class Attribute : int {
    clock_khz = 13,
    sm_count = 16,
    integrated = 18,
    memory_clock_khz = 36,
    memory_bus_bits = 37,
    l2_bytes = 38,
    capability_major = 75,
    capability_minor = 76,
    fp32_to_fp64 = 87,
};

double attribute_of(const Card& card, Attribute attribute) {
    int value = 0;
    try {
        card.cuda.call("cuDeviceGetAttribute", &value, static_cast<int>(attribute), card.device);
    } catch (const GpuError&) {
        return 0; // drivers differ in what they will tell
    }
    return value;
}

/// Free memory without the cost of a context, and the link as this slot wires it.
void ask_management_library(Card& card) {
    std::array<char, 32> bus{};
    card.cuda.call("cuDeviceGetPCIBusId", bus.data(), static_cast<int>(bus.size() - 1),
                   card.device);
    const Driver nvml("libnvidia-ml.so.1");
    nvml.call("nvmlInit_v2");
    void* device = nullptr;
    nvml.call("nvmlDeviceGetHandleByPciBusId_v2", static_cast<const char*>(bus.data()), &device);
    std::array<unsigned long long, 3> total_free_used{};
    nvml.call("nvmlDeviceGetMemoryInfo", device, total_free_used.data());
    // For a MIG slice, these are the whole card's.
    constexpr double with_reserve = 1.25;
    if (static_cast<double>(total_free_used[0]) < with_reserve * card.memory) {
        card.free_memory = static_cast<double>(total_free_used[1]);
    }
    // An idle card drops to a slower generation, so the current one would mislead.
    nvml.call("nvmlDeviceGetMaxPcieLinkGeneration", device, &card.link_generation);
    nvml.call("nvmlDeviceGetCurrPcieLinkWidth", device, &card.link_lanes);
    // It may drop lanes too. The most that it has says nothing of the slot, so wake it and ask
    // again.
    unsigned most_lanes = 0;
    nvml.call("nvmlDeviceGetMaxPcieLinkWidth", device, &most_lanes);
    if (card.link_lanes < most_lanes) {
        const Context awake(card);
        nvml.call("nvmlDeviceGetCurrPcieLinkWidth", device, &card.link_lanes);
    }
}

} // namespace

Driver::Driver(const char* library) : handle_(::dlopen(library, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) {
        throw GpuError(std::string("NVIDIA's driver (") + library +
                       ") is not installed; only its Linux driver can be asked");
    }
}

void* Driver::find_or_null(const char* name) const noexcept {
    return ::dlsym(handle_, name);
}

void* Driver::find(const char* name) const {
    void* address = find_or_null(name);
    if (address == nullptr) {
        throw GpuError(std::string("the driver lacks ") + name);
    }
    return address;
}

void Driver::check(const char* name, int status) const {
    if (status == 0) {
        return;
    }
    const char* meaning = nullptr;
    if (void* explain = find_or_null("cuGetErrorString")) {
        reinterpret_cast<int (*)(int, const char**)>(explain)(status, &meaning);
    }
    throw GpuError(std::string(name) + " failed: " +
                       (meaning != nullptr ? meaning : "error " + std::to_string(status)),
                   status);
}

Card::Card() {
    cuda.call("cuInit", 0U);
    int count = 0;
    cuda.call("cuDeviceGetCount", &count);
    if (count < 1) {
        throw GpuError("the driver sees no device");
    }
    cuda.call("cuDeviceGet", &device, 0);
    std::array<char, 256> text{};
    cuda.call("cuDeviceGetName", text.data(), static_cast<int>(text.size() - 1), device);
    name = text.data();
    std::size_t bytes = 0;
    cuda.call("cuDeviceTotalMem_v2", &bytes, device);
    memory = static_cast<double>(bytes);

    sm_count = attribute_of(*this, Attribute::sm_count);
    clock = 1e3 * attribute_of(*this, Attribute::clock_khz);
    bandwidth = 2e3 * attribute_of(*this, Attribute::memory_clock_khz) * // two transfers a cycle
                attribute_of(*this, Attribute::memory_bus_bits) / 8;
    l2 = attribute_of(*this, Attribute::l2_bytes);
    capability = (10 * attribute_of(*this, Attribute::capability_major) +
                  attribute_of(*this, Attribute::capability_minor)) /
                 10;
    fp32_to_fp64 = attribute_of(*this, Attribute::fp32_to_fp64);
    integrated = attribute_of(*this, Attribute::integrated) > 0;
    try {
        ask_management_library(*this);
    } catch (const GpuError&) {
        link_generation = 0; // the profile's link stands
    }
}

Context::Context(const Card& card) : card_(&card) {
    void* context = nullptr;
    card.cuda.call("cuDevicePrimaryCtxRetain", &context, card.device);
    card.cuda.call("cuCtxSetCurrent", context);
}

Context::~Context() {
    card_->cuda.release("cuDevicePrimaryCtxRelease_v2", card_->device);
}

double Context::free_memory() const {
    std::size_t free = 0;
    std::size_t total = 0;
    card_->cuda.call("cuMemGetInfo_v2", &free, &total);
    return static_cast<double>(free);
}

} // namespace gpuadvise::probe
