#pragma once

#include "gpuadvise/workload/workload.hpp"
#include "plan/kernels.hpp"
#include "program/lower.hpp"

#include <array>
#include <limits>
#include <span>
#include <vector>

/// What one worker does in one version of a job: kernels, copies and live memory, but no seconds.
///
/// Loops are multiplied, never unrolled. For `y = y + x` over 100 iterations, moved `once`:
///     first:   upload y, upload x, run
///     steady:  run                       (99 times)
///     after:   download y
namespace gpuadvise::plan {

using namespace ops;
using namespace program;

/// One run of a stage, on arrays of particular shapes.
struct Call {
    std::size_t stage = 0;
    double batch = 0;
    bool on_gpu = false;
    /// A traced line on the host. It waits for the GPU only through the copies that it needs.
    bool runs_ahead = false;
    Kernels kernels;
    double io_bytes = 0;
    double array_bytes = 0; ///< of all that it reads and writes
    std::vector<Binding> reads;
    std::vector<Binding> writes;
    Findings findings;
    std::vector<Diagnostic> faults;
};

struct Step {
    enum class Does : std::uint8_t { upload, download, run, loop };

    Does does = Does::run;
    std::uint32_t index = 0; ///< of the array's symbol, or of the call
    double times = 1;
    double bytes = 0;
    bool sparse = false;
    double parts = 1;            ///< separate arrays, where every batch's output has piled up
    std::size_t stage = nowhere; ///< that needs the copy
    std::vector<Step> body;      ///< of a loop, which makes it `times` times
};
using Pass = std::vector<Step>;

/// `count` like batches.
struct Batches {
    double count = 1;
    double count_in_job = 1; ///< over all workers
    Pass before;
    Pass iterations; ///< the first, and a loop of the rest
    Pass after;
};

struct Plan {
    Pass before;
    std::vector<Batches> batches; ///< the first, the steady ones, and a short last one
    Pass after;
    double iterations = 1;
    double batch_count = 1;
    double workers = 1; ///< that are busy
    std::vector<Call> calls;
    std::vector<std::string_view>
        names; ///< by symbol; then by stage, for the values that it waits for

    double peak_bytes = 0;  ///< on the GPU; for the CPU version, on the host
    double working_set = 0; ///< the same without what only waits there: other batches' data
    double temporaries = 0; ///< at the peak
    double workspace = 0;
    double heap_bytes = 0;    ///< the most that is allocated and freed again in one iteration
    double steps = 0;         ///< that reading the code's loops and functions took
    std::vector<double> held; ///< by symbol: the most that it ever holds there
    bool uses_blas = false;
    bool uses_fp64 = false;    ///< on the GPU
    bool shapes_drift = false; ///< some array still changes its shape after the second iteration
};

/// The batch size that a count which does not mention `batch` is meant for.
struct StatedBatch {
    double of_numbers = 0;  ///< as the file stands
    double of_formulas = 0; ///< under the present params, which a formula follows by itself

    /// What such a count is multiplied by for a batch of another size.
    [[nodiscard]] double scale(const workload::Count& count, double batch) const;
};

/// A stage's graph for a full batch, and for a short last one.
using KeptGraphs = std::array<Lowered, 2>;

struct Request {
    const workload::Workload& workload;
    const Symbols& symbols;
    std::span<const profiles::Traits> traits; ///< by stage
    bool gpu_version = false;
    workload::Pattern pattern = workload::Pattern::once;
    double items = 0; ///< of this worker; 0 where the workload has none
    double batch = 0;
    StatedBatch stated_batch;
    /// Out of core: an array above this size visits the GPU only while a stage uses it.
    double streamed_above = std::numeric_limits<double>::infinity();
    /// By stage, where several plans of one workload may share their graphs; else empty.
    std::span<KeptGraphs> lowered;
    bool keeps_calls = false; ///< in `lowered`, which then holds each stage's first run
};

/// Throws InputError for bad code or counts.
Plan make_plan(const Request& request);

std::vector<std::uint32_t> sorted_symbols(const std::vector<Binding>& bindings);
bool mentions_a_name(const workload::Count& count);
/// The params, with `batch` where there is one.
workload::Scope scope_for(const workload::Workload& workload, double batch);
Value declared_value(const workload::Array& array, const workload::Scope& scope);
/// Plans one run of a stage for the types in `environment`.
Call make_call(const Request& request, std::size_t stage, const Environment& environment);

} // namespace gpuadvise::plan
