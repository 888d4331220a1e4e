#pragma once

#include "study/economics.hpp"

#include <functional>

/// Which machine to rent: GPUs that each have a price, against the CPU instances beside them.
namespace gpuadvise::study {

class Job;
class Station;

/// The job on one machine.
struct Contender {
    std::string id;
    std::string family;   ///< the same for every size of one kind of machine
    std::string hardware; ///< "4 × L4", or "16 vCPUs"
    Bill bill;
    Interval seconds;
    bool fits = true;    ///< its GPU's memory and its host's, and the model can tell
    bool in_time = true; ///< the whole interval is within the deadline
    double workers = 0;  ///< where they are more than the workload's
    GpuPointer gpu = {};
    bool thin_evidence = false; ///< it is picked only where no other qualifies

    [[nodiscard]] bool qualifies() const { return fits && in_time; }
};

/// The best candidate that qualifies, and then those whose best estimate lies within its interval,
/// the cheapest first. Empty where none qualifies.
using Pick = std::vector<std::size_t>;

struct Lineup {
    std::vector<Contender> candidates; ///< by rising cost, those that can be picked first
    Pick cheapest;
    Pick quickest;
};

struct Market {
    std::string currency;
    std::optional<double> deadline;
    workload::BySide<Lineup> fields;
    // The best CPU's figure over the best GPU's, where there are both.
    std::optional<Interval> cost_ratio;
    std::optional<Interval> speedup;
};

/// The evaluation that is being priced.
struct Pricing {
    Job& job;
    const Station& named; ///< of the workload's CPU
    /// The times and the memory of the GPU version with so many workers.
    std::function<Result(const GpuPointer&, double workers)> with_workers;
    bool details = false;
    bool may_skip = false; ///< instances that have no price
};

/// Gives each result its economics. Where every GPU has a price of its own, it orders them by cost,
/// and with details adds the market.
void add_prices(const Pricing& pricing, Answer& answer);

} // namespace gpuadvise::study
