#pragma once

#include "model/job.hpp"
#include "study/setup.hpp"

#include <map>

namespace gpuadvise::study {

/// A plan, and what it was made for.
struct Layout {
    std::shared_ptr<const plan::Plan> plan;
    double batch = 0;
    double pieces = 1;  ///< above 1 when it is streamed through the GPU
    double share = 1;   ///< the whole job against the planned worker's part
    bool alone = false; ///< one batch of a job that is under way
};

Layout make_layout(const Setup& setup, const plan::Request& request);
/// A batch after the first, without what happens once in a job.
Layout layout_of_one_batch(const Setup& setup, const Side& side, double batch);

/// One version of the job on particular hardware, with a cost for each of its calls.
class Version {
public:
    /// `card` is null for the CPU version.
    Version(const Setup& job, Layout planned, const profiles::Gpu* card,
            const model::Sheet& sheet = {});

    [[nodiscard]] const plan::Plan& plan() const { return *layout.plan; }
    /// The call that stands for a stage: on a full batch, with its types settled.
    [[nodiscard]] std::size_t typical(std::size_t stage) const { return typical_[stage]; }
    [[nodiscard]] const model::CallCost& cost_of(std::size_t stage) const {
        return calls[typical_[stage]];
    }
    /// What a run of a stage occupies its side for, before any known time is applied.
    [[nodiscard]] double modelled_seconds(std::size_t stage) const {
        return modelled_[typical_[stage]];
    }
    /// See model::kernel_weights.
    [[nodiscard]] std::vector<double> kernel_weights(std::size_t stage) const;
    /// Runs of a stage in a row; 1 where they are vectorised.
    [[nodiscard]] double repeats(std::size_t stage) const;
    [[nodiscard]] model::Host host() const;
    [[nodiscard]] model::CopyManner copy_manner() const;
    [[nodiscard]] model::JobCost total(bool free_transfers, const model::Sheet& sheet = {}) const;
    [[nodiscard]] double start_up_seconds() const;

    const Setup& setup;
    const Side& side;
    const profiles::Gpu* gpu;
    Layout layout;
    std::vector<model::CallCost> calls;

private:
    [[nodiscard]] model::Host host_of(const profiles::Runtime& runtime,
                                      const profiles::Traits& traits) const;
    [[nodiscard]] model::Surroundings surroundings(const plan::Call& call) const;
    [[nodiscard]] model::CallCost price(const plan::Call& call, const model::Sheet& sheet) const;

    plan::Routines routines_;
    std::vector<std::size_t> typical_;
    std::vector<double> modelled_; ///< by call
    std::map<const profiles::Runtime*, model::Spreads> spreads_;
};

} // namespace gpuadvise::study
