#pragma once

#include "gpuadvise/core/dtype.hpp"
#include "gpuadvise/core/json.hpp"
#include "gpuadvise/workload/count.hpp"
#include "gpuadvise/workload/decision.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// A checked workload file. Sizes are still expressions, hardware is still unresolved JSON, and
/// the Jacobian short form is already expanded into arrays and stages.
namespace gpuadvise::workload {

/// A value that may differ between the CPU version of the job and the GPU version.
template <typename T> struct BySide {
    T cpu{};
    T gpu{};
};

/// A name that the file uses, with its place for errors.
struct Name {
    std::string text;
    Place place;
};

enum class Fill : std::uint8_t { uniform, spd, index };
enum class Sparsity : std::uint8_t { banded, random };

struct Array {
    std::string name;
    std::vector<Count> shape;
    DType dtype = DType::fp64;     ///< the workload's precision is already applied
    std::optional<Count> nonzeros; ///< makes it a CSR matrix
    Sparsity pattern = Sparsity::random;
    Fill fill = Fill::uniform;
    bool batched = false; ///< `batch` appears in its shape
    bool input = true;    ///< false for what the short form's stages make: J and the residuals
    Place place;
};

struct Io {
    Count bytes;
    json::Value source; ///< a storage profile's name, or a rate
};

enum class Each : std::uint8_t { iteration, batch, job };

/// A figure that only the data could tell, as the file states it.
struct Stated {
    std::string code; ///< the condition or mask that it is for; empty for all in the stage
    Count value;
};

struct Stage {
    std::string name; ///< unique; "stage 2" where the file gives none
    std::vector<expr::Statement> code;
    std::optional<Count> flops;
    std::optional<Count> bytes;
    std::optional<Count> parallelism;
    std::optional<Count> kernels;
    std::vector<Name> reads;
    std::vector<Name> writes;
    std::optional<CountRange> cpu_time;
    std::optional<CountRange> gpu_time;
    std::optional<CountRange> kernel_speedup;
    std::optional<Io> io;
    bool on_host = false;
    std::optional<Name> runtime; ///< of a host stage; the CPU runtime where empty
    Count repeat;
    Each each = Each::iteration;
    BySide<bool> vectorised; ///< the `repeat` runs are one call over `repeat` times the elements
    bool skip = false; ///< done beforehand: it takes no time, and what it writes is on the host
    Place place;

    std::vector<Stated> trips;  ///< of the loops in `code` that stop on the data
    std::vector<Stated> shares; ///< of its branches and masks that depend on the data
    std::string code_file;      ///< that `code` was read from, ready to open; or empty

    /// The trips of the loops around it, outermost first. Neighbours that start with the same
    /// counts share those loops. A count below 1 is a branch, taken on that share of the passes.
    std::vector<Count> loops;
    std::string at;     ///< the line of a program that it stands for: "fit.py:20"
    std::string source; ///< the text of that line
    /// The part of one run that is plain Python, which the host also spends in the GPU version.
    std::optional<Count> python_time;
    /// All the array memory in use during a run, where a trace has seen it.
    std::optional<Count> holds;
};

enum class Pattern : std::uint8_t { resident, once, per_batch, per_iteration };

struct Transfer {
    Pattern pattern = Pattern::once;
    bool pinned = false;
    bool overlap = false;
    bool count_pinning = false; ///< the job pays for pinning its buffers
};

enum class Loop : std::uint8_t { host, compiled };

struct Workload;
struct Trace;

/// The times of a real run, on which the model is anchored.
struct Measurement {
    struct StageTime {
        std::string name;
        std::optional<Interval> cpu_seconds; ///< of one run of the stage
        std::optional<Interval> gpu_seconds;
    };
    std::shared_ptr<const Workload> workload; ///< the sizes and the hardware that were timed
    std::optional<Interval> cpu_seconds;      ///< of the whole job
    std::optional<Interval> gpu_seconds;
    std::vector<StageTime> stages;
    std::vector<std::string> notes; ///< sentences on what was sampled or not reproduced
};

struct Workload {
    std::string name; ///< may be empty
    std::string description;
    Scope params;
    DType precision = DType::fp64;

    std::optional<json::Value> cpu; ///< a name, a path or an object; empty means this machine's
    std::vector<json::Value> gpus;  ///< likewise; empty means a short list of common GPUs
    BySide<Name> runtime{{"native", {}}, {"native", {}}};
    BySide<bool> fuse; ///< an eager runtime compiles each stage, as torch.compile or cupy.fuse do
    std::optional<Count> threads;
    BySide<Count> workers;

    std::vector<Array> arrays;
    std::vector<Stage> stages;
    std::vector<Name> outputs;
    Count iterations;
    BySide<Loop> loop;
    std::optional<Count> items;
    std::optional<BySide<Count>> batch_size;
    Transfer transfer;
    std::optional<CountRange> sync_time;
    std::optional<CountRange> cpu_time;       ///< of one whole iteration
    std::optional<CountRange> kernel_speedup; ///< of one whole iteration, host stages included
    bool cold_start = false;
    double min_speedup = 1.2;
    double reserve = 0.2;
    std::vector<std::string> fixed; ///< keys as `--set` takes them, in their usual spelling
    bool short_form = false;
    Decision decision;

    /// The JSON that this was read from, with any settings applied. Its place names the file.
    std::shared_ptr<const json::Value> document;
    /// The workload at which the stated times hold: the file with only the settings that state a
    /// time. Null when that is this workload itself, or when no time is stated.
    std::shared_ptr<const Workload> as_timed;
    /// Survives with_settings.
    std::shared_ptr<const Measurement> measurement;
    /// How the file was made, where `gpuadvise trace` made it.
    std::shared_ptr<const Trace> traced;
    /// The runtime that the file names, whose meanings its code keeps when another is tried.
    std::string code_runtime;
};

} // namespace gpuadvise::workload
