#include "model/call_cost.hpp"

#include <algorithm>
#include <utility>

// From the kernels of a stage to the cost of one run.
namespace gpuadvise::model {
namespace {

using plan::Kernel;
using plan::Kind;

double widening(const Kernel& kernel, const Host& host) {
    if (kernel.kind == Kind::counts) {
        return host.runtime.common.counts_spread;
    }
    if (kernel.unsure) {
        return host.runtime.common.assumed_data_spread;
    }
    return is_unmeasured(kernel, host.traits) ? host.runtime.common.unmeasured_spread : 1;
}

/// What a block's kernels do in all, and the roof over the one that takes longest.
class Tally {
public:
    void add(const Kernel& kernel, const KernelTime& time, double runs, CallCost& cost) {
        cost.compute += time.arithmetic;
        cost.memory += time.memory + time.faults;
        cost.overhead += time.overhead;
        cost.flops += kernel.flops;
        cost.bytes += kernel.bytes();
        flops_ += runs * kernel.flops;
        at_peak_ += kernel.flops > 0 ? runs * kernel.flops / time.peak_flops : 0;
        if (runs * (time.arithmetic + time.memory) >= longest_) {
            longest_ = runs * (time.arithmetic + time.memory);
            roof_ = time;
        }
    }

    [[nodiscard]] CallCost with_roof(CallCost cost) const {
        cost.peak_flops = at_peak_ > 0 ? flops_ / at_peak_ : roof_.peak_flops;
        cost.bandwidth = roof_.bandwidth;
        return cost;
    }

private:
    double longest_ = 0;
    double flops_ = 0;
    double at_peak_ = 0; ///< seconds, if every kernel ran at its own peak
    KernelTime roof_;
};

/// Cycles that the host spends on one kernel of a stage, outside a compiled loop.
double dispatch_cycles(const Kernel& kernel, const profiles::Library& library,
                       const profiles::Traits& traits) {
    const double numbers = (kernel.with_number ? library.number_call : 0) +
                           (kernel.reflected ? library.reflected_call : 0);
    return (traits.fuses ? library.kernel_call : library.call + numbers) +
           extra_call_cycles(kernel, library);
}

/// Cycles that the host spends on entering a stage.
double entry_cycles(const plan::Call& call, const Host& host, const profiles::Library& library) {
    if (call.kernels.list.empty() || !host.traits.fuses) {
        const double step = host.traits.written_by_hand ? 1 : host.runtime.common.python_step;
        return call.kernels.python_steps * step +
               (call.kernels.list.empty() ? 0 : library.stage_call);
    }
    return library.call +
           library.argument_call * static_cast<double>(call.reads.size() + call.writes.size());
}

double view_cycles(const plan::Block& block, const profiles::Library& library) {
    return block.views * library.view_call + block.wrapper_steps * library.wrapper_call;
}

/// Prices a stage block by block. A loop inside a compiled stage is compiled too.
class BlockPricer {
public:
    BlockPricer(const plan::Call& call, const Host& host, const Device* device,
                const Surroundings& around, double pieces, const Sheet& sheet)
        : call_(call), host_(host), device_(device), around_(around), pieces_(pieces),
          sheet_(sheet),
          library_(device != nullptr ? static_cast<const profiles::Library&>(host.runtime.gpu)
                                     : host.runtime.cpu),
          cold_(1 + library_.cold_calls * cold_share(host, around)), rate_(call_rate(host)) {}

    CallCost run() {
        const bool only_python = call_.kernels.list.empty() && call_.kernels.python_steps > 0;
        const bool compiled = around_.compiled_loop && call_.kernels.waits == 0 && !only_python;
        entry_ = compiled ? library_.loop_call
                          : entry_cycles(call_, host_, library_) * (device_ != nullptr ? cold_ : 1);
        return tally_.with_roof(price(call_.kernels.block, 1, compiled, false));
    }

    std::vector<double> weights; ///< filled if it has an entry for each kernel

private:
    void note_weight(const Kernel& kernel, double seconds) {
        if (!weights.empty()) {
            weights[static_cast<std::size_t>(&kernel - call_.kernels.list.data())] = seconds;
        }
    }

