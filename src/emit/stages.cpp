#include "emit/stages.hpp"

#include "plan/nest.hpp"
#include "plan/programs.hpp"
#include "program/lower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpuadvise::emit {
namespace {

using ops::Library;
using workload::Stage;
using workload::Workload;

constexpr std::array runtimes{
    Runtime{"numpy", "NumPy", "np scipy rng"},
    Runtime{"jax", "Jax", "jax jnp jsp lax", Library::jax},
    Runtime{"pytorch", "PyTorch", "torch F aten np", Library::torch},
    Runtime{"native", "Native", "", Library::numpy, Language::cpp},
    Runtime{"numba", "Numba", "", Library::numpy, Language::python},
};

/// Puts `lines` between `before` and `after`, unless there are none.
void enclose(const std::string& before, const Lines& lines, const std::string& after, Lines& all) {
    if (!lines.empty()) {
        all.push_back(before);
        std::ranges::transform(lines, std::back_inserter(all),
                               [](const auto& line) { return "    " + line; });
        all.push_back(after);
    }
}

class StagesWriter {
public:
    explicit StagesWriter(const Workload& workload) : workload_(&workload) {
        for (const workload::Array& array : workload.arrays) {
            declared_[array.name] = &array;
        }
        uses_jax_ = workload.runtime.cpu.text == "jax" || workload.runtime.gpu.text == "jax" ||
                    std::ranges::any_of(workload.stages, [](const Stage& stage) {
                        return stage.runtime && stage.runtime->text == "jax";
                    });
    }

    Stages write(std::span<Pass> passes) {
        std::vector<std::vector<Written>> written;
        for (const Pass& pass : passes) {
            const Library library =
                runtime_of(pass.gpu ? workload_->runtime.gpu : workload_->runtime.cpu).library;
            written.emplace_back();
            for (program::Calls& calls : plan::programs_of(
                     *workload_, workload_->items ? pass.batch : 0, library != Library::numpy)) {
                written.back().push_back({std::move(calls)});
            }
        }
        for (std::size_t i = 0; i < workload_->stages.size(); ++i) {
            const Stage& stage = workload_->stages[i];
            if (stage.skip || !is_writable(stage)) {
                continue;
            }
            Functions functions{
                identifiers_.fresh("stage_" + identifier_like("s " + stage.name + " ").substr(2))};
            try {
                for (std::size_t k = 0; k < passes.size(); ++k) {
                    add_stated_flows(stage, passes[k], written[k][i].calls);
                    check_steady(stage, runtime_for(stage, passes[k]), written[k][i].calls);
                    write_stage(stage, runtime_for(stage, passes[k]), written[k][i], functions);
                }
                for (const StageCode& code : functions.codes) {
                    stages_.python += code.python;
                    stages_.cpp += code.cpp;
                }
            } catch (const Unwritable& fault) {
                leave_out(
                    stage,
                    fmt::format("under {} it cannot be written for {}", tried_->name, fault.what),
                    tried_->loops ? ", or time the job in an array library with --set runtime=numpy"
                                  : "");
                std::ranges::for_each(written, [&](auto& all) { all[i].function.clear(); });
            }
        }
        for (std::size_t k = 0; k < passes.size(); ++k) {
            stand_ins_.clear();
            listed_.clear();
            add_phases(plan::nest_of(*workload_), passes[k], written[k]);
        }
        if (passes[0].phases.empty()) {
            throw faults_.empty()
                ? InputError(workload_->document->place,
                             "no stage works on an array, so there is nothing to time",
                             "remove 'skip' from one, or give it array code")
                : InputError(std::move(faults_));
        }
        return std::move(stages_);
    }

private:
    struct Written {
        program::Calls calls;
        std::string function{}; ///< empty for a stage that is not run
        StageCode code{};
    };

    /// The different functions that the passes need for one stage.
    struct Functions {
        std::string first;
        Lines names{};
        std::vector<StageCode> codes{};
    };

    [[nodiscard]] const Runtime& runtime_for(const Stage& stage, const Pass& pass) const {
        const auto& runtime = workload_->runtime;
        return runtime_of(pass.gpu && !stage.on_host ? runtime.gpu
                                                     : stage.runtime.value_or(runtime.cpu));
    }

    [[nodiscard]] workload::Scope scope_of(const Pass& pass) const {
        workload::Scope scope = workload_->params;
        if (workload_->items) {
            scope["batch"] = pass.batch;
        }
        return scope;
    }

