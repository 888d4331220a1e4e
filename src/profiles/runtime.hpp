#pragma once

#include "gpuadvise/profiles/figure.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

/// What belongs to software rather than to a machine, in units that carry over to other machines:
/// cycles, shares of a peak, and multiples of a machine's own figures. profiles/model.json gives
/// every figure a value, and a runtime's file overrides those in which it differs. A platform's
/// file overrides both, for the machines of that platform.
namespace gpuadvise::profiles {

struct Cpu;
struct Gpu;
class Platforms;

/// Work on one element, grouped by what it costs.
enum class Function : std::uint8_t {
    copy,
    join,
    arithmetic,
    select,
    divide,
    sqrt,
    exp,
    log,
    trig,
    tanh,
    arc,
    power,
    erf,
    signed_power,
    remainder,
    complex_maths,
    magnitude,
    uniform,
    normal,
    sum,
    extreme,
    arg_extreme,
};
inline constexpr std::size_t function_count = 22;

enum class Factorisation : std::uint8_t { cholesky, lu, inverse, qr, eigh, svd, least_squares };
inline constexpr std::size_t factorisation_count = 7;

/// How a library turns statements into kernels.
struct Traits {
    bool fuses = false;               ///< compiles each stage as a whole
    bool merges_loops = false;        ///< one loop may write several results
    bool written_by_hand = false;     ///< nothing is computed twice; a GPU thread owns a row
    bool allocates = false;           ///< results get new buffers in every call
    bool reuses_temporaries = false;  ///< an operator may write over a nameless operand
    bool fuses_library_calls = false; ///< softmax, norm and their like are single kernels
    bool copies_on_update = false;    ///< arrays are immutable, so x[i] = ... copies an argument
    bool tiles_reductions = false;    ///< reductions and the loops around them share cache tiles
    bool copies_transposed = false;   ///< a product copies a transposed left operand first
    bool huge_pages = false;          ///< asks the system for huge pages
    bool linalg_in_fp64 = false;      ///< factorises fp32 input in fp64
    bool naive_einsum = false;        ///< einsum is one nested loop, not matrix products
    bool symmetric_product = false;   ///< A.T @ A does half of the arithmetic
    bool splits_depth = false;        ///< threads may share the inner dimension of a product
    bool threads_batches = false;     ///< threads share the matrices or transforms of a call
    bool threads_rows = false;        ///< and the rows of a scan or a sort
    bool wakes_all_threads = false;   ///< a parallel loop wakes even those that get no work
    bool plain_variance = false;      ///< var and std end in a reduction that was never tuned
    bool keeps_float_width = false;   ///< an integer array does not widen a floating one
    bool threads_one_fft = false;
    bool pads_batched_eigh = false; ///< each matrix gets a large workspace, however small it is
    bool needs_cuda = false;
    bool tf32 = false;            ///< fp32 products run on tensor cores
    bool fp64_by_default = false; ///< new arrays are fp64 unless the code says otherwise
    bool lacks_half = false;      ///< has no 16-bit types
};

/// What the CPU and GPU halves of a runtime have in common. Calls are in cycles of one core.
struct Library {
    std::string name;        ///< "CuPy"
    std::string fuser;       ///< the tool that fuses an eager stage, if there is one
    std::string compiled_as; ///< the runtime that the same code can be compiled to, if any
    Traits traits;
    std::array<double, function_count> fp64{}; ///< CPU: cycles an element; GPU: instructions
    std::array<double, function_count> fp32{};
    double call = 0;           ///< an eager operator, or a compiled stage
    double stage_call = 0;     ///< entering a stage that is not compiled
    double view_call = 0;      ///< a slice, transpose or reshape
    double number_call = 0;    ///< more where an operand is a Python number, which becomes an array
    double reflected_call = 0; ///< more again for 1 - x and 1 / x
    double wrapper_call = 0;   ///< a step of a function that the library writes in Python
    double cold_calls = 0;     ///< more for every call, as a share, among many different routines
    double reduce_call = 0;    ///< more for a reduction or an indexed access
    double scan_call = 0;      ///< more for a scan or a sort
    double histogram_call = 0;
    double indexed_call = 0;       ///< more where an operand is broadcast or not contiguous
    double join_call = 0;          ///< more for each piece of a concatenation or a roll
    double library_call = 0;       ///< more for a product
    double batched_call = 0;       ///< more again for a batch of them
    double einsum_call = 0;        ///< more again when it is written as an einsum
    double transform_call = 0;     ///< more for each axis of a Fourier transform
    double filter_call = 0;        ///< more for each axis of a filter
    double argument_call = 0;      ///< more for each array that enters or leaves a compiled stage
    double solver_call = 0;        ///< more for a factorisation
    double lstsq_call = 0;         ///< more again where the library writes least squares in Python
    double kernel_call = 0;        ///< each kernel of a compiled stage
    double loop_call = 0;          ///< each pass of a compiled loop
    double general_efficiency = 0; ///< share of the peak for a stage given as counts
    double product_efficiency = 0; ///< share of the peak for a large matrix product
    double product_tile = 0;       ///< a product's sides are padded by about this much
    double convolution_efficiency = 0; ///< against a matrix product of the same arithmetic
    double mapped_bytes = 0;           ///< from this size, malloc maps a host array afresh
    double start_up = 0;               ///< seconds to start the process and import the library
    double compile = 0;                ///< seconds to compile a stage
    double spread = 0;                 ///< scales the logarithm of every spread on this side
};

struct CpuLibrary : Library {
    double job_call = 0;       ///< starting the job and collecting its result
    double handover = 0;       ///< cycles to pass an array to a stage of another library, or back
    double scalar_call = 0;    ///< an operator on two scalars
    double element_view = 0;   ///< indexing one element, against `view_call`
    double inlined_bytes = 0;  ///< in a compiled loop, kernels smaller than this share one dispatch
    double grain = 0;          ///< elements for each thread; 0 keeps loops on one thread
    double function_grain = 0; ///< the same for a maths function
    double thread_work = 0;    ///< cycles of work for each thread, where the library estimates it
    double byte_work = 0;      ///< cycles that the library estimates for a byte
    double stream_threads = 0; ///< exponent on the threads that a loop with little arithmetic gets
    double stream_grain = 0;   ///< bytes of its result for each thread
    double region = 0;         ///< waking threads, against an OpenMP region
    double cold_region = 0;    ///< more, as a share, among many different routines
    double draw_regions = 0;   ///< loops that a random generator runs, each waking the threads
    double thread_efficiency = 0;
    double most_threads = 0; ///< that its BLAS starts; 0 for no limit
    double memory = 0;       ///< time for a byte, against a STREAM triad
    double faults = 0;       ///< time for a fresh page, against a bare first touch
    double heap_bytes = 0;   ///< temporaries that malloc keeps before it trims its heap
    double heap_faults = 0;  ///< share of smaller arrays that land on fresh pages
    double row = 0;          ///< cycles to start an inner loop
    double reduce_row = 0;   ///< cycles to start and finish one result of a reduction
    double reduce_bytes = 0; ///< of neighbouring results, which one thread of a reduction takes
    double strided_arg =
        0; ///< more cycles an element to find a position along an axis that is not the last
    double strided = 0;          ///< more cycles for an element that is not next to the last
    double buffered = 0;         ///< more cycles for an element of a loop that runs in short rows
    double buffer_elements = 0;  ///< rows shorter than this are copied through a buffer
    double transposed = 0;       ///< more again for one that is on another page, out of cache
    double transposed_copy = 0;  ///< cycles an element to copy a product's transposed operand
    double quick_streams = 0;    ///< rows that such a copy writes at half of that cost
    double cached_transpose = 0; ///< share of that cost while it fits in cache
    double tile_call = 0;        ///< cycles to set up the tiles of a reduction that is large enough
    double least_tiled = 0;      ///< elements from which a reduction is tiled
    double tiled_operation = 0;  ///< the least that an fp64 operation costs inside a cache tile
    double tiled_function = 0;   ///< and the most
    double tiled_fp32 = 0;       ///< both, in fp32 against fp64
    double update = 0; ///< serial cycles an operation to write a slice of an immutable array
    double scan = 0;   ///< cycles an element
    double row_scan = 0;
    double sort = 0; ///< cycles for each n log2 n
    double argsort = 0;
    double row_grain = 0;         ///< elements of a scan or a sort for each thread
    double lookup = 0;            ///< cycles for an indexed read that hits the cache
    double lookups_in_flight = 0; ///< cache misses that one core overlaps
    double scatter = 0;           ///< cycles for an indexed update
    double scatter_row = 0;       ///< cycles for each further element of its row
    double scatter_grain = 0;     ///< elements of a scatter for each thread; 0 keeps it on one
    double histogram = 0;
    double sparse = 0;     ///< cycles a nonzero
    double filter_tap = 0; ///< cycles for each tap of a separable filter
    double filter_element = 0;
    double stencil_tap = 0;     ///< cycles for each tap of a one-channel 2-D convolution
    double dot_lanes = 0;       ///< taps at once where a 1-D convolution is a dot product
    double dot_start = 0;       ///< taps that starting such a dot product costs
    double tree_level = 0;      ///< cycles for each point and level, to build a k-d tree
    double tree_visit = 0;      ///< cycles for each point that a search of the tree visits
    double product_packing = 0; ///< cycles to pack an element of an operand
    double product_grain = 0;   ///< operations for each thread
    double small_product = 0;   ///< operations up to which a product skips packing and threads
    double product_start = 0;   ///< cycles for each matrix of a batch
    double batched_product = 0; ///< time for a batch of matrices, against one product of that work
    double matrix_efficiency = 0; ///< share of a matrix unit's peak; 0 where its BLAS uses none
    double vector_product = 0;    ///< cycles an element of a matrix times a vector
    double vector_row = 0;        ///< and for each of its results
    double vector_grain = 0;      ///< elements of that for each thread
    double naive_product = 0;     ///< cycles a multiply-add outside BLAS
    double integer_product = 0;   ///< the same for `@` on integers
    double half_product = 0;      ///< time of an fp16 product against fp32
    double bfloat_product = 0;
    double emulated_product = 0; ///< either, at the least, on a CPU without instructions for it
    double emulated_dot = 0;     ///< the same for A @ B.T
    double half_conversion = 0;  ///< cycles between fp16 and fp32, where that is scalar code
    double fft = 0;              ///< cycles for each n log2 n
    double fft_fp32 = 0;
    double fft_passes = 0;      ///< trips through memory for each axis
    double fft_spill = 0;       ///< more time, as a share, for a transform that outgrows L2
    double fft_grain = 0;       ///< points for each thread
    double one_fft_threads = 0; ///< the most that one transform gains from
    double solver_start = 0;    ///< cycles for each matrix of a batch
    double solver_block = 0;    ///< columns for each thread
    double pivot_regions = 0;   ///< wake-ups for each column of an LU factorisation's panel
    double solver_tall = 0;    ///< serial cycles an element to reduce a tall matrix to a square one
    double solver_time = 0;    ///< against the figures below, which every LAPACK shares
    double general_access = 0; ///< cycles for eight bytes of a stage given as counts
    double solver_copy = 0;    ///< serial cycles to move an element in and out
    double solver_fp32 = 0;    ///< serial cycles in fp32 against fp64
    double widest_panel = 0;   ///< columns
    double cached_side = 0;    ///< below which a matrix's panels stay in cache
    double small_panels = 0;   ///< exponent on the side, for what they then cost an element
    std::array<double, factorisation_count> solver_efficiency{}; ///< share of the peak
    std::array<double, factorisation_count> solver_square{};     ///< serial cycles for each n²
};

struct GpuLibrary : Library {
    std::string platform = "CUDA";
    /// The kinds of kernel that timings on this platform cover, with spaces between; or all.
    std::optional<std::string> timed;
    double wait = 0;  ///< cycles that waiting for the GPU adds
    double sleep = 0; ///< cycles to wake a thread that slept through a long wait
    double upload_call = 0;
    double download_call = 0;
    double upload = 0; ///< time for a pageable byte, against a bare cudaMemcpy
    double download = 0;
    double large_upload = 0;    ///< against `upload`, for a byte of an array above `streaming_copy`
    double empty_kernel = 0;    ///< GPU time to start and drain a kernel, against a bare launch
    double least_graph = 0;     ///< kernels that a compiled loop needs to be replayed as one graph
    double graph_kernel = 0;    ///< as `empty_kernel`, for one that is replayed
    double warp = 0;            ///< threads that run in step
    double download_faults = 0; ///< time for a fresh page, against a bare first touch
    double heap_faults = 0;     ///< share of smaller downloads that land on fresh pages
    double sparse_upload = 0;   ///< cycles to build a sparse matrix from its three arrays
    double memory = 0;          ///< time for a byte, against a streaming kernel
    double element = 0;         ///< multiprocessor cycles an element, at the least
    double indexed_element = 0; ///< the same where operands are broadcast or strided
    double gathered_element = 0; ///< and, at the least, in a gather or a scatter
    double reduce_element = 0;
    double arg_element = 0;  ///< the same where it looks for a position
    double reduce_row = 0;   ///< multiprocessor cycles for each result of a row reduction
    double reduce_lanes = 0; ///< threads that share one block of a reduction's results
    double scan_passes = 0;  ///< trips through memory
    double row_scan_passes = 0;
    double scan_row = 0;   ///< multiprocessor cycles for each row
    double scan_lanes = 0; ///< threads that share a scan down a column
    double sparse_passes = 0;
    double sort_passes = 0;
    double row_sort_passes = 0;
    double sort_launches = 0;
    double lookup_bytes = 0; ///< fetched for an indexed access that misses the cache
    double atomic = 0;       ///< cycles for an update of an element that others update too
    double private_bins = 0; ///< a histogram with fewer is kept in several copies
    double filter_tap = 0;   ///< instructions for each tap, most of them for the edges
    double stencil_tap = 0;
    double tree_step = 0;    ///< cycles that a warp takes for one coordinate of a k-d tree's point
    double tree_threads = 0; ///< searches that a multiprocessor runs at that pace
    double tree_shift = 0;   ///< multiprocessor cycles for each k², to keep the k nearest in order
    double fft_element = 0;  ///< multiprocessor cycles for each point and pass
    double fft_points = 0;   ///< that one pass transforms in shared memory
    double fp64_efficiency = 0;   ///< share of the peak for an fp64 product
    double tensor_efficiency = 0; ///< and for TF32, fp16 and bf16 on tensor cores
    double direct_convolution =
        0;               ///< as `convolution_efficiency`, without tensor cores to outrun its loads
    double winograd = 0; ///< gain of a 3 x 3 window on the ordinary fp32 units
    double layout_kernels = 0; ///< that turn a convolution's arrays into cuDNN's layout and back
    double product_step = 0;   ///< cycles for each step along the inner dimension of one tile
    double unsplit_depth = 0;  ///< steps beyond which the inner dimension is split
    double product_start = 0;  ///< multiprocessor cycles for each matrix of a batch
    double solver_tall = 0;    ///< cycles an element to reduce a tall matrix to a square one
    double solver_launches = 0;
    double substitution_rows = 0; ///< of a triangular system, solved in the time of one launch
    double solver_flops = 0;      ///< a cycle of one multiprocessor; the precision hardly matters
    double batched_solver = 0;    ///< an element of a batch of small matrices, against a column
    double workspace = 0;         ///< bytes that the BLAS library keeps
    double memory_pool = 0;       ///< share of the GPU's memory that it takes, and keeps within
    std::array<double, factorisation_count> solver_efficiency{};
    std::array<double, factorisation_count> solver_column{}; ///< cycles for each column in turn
    std::array<double, factorisation_count> solver_batch{};  ///< largest size that runs in parallel
};

/// Figures that belong to neither a machine nor a library.
struct Common {
    double sibling_gain = 0; ///< what a core's second thread adds
    double few_streams = 0;  ///< exponent: a loop over fewer arrays than a triad gets less rate
    double rewrite = 0;      ///< cost of writing over what was just read, against a new array

