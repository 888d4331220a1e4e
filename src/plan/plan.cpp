#include "plan/plan.hpp"

#include "gpuadvise/core/error.hpp"
#include "plan/nest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

// Walks through a job, keeping track of which side has a current copy of each array.
namespace gpuadvise::plan {
namespace {

using workload::Each;
using workload::Pattern;

struct Residency {
    double bytes = 0;
    bool on_host = false;
    bool on_gpu = false;
    bool touched = false;   ///< by a stage that ran on the host
    bool per_batch = false; ///< every batch makes its own
    double copied = bytes;  ///< less for a slice, which holds on to all of its array
    double share = 1;       ///< of the passes, where it was last written in a branch
};

/// A pile comes down together with the last batch's part of it, where the pass has that.
void add_to_downloads(const std::vector<Step>& piled, Pass& pass) {
    std::unordered_map<std::uint32_t, std::size_t> last_download;
    for (std::size_t at = 0; at < pass.size() && !piled.empty(); ++at) {
        if (pass[at].does == Step::Does::download && pass[at].times == 1) {
            last_download[pass[at].index] = at;
        }
    }
    for (const Step& pile : piled) {
        if (const auto found = last_download.find(pile.index); found != last_download.end()) {
            pass[found->second].bytes += pile.bytes;
            pass[found->second].parts += pile.parts;
        } else {
            pass.push_back(pile);
        }
    }
}

class Walker {
public:
    explicit Walker(const Request& request)
        : request_(request), workload_(request.workload), values_(request.symbols.size()),
          arrays_(request.symbols.size()), last_call_(workload_.stages.size(), nowhere),
          scope_(scope_for(workload_, request.batch)), batch_(request.batch),
          traced_memory_(std::ranges::any_of(workload_.stages, [](const workload::Stage& stage) {
              return stage.holds.has_value();
          })) {
        plan_.names = request.symbols.names();
        plan_.held.resize(arrays_.size());
        plan_.iterations = workload_.iterations.whole(scope_);
    }

    Plan run() {
        declare_arrays(false);
        walk(nest_of(workload_), plan_.before);
        refuse_faults();
        finish();
        narrow_traced_peak();
        plan_.steps = steps_;
        plan_.working_set = plan_.peak_bytes;
        plan_.peak_bytes += waiting_;
        return std::move(plan_);
    }

private:
    /// Appends to `pass`. What follows a loop with passes of its own goes to `after`.
    void walk(const Nest& nest, Pass& first_pass, Pass* after = nullptr) {
        Pass* pass = &first_pass;
        for (const Nest& part : nest.inner) {
            switch (part.is) {
            case Nest::Is::batches:
                run_all_batches(part);
                pass = &plan_.after;
                break;
            case Nest::Is::iterations:
                run_iterations(part, plan_.batches.back().iterations);
                pass = after;
                break;
            case Nest::Is::loop:
                run_loop(part.trips->value(scope_), *pass, [&](Pass& body) { walk(part, body); });
                break;
            default:
                run_stage(part.stage, *pass);
            }
        }
    }

    /// The first pass may find arrays elsewhere than the later ones do, which are all alike.
    template <typename Body> void run_loop(double trips, Pass& pass, const Body& body) {
        if (trips >= 1) {
            body(pass);
        }
        if (trips != 1) {
            Step loop{.does = Step::Does::loop, .times = trips > 1 ? trips - 1 : trips};
            const double outer = std::exchange(branch_share_, branch_share_ * std::min(1.0, trips));
            body(loop.body);
            branch_share_ = outer;
            pass.push_back(std::move(loop));
        }
    }

    [[nodiscard]] double counted(const Residency& array) const {
        return (request_.gpu_version ? array.on_gpu : array.touched) ? array.bytes : 0;
    }

    void update(std::uint32_t symbol, const Residency& now) {
        live_bytes_ += counted(now) - counted(arrays_[symbol]);
        made_bytes_ += made(symbol, now) - made(symbol, arrays_[symbol]);
        arrays_[symbol] = now;
        plan_.held[symbol] = std::max(plan_.held[symbol], counted(now));
    }

    /// Code that allocates once writes over the results of its last run, if it does not read them.
    void release_old_results(const Call& call) {
        const std::vector<std::uint32_t> read = sorted_symbols(call.reads);
        for (const Binding& write : call.writes) {
            if (!std::binary_search(read.begin(), read.end(), write.symbol)) {
                update(write.symbol, {});
            }
        }
    }

