#include "emit/stages.hpp"

#include "gpuadvise/core/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::probe {
namespace {

constexpr std::array libraries{
    Library{"numpy", "NumPy", std::nullopt, true},     Library{"jax", "Jax"},
    Library{"pytorch", "PyTorch", std::nullopt, true}, Library{"native", "Native", Language::cpp},
    Library{"numba", "Numba", Language::python},
};

std::string timing_advice(const workload::Stage& stage) {
    return fmt::format(
        R"(time one run of it yourself, and give the stage "cpu_time": "12 ms" (or --set {}))",
        in_quotes("stages." + stage.name + ".cpu_time=12ms"));
}

/// Of the largest array that the stage must hold. Views make any sum of them too much.
double bytes_held(const Routine& routine, const Library& library) {
    double most = 0;
    const auto count = [&](const std::vector<Variable>& arrays) {
        for (const Variable& array : arrays) {
            const double bytes =
                elements_of(array.type.shape).values[0] * bytes_of(array.type.dtype);
            most = std::max(most, array.type.sparse ? 0 : bytes);
        }
    };
    count(routine.reads);
    count(routine.writes);
    for (const Assignment& statement : routine.statements) {
        if (library.eager) {
            count(statement.targets);
        }
    }
    return most;
}

class StageWriter {
public:
    StageWriter(const workload::Workload& workload, const Program& program, Writing& writing)
        : workload_(&workload), program_(&program), writing_(&writing) {
        for (const Variable& input : program.inputs) {
            unmade_[input.name] = input;
        }
    }

    void add(const Routine& routine) {
        const workload::Stage& stage = *routine.stage;
        if (stage.skip || (routine.statements.empty() && !stage.code.empty())) {
            stand_in_for(routine);
        } else if (stage.io) {
            leave_out(routine, "it reads or writes storage", "");
        } else if (routine.statements.empty()) {
            leave_out(routine, "it has no array code", timing_advice(stage));
        } else {
            write(routine);
        }
    }

    ScriptStages finish() {
        if (script_.lists.cpu.empty()) {
            if (faults_.empty()) {
                throw InputError(workload_->document->place,
                                 "no stage works on an array, so there is nothing to time",
                                 "remove 'skip' from one, or give it array code");
            }
            throw InputError(std::move(faults_));
        }
        for (const workload::Name& output : workload_->outputs) {
            if (made_.contains(output.text)) {
                script_.outputs.push_back(output.text);
            }
        }
        return std::move(script_);
    }

private:
    void write(const Routine& routine) {
        const workload::Stage& stage = *routine.stage;
        const Library& cpu = library_of(stage.runtime.value_or(workload_->runtime.cpu));
        const Library& gpu = stage.on_host ? cpu : library_of(workload_->runtime.gpu);
        std::map<std::optional<Language>, std::string> names;
        StageCode code;
        for (const Library* library : {&cpu, &gpu}) {
            if (names.contains(library->loops)) {
                continue;
            }
            const std::string name = writing_->identifiers.fresh("stage " + stage.name +
                                                                 (names.empty() ? "" : " on gpu"));
            names[library->loops] = name;
            try {
                const StageCode one = library->loops
                                          ? loop_code(routine, name, *library->loops, *writing_)
                                          : array_code(routine, name, *writing_);
                code.python += one.python + "\n\n";
                code.cpp += one.cpp.empty() ? "" : "\n" + one.cpp;
            } catch (const NoLoop& fault) {
                leave_out(
                    routine,
                    fmt::format("a {} loop cannot be written for {}", library->name, fault.what),
                    timing_advice(stage) +
                        ", or time the job in an array library with --set runtime=numpy");
                return;
            }
        }
        script_.least_bytes = std::max(script_.least_bytes, bytes_held(routine, cpu));
        script_.python += code.python;
        script_.cpp += code.cpp;
        const std::string rest = arguments_of(routine) +
                                 (stage.on_host ? fmt::format(", host={}", cpu.python_class) : "");
        script_.lists.cpu.push_back(
            fmt::format("Stage({}, {}, {})", python_string(stage.name), names[cpu.loops], rest));
        script_.lists.gpu.push_back(
            fmt::format("Stage({}, {}, {})", python_string(stage.name), names[gpu.loops], rest));
    }

    std::string arguments_of(const Routine& routine) {
        std::vector<std::string> reads;
        for (const Variable& read : routine.reads) {
            const auto unmade = unmade_.find(read.name);
            reads.push_back(unmade != unmade_.end() ? unmade->second.name : read.name);
            if (unmade != unmade_.end() && listed_.insert(reads.back()).second) {
                script_.inputs.push_back(unmade->second);
            }
        }
        std::vector<std::string> writes;
        for (const Variable& write : routine.writes) {
            writes.push_back(write.name);
            made_.insert(write.name);
            unmade_.erase(write.name);
        }
        std::string text = python_strings(reads) + ", " + python_strings(writes);
        if (const Number repeat = number_of(routine.stage->repeat, *workload_, program_->batch);
            !repeat.is(1)) {
            text += ", repeat=" + code_of(repeat.values[0], 1, Language::python).text;
        }
        return routine.when == "iteration" ? text : text + ", when=" + python_string(routine.when);
    }

    /// Later stages find random arrays in place of this one's results.
    void stand_in_for(const Routine& routine) {
        for (const Variable& write : routine.writes) {
            unmade_[write.name] = {write.name + " from " + routine.stage->name, write.type};
        }
    }

    void leave_out(const Routine& routine, const std::string& reason, const std::string& fix) {
        const workload::Stage& stage = *routine.stage;
        stand_in_for(routine);
        script_.left_out.push_back(stage.name);
        const bool needs_time = !stage.cpu_time && !fix.empty();
        script_.notes.push_back(fmt::format("Stage {} is left out: {}.{}", in_quotes(stage.name),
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

    const workload::Workload* workload_;
    const Program* program_;
    Writing* writing_;
    ScriptStages script_;
    std::map<std::string, Variable> unmade_; ///< the input that a name stands for at this point
    std::set<std::string> listed_;
    std::set<std::string> made_;
    std::vector<Diagnostic> faults_;
};

} // namespace

const Library& library_of(const workload::Name& runtime) {
    const auto* found =
        std::find_if(libraries.begin(), libraries.end(),
                     [&](const Library& library) { return library.name == runtime.text; });
    if (found == libraries.end()) {
        throw InputError(runtime.place,
                         "a script cannot be written for the runtime " + in_quotes(runtime.text),
                         "use --set runtime=numpy, jax, pytorch, numba or native");
    }
    return *found;
}

ScriptStages write_stages(const workload::Workload& workload, const Program& program,
                          Writing& writing) {
    writing.features.emplace(library_of(workload.runtime.cpu).name);
    writing.features.emplace(library_of(workload.runtime.gpu).name);
    for (const workload::Stage& stage : workload.stages) {
        if (stage.runtime) {
            writing.features.emplace(library_of(*stage.runtime).name);
        }
    }
    StageWriter writer(workload, program, writing);
    for (const Routine& routine : program.routines) {
        writer.add(routine);
    }
    return writer.finish();
}

} // namespace gpuadvise::probe
