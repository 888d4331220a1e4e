#pragma once

#include "gpuadvise/core/json.hpp"
#include "gpuadvise/profiles/hardware.hpp"

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::profiles {

class ProfileFiles;
struct Runtime;

/// The folders in GPUADVISE_PROFILES, then gpuadvise/profiles in the XDG configuration folder if
/// it exists.
std::vector<std::string> user_folders();

/// The built-in profiles and the user's own. A profile is parsed when first asked for and then
/// kept, so asking again by the same name is cheap. Look-ups throw InputError. Not thread-safe.
class Catalog {
public:
    struct Options {
        std::vector<std::string> folders; ///< searched before the built-in profiles
        /// Describe this machine as a hardware object. Without them, "local" is an error.
        std::function<json::Value()> detect_cpu;
        std::function<json::Value()> detect_gpu;
    };

    Catalog();
    explicit Catalog(Options options);

    /// `spec` is a name, "local", a path ending in .json (relative to its source), or an object.
    [[nodiscard]] std::shared_ptr<const Cpu> cpu(const json::Value& spec) const;
    [[nodiscard]] std::vector<std::shared_ptr<const Cpu>> all_cpus() const;
    /// As for a CPU; "all", a class, a vendor or a cloud gives every such GPU, and so may a list.
    [[nodiscard]] std::vector<std::shared_ptr<const Gpu>> gpus(const json::Value& spec) const;
    /// The short list for a workload that names no GPU.
    [[nodiscard]] std::vector<std::shared_ptr<const Gpu>> common_gpus() const;
    /// `spec` is a name such as "pcie4 x8", or an achieved rate.
    [[nodiscard]] std::shared_ptr<const Link> link(const json::Value& spec) const;
    /// `spec` is a name or a rate.
    [[nodiscard]] std::shared_ptr<const Storage> storage(const json::Value& spec) const;
    [[nodiscard]] std::shared_ptr<const Runtime> runtime(std::string_view name,
                                                         const Place& place = {}) const;

    /// The id of the instance, GPU or CPU of this name, for this library's own use.
    [[nodiscard]] const std::string& id_named(const json::Value& name) const;
    /// The files behind the profiles, for this library's own use.
    [[nodiscard]] const ProfileFiles& library() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace gpuadvise::profiles