    double serial_faults = 0; ///< share of a page fault that threads cannot share
    double vector_cycles = 0; ///< a function that costs less than this is vector code
    double narrow_vectors =
        0;                   ///< exponent: a core with a lower peak has more ports, and loses less
    double l3_in_flight = 0; ///< bytes that one core has on their way from L3
    double copy_cache = 0;   ///< bytes up to which a pageable copy runs from cache
    double streaming_copy = 0;  ///< bytes from which memcpy writes past the caches
    double cached_download = 0; ///< time for a byte of a small download, against an upload
    double warm_routines = 0;   ///< different ones in a loop at which half of `cold_calls` is paid
    double driver_speed = 0;    ///< cycles a second of the host that launch times are quoted for
    double kernel_cycles = 0;   ///< GPU cycles of an empty kernel
    double graph_launch = 0;    ///< a kernel replayed from a graph, against a launch
    double gpu_l2_gain = 0;     ///< rate from L2 against memory
    double gpu_l2_bytes = 0;    ///< that L2 gives a multiprocessor in a cycle, at the least
    double gpu_latency = 0;     ///< GPU cycles of a load from memory
    double gpu_l2_latency = 0;
    double cached_lookup = 0; ///< share of a GPU lookup's bytes that it costs from L2
    double throttling =
        0; ///< exponent: a GPU's clock against the share that it has of the power it needs
    double tensor_lead = 0; ///< TF32 against fp32 on the card that `convolution_efficiency` is for
    double instruction_latency = 0; ///< GPU cycles between dependent instructions
    double bytes_in_flight = 0;     ///< that one GPU thread has on their way from memory
    double context_switch = 0;      ///< seconds for a GPU to turn to another process
    double duplex = 0;              ///< share of the lesser direction that overlap cannot hide
    double python_step = 0; ///< cycles of an operation on plain Python numbers, or a pass of a loop

