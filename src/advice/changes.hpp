#pragma once

#include "advice/trials.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// The changes that could be made to a workload. Nothing here says what they gain.
namespace gpuadvise::advice {

enum class Use : std::uint8_t {
    freely,      ///< by itself, and in the best combination
    alone,       ///< it takes other hardware or another job's help, so it is not combined
    if_gpu_pays, ///< it moves work off the GPU, which is no remedy unless what is left pays
};

/// Ways to one end, easiest first. Only the best becomes a remedy.
struct Candidate {
    std::vector<Recipe> ways;
    Use use = Use::freely;
};
using Candidates = std::vector<Candidate>;

/// The most stages that one change names, so that its `set` stays short.
inline constexpr std::size_t most_stages = 8;

/// Copies, batches and workers.
void propose_for_data(Trials& trials, Candidates& candidates);
/// Kernels, loops, precision, and the side that each stage runs on.
void propose_for_stages(const Trials& trials, Candidates& candidates);
/// Cards, links and storage.
void propose_for_hardware(const Trials& trials, Candidates& candidates);

/// "run batches of 256"
std::string batching_name(double size, const study::Result& base);

/// Vectorises the loops of independent runs in one version: `side` is "cpu" or "gpu".
std::optional<Change> vectorising(const Trials& trials, const std::string& side);

/// The positions of the stages with the greatest weight above zero, in the workload's order.
std::vector<std::size_t> heaviest_stages(const std::vector<double>& weights, std::size_t count);

/// The best CPU version, where that gains enough.
std::optional<Rival> find_rival(Trials& trials);

/// `help` is the best combination of code changes, which is tried where size alone is not enough.
std::optional<SizeHint> find_size(Trials& trials, const std::optional<Trial>& help);

} // namespace gpuadvise::advice
