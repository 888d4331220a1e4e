#pragma once

#include "gpuadvise/study/evaluate.hpp"
#include "study/measured_run.hpp"
#include "study/stated_times.hpp"

#include <map>
#include <tuple>

namespace gpuadvise::study {

/// One workload on any number of machines. They share its plans, which depend on no hardware.
class Job {
public:
    Job(const workload::Workload& source, const profiles::Catalog& profiles, Memo* shared)
        : workload(source), catalog(profiles), memo(shared) {}

    /// At the side's own batch size, or for one batch alone of the size `one_batch`. It is kept.
    const Layout& layout(const std::shared_ptr<const Setup>& setup, bool gpu, double one_batch = 0);

    const workload::Workload& workload;
    const profiles::Catalog& catalog;
    Memo* memo;

private:
    struct Kept {
        std::shared_ptr<const Setup> setup; ///< holds the plan's names
        Layout layout;
    };
    /// By side, whether it is one batch alone, workers and batch size.
    std::map<std::tuple<bool, bool, double, double>, Kept> layouts_;
};

/// The job on one host: its CPU version there, and the known times carried there.
class Station {
public:
    Station(Job& job, const Seat& seat, const model::Sheet& sheet = {});
    Station(const Station&) = delete;
    Station& operator=(const Station&) = delete;

    [[nodiscard]] const Layout& layout(bool gpu, double one_batch = 0) const {
        return job_->layout(kept_, gpu, one_batch);
    }
    /// Applies the known times to a CPU version on this host, and adds it up.
    model::Time total_of_cpu(Version& version) const;
    /// The same for a GPU version. `rival` has the CPU version that it is set against.
    model::JobCost total_of_gpu(Version& version, const Station& rival,
                                const Options& options = {}) const;
    [[nodiscard]] double cpu_bytes() const; ///< the CPU version's peak, over all workers

private:
    Job* job_;
    std::shared_ptr<const Setup> kept_;

public:
    const Setup& setup;
    Version cpu;
    const StatedTimes stated;
    const MeasuredRun measured;
    const model::Time cpu_time;
};

} // namespace gpuadvise::study
