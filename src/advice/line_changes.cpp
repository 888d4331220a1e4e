#include "advice/line_changes.hpp"

#include "advice/placement.hpp"
#include "core/phrases.hpp"
#include "core/text.hpp"

#include <algorithm>

namespace gpuadvise::advice {
namespace {

/// The lines of these stages, the heaviest first and each once.
std::vector<std::string> lines_by_weight(const workload::Workload& workload,
                                         const std::vector<double>& weights) {
    std::vector<std::size_t> positions = heaviest_stages(weights, weights.size());
    std::stable_sort(positions.begin(), positions.end(),
                     [&](std::size_t a, std::size_t b) { return weights[a] > weights[b]; });
    std::vector<std::string> lines;
    for (const std::size_t position : positions) {
        const std::string& at = workload.stages[position].at;
        if (!at.empty() && std::find(lines.begin(), lines.end(), at) == lines.end()) {
            lines.push_back(at);
        }
    }
    return lines;
}

Candidate offloading_a_part(const Trials& trials) {
    const workload::Workload& workload = trials.workload();
    const std::vector<bool> on_gpu = cheapest_placement(workload, trials.base());
    std::vector<double> moving(on_gpu.size());
    std::vector<double> staying(on_gpu.size());
    Change change{.id = "offload-part",
                  .note = "The speed-up is the whole program's, with the copies that this needs."};
    for (std::size_t i = 0; i < on_gpu.size(); ++i) {
        const study::StageResult& stage = trials.base().stages[i];
        if (on_gpu[i]) {
            moving[i] = stage.cpu.seconds;
        } else if (!stage.on_host) {
            staying[i] = stage.gpu.seconds;
            change.set.push_back(setting("stages." + stage.name + ".on", json::string("host")));
        }
    }
    const std::vector<std::string> moved = lines_by_weight(workload, moving);
    const std::vector<std::string> left = lines_by_weight(workload, staying);
    if (moved.empty() || left.empty()) {
        return {};
    }
    change.name = moved.size() <= left.size() ? "offload only " + phrases::listed(moved)
                                              : "leave " + phrases::listed(left) + " on the host";
    return {{{std::move(change)}}, Use::if_gpu_pays};
}

/// A line that only looks at a result, to test or to log it, need not do so on every trip.
Candidate waiting_less(const Trials& trials) {
    constexpr double share = 0.1;
    const workload::Workload& workload = trials.workload();
    std::vector<double> weights(std::min(workload.stages.size(), trials.base().stages.size()));
    for (std::size_t i = 0; i < weights.size(); ++i) {
        const workload::Stage& stage = workload.stages[i];
        const study::StageResult& cost = trials.base().stages[i];
        const auto is_long = [&](const workload::Count& trips) {
            return trips.value(workload.params) * share >= 2;
        };
        // Where later lines hang on a test, it is a branch of the algorithm.
        const bool branches =
            i + 1 < weights.size() &&
            workload.stages[i + 1].loops.size() == stage.loops.size() + 1 &&
            workload.stages[i + 1].loops.back().value(workload.params) < 1 - share;
        const bool only_looks =
            !stage.on_host && stage.writes.empty() && cost.waits > 0 && !branches;
        weights[i] = only_looks && !stage.loops.empty() && is_long(stage.loops.back())
                         ? cost.gpu.seconds
                         : 0;
    }
    const std::vector<std::size_t> positions = heaviest_stages(weights, 1);
    if (positions.empty()) {
        return {};
    }
    const workload::Stage& stage = workload.stages[positions.front()];
    json::Value loops = json::array();
    for (const workload::Count& trips : stage.loops) {
        loops.items.push_back(trips.expression.empty() ? json::number(trips.constant)
                                                       : json::string(trips.expression.text()));
    }
    loops.items.push_back(json::number(share));
    return {{{{"wait-less",
               "run " + stage.at + " on every tenth trip only",
               "It makes the host wait for the GPU. That suits a test of convergence or a log.",
               {setting("stages." + stage.name + ".loops", std::move(loops))}}}}};
}

} // namespace

void propose_for_lines(const Trials& trials, Candidates& candidates) {
    candidates.push_back(offloading_a_part(trials));
    candidates.push_back(waiting_less(trials));
}

std::string lines_to_fuse(const Trials& trials) {
    std::vector<double> weights;
    for (const study::StageResult& stage : trials.base().stages) {
        const bool gains =
            !stage.on_host && stage.gpu.kernels > 1 && stage.gpu.bound != study::Bound::compute;
        weights.push_back(gains ? stage.gpu.seconds * (1 - 1 / stage.gpu.kernels) : 0);
    }
    weights.resize(trials.workload().stages.size());
    std::vector<std::string> lines = lines_by_weight(trials.workload(), weights);
    lines.resize(std::min<std::size_t>(lines.size(), 2));
    return lines.empty() ? "" : ", above all " + phrases::listed(lines);
}

} // namespace gpuadvise::advice