    bool is_writable(const Stage& stage) {
        if (stage.io || stage.code.empty()) {
            leave_out(stage, stage.io ? "it reads or writes storage" : "it has no array code", "");
        }
        return !stage.io && !stage.code.empty();
    }

    /// The `reads` and `writes` beside a traced line's code are copied as the line's own would be.
    void add_stated_flows(const Stage& stage, const Pass& pass, program::Calls& calls) const {
        std::uint32_t variable = ops::nowhere;
        for (const auto* names : {&stage.reads, &stage.writes}) {
            for (const workload::Name& name : *names) {
                const Form form = names == &stage.reads ? Form::input : Form::output;
                const auto array = declared_.find(name.text);
                if (array == declared_.end() || std::ranges::any_of(calls, [&](const Call& call) {
                        return call.form == form && call.name == name.text;
                    })) {
                    continue;
                }
                Value value =
                    Value::of(ops::Tensor{.dtype = array->second->dtype, .variable = --variable});
                for (const workload::Count& size : array->second->shape) {
                    value.tensor.shape.push_back(size.value(scope_of(pass)));
                }
                value.tensor.strides = ops::row_major(value.tensor.shape);
                calls.push_back({.form = Form::input,
                                 .name = form == Form::input ? std::string_view(name.text) : "",
                                 .result = value});
                if (form == Form::output) {
                    calls.push_back({.form = form, .name = name.text, .arguments = {value}});
                }
            }
        }
    }

    /// Loops are compiled for one shape and type.
    void check_steady(const Stage& stage, const Runtime& runtime, const program::Calls& calls) {
        tried_ = &runtime;
        if (!runtime.loops || (stage.each != workload::Each::iteration ||
                               workload_->iterations.whole(workload_->params) == 1)) {
            return;
        }
        std::map<std::string_view, const ops::Tensor*> before;
        for (const Call& call : calls) {
            if (call.form == Form::input) {
                before[call.name] = &call.result.tensor;
            } else if (const auto found = before.find(call.name);
                       call.form == Form::output && found != before.end()) {
                const ops::Tensor& after = call.arguments[0].tensor;
                if (after.shape != found->second->shape || after.dtype != found->second->dtype) {
                    throw Unwritable{
                        "an array whose shape or type changes from one iteration to the next"};
                }
            }
        }
    }

    void write_stage(const Stage& stage, const Runtime& runtime, Written& written,
                     Functions& functions) {
        for (std::size_t k = 0;; ++k) {
            if (k == functions.names.size()) {
                functions.names.push_back(k == 0 ? functions.first
                                                 : identifiers_.fresh(functions.first));
            }
            written.function = functions.names[k];
            written.code = stage_code(written.calls, program::library_of(*workload_, stage),
                                      runtime, written.function, uses_jax_);
            if (k == functions.codes.size()) {
                functions.codes.push_back(written.code);
            }
            if (written.code.python == functions.codes[k].python &&
                written.code.cpp == functions.codes[k].cpp) {
                return;
            }
        }
    }

    /// The runner has the job's own loops, and takes the stages before, in and after them.
    void add_phases(const plan::Nest& nest, Pass& pass, std::vector<Written>& written) {
        std::string phase =
            nest.is == plan::Nest::Is::job
                ? "job start"
                : (nest.is == plan::Nest::Is::batches ? "batch start" : "iteration");
        Lines lines;
        for (const plan::Nest& inner : nest.inner) {
            if (inner.is == plan::Nest::Is::batches || inner.is == plan::Nest::Is::iterations) {
                enclose(python_string(phase) + ": [", std::exchange(lines, {}), "],", pass.phases);
                add_phases(inner, pass, written);
                phase = nest.is == plan::Nest::Is::job ? "job end" : "batch end";
            } else {
                add_step(inner, pass, written, lines);
            }
        }
        enclose(python_string(phase) + ": [", lines, "],", pass.phases);
    }

    void add_step(const plan::Nest& nest, Pass& pass, std::vector<Written>& written, Lines& all) {
        const Stage& stage = workload_->stages[nest.stage];
        Written& one = written[nest.stage];
        Lines lines;
        for (const plan::Nest& inner : nest.inner) {
            add_step(inner, pass, written, lines);
        }
        if (nest.trips == nullptr && !one.function.empty() && !one.calls.empty()) {
            lines.push_back(entry(stage, one, pass) + ",");
        } else if (nest.trips == nullptr) {
            for (const Call& call : one.calls) { // later stages find random arrays instead
                for (const auto& made : named_variables(
                         call.name, call.form == Form::output ? call.arguments[0] : Value{})) {
                    stand_ins_[made.first] = made.first + " from " + stage.name;
                }
            }
        }
        const double times =
            (nest.trips != nullptr ? *nest.trips : stage.repeat).value(scope_of(pass));
        if (times == 1) {
            all.insert(all.end(), lines.begin(), lines.end());
        } else {
            enclose(fmt::format("Loop({}, [", literal(times).text), lines, "]),", all);
        }
    }

