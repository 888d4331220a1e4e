#include "model/call_cost.hpp"

// What a call costs the host, by the kind of its kernel.
namespace gpuadvise::model {

using plan::Kernel;
using plan::Kind;

// One operator in a loop keeps its code in the instruction cache and the branch predictor. Many
// different ones evict each other, and every call slows down.
double cold_share(const Host& host, const Surroundings& around) {
    const double variety = around.routines * around.routines;
    const double held = host.runtime.common.warm_routines;
    return variety / (variety + held * held);
}

bool is_library(Kind kind) {
    return kind != Kind::map && kind != Kind::reduce && kind != Kind::gather &&
           kind != Kind::counts;
}

double extra_call_cycles(const Kernel& kernel, const profiles::Library& library) {
    switch (kernel.kind) {
    case Kind::map:
        return (kernel.passes > 1 ? library.join_call * kernel.passes : 0) +
               (kernel.indexed ? library.indexed_call : 0);
    case Kind::counts:
        return 0;
    case Kind::product:
        return library.library_call + (kernel.outer > 1 ? library.batched_call : 0) +
               (kernel.einsum_call ? library.einsum_call : 0);
    case Kind::transform:
        return library.transform_call * kernel.passes;
    case Kind::sparse_product:
    case Kind::convolution:
        return library.library_call + library.reduce_call;
    case Kind::filter:
    case Kind::stencil:
    case Kind::tree:
    case Kind::search:
        return library.filter_call;
    case Kind::factorisation:
        return library.solver_call + (kernel.svd_on_gpu ? library.lstsq_call : 0);
    case Kind::scan:
    case Kind::sort:
        return library.scan_call;
    case Kind::histogram:
        return library.histogram_call;
    default:
        return library.reduce_call;
    }
}

bool is_unmeasured(const Kernel& kernel, const profiles::Traits& traits) {
    const bool half = kernel.dtype == DType::fp16 || kernel.dtype == DType::bf16;
    const bool scipy_only = kernel.kind == Kind::filter;
    return (half && kernel.kind != Kind::product) ||
           (is_integral(kernel.dtype) && kernel.kind == Kind::product) ||
           (traits.written_by_hand && is_library(kernel.kind) && kernel.kind != Kind::product) ||
           (scipy_only && (traits.fuses || traits.fuses_library_calls));
}

// The driver runs on the host, so a quoted launch time scales with the host's speed.
double launch_time(const Device& device) {
    return device.gpu.launch_time *
           (device.gpu.calibrated
                ? 1
                : device.host.runtime.common.driver_speed / call_rate(device.host));
}

} // namespace gpuadvise::model
