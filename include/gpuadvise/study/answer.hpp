#pragma once

#include "gpuadvise/core/dtype.hpp"
#include "gpuadvise/core/interval.hpp"
#include "gpuadvise/model/time.hpp"
#include "gpuadvise/profiles/hardware.hpp"
#include "gpuadvise/workload/workload.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// What `evaluate` finds, as plain data in base units. Times are for the whole job unless marked.
namespace gpuadvise::study {

enum class Verdict : std::uint8_t { gpu, cpu_only, too_close, vram_exceeded };
enum class Bound : std::uint8_t { compute, memory, launch, transfer, host, io };

std::string_view name_of(Verdict verdict); ///< "cpu-only"
std::string_view name_of(Bound bound);
Verdict verdict_for(const Interval& speedup, double min_speedup, bool fits = true);
std::string verdict_text(Verdict verdict, const Interval& speedup); ///< "GPU 1.3–1.7x"
Bound bound_of(const model::Breakdown& breakdown);

/// One stage in one version of the job.
struct StageSide {
    double runs = 0;
    /// All runs, with their dispatch and reads, without copies or overlap. Workers run side by
    /// side, except that their kernels take turns on the GPU.
    double seconds = 0;
    double flops = 0;      ///< of one run
    double bytes = 0;      ///< of one run
    double kernels = 0;    ///< of one run
    double peak_flops = 0; ///< the roof over it; the ridge point is peak_flops / bandwidth
    double bandwidth = 0;
    Bound bound = Bound::compute;
    double run_seconds = 0; ///< the mean of one run
};

struct StageResult {
    std::string name;
    bool on_host = false;
    bool measured = false; ///< a stated or measured time anchors it
    bool assumed = false;  ///< its GPU time rests on `kernel_speedup`
    StageSide cpu;
    StageSide gpu;          ///< for a host stage, its cost on the host in the GPU version
    bool guessed = false;   ///< the file has its time on one side, and nothing of its work
    double parallelism = 0; ///< the file's independent work items in one GPU run, or 0
    // Over all its runs in the GPU version:
    double waits = 0;        ///< downloads that it needs, of arrays or of single values
    double copy_seconds = 0; ///< of the copies that it needs, without overlap
    double copy_bytes = 0;
    std::vector<std::string> unknown; ///< operations in it that the table lacks
};

/// All copies of one array in one direction.
struct CopyResult {
    std::string array;
    bool upload = true;
    bool in_loop = false; ///< it recurs in every iteration
    double bytes = 0;     ///< of one copy
    double count = 0;
    double seconds = 0; ///< all copies of all workers, without overlap
};

struct Holding {
    std::string name; ///< an array, "temporaries" or "library workspace"
    double bytes = 0; ///< in one worker
};

struct Vram {
    double needed_bytes = 0;      ///< the peak over all workers
    double usable_bytes = 0;      ///< what the contexts leave
    double context_bytes = 0;     ///< over all workers
    std::vector<Holding> largest; ///< at the peak, largest first (details only)
};

/// The two ways on when a job does not fit. The result's own times are those of streaming.
struct Fallback {
    double pieces = 0; ///< that the data is streamed in
    Interval streaming_seconds;
    Interval cpu_seconds;
    bool streaming_is_better = false;
};

/// One factor's part in the width of the speed-up's interval.
struct Doubt {
    model::Factor factor = model::Factor::cpu_calls;
    std::string name;        ///< "CPU memory rate"
    double share = 0;        ///< of the variance
    std::string measurement; ///< what would remove it, as an instruction
};

/// One line of working, which a reader can redo by hand.
struct Working {
    std::string section; ///< "CPU, stage gradient"
    std::string label;   ///< "X @ w: memory"
    std::string formula; ///< "bytes / rate"
    std::string numbers; ///< "320 MB / 60 GB/s"
    std::string value;   ///< "5.3 ms"
};

/// Another plausible reading of something that the file left out, which gives another answer.
struct Alternative {
    std::string key;        ///< that settles it
    std::string text;       ///< sentences: the gap, the other answer and what to write
    workload::Settings set; ///< reproduces the other answer
    Verdict verdict = Verdict::too_close;
    Interval speedup;
};

/// A figure that only the data could tell, and that the file does not state.
struct Guess {
    std::size_t stage = 0;
    std::string key;  ///< "trips" or "share"
    std::string code; ///< the condition or the mask
    double value = 0;
};

/// All runs of one line of code.
struct LineCost {
    std::string at; ///< "fit.py:20", or the stage's name
    std::string source;
    double cpu_seconds = 0;
    double gpu_seconds = 0;
};

/// One batch on an idle machine, with all that the batches share already in place.
struct Latency {
    Interval seconds; ///< at the batch size of the job
    /// The largest batch whose whole interval is within `latency_budget`; 0 if none is.
    std::optional<double> largest_batch;
};

struct Economics;
struct Market;

/// The job on one CPU against one GPU.
struct Result {
    std::shared_ptr<const profiles::Cpu> cpu;
    std::shared_ptr<const profiles::Gpu> gpu;

