#pragma once

#include "gpuadvise/profiles/catalog.hpp"
#include "gpuadvise/study/answer.hpp"
#include "gpuadvise/workload/workload.hpp"

namespace gpuadvise::study {

class Memo;

struct Options {
    bool details = true; ///< stages, copies, doubts and assumptions; searches turn it off for speed
    bool explain = false; ///< every formula with its numbers
    // Ceilings: what the GPU version would take if one cost vanished.
    bool free_transfers = false;
    bool instant_kernels = false;
    /// In place of the workload's GPUs, such as the one that a remedy is sought for.
    std::vector<std::shared_ptr<const profiles::Gpu>> gpus;
    Memo* memo = nullptr; ///< the library's own, for searches
};

/// The one way from a workload to its verdicts. Throws InputError.
Answer evaluate(const workload::Workload& workload, const profiles::Catalog& catalog,
                const Options& options = {});

/// The same for the workload with some keys changed, as `--set` changes them.
Answer evaluate(const workload::Workload& workload, const workload::Settings& settings,
                const profiles::Catalog& catalog, const Options& options = {});

} // namespace gpuadvise::study
