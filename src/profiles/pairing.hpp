#pragma once

#include "gpuadvise/profiles/hardware.hpp"

/// What a CPU and a GPU are to each other in one machine.
namespace gpuadvise::profiles {

/// Whether one machine can have both. A GPU that is built with its own processor has no other.
/// True where either is too little described to tell.
bool can_pair(const Cpu& cpu, const Gpu& gpu);

/// Whether the GPU's memory is the host's, so that a size given for either is that of both.
bool shares_memory(const Gpu& gpu);

/// The bytes that jobs can get on the GPU, before contexts and other programs.
double usable_memory(const Cpu& cpu, const Gpu& gpu);

/// The rate of a large streaming kernel.
double streaming_rate(const Cpu& cpu, const Gpu& gpu);

/// Whether a figure was stated or measured, rather than taken from a table or a default.
bool is_given(const Profile& part, std::string_view key);

} // namespace gpuadvise::profiles