    std::string entry(const Stage& stage, Written& written, Pass& pass) {
        Lines reads;
        std::map<std::uint32_t, std::string> names;
        std::map<std::string, int> operands;
        for (auto [name, value] : written.code.reads) {
            const bool operand = name.empty();
            if (operand) { // stages share operands of a type, so that memory holds few
                name = fmt::format("{}{}", name_of(value.tensor.dtype),
                                   python_shape(value.tensor.shape));
                name += fmt::format(" {}", ++operands[name]);
            } else if (const auto found = stand_ins_.find(name); found != stand_ins_.end()) {
                name = found->second;
            }
            if (!pass.made.contains(name) && listed_.insert(name).second) {
                const auto array = declared_.find(name);
                pass.inputs.emplace_back(
                    name, Input{value.tensor, array != declared_.end() ? array->second : nullptr,
                                operand});
            }
            reads.push_back(names[value.tensor.variable] = name);
        }
        for (const std::string& name : written.code.writes) {
            pass.made.insert(name);
            stand_ins_.erase(name);
        }
        const Flow flow =
            flow_of(written.calls, program::library_of(*workload_, stage), [](const Step& step) {
                return step.match.row == nullptr || step.match.row->body.empty();
            });
        stages_.inputs.follow(flow, names);
        const Runtime& runtime = runtime_for(stage, pass);
        const bool eager = !runtime.loops && runtime.library != Library::jax;
        for (const Step& step : flow.steps) {
            for (const Value* value :
                 step.call->form == Form::output ? step.reads() : step.results()) {
                const bool held = (eager || !step.compiles()) && !pass.gpu &&
                                  value->tensor.nonzeros == 0 && value->tensor.contiguous();
                stages_.least_bytes =
                    std::max(stages_.least_bytes, held ? value->tensor.bytes() : 0);
            }
        }
        return fmt::format("Stage({}, {}, {}, {}{}{})", python_string(stage.name), written.function,
                           python_strings(reads), python_strings(written.code.writes),
                           stage.on_host ? fmt::format(", host={}", runtime.python_class) : "",
                           written.code.in_parts ? ", in_parts=True" : "");
    }

    void leave_out(const Stage& stage, const std::string& reason, std::string_view other_fix) {
        const bool needs_time = !stage.cpu_time && !stage.io;
        const std::string fix = fmt::format(
            R"(time one run of it yourself, and give the stage "cpu_time": "12 ms" (or --set {}){})",
            in_quotes("stages." + stage.name + ".cpu_time=12ms"), other_fix);
        stages_.left_out.push_back(stage.name);
        stages_.notes.push_back(fmt::format("Stage {} is left out: {}.{}", in_quotes(stage.name),
                                            reason, needs_time ? " Instead, " + fix + "." : ""));
        constexpr std::size_t most_faults = 10;
        if (faults_.size() < most_faults) {
            faults_.push_back(
                {stage.place,
                 fmt::format("a script cannot time stage {}: {}", in_quotes(stage.name), reason),
                 needs_time ? fix
                            : "the report already uses its stated 'cpu_time' or rate; a script "
                              "needs a stage with 'code' that it can write"});
        }
    }

    const Workload* workload_;
    std::map<std::string, const workload::Array*> declared_;
    bool uses_jax_ = false;
    const Runtime* tried_ = nullptr;
    Identifiers identifiers_;
    Stages stages_;
    std::vector<Diagnostic> faults_;
    std::map<std::string, std::string> stand_ins_;
    std::set<std::string> listed_;
};

} // namespace

const Runtime& runtime_of(const workload::Name& name) {
    const auto* found = std::ranges::find(runtimes, name.text, &Runtime::name);
    if (found == runtimes.end()) {
        throw InputError(name.place,
                         "a script cannot be written for the runtime " + in_quotes(name.text),
                         "use --set runtime=numpy, jax, pytorch, numba or native");
    }
    return *found;
}

Stages write_stages(const Workload& workload, std::span<Pass> passes) {
    return StagesWriter(workload).write(passes);
}

} // namespace gpuadvise::emit