    CallCost price(const plan::Block& block, double runs, bool compiled, bool in_loop) {
        if (block.inner.empty()) {
            // The code before and after a read from Python are separate calls.
            const double entry = std::exchange(entry_, 0) + (block.returns ? 2 * library_.call : 0);
            return device_ != nullptr ? on_gpu(block, runs, compiled, in_loop, entry)
                                      : on_cpu(block, runs, compiled, entry);
        }
        CallCost done; // up to the last wait
        CallCost queue;
        if (!block.inner.front().inner.empty()) {
            queue = price({.end = 0}, runs, compiled, in_loop);
        }
        for (const plan::Block& part : block.inner) {
            const bool loop = !part.inner.empty();
            // By hand, the host still launches each kernel of a loop.
            const bool compiles =
                loop && host_.traits.fuses && (device_ == nullptr || !host_.traits.written_by_hand);
            entry_ = compiles ? library_.loop_call : entry_;
            const CallCost cost =
                price(part, runs * part.times, compiled || compiles, in_loop || loop);
            const double first = std::min(1.0, part.times);
            queue.enqueue(cost, cost.waits ? first : part.times);
            if (cost.waits) {
                follow(done, std::exchange(queue, {}).as_waited_for(), 1);
                follow(done, cost, part.times - first);
            }
        }
        if (!done.waits) {
            return queue;
        }
        follow(done, queue.as_waited_for(), 1);
        return done;
    }

    static void follow(CallCost& done, const CallCost& next, double times) {
        done.enqueue(next, times);
        done.lead_host = done.host.seconds();
        done.lead_device = done.device.seconds();
        done.waits = true;
    }

    CallCost on_cpu(const plan::Block& block, double runs, bool compiled, double cycles) {
        CallCost cost;
        const auto kernels = call_.kernels.of(block);
        const bool by_element =
            !kernels.empty() && std::all_of(kernels.begin(), kernels.end(),
                                            [](const Kernel& one) { return one.scalar; });
        cycles += compiled ? 0
                           : view_cycles(block, library_) *
                                 (by_element ? host_.runtime.cpu.element_view : 1);
        cycles += block.waits && !host_.traits.fuses ? host_.runtime.cpu.scalar_call : 0;
        double calls_widened = 1;
        for (const Kernel& kernel : kernels) {
            const double before = cycles;
            if (compiled) {
                cycles += dispatch_cycles(kernel, library_, host_.traits) *
                          std::min(1.0, kernel.bytes() / host_.runtime.cpu.inlined_bytes);
            } else {
                cycles += kernel.scalar && !host_.traits.fuses
                              ? host_.runtime.cpu.scalar_call
                              : dispatch_cycles(kernel, library_, host_.traits);
            }
            const KernelTime time =
                cpu_kernel_time(kernel, host_, around_, sheet_.about(kernel.label));
            const double widened = widening(kernel, host_);
            calls_widened = kernel.unsure ? widened : calls_widened;
            host_.spreads.add(
                cost.host, is_library(kernel.kind) ? Factor::cpu_library : Factor::cpu_arithmetic,
                time.arithmetic, widened);
            host_.spreads.add(cost.host, Factor::cpu_memory, time.memory, widened);
            host_.spreads.add(cost.host, Factor::page_faults, time.faults);
            tally_.add(kernel, time, runs, cost);
            cost.launches += 1;
            note_weight(kernel, runs * (time.arithmetic + time.memory + time.faults +
                                        time.overhead + (cycles - before) / rate_));
        }
        cycles *= cold_;
        cost.overhead += sheet_.note("calls", "[cycles] / [interpreter speed]",
                                     {{cycles}, {rate_, Unit::hertz}}, cycles / rate_);
        host_.spreads.add(cost.host, Factor::cpu_calls, cost.overhead, calls_widened);
        cost.lead_host = cost.host.seconds();
        return cost;
    }