    /// A trace has seen when arrays are freed, so its figure stands for the sum over the names.
    void note_peak(const workload::Stage& stage, const Kernels& kernels) {
        const double named = traced_memory_ ? 0 : live_bytes_;
        const double more =
            stage.holds ? stage.holds->value(scope_) + kernels.workspace_bytes : kernels.peak_bytes;
        if (named + more > plan_.peak_bytes) {
            plan_.peak_bytes = named + more;
            plan_.workspace = kernels.workspace_bytes;
            plan_.temporaries = more - kernels.workspace_bytes;
        }
    }

    /// Under another precision, the memory that a trace saw shrinks as its operands do.
    void narrow_traced_peak() {
        double now = 0;
        double traced = 0;
        for (const Call& call : plan_.calls) {
            now += call.findings.operand_bytes;
            traced += call.findings.traced_bytes;
        }
        if (traced_memory_ && now < traced) {
            plan_.temporaries *= now / traced;
            plan_.peak_bytes = plan_.temporaries + plan_.workspace;
        }
    }

    /// An eager library frees and allocates alike however its calls are divided into stages, so
    /// the results that other stages hand on are temporaries too.
    void note_heap(const Call& call) {
        double handed_on = made_bytes_;
        for (const Binding& write : call.writes) {
            handed_on -= made(write.symbol, arrays_[write.symbol]);
        }
        plan_.heap_bytes = std::max(plan_.heap_bytes, call.kernels.peak_bytes + handed_on);
    }

    [[nodiscard]] double made(std::uint32_t symbol, const Residency& array) const {
        return symbol >= workload_.arrays.size() && array.per_batch ? array.bytes : 0;
    }

    void declare_arrays(bool batched_only) {
        for (std::uint32_t symbol = 0; symbol < workload_.arrays.size(); ++symbol) {
            const workload::Array& array = workload_.arrays[symbol];
            if (array.batched || !batched_only) {
                values_[symbol] = declared_value(array, scope_);
                const double bytes = values_[symbol].tensor.bytes();
                const bool resident = request_.gpu_version &&
                                      request_.pattern == Pattern::resident && array.input &&
                                      bytes <= request_.streamed_above;
                update(symbol, {bytes, true, resident, false, array.batched});
            }
        }
    }

    /// Copies an array to the side that needs it, unless that side has it.
    void fetch(std::uint32_t symbol, bool to_gpu, double times, Pass& pass) {
        Residency array = arrays_[symbol];
        bool& there = to_gpu ? array.on_gpu : array.on_host;
        if (!there && array.bytes > 0) {
            pass.push_back({to_gpu ? Step::Does::upload : Step::Does::download, symbol,
                            times * std::min(1.0, array.share / branch_share_), array.copied,
                            values_[symbol].tensor.nonzeros > 0});
            array.bytes = to_gpu ? array.copied : array.bytes;
        }
        there = true;
        array.touched = array.touched || !to_gpu;
        update(symbol, array);
    }

    void drop_gpu_copy(std::uint32_t symbol) {
        Residency array = arrays_[symbol];
        array.on_gpu = array.on_gpu && !array.on_host;
        update(symbol, array);
    }

    [[nodiscard]] bool still_fits(const Call& call) const {
        return call.batch == batch_ && still_hold(call.reads, values_);
    }

    [[nodiscard]] Library library_running(const workload::Stage& stage) const {
        const bool on_gpu = request_.gpu_version && !stage.on_host;
        return library_named(
            stage.runtime.value_or(on_gpu ? workload_.runtime.gpu : workload_.runtime.cpu).text);
    }

    std::uint32_t call_for(std::size_t stage) {
        std::uint32_t& index = last_call_[stage];
        if (index == nowhere || !still_fits(plan_.calls[index])) {
            index = static_cast<std::uint32_t>(plan_.calls.size());
            plan_.calls.push_back(make_call(request_, stage,
                                            {request_.symbols, values_, scope_, workload_.precision,
                                             batch_, request_.traits[stage].keeps_float_width,
                                             library_of(workload_, workload_.stages[stage]),
                                             library_running(workload_.stages[stage]),
                                             request_.keeps_calls, &steps_}));
            const Call& call = plan_.calls.back();
            plan_.shapes_drift = plan_.shapes_drift || call.findings.shapes_drift;
            note_faults(call.faults);
            for (const Kernel& kernel :
                 call.on_gpu ? std::span(call.kernels.list) : std::span<const Kernel>()) {
                plan_.uses_blas = plan_.uses_blas || kernel.kind == Kind::product ||
                                  kernel.kind == Kind::factorisation;
                plan_.uses_fp64 = plan_.uses_fp64 || real_part(kernel.dtype) == DType::fp64;
            }
        }
        return index;
    }

