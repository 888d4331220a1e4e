#pragma once

#include "profiles/library.hpp"
#include "profiles/runtime.hpp"

#include <map>

namespace gpuadvise::profiles {

/// One runtime as it is on other platforms than the reference: an Intel CPU with CUDA. Each is made
/// when it is first asked for, from the files in profiles/platforms.
class Platforms {
public:
    explicit Platforms(std::vector<std::string> folders) : files_(std::move(folders)) {}

    /// An empty name is the reference. Throws InputError.
    const Runtime& variant(const Runtime& base, std::string_view cpu, std::string_view gpu);

private:
    ProfileFiles files_;
    std::map<std::pair<std::string_view, std::string_view>, Runtime> variants_;
};

} // namespace gpuadvise::profiles