    // Spreads: an 80% interval is the estimate divided and multiplied by these.
    double cpu_calls_spread = 0;
    double cpu_memory_spread = 0;
    double page_faults_spread = 0;
    double cpu_arithmetic_spread = 0;
    double cpu_library_spread = 0;
    double launches_spread = 0;
    double copies_spread = 0;
    double gpu_memory_spread = 0;
    double gpu_arithmetic_spread = 0;
    double gpu_library_spread = 0;
    double pinned_spread = 0;
    double storage_spread = 0;
    double start_up_spread = 0;
    // These widen the ones above.
    double data_sheet_cpu_spread = 0;
    double data_sheet_gpu_spread = 0;
    double default_spread = 0;      ///< for each figure that a profile lacks
    double counts_spread = 0;       ///< a stage given as counts
    double unmeasured_spread = 0;   ///< what no measurement covers
    double guess_spread = 0;        ///< a stage that has only a time, on the other side
    double shared_gpu_spread = 0;   ///< several cards or a part of one, of which no timing is known
    double rerun_spread = 0;        ///< the same job, timed again
    double assumed_data_spread = 0; ///< work whose trips or share are a guess at the data
    // What a timed CPU version tells of the same host's launches and copies, on a log scale.
    double host_carry = 0; ///< the share of its error that they have too
    double host_known = 0; ///< the share of their spread that is left
};

struct Runtime : Profile {
    CpuLibrary cpu;
    GpuLibrary gpu;
    Common common;
    std::shared_ptr<Platforms> platforms;

    /// With the figures of this machine's platforms; it lives as long as this. `card` may be null.
    [[nodiscard]] const Runtime& on(const Cpu& host, const Gpu* card) const;
};

} // namespace gpuadvise::profiles
