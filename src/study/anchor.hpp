#pragma once

#include "study/version.hpp"

/// What stated times and measured runs share: a known time is kept as a ratio to the model.
namespace gpuadvise::study {

/// A known time beside what the model says of the same thing.
struct Anchor {
    Interval seconds;
    double modelled = 0;
    bool same_machine = true;

    /// The known time, carried to a case for which the model says `now`. The further that is from
    /// the anchor, the more of the model's own doubt comes back.
    [[nodiscard]] model::Time carried_to(const model::Time& now, model::Factor factor) const;
};

Interval scaled(const Interval& interval, double factor);
model::Time scaled(const model::Time& time, double factor);
/// Adds a doubt that has no time of its own: the whole may be from `down` to `up` times as long.
void add_doubt(model::Time& time, double down, double up);

inline constexpr std::size_t no_namesake = static_cast<std::size_t>(-1);
/// For each stage of `other`, the position of the stage of that name in `workload`.
std::vector<std::size_t> positions_in(const workload::Workload& workload,
                                      const workload::Workload& other);

/// A version at the file's own batch size, as the model alone prices it. `gpu` is null for the CPU.
Version plain_version(const Setup& setup, const profiles::Gpu* gpu);

} // namespace gpuadvise::study