    void run_call(std::size_t stage, double times, Pass& pass) {
        const std::uint32_t index = call_for(stage);
        const Call& call = plan_.calls[index];
        const workload::Stage& declared = workload_.stages[stage];
        const std::size_t first_step = pass.size();
        for (const Binding& read : call.reads) {
            if (read.bytes > 0) {
                fetch(read.symbol, call.on_gpu, times, pass);
            }
        }
        pass.push_back({Step::Does::run, index, times});
        const bool counts_here = call.on_gpu == request_.gpu_version;
        if (counts_here) {
            if (!request_.traits[stage].allocates) {
                release_old_results(call);
            }
            note_peak(declared, call.kernels);
            note_heap(call);
        }
        for (const Binding& write : call.writes) {
            values_[write.symbol] = write.value;
            const bool per_batch = write.symbol < workload_.arrays.size()
                                       ? workload_.arrays[write.symbol].batched
                                       : declared.each != Each::job;
            update(write.symbol, {write.bytes, !call.on_gpu, call.on_gpu, !call.on_gpu, per_batch,
                                  std::min(write.bytes, bytes_in(write.value)), branch_share_});
        }
        if (!traced_memory_) {
            note_peak(declared, {});
        }
        if (call.on_gpu && call.kernels.waits > 0) {
            if (plan_.names.size() == arrays_.size()) {
                for (const workload::Stage& waiter : workload_.stages) {
                    plan_.names.emplace_back(waiter.name);
                }
            }
            pass.push_back({Step::Does::download,
                            static_cast<std::uint32_t>(arrays_.size() + stage),
                            times * call.kernels.waits, sizeof(double)});
        }
        if (call.on_gpu) {
            evict(call.writes, times, pass);
            evict(call.reads, times, pass);
        }
        for (Step& step : std::span(pass).subspan(first_step)) {
            step.stage = stage;
        }
    }

    void evict(const std::vector<Binding>& bindings, double times, Pass& pass) {
        for (const Binding& binding : bindings) {
            if (arrays_[binding.symbol].bytes > request_.streamed_above) {
                fetch(binding.symbol, false, times, pass);
                drop_gpu_copy(binding.symbol);
            }
        }
    }

    /// Reading goes on after a fault, so that one run reports them all.
    void note_faults(const std::vector<Diagnostic>& faults) {
        for (const Diagnostic& fault : faults) {
            if (std::ranges::none_of(faults_, [&](const Diagnostic& known) {
                    return known.message == fault.message;
                })) {
                faults_.push_back(fault);
            }
        }
        if (constexpr std::size_t most = 20; faults_.size() >= most) {
            refuse_faults();
        }
    }

    void refuse_faults() const {
        if (!faults_.empty()) {
            throw InputError(faults_);
        }
    }

    void run_stage(std::size_t index, Pass& pass) {
        const workload::Stage& stage = workload_.stages[index];
        const bool vectorised = request_.gpu_version ? stage.vectorised.gpu : stage.vectorised.cpu;
        const double repeat = vectorised ? 1 : stage.repeat.whole(scope_);
        run_call(index, 1, pass);
        if (repeat > 1) {
            run_call(index, repeat - 1, pass);
        }
    }

    void fetch_outputs(Pass& pass) {
        for (const workload::Name& output : workload_.outputs) {
            fetch(request_.symbols.find(output.text), false, 1, pass);
        }
    }

    void run_iterations(const Nest& iterations, Pass& pass) {
        run_loop(plan_.iterations, pass, [&](Pass& body) {
            walk(iterations, body);
            if (request_.pattern == Pattern::per_iteration) {
                fetch_outputs(body);
                for (std::uint32_t symbol = 0; symbol < arrays_.size(); ++symbol) {
                    if (!stays_on_gpu(symbol)) {
                        drop_gpu_copy(symbol);
                    }
                }
            }
        });
        if (plan_.iterations > 1) {
            note_drift(pass.back().body);
        }
    }

    /// In the short form, the observations stay on the GPU between iterations.
    [[nodiscard]] bool stays_on_gpu(std::uint32_t symbol) const {
        return workload_.short_form && !request_.symbols.assigned(symbol);
    }

