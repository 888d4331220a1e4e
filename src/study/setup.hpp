#pragma once

#include "gpuadvise/profiles/catalog.hpp"
#include "plan/plan.hpp"

#include <memory>
#include <vector>

namespace gpuadvise::study {

class Memo;

using GpuPointer = std::shared_ptr<const profiles::Gpu>;
using RuntimePointer = std::shared_ptr<const profiles::Runtime>;

/// How one version of the job, CPU or GPU, is run.
struct Side {
    bool gpu_version = false;
    RuntimePointer runtime;
    double workers = 1;
    double batch = 0;
    bool compiled_loop = false;
    std::vector<RuntimePointer> runtimes; ///< by stage
    std::vector<profiles::Traits> traits; ///< by stage
};

/// Where the job runs, as far as that is not where the workload says.
struct Seat {
    std::shared_ptr<const profiles::Cpu> cpu;
    double cards = 1;
    double workers = 0; ///< of both versions; 0 for the workload's own

    [[nodiscard]] bool is_usual() const { return !cpu && cards == 1 && workers == 0; }
};

inline Seat seat_of(const profiles::Gpu& gpu, double workers = 0) {
    return {gpu.host, gpu.count, workers};
}

/// A workload with its profiles looked up and its counts evaluated. Throws InputError.
struct Setup {
    Setup(const workload::Workload& source, const profiles::Catalog& catalog,
          Memo* shared = nullptr, const Seat& seat = {});
    Setup(const Setup&) = delete;
    Setup& operator=(const Setup&) = delete;

    /// The plan of the worker that has the most to do.
    [[nodiscard]] plan::Request request(const Side& side, double batch) const;
    [[nodiscard]] double batches(double batch) const;
    /// Workers beyond the number of batches have nothing to do.
    [[nodiscard]] double busy_workers(const Side& side, double batch) const;
    /// Throws InputError if that version asks for more workers than there are threads.
    void require_threads_for(bool gpu) const;
    /// Of so many workers of the GPU version, those on the busiest card.
    [[nodiscard]] double on_one_card(double workers) const;

    const workload::Workload& workload;
    plan::Symbols symbols;
    std::shared_ptr<const profiles::Cpu> cpu;
    double threads = 1;
    double items = 0;
    plan::StatedBatch stated_batch;
    workload::BySide<Side> sides;
    std::vector<std::shared_ptr<const profiles::Storage>> storages; ///< by stage; null without `io`
    std::vector<std::string> warnings;
    Memo* memo;
    double cards = 1; ///< that have work
    bool moved;       ///< to another seat than the workload's

private:
    void take_seat(const Seat& seat);

    std::vector<plan::KeptGraphs> own_graphs_;
    std::span<plan::KeptGraphs> lowered_; ///< shared by the plans of both sides
};

/// The GPUs that a workload names, each once; the common ones where it names none.
std::vector<GpuPointer> gpus_of(const workload::Workload& workload,
                                const profiles::Catalog& catalog);

} // namespace gpuadvise::study