    Verdict verdict = Verdict::too_close;
    Interval speedup;
    Interval cpu_seconds;
    Interval gpu_seconds;
    model::Time cpu_time; ///< for sums and ratios that share their draws: see study/intervals.hpp
    model::Time gpu_time;
    Bound bound = Bound::compute;
    model::Breakdown breakdown; ///< sums to gpu_seconds.mid
    Vram vram;
    std::optional<Fallback> fallback; ///< with the verdict vram_exceeded

    double threads = 0;
    workload::BySide<double> workers;
    double iterations = 0;
    double items = 0;                    ///< 0 where the workload has none
    workload::BySide<double> batch_size; ///< as run, after capping; 0 without items
    workload::BySide<double> batches;
    bool batch_capped = false;
    bool uses_fp64 = false; ///< in some GPU kernel
    double launches = 0;    ///< of GPU kernels
    double round_trips = 0; ///< waits for the GPU, each of which costs `sync_time`
    double upload_bytes = 0;
    double download_bytes = 0;
    double host_bytes = 0;                     ///< the CPU version's peak memory
    workload::BySide<double> start_up_seconds; ///< counted only under `cold_start`

    // With Options::details.
    std::vector<StageResult> stages; ///< in the workload's order
    std::vector<CopyResult> copies;
    std::vector<Doubt> doubts;            ///< largest first
    std::vector<std::string> assumptions; ///< short phrases, the weightiest first
    std::vector<std::string> warnings;    ///< sentences that name the fix
    // With Options::explain.
    std::vector<Working> working;
    std::vector<LineCost> lines;

    /// Why the description supports no verdict, and what to add. The verdict is then too_close.
    std::string cannot_tell;
    bool impossible = false;     ///< no machine has this CPU with this GPU
    bool serial_library = false; ///< the CPU's library keeps its own loops on one thread
                                 /// With Options::details. Their texts also lead `warnings`.
    std::vector<Alternative> alternatives;
    std::vector<Guess> guesses; ///< with Options::details
    double reading_steps = 0;   ///< that its code's loops and functions took to read (details only)
    bool refused = false;       ///< the GPU's library will not run one of the operations

    /// Its platform is not CUDA, on which the libraries' costs were fitted.
    bool thin_evidence = false;
    std::string foreign_library; ///< the GPU version's, where that needs CUDA and this GPU lacks it
    std::vector<std::string> trace_doubts; ///< a trace's notes, where the verdict hangs on them
    double cards = 1;          ///< that the GPU version uses; `vram` is that of the busiest
    double gpu_host_bytes = 0; ///< that it keeps in host memory, where its GPU has its own host
    std::optional<workload::BySide<Latency>> latency; ///< with items and Options::details
    std::shared_ptr<const Economics> economics;       ///< the library's own; null without prices

    /// How many such cards' memory a job that does not fit would fill; else 0.
    [[nodiscard]] double cards_needed() const;
    [[nodiscard]] const profiles::Cpu& gpu_host() const { return gpu->host ? *gpu->host : *cpu; }
    [[nodiscard]] bool fits() const { return verdict != Verdict::vram_exceeded; }
    [[nodiscard]] std::string text() const {
        return cannot_tell.empty() ? verdict_text(verdict, speedup) : "Cannot tell";
    }
    [[nodiscard]] const profiles::Link& link() const {
        return profiles::link_between(gpu_host(), *gpu);
    }
};

/// By falling speed-up; then those that do not fit, and last the machines that cannot exist.
bool ranks_before(const Result& one, const Result& other);

/// Whether nothing in the job tells the two GPUs apart.
bool is_as_quick(const Result& one, const Result& best);

struct Answer {
    /// Never empty. In the order of ranks_before; where each has a price of its own, by rising
    /// cost after the decision's own.
    std::vector<Result> results;
    std::vector<std::string> warnings;    ///< not about one result: a skipped GPU, capped threads
    std::shared_ptr<const Market> market; ///< the library's own: the ranking of such results
};

} // namespace gpuadvise::study
