#pragma once

#include "study/anchor.hpp"

#include <optional>

namespace gpuadvise::study {

/// The times of a benchmark run. Its stages' times shift the estimate between stages, and the
/// job's time then fixes the total.
class MeasuredRun {
public:
    /// Changes nothing where the workload has no measurement.
    MeasuredRun(const Setup& setup, const profiles::Catalog& catalog);

    /// Scales the stages that run on the host. Stated times are already applied.
    /// Whether the GPU version was timed on this very machine.
    [[nodiscard]] bool anchors_gpu_on(const Version& version) const;
    void adjust_stages(Version& version) const;
    void adjust_total(const Version& version, model::JobCost& total) const;
    [[nodiscard]] bool anchors_cpu() const { return cpu_job_.has_value(); }

private:
    /// Gives the scale of each of `cpu`'s stages.
    std::vector<double> read_stages(const workload::Measurement& measurement, const Version& cpu);

    const Setup& setup_;
    std::vector<double> scales_;            ///< by stage
    workload::BySide<double> errors_{1, 1}; ///< the measured job over the model's
    GpuPointer gpu_;
    std::optional<Anchor> cpu_job_;
    std::optional<Anchor> gpu_job_;
};

} // namespace gpuadvise::study
