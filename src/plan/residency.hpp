#pragma once

#include "plan/plan.hpp"

namespace gpuadvise::plan {

/// What each name holds at one moment of a job, and which side has a current copy of it.
class Residency {
public:
    /// Fills `held`: by symbol, the most that it ever holds on the planned version's side.
    Residency(const Request& request, std::vector<double>& held);

    /// Puts the declared arrays where the job finds them, or else a new batch's.
    void declare(const workload::Scope& scope, bool batched_only);
    /// Copies an array to the side that needs it, unless that side has it.
    void fetch(std::uint32_t symbol, bool to_gpu, double times, Pass& pass);
    void fetch_outputs(Pass& pass);
    void drop_gpu_copy(std::uint32_t symbol);
    /// Out of core, sends a call's large arrays back to the host.
    void evict(const Call& call, double times, Pass& pass);
    /// Code that allocates once writes over the results of its last run, if it does not read them.
    void release_old_results(const Call& call);
    void write(const Call& call);

    [[nodiscard]] const std::vector<SharedValue>& values() const { return values_; }
    /// On the planned version's side.
    [[nodiscard]] double live_bytes() const { return live_bytes_; }
    /// The results that other stages than this one make again in every batch.
    [[nodiscard]] double handed_on_bytes(const Call& call) const;
    /// GPU memory for other batches: resident inputs, outputs that pile up, and second buffers.
    [[nodiscard]] double waiting_bytes(const workload::Scope& scope) const;
    /// The downloads of what `parts` batches leave on the GPU under `once`.
    [[nodiscard]] std::vector<Step> piled_outputs(double parts) const;

    double branch_share = 1; ///< of the passes that come to the code in hand

private:
    struct Held {
        double bytes = 0;
        bool on_host = false;
        bool on_gpu = false;
        bool touched = false;   ///< by a stage that ran on the host
        bool per_batch = false; ///< every batch makes its own
        double copied = bytes;  ///< less for a slice, which holds on to all of its array
        double share = 1;       ///< of the passes, where it was last written in a branch
    };

    void update(std::uint32_t symbol, const Held& now);
    [[nodiscard]] double counted(const Held& array) const;
    [[nodiscard]] double made(std::uint32_t symbol, const Held& array) const;

    const Request& request_;
    const workload::Workload& workload_;
    std::vector<double>& most_held_;
    std::vector<SharedValue> values_;
    std::vector<Held> arrays_;
    double live_bytes_ = 0;
    double made_bytes_ = 0;
};

} // namespace gpuadvise::plan
