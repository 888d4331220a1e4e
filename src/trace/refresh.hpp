#pragma once

#include "gpuadvise/core/json.hpp"

#include <string>

/// Telling what a trace wrote in a workload from what its user added.
namespace gpuadvise::trace {

/// It changes when what the trace wrote in the stages does, and not when keys are added to them.
std::string digest_of_stages(const json::Value& document);

/// Adds to a new trace the params, arrays, stages and keys of stages that the user gave the earlier
/// one, and takes the earlier figures wherever the new ones differ only by noise.
void keep_from(const json::Value& earlier, json::Value& document);

} // namespace gpuadvise::trace