    CallCost on_gpu(const plan::Block& block, double runs, bool compiled, bool in_loop,
                    double entry) {
        const profiles::GpuLibrary& library = host_.runtime.gpu;
        const auto kernels = call_.kernels.of(block);
        // XLA replays a loop's body as one graph only if it is long enough and calls no solver.
        // Otherwise it launches each kernel, from compiled code.
        const auto breaks_graph = [&](const Kernel& kernel) {
            return library.least_graph > 0 && kernel.kind == Kind::factorisation;
        };
        const bool replayed = compiled &&
                              static_cast<double>(kernels.size()) >= library.least_graph &&
                              std::none_of(kernels.begin(), kernels.end(), breaks_graph);
        const double launch =
            launch_time(*device_) * (replayed ? host_.runtime.common.graph_launch : 1);
        CallCost cost;
        double cycles = pieces_ * (entry + (compiled ? 0 : cold_ * view_cycles(block, library_)));
        double busy = 0;
        // In a trace, how many kernels the compiler makes of thousands of operations is less sure.
        double calls_widened = host_.traits.fuses && call_.findings.traced_bytes > 0
                                   ? host_.runtime.common.unmeasured_spread
                                   : 1;
        for (const Kernel& kernel : kernels) {
            if (kernel.elements == 0 &&
                kernel.kind != Kind::counts) { // an empty array is only allocated
                cycles += compiled ? 0 : cold_ * library_.view_call;
                continue;
            }
            KernelTime time =
                gpu_kernel_time(kernel, *device_, around_, sheet_.about(kernel.label));
            time.overhead *= pieces_ * (replayed ? library.graph_kernel : library.empty_kernel);
            cost.launches += time.launches * pieces_;
            const double calls = pieces_ * (kernel.kind == Kind::counts ? kernel.passes : 1);
            cycles += compiled && !breaks_graph(kernel)
                          ? 0
                          : cold_ * calls * dispatch_cycles(kernel, library_, host_.traits);
            // A kernel starts when both its launch and the kernel before it are done. Of many
            // launches by one routine, only the first is waited for.
            const double queued = cycles / rate_ + cost.launches * launch;
            // CuPy's least squares waits for its SVD, so none of its Python runs beside that.
            const double overlapped = kernel.svd_on_gpu ? 0 : 1 - 1 / (time.launches * pieces_);
            const double first_queued = queued - (queued - busy) * overlapped;
            if (first_queued > cost.seconds()) {
                cost.lead_host = first_queued;
                cost.lead_device = 0;
            }
            cost.lead_device += time.overhead + time.arithmetic + time.memory;
            if (queued > cost.seconds()) {
                cost.lead_host = queued;
                cost.lead_device = 0;
            }
            note_weight(kernel, runs * std::max(queued - busy,
                                                time.overhead + time.arithmetic + time.memory));
            busy = queued;

            const double widened =
                combined(widening(kernel, host_), is_timed_on(host_.runtime.gpu, kernel.kind)
                                                      ? 1
                                                      : host_.runtime.common.unmeasured_spread);
            calls_widened = kernel.unsure ? widened : calls_widened;
            const bool routine = is_library(kernel.kind);
            host_.spreads.add(cost.device, routine ? Factor::gpu_library : Factor::gpu_arithmetic,
                              time.arithmetic, widened);
            host_.spreads.add(cost.device, routine ? Factor::gpu_library : Factor::gpu_memory,
                              time.memory, widened);
            tally_.add(kernel, time, runs, cost);
        }
        host_.spreads.add(cost.device, Factor::launches, cost.overhead, calls_widened);
        const double dispatch =
            sheet_.note("dispatch", "[cycles] / [interpreter speed] + [launches] × [launch]",
                        {{cycles}, {rate_, Unit::hertz}, {cost.launches}, {launch, Unit::seconds}},
                        cycles / rate_ + cost.launches * launch);
        host_.spreads.add(cost.host, Factor::launches, dispatch, calls_widened);
        if (dispatch > cost.seconds()) { // the last calls launch nothing
            cost.lead_host = dispatch;
            cost.lead_device = 0;
        }
        if (!block.waits) {
            return cost;
        }
        cost = cost.as_waited_for();
        if (in_loop && host_.traits.fuses) {
            // The runtime copies a flag and waits by itself. A read from Python is a step of the
            // plan.
            const double read = device_->gpu.sync_time + 2 * launch_time(*device_);
            host_.spreads.add(cost.host, Factor::launches, read);
            cost.lead_host += read;
        }
        cost.waits = true;
        return cost;
    }

    const plan::Call& call_;
    const Host& host_;
    const Device* device_; ///< null for a run on the CPU
    const Surroundings& around_;
    double pieces_;
    const Sheet& sheet_;
    const profiles::Library& library_;
    double cold_;
    double rate_;
    double entry_ = 0; ///< cycles that the next block starts with
    Tally tally_;
};

} // namespace

CallCost cpu_call_cost(const plan::Call& call, const Host& host, const Surroundings& around,
                       const Sheet& sheet) {
    return BlockPricer(call, host, nullptr, around, 1, sheet).run();
}

std::vector<double> kernel_weights(const plan::Call& call, const Host& host, const Device* device,
                                   const Surroundings& around) {
    const Sheet no_sheet;
    BlockPricer pricer(call, host, device, around, 1, no_sheet);
    pricer.weights.resize(call.kernels.list.size());
    pricer.run();
    return std::move(pricer.weights);
}

CallCost gpu_call_cost(const plan::Call& call, const Device& device, const Surroundings& around,
                       double pieces, const Sheet& sheet) {
    const CallCost cost = BlockPricer(call, device.host, &device, around, pieces, sheet).run();
    sheet.note("one run", "[dispatch that the GPU waits for] + [kernels from then on]",
               {{cost.lead_host, Unit::seconds}, {cost.lead_device, Unit::seconds}},
               cost.seconds());
    return cost;
}

} // namespace gpuadvise::model
