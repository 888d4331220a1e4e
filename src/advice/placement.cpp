#include "advice/placement.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace gpuadvise::advice {
namespace {

using Group = std::vector<std::size_t>;
using Sides = std::vector<bool>; ///< true for the GPU

/// Enough to rank placements by: a copy from pageable memory over a usual link, with its wait.
constexpr double rough_copy_latency = 20e-6;
constexpr double rough_copy_rate = 10e9;
constexpr std::size_t most_placed_stages = 2000;

struct ArrayUse {
    Group writers;
    Group readers;
    double seconds = 0; ///< of one copy
    bool is_output = false;
};

class Placer {
public:
    Placer(const workload::Workload& workload, const study::Result& result)
        : stages_(&result.stages) {
        std::map<std::string, ArrayUse> arrays;
        for (const workload::Array& array : workload.arrays) {
            double items = 1;
            for (const workload::Count& dimension : array.shape) {
                items *= dimension.value(workload.params);
            }
            items = array.nonzeros ? 1.5 * array.nonzeros->value(workload.params) : items;
            arrays[array.name].seconds =
                rough_copy_latency + items * bytes_of(array.dtype) / rough_copy_rate;
        }
        for (std::size_t i = 0; i < workload.stages.size(); ++i) {
            for (const workload::Name& name : workload.stages[i].reads) {
                arrays[name.text].readers.push_back(i);
            }
            for (const workload::Name& name : workload.stages[i].writes) {
                arrays[name.text].writers.push_back(i);
            }
        }
        for (const workload::Name& name : workload.outputs) {
            arrays[name.text].is_output = true;
        }
        for (auto& entry : arrays) {
            arrays_.push_back(std::move(entry.second));
        }
    }

    [[nodiscard]] double cost(const Sides& sides) const {
        double seconds = 0;
        for (std::size_t i = 0; i < sides.size(); ++i) {
            seconds += sides[i] ? (*stages_)[i].gpu.seconds : (*stages_)[i].cpu.seconds;
        }
        // An array crosses over as often as it is both written on one side and read on the other.
        for (const ArrayUse& array : arrays_) {
            std::array<double, 2> writes = runs(array.writers, sides);
            std::array<double, 2> reads = runs(array.readers, sides);
            const bool is_input =
                array.writers.empty() ||
                (!array.readers.empty() && array.readers.front() <= array.writers.front());
            writes[0] += is_input ? 1 : 0;
            reads[0] += array.is_output ? 1 : 0;
            seconds +=
                array.seconds * (std::min(writes[0], reads[1]) + std::min(writes[1], reads[0]));
        }
        return seconds;
    }

    /// Moves one group at a time to whichever side is cheaper, until none gains.
    [[nodiscard]] Sides improved(Sides sides, const std::vector<Group>& groups) const {
        constexpr int most_rounds = 4;
        double best = cost(sides);
        for (int round = 0; round < most_rounds; ++round) {
            const double before = best;
            for (const Group& group : groups) {
                for (const bool side : {false, true}) {
                    Sides moved = sides;
                    for (const std::size_t stage : group) {
                        moved[stage] = side;
                    }
                    // A change must be worth its editing.
                    if (const double seconds = moved == sides ? best : cost(moved);
                        seconds < 0.995 * best) {
                        best = seconds;
                        sides = std::move(moved);
                    }
                }
            }
            if (best == before) {
                break;
            }
        }
        return sides;
    }

private:
    [[nodiscard]] std::array<double, 2> runs(const Group& group, const Sides& sides) const {
        std::array<double, 2> total{};
        for (const std::size_t stage : group) {
            total.at(sides[stage] ? 1 : 0) += (*stages_)[stage].cpu.runs;
        }
        return total;
    }

    const std::vector<study::StageResult>* stages_;
    std::vector<ArrayUse> arrays_;
};

/// What can move as one: each loop, and where arrays carry no gradients also each line and each
/// run of lines that are all quicker on the same side.
std::vector<Group> movable_groups(const workload::Workload& workload, const study::Result& result) {
    const bool by_line = !same_keyword(workload.runtime.gpu.text, "pytorch");
    std::map<std::string, Group> named;
    std::size_t run = 0;
    bool gained = false;
    for (std::size_t i = 0; i < workload.stages.size(); ++i) {
        const workload::Stage& stage = workload.stages[i];
        if (stage.on_host) {
            continue;
        }
        std::string loops = "loop";
        for (std::size_t depth = 0; depth < stage.loops.size() && (by_line || depth == 0);
             ++depth) {
            const expr::Expression& trips = stage.loops[depth].expression;
            named[loops += " " + (trips.empty() ? std::string() : trips.text())].push_back(i);
        }
        const bool gains = result.stages[i].gpu.seconds < result.stages[i].cpu.seconds;
        run += gains != gained ? 1 : 0;
        gained = gains;
        if (by_line) {
            named["line " + stage.at].push_back(i);
            named["run " + std::to_string(run)].push_back(i);
        }
    }
    std::set<Group> distinct;
    for (auto& entry : named) {
        distinct.insert(std::move(entry.second));
    }
    std::vector<Group> groups(distinct.begin(), distinct.end());
    std::stable_sort(groups.begin(), groups.end(),
                     [](const Group& a, const Group& b) { return a.size() > b.size(); });
    return groups;
}

} // namespace

std::vector<bool> cheapest_placement(const workload::Workload& workload,
                                     const study::Result& result) {
    Sides as_written;
    for (const study::StageResult& stage : result.stages) {
        as_written.push_back(!stage.on_host);
    }
    if (as_written.size() != workload.stages.size() || as_written.size() > most_placed_stages) {
        return {};
    }
    const Placer placer(workload, result);
    const std::vector<Group> groups = movable_groups(workload, result);
    const Sides from_all = placer.improved(as_written, groups);
    const Sides from_none = placer.improved(Sides(as_written.size(), false), groups);
    return placer.cost(from_none) < placer.cost(from_all) ? from_none : from_all;
}

} // namespace gpuadvise::advice
