#include "plan/plan.hpp"

#include "gpuadvise/core/error.hpp"
#include "plan/nest.hpp"
#include "plan/residency.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

// Walks through a job in its order, and notes its runs, its copies and its peak of memory.
namespace gpuadvise::plan {
namespace {

using workload::Pattern;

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
        : request_(request), workload_(request.workload), arrays_(request, plan_.held),
          last_call_(workload_.stages.size(), nowhere), scope_(scope_for(workload_, request.batch)),
          batch_(request.batch),
          traced_memory_(std::ranges::any_of(workload_.stages, [](const workload::Stage& stage) {
              return stage.holds.has_value();
          })) {
        plan_.names = request.symbols.names();
        plan_.calls.reserve(workload_.stages.size());
        plan_.iterations = workload_.iterations.whole(scope_);
    }

    Plan run() {
        arrays_.declare(scope_, false);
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
            const double outer =
                std::exchange(arrays_.branch_share, arrays_.branch_share * std::min(1.0, trips));
            body(loop.body);
            arrays_.branch_share = outer;
            pass.push_back(std::move(loop));
        }
    }

    /// A trace has seen when arrays are freed, so its figure stands for the sum over the names.
    void note_peak(const workload::Stage& stage, const Kernels& kernels) {
        const double named = traced_memory_ ? 0 : arrays_.live_bytes();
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

    [[nodiscard]] bool still_fits(const Call& call) const {
        return call.batch == batch_ && still_hold(call.reads, arrays_.values());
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
            plan_.calls.push_back(make_call(
                request_, stage,
                {request_.symbols, arrays_.values(), scope_, workload_.precision, batch_,
                 request_.traits[stage].keeps_float_width,
                 library_of(workload_, workload_.stages[stage]),
                 library_running(workload_.stages[stage]), request_.keeps_calls, &steps_}));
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
                arrays_.fetch(read.symbol, call.on_gpu, times, pass);
            }
        }
        pass.push_back({Step::Does::run, index, times});
        const bool counts_here = call.on_gpu == request_.gpu_version;
        if (counts_here) {
            if (!request_.traits[stage].allocates) {
                arrays_.release_old_results(call);
            }
            note_peak(declared, call.kernels);
            // An eager library frees and allocates alike however its calls are divided into
            // stages, so the results that other stages hand on are temporaries too.
            plan_.heap_bytes =
                std::max(plan_.heap_bytes, call.kernels.peak_bytes + arrays_.handed_on_bytes(call));
        }
        arrays_.write(call);
        if (!traced_memory_) {
            note_peak(declared, {});
        }
        if (call.on_gpu && call.kernels.waits > 0) {
            if (plan_.names.size() == request_.symbols.size()) {
                for (const workload::Stage& waiter : workload_.stages) {
                    plan_.names.emplace_back(waiter.name);
                }
            }
            pass.push_back({Step::Does::download,
                            static_cast<std::uint32_t>(request_.symbols.size() + stage),
                            times * call.kernels.waits, sizeof(double)});
        }
        if (call.on_gpu) {
            arrays_.evict(call, times, pass);
        }
        for (Step& step : std::span(pass).subspan(first_step)) {
            step.stage = stage;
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

    void run_iterations(const Nest& iterations, Pass& pass) {
        run_loop(plan_.iterations, pass, [&](Pass& body) {
            walk(iterations, body);
            if (request_.pattern == Pattern::per_iteration) {
                arrays_.fetch_outputs(body);
                for (std::uint32_t symbol = 0; symbol < request_.symbols.size(); ++symbol) {
                    if (!stays_on_gpu(symbol)) {
                        arrays_.drop_gpu_copy(symbol);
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
        waiting_ =
            request_.gpu_version && plan_.batch_count > 1 ? arrays_.waiting_bytes(scope_) : 0;
        if (full > 1) {
            run_batches(nest, full - 1);
        }
        piled_ = arrays_.piled_outputs(plan_.batch_count - 1);
        if (rest > 0) {
            batch_ = rest;
            scope_["batch"] = rest;
            run_batches(nest, 1);
        }
    }

    void run_batches(const Nest& nest, double count) {
        if (!plan_.batches.empty()) {
            arrays_.declare(scope_, true);
        }
        Batches& batches = plan_.batches.emplace_back(Batches{.count = count});
        walk(nest, batches.before, &batches.after);
        if (request_.pattern == Pattern::per_batch || request_.pattern == Pattern::per_iteration) {
            arrays_.fetch_outputs(batches.after);
        }
    }

    void note_drift(const Pass& steady) {
        for (const Step& step : steady) {
            for (const Binding& read : step.does == Step::Does::run
                                           ? std::span(plan_.calls[step.index].reads)
                                           : std::span<Binding>()) {
                plan_.shapes_drift =
                    plan_.shapes_drift ||
                    read.value->tensor.shape != arrays_.values()[read.symbol]->tensor.shape;
            }
        }
    }

    void finish() {
        for (const workload::Name& output : workload_.outputs) {
            if (!is_defined(arrays_.values()[request_.symbols.find(output.text)])) {
                throw InputError(
                    output.place,
                    fmt::format("outputs: '{}' is neither an array nor a result", output.text),
                    did_you_mean(output.text, defined_names()));
            }
        }
        if (request_.pattern != Pattern::resident && request_.gpu_version) {
            arrays_.fetch_outputs(plan_.after);
        }
        add_to_downloads(piled_, plan_.after);
    }

    [[nodiscard]] std::vector<std::string_view> defined_names() const {
        std::vector<std::string_view> names;
        for (std::size_t symbol = 0; symbol < request_.symbols.size(); ++symbol) {
            if (is_defined(arrays_.values()[symbol])) {
                names.push_back(plan_.names[symbol]);
            }
        }
        return names;
    }

    const Request& request_;
    const workload::Workload& workload_;
    Plan plan_;
    Residency arrays_;
    std::vector<std::uint32_t> last_call_; ///< by stage
    workload::Scope scope_;
    double batch_;
    bool traced_memory_;
    double waiting_ = 0;
    std::vector<Step> piled_;
    double steps_ = 0;
    std::vector<Diagnostic> faults_;
};

} // namespace

Plan make_plan(const Request& request) {
    return Walker(request).run();
}

} // namespace gpuadvise::plan
