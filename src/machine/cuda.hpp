#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

/// NVIDIA's driver, opened at run time, so that neither a build nor a run needs a toolkit.
namespace gpuadvise::probe {

/// No driver, no device, or a call that failed.
class GpuError : public std::runtime_error {
public:
    explicit GpuError(const std::string& message, int status = 0)
        : std::runtime_error(message), status_(status) {}

    [[nodiscard]] bool out_of_memory() const { return status_ == 2; }

private:
    int status_;
};

using DeviceAddress = std::uint64_t;

/// A library whose functions return 0 for success. It stays loaded, as drivers leave threads
/// behind.
class Driver {
public:
    /// Throws GpuError.
    explicit Driver(const char* library);

    /// A function to call many times. The arguments must have the types that it declares.
    template <typename... Arguments> [[nodiscard]] auto function(const char* name) const {
        auto* const address = reinterpret_cast<int (*)(Arguments...)>(find(name));
        return
            [this, name, address](Arguments... arguments) { check(name, address(arguments...)); };
    }

    /// Throws GpuError if the function is missing or fails.
    template <typename... Arguments> void call(const char* name, Arguments... arguments) const {
        function<Arguments...>(name)(arguments...);
    }

    /// For freeing things, where a failure leaves nothing to do.
    template <typename Argument> void release(const char* name, Argument argument) const noexcept {
        if (void* address = find_or_null(name)) {
            reinterpret_cast<int (*)(Argument)>(address)(argument);
        }
    }

private:
    [[nodiscard]] void* find_or_null(const char* name) const noexcept;
    [[nodiscard]] void* find(const char* name) const;
    void check(const char* name, int status) const;

    void* handle_;
};

/// The first CUDA device. An unknown figure is 0.
struct Card {
    /// Throws GpuError.
    Card();

    Driver cuda{"libcuda.so.1"};
    int device = 0;
    std::string name;
    double memory = 0;
    double sm_count = 0;
    double clock = 0;
    double bandwidth = 0;
    double l2 = 0;
    double capability = 0;
    double fp32_to_fp64 = 0;
    bool integrated = false;

    // From NVIDIA's management library, where that is installed.
    double free_memory = 0;
    unsigned link_generation = 0;
    unsigned link_lanes = 0;
};

/// The card's context, current on this thread while this object lives.
class Context {
public:
    explicit Context(const Card& card);
    ~Context();
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    [[nodiscard]] double free_memory() const;

private:
    const Card* card_;
};

} // namespace gpuadvise::probe
