#include "profiles/runtime_reader.hpp"

#include "gpuadvise/core/error.hpp"
#include "gpuadvise/core/format.hpp"
#include "profiles/platforms.hpp"
#include "profiles/runtime_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

// A section ("cpu", "gpu" or "common") groups its figures by how they are known:
//     "cpu": {"name": "NumPy", "traits": ["allocates"], "fitted": {"call": 1600}, "assumed": {...}}
namespace gpuadvise::profiles {
namespace {

struct RuntimeTarget {
    double* value = nullptr;
    Basis basis = Basis::assumed;
    const json::Value* source = nullptr;
    bool set = false;
};
using RuntimeTargets = std::map<std::string, RuntimeTarget, std::less<>>;

template <typename Slots, typename Owner>
void add_targets(RuntimeTargets& targets, const Slots& slots, Owner& owner) {
    for (const auto& slot : slots) {
        targets.emplace(slot.key, RuntimeTarget{&(owner.*slot.member)});
    }
}

void add_series(RuntimeTargets& targets, std::span<const std::string_view> names,
                std::string_view suffix, std::span<double> values) {
    for (std::size_t i = 0; i < names.size(); ++i) {
        targets.emplace(std::string(names[i]).append(suffix), RuntimeTarget{&values[i]});
    }
}

template <typename Side, typename Slots> RuntimeTargets targets_of(Side& side, const Slots& slots) {
    RuntimeTargets targets;
    add_targets(targets, runtime_keys::library, side);
    add_targets(targets, slots, side);
    add_series(targets, runtime_keys::functions, "_fp64", side.fp64);
    add_series(targets, runtime_keys::functions, "_fp32", side.fp32);
    add_series(targets, runtime_keys::factorisations, "_efficiency", side.solver_efficiency);
    return targets;
}

[[noreturn]] void fail_unknown_figure(const json::Member& member, const RuntimeTargets& targets) {
    std::vector<std::string_view> keys;
    for (const auto& entry : targets) {
        keys.emplace_back(entry.first);
    }
    throw InputError(member.key_place, fmt::format("unknown figure '{}'", member.key),
                     did_you_mean(member.key, keys));
}

void read_group(const json::Value& group, Basis basis, const json::Value* source,
                RuntimeTargets& targets) {
    if (group.kind != json::Value::Kind::object) {
        throw InputError(group.place, "a group of figures must be an object",
                         R"(write {"call": 1600})");
    }
    for (const json::Member& member : group.members) {
        const auto found = targets.find(member.key);
        if (found == targets.end()) {
            fail_unknown_figure(member, targets);
        }
        if (member.value.kind != json::Value::Kind::number || member.value.number < 0) {
            throw InputError(member.value.place,
                             fmt::format("'{}' must be a number, 0 or more", member.key));
        }
        *found->second.value = member.value.number;
        found->second = {found->second.value, basis, source, true};
    }
}

void read_section(const json::Value& file, std::string_view name, RuntimeTargets& targets) {
    const json::Value* section = file.find(name);
    if (section == nullptr) {
        return;
    }
    constexpr std::array<std::string_view, 8> keys{"measured", "fitted",      "assumed", "name",
                                                   "fuser",    "compiled_as", "traits",  "timed"};
    constexpr std::array bases{Basis::measured, Basis::fitted, Basis::assumed};
    const json::Value* sources = file.find("sources");
    for (const json::Member& member : section->members) {
        const auto position = static_cast<std::size_t>(
            std::find(keys.begin(), keys.end(), member.key) - keys.begin());
        if (position == keys.size()) {
            throw InputError(member.key_place, fmt::format("unknown key '{}'", member.key),
                             did_you_mean(member.key, keys));
        }
        if (position < bases.size()) {
            read_group(member.value, bases[position],
                       sources != nullptr ? sources->find(member.key) : nullptr, targets);
        }
    }
}

void fill_section(Runtime& runtime, std::string_view name, RuntimeTargets targets,
                  const json::Value& file, const ProfileFiles& library) {
    // A user's copy of the shared figures may be older than some of them.
    const json::Value& model = library.built_in("model");
    read_section(model, name, targets);
    if (const json::Value& own = library.file("model"); &own != &model) {
        read_section(own, name, targets);
    }
    read_section(file, name, targets);
    for (const auto& [key, target] : targets) {
        if (!target.set) {
            throw InputError(model.place, fmt::format("'{}' lacks the figure '{}'", name, key),
                             "add it under \"assumed\"");
        }
        runtime.figures.push_back({fmt::format("{}.{}", name, key), format_number(*target.value),
                                   target.basis,
                                   target.source != nullptr ? target.source->string : ""});
    }
}

std::string text_member(const json::Value& object, std::string_view key) {
    const json::Value* value = object.find(key);
    if (value == nullptr || value->kind != json::Value::Kind::string) {
        throw InputError(object.place, fmt::format("a runtime needs the text '{}' here", key),
                         "copy one of the built-in runtimes and change its figures");
    }
    return value->string;
}

void read_traits(const json::Value& file, std::string_view side, Library& library) {
    const json::Value* section = file.find(side);
    const json::Value absent{.place = file.place};
    section = section != nullptr ? section : &absent;
    library.name = text_member(*section, "name");
    library.fuser = section->find("fuser") != nullptr ? text_member(*section, "fuser") : "";
    library.compiled_as =
        section->find("compiled_as") != nullptr ? text_member(*section, "compiled_as") : "";
    const json::Value* traits = section->find("traits");
    if (traits == nullptr) {
        return;
    }
    std::vector<std::string_view> keys;
    keys.reserve(runtime_keys::traits.size());
    for (const auto& slot : runtime_keys::traits) {
        keys.push_back(slot.key);
    }
    for (const json::Value& trait : traits->items) {
        const auto found = std::find(keys.begin(), keys.end(), trait.string);
        if (found == keys.end()) {
            throw InputError(trait.place, fmt::format("unknown trait '{}'", trait.string),
                             did_you_mean(trait.string, keys));
        }
        library.traits.*
            runtime_keys::traits[static_cast<std::size_t>(found - keys.begin())].member = true;
    }
}

RuntimeTargets cpu_targets(CpuLibrary& library) {
    RuntimeTargets targets = targets_of(library, runtime_keys::cpu);
    add_series(targets, runtime_keys::factorisations, "_square", library.solver_square);
    return targets;
}

RuntimeTargets gpu_targets(GpuLibrary& library) {
    RuntimeTargets targets = targets_of(library, runtime_keys::gpu);
    add_series(targets, runtime_keys::factorisations, "_column", library.solver_column);
    add_series(targets, runtime_keys::factorisations, "_batch", library.solver_batch);
    return targets;
}

} // namespace

std::shared_ptr<const Runtime> read_runtime(const json::Value& file, const ProfileFiles& library) {
    auto runtime = std::make_shared<Runtime>();
    runtime->id = text_member(file, "id");
    runtime->name = text_member(file, "name");
    read_traits(file, "cpu", runtime->cpu);
    read_traits(file, "gpu", runtime->gpu);
    fill_section(*runtime, "cpu", cpu_targets(runtime->cpu), file, library);
    fill_section(*runtime, "gpu", gpu_targets(runtime->gpu), file, library);
    RuntimeTargets common;
    add_targets(common, runtime_keys::common, runtime->common);
    fill_section(*runtime, "common", std::move(common), file, library);
    runtime->platforms = std::make_shared<Platforms>(library.folders());
    return runtime;
}

void read_platform(const json::Value& file, Runtime& runtime) {
    for (const std::string& scope : {std::string(), runtime.id + "."}) {
        if (file.find(scope + "cpu") != nullptr) {
            RuntimeTargets targets = cpu_targets(runtime.cpu);
            read_section(file, scope + "cpu", targets);
        }
        if (file.find(scope + "common") != nullptr) {
            RuntimeTargets targets;
            add_targets(targets, runtime_keys::common, runtime.common);
            read_section(file, scope + "common", targets);
        }
        if (const json::Value* section = file.find(scope + "gpu")) {
            RuntimeTargets targets = gpu_targets(runtime.gpu);
            read_section(file, scope + "gpu", targets);
            runtime.gpu.platform = text_member(file, "name");
            if (section->find("timed") != nullptr) {
                runtime.gpu.timed = text_member(*section, "timed");
            }
        }
    }
}

} // namespace gpuadvise::profiles
