#pragma once

#include "profiles/library.hpp"
#include "profiles/runtime.hpp"

#include <memory>

/// Each throws InputError.
namespace gpuadvise::profiles {

/// A runtime's file, over the shared figures of model.json.
std::shared_ptr<const Runtime> read_runtime(const json::Value& file, const ProfileFiles& library);

/// Lays a platform's file over a runtime: its "cpu", "common" and "gpu", and then those for this
/// runtime, such as "pytorch.gpu".
void read_platform(const json::Value& file, Runtime& runtime);

} // namespace gpuadvise::profiles
