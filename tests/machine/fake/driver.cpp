// The few calls of NVIDIA's driver that gpuadvise makes, for a card that computes nothing. It
// aborts on a call that would harm a real one. The environment sets its behaviour:
//     FAKE_GPU_NAME    the card's name; empty for no device
//     FAKE_GPU_FAIL    the function that fails
//     FAKE_GPU_LIMIT   the largest allocation that succeeds, in bytes
//     FAKE_GPU_SLICES  the card is one of so many MIG slices
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

constexpr int out_of_memory = 2;
constexpr int device_lost = 719;
constexpr std::size_t total_memory = std::size_t{16} << 30U;
constexpr std::size_t others_memory = std::size_t{1} << 30U;
constexpr std::size_t context_memory = std::size_t{300} << 20U;
constexpr std::uint64_t base_address = 0x10000;

bool has_context = false;
std::size_t allocated = 0;
void* pinned = nullptr;
char triad_kernel = 0;
char other_kernel = 0;

const char* setting(const char* name, const char* otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : otherwise;
}

const char* card_name() {
    return setting("FAKE_GPU_NAME", "NVIDIA GeForce RTX 4060 Ti");
}

int status_of(std::string_view function) {
    return function == setting("FAKE_GPU_FAIL", "") ? device_lost : 0;
}

bool too_large(std::size_t bytes) {
    return bytes > std::strtoull(setting("FAKE_GPU_LIMIT", "16000000000"), nullptr, 10);
}

void require(bool condition) {
    if (!condition) {
        std::abort();
    }
}

void require_inside(std::uint64_t address, std::size_t bytes) {
    require(has_context && address == base_address && bytes <= allocated);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

int cuInit(unsigned /*flags*/) {
    return status_of("cuInit");
}

int cuGetErrorString(int status, const char** text) {
    *text = status == out_of_memory ? "out of memory" : "unspecified launch failure";
    return 0;
}

int cuDeviceGetCount(int* count) {
    *count = *card_name() != '\0' ? 1 : 0;
    return 0;
}

int cuDeviceGet(int* device, int ordinal) {
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char* name, int length, int /*device*/) {
    std::snprintf(name, static_cast<std::size_t>(length), "%s", card_name());
    return 0;
}

int cuDeviceGetPCIBusId(char* bus, int length, int /*device*/) {
    std::snprintf(bus, static_cast<std::size_t>(length), "0000:01:00.0");
    return 0;
}

int cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
    *bytes = total_memory / std::strtoull(setting("FAKE_GPU_SLICES", "1"), nullptr, 10);
    return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
    constexpr int known[][2]{{13, 2500000}, {16, 34}, {18, 0}, {36, 9000000}, {37, 128},
                             {38, 1 << 20}, {75, 8},  {76, 9}, {87, 64}};
    for (const auto& pair : known) {
        if (pair[0] == attribute) {
            *value = pair[1];
            return 0;
        }
    }
    return 1;
}

int cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
    *context = &has_context;
    return status_of("cuDevicePrimaryCtxRetain");
}

int cuCtxSetCurrent(void* context) {
    has_context = context == &has_context;
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int /*device*/) {
    require(has_context && pinned == nullptr);
    has_context = false;
    return 0;
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
    require(has_context);
    cuDeviceTotalMem_v2(total, 0);
    *free = *total - others_memory - context_memory - allocated;
    return 0;
}

int cuModuleLoadData(void** module, const char* ptx) {
    require(has_context && std::string_view(ptx).starts_with(".version"));
    *module = &has_context;
    return status_of("cuModuleLoadData");
}

int cuModuleGetFunction(void** kernel, void* /*module*/, const char* name) {
    *kernel = std::string_view(name) == "triad" ? &triad_kernel : &other_kernel;
    return 0;
}

int cuMemAlloc_v2(std::uint64_t* address, std::size_t bytes) {
    if (too_large(bytes)) {
        return out_of_memory;
    }
    *address = base_address;
    allocated = bytes;
    return 0;
}

int cuMemsetD8_v2(std::uint64_t address, unsigned char /*value*/, std::size_t bytes) {
    require_inside(address, bytes);
    return 0;
}

int cuMemAllocHost_v2(void** data, std::size_t bytes) {
    if (status_of("cuMemAllocHost") != 0) {
        return out_of_memory;
    }
    *data = pinned = std::malloc(bytes);
    return 0;
}

int cuMemFreeHost(void* data) {
    require(has_context && data == pinned);
    std::free(data);
    pinned = nullptr;
    return 0;
}

int cuLaunchKernel(void* kernel, unsigned blocks, unsigned /*y*/, unsigned /*z*/, unsigned threads,
                   unsigned /*y*/, unsigned /*z*/, unsigned /*shared*/, void* /*stream*/,
                   void** arguments, void** /*extra*/) {
    require(has_context && blocks > 0);
    if (kernel == &triad_kernel) {
        const std::uint64_t array = *static_cast<std::uint64_t*>(arguments[1]);
        require(std::uint64_t{16} * blocks * threads == array);
        require_inside(*static_cast<std::uint64_t*>(arguments[0]), 3 * array);
    }
    return 0;
}

int cuCtxSynchronize() {
    return status_of("cuCtxSynchronize");
}

int cuMemcpyHtoD_v2(std::uint64_t address, const void* /*host*/, std::size_t bytes) {
    require_inside(address, bytes);
    return 0;
}

int cuMemcpyDtoH_v2(void* host, std::uint64_t address, std::size_t bytes) {
    require_inside(address, bytes);
    std::memset(host, 0, bytes);
    return status_of("cuMemcpyDtoH");
}

int nvmlInit_v2() {
    return status_of("nvmlInit");
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* /*bus*/, void** device) {
    *device = &has_context;
    return 0;
}

int nvmlDeviceGetMemoryInfo(void* /*device*/, unsigned long long* total_free_used) {
    total_free_used[0] = total_memory;
    total_free_used[1] = total_memory - others_memory;
    total_free_used[2] = others_memory;
    return 0;
}

int nvmlDeviceGetMaxPcieLinkGeneration(void* /*device*/, unsigned* generation) {
    *generation = 3;
    return 0;
}

int nvmlDeviceGetCurrPcieLinkWidth(void* /*device*/, unsigned* lanes) {
    static bool asked = false; // the first answer is an idle card's
    *lanes = asked ? 4 : 1;
    asked = true;
    return 0;
}

int nvmlDeviceGetMaxPcieLinkWidth(void* /*device*/, unsigned* lanes) {
    *lanes = 8;
    return 0;
}
}
// NOLINTEND(readability-identifier-naming)
