#pragma once

#include "study/anchor.hpp"

#include <optional>

namespace gpuadvise::study {

/// A file's `cpu_time`, `gpu_time` and `kernel_speedup`, carried to the job as it now is.
class StatedTimes {
public:
    /// `cpu` is the CPU version as the model alone prices it.
    StatedTimes(const Version& cpu, const profiles::Catalog& catalog);

    void adjust_cpu(Version& cpu) const;
    /// `cpu` is the version that it is set against, which `of_cpu` has adjusted.
    void adjust_gpu(Version& gpu, const Version& cpu, const StatedTimes& of_cpu) const;

    [[nodiscard]] bool anchors_stage(std::size_t stage) const;
    /// The stated CPU time of a stage over the model's; 1 where either is missing.
    [[nodiscard]] double mismatch(std::size_t stage) const;

private:
    struct OfStage {
        std::optional<Anchor> cpu;
        std::optional<Anchor> gpu;
        double cpu_slowdown = 1; ///< of a stage without counts, against the CPU that was timed
    };

    void read_cpu_times(const Version& timed, const Version& cpu);
    void read_gpu_times(const workload::Workload& timed, const profiles::Catalog& catalog);
    [[nodiscard]] model::Time host_time(const Version& version, std::size_t call) const;
    /// The plain Python in one run of a stage, on this host.
    [[nodiscard]] model::Time python_time(const Version& version, std::size_t call) const;
    void adjust_gpu_call(Version& gpu, std::size_t call, const Version& cpu,
                         const StatedTimes& of_cpu) const;

    const Setup& setup_;
    std::vector<OfStage> stages_; ///< empty where nothing is stated
    double python_slowdown_ = 1;  ///< against the host that was timed
    bool same_machine_ = true;
    double timed_memory_rate_ = 0;
    GpuPointer timed_gpu_;
};

/// Whether a stage has a time and nothing that the model could price.
bool is_opaque(const workload::Stage& stage);
/// Whether such a stage runs on the GPU with a time for one side only, and no assumed ratio.
bool is_guessed(const workload::Workload& workload, const workload::Stage& stage);
/// The assumed CPU-to-GPU ratio that applies to a stage, or null.
const workload::CountRange* assumed_speedup(const workload::Workload& workload,
                                            const workload::Stage& stage);

} // namespace gpuadvise::study