    void run_all_batches(const Nest& nest) {
        const double full = request_.items > 0 ? std::floor(request_.items / request_.batch) : 1;
        const double rest = request_.items > 0 ? std::fmod(request_.items, request_.batch) : 0;
        plan_.batch_count = full + (rest > 0 ? 1 : 0);
        run_batches(nest, 1);
        waiting_ = waiting_bytes();
        if (full > 1) {
            run_batches(nest, full - 1);
        }
        piled_ = piled_outputs();
        if (rest > 0) {
            batch_ = rest;
            scope_["batch"] = rest;
            run_batches(nest, 1);
        }
    }

    void run_batches(const Nest& nest, double count) {
        if (!plan_.batches.empty()) {
            declare_arrays(true);
        }
        Batches& batches = plan_.batches.emplace_back(Batches{.count = count});
        walk(nest, batches.before, &batches.after);
        if (request_.pattern == Pattern::per_batch || request_.pattern == Pattern::per_iteration) {
            fetch_outputs(batches.after);
        }
    }

    void note_drift(const Pass& steady) {
        for (const Step& step : steady) {
            for (const Binding& read : step.does == Step::Does::run
                                           ? std::span(plan_.calls[step.index].reads)
                                           : std::span<Binding>()) {
                plan_.shapes_drift = plan_.shapes_drift ||
                                     read.value.tensor.shape != values_[read.symbol].tensor.shape;
            }
        }
    }

    /// GPU memory for other batches: resident inputs, outputs that pile up, and second buffers.
    [[nodiscard]] double waiting_bytes() const {
        if (!request_.gpu_version || plan_.batch_count < 2) {
            return 0;
        }
        double inputs = 0;
        for (const workload::Array& array : workload_.arrays) {
            inputs +=
                array.batched && array.input ? declared_value(array, scope_).tensor.bytes() : 0;
        }
        double outputs = 0;
        for (const workload::Name& output : workload_.outputs) {
            const std::uint32_t symbol = request_.symbols.find(output.text);
            const bool own_input =
                symbol < workload_.arrays.size() && request_.pattern != Pattern::once;
            outputs += arrays_[symbol].per_batch && arrays_[symbol].on_gpu && !own_input
                           ? arrays_[symbol].bytes
                           : 0;
        }
        const double others = request_.items / request_.batch - 1;
        if (request_.pattern == Pattern::resident) {
            return (inputs + outputs) * others;
        }
        const double second_buffers = workload_.transfer.overlap ? 1 : 0;
        return inputs * second_buffers +
               outputs * (request_.pattern == Pattern::once ? others : second_buffers);
    }

    /// The downloads of what all batches but the last leave on the GPU under `once`.
    [[nodiscard]] std::vector<Step> piled_outputs() const {
        std::vector<Step> piled;
        const double parts = plan_.batch_count - 1;
        for (const workload::Name& output : workload_.outputs) {
            const std::uint32_t symbol = request_.symbols.find(output.text);
            const Residency& array = arrays_[symbol];
            if (request_.pattern == Pattern::once && parts > 0 && array.per_batch &&
                !array.on_host && array.bytes > 0) {
                piled.push_back({Step::Does::download, symbol, 1, array.copied * parts,
                                 values_[symbol].tensor.nonzeros > 0, parts});
            }
        }
        return piled;
    }

    void finish() {
        for (const workload::Name& output : workload_.outputs) {
            if (values_[request_.symbols.find(output.text)].is == Value::Is::none) {
                throw InputError(
                    output.place,
                    fmt::format("outputs: '{}' is neither an array nor a result", output.text),
                    did_you_mean(output.text, defined_names()));
            }
        }
        if (request_.pattern != Pattern::resident && request_.gpu_version) {
            fetch_outputs(plan_.after);
        }
        add_to_downloads(piled_, plan_.after);
    }

    [[nodiscard]] std::vector<std::string_view> defined_names() const {
        std::vector<std::string_view> names;
        for (std::size_t symbol = 0; symbol < values_.size(); ++symbol) {
            if (values_[symbol].is != Value::Is::none) {
                names.push_back(plan_.names[symbol]);
            }
        }
        return names;
    }

    const Request& request_;
    const workload::Workload& workload_;
    std::vector<Value> values_;
    std::vector<Residency> arrays_;
    std::vector<std::uint32_t> last_call_; ///< by stage
    workload::Scope scope_;
    double batch_;
    bool traced_memory_;
    double live_bytes_ = 0;
    double made_bytes_ = 0; ///< of the results that stages make again in every batch
    double waiting_ = 0;
    std::vector<Step> piled_;
    double branch_share_ = 1;
    double steps_ = 0;
    std::vector<Diagnostic> faults_;
    Plan plan_;
};

} // namespace

Plan make_plan(const Request& request) {
    return Walker(request).run();
}

} // namespace gpuadvise::plan
