#include "emit/as_run.hpp"
#include "emit/stages.hpp"
#include "gpuadvise/probe/bench.hpp"

#include <fmt/core.h>

#include <algorithm>

// Puts a script together: the workload first, and then the helpers that it needs.
namespace gpuadvise::probe {
namespace {

using workload::Pattern;

constexpr std::string_view script_head = R"(#!/usr/bin/env python3
"""Times one workload on the CPU and, where there is one, the GPU. Written by gpuadvise bench.

    python3 bench.py --out measured.json
    gpuadvise FILE --measured measured.json
"""
)";

constexpr std::string_view thread_limit = R"(# Libraries read these when they are loaded.
THREADS = max(1, {}{})
for _library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[_library + "_NUM_THREADS"] = str(THREADS)

)";

std::string whole_text(double count) {
    return code_of(count, 1, Language::python).text;
}

class ScriptWriter {
public:
    explicit ScriptWriter(const workload::Workload& original)
        : original_(&original), workload_(with_jacobian_code(original)),
          program_(program_of(workload_, writing_.identifiers)) {
        writing_.batch = program_.batch;
        writing_.precision = workload_.precision;
        stages_ = write_stages(workload_, program_, writing_);
        for (const workload::Array& array : workload_.arrays) {
            declared_[array.name] = &array;
        }
    }

    Script write() {
        Script script{{}, notes()};
        note_transfers();
        const std::string threads = threads_code();
        std::string own = params_code() + inputs_code() + stages_.python;
        own += source_code() + job_code();
        const std::string ending = ending_code(!threads.empty());
        const Helpers helpers = helpers_for(threads + own + ending, writing_.features);

        std::string& text = script.text = script_head;
        for (const std::string& note : script.notes) {
            text += "\n" + python_comment(note);
        }
        text += "\n" + helpers.imports + "\n" + threads;
        text += writing_.features.contains("bfloat16")
                    ? "import ml_dtypes  # gives NumPy bfloat16\n"
                    : "";
        text += "import numpy as np\n\n" + own;
        text += "\n\n# ---- The rest runs and times the job above. ----\n" + helpers.definitions +
                "\n\n" + ending;
        return script;
    }

private:
    [[nodiscard]] std::vector<std::string> notes() const {
        std::vector<std::string> all = stages_.notes;
        if (!all.empty()) {
            all.emplace_back("As the script is not the whole job, only its stages' times will "
                             "anchor the model.");
        }
        const std::vector<std::string> differences = differences_of(*original_);
        all.insert(all.end(), differences.begin(), differences.end());
        return all;
    }

    [[nodiscard]] double items() const {
        return workload_.items ? workload_.items->whole(workload_.params) : 1;
    }

    /// Under `per-iteration` the short form keeps its data on the GPU. Its host stage does the
    /// rest.
    [[nodiscard]] Pattern pattern() const {
        const Pattern stated = workload_.transfer.pattern;
        return workload_.short_form && stated == Pattern::per_iteration ? Pattern::per_batch
                                                                        : stated;
    }

    void note_transfers() {
        const bool batches = items() > program_.batch.values[1];
        const bool copies = pattern() != Pattern::resident;
        for (const auto& [feature, needed] :
             {std::pair{"pinned", copies && workload_.transfer.pinned},
              {"overlap", copies && batches && workload_.transfer.overlap},
              {"pile", batches && pattern() == Pattern::once},
              {"per-iteration", pattern() == Pattern::per_iteration},
              {"bfloat16", workload_.precision == DType::bf16}}) {
            if (needed) {
                writing_.features.insert(feature);
            }
        }
    }

    std::string threads_code() {
        const double workers = workload_.workers.cpu.whole(workload_.params);
        if (!workload_.threads && workers == 1) {
            return {};
        }
        writing_.features.insert("threads");
        const std::string all = "os.cpu_count() or 1";
        return fmt::format(thread_limit,
                           workload_.threads
                               ? fmt::format("min({}, {})",
                                             whole_text(workload_.threads->whole(workload_.params)),
                                             all)
                               : "(" + all + ")",
                           workers > 1 ? " // " + whole_text(workers) : "");
    }

    [[nodiscard]] std::string params_code() const {
        std::string text;
        for (const auto& [identifier, value] : program_.params) {
            text += identifier + " = " + code_of(value, 1, Language::python).text + "\n";
        }
        return text + (text.empty() ? "\n" : "\n\n");
    }

    std::string array_maker(const Variable& input, const workload::Array* declared,
                            const Number& batch) {
        const Type& type = input.type;
        const auto number = [&](const Number& value) {
            return code_of(value, batch, Language::python).text;
        };
        const std::string arguments =
            python_shape(type.shape, batch) + ", " + python_dtype(type.dtype);
        if (type.dtype == DType::bf16) {
            writing_.features.insert("bfloat16");
        }
        if (declared != nullptr && declared->nonzeros) {
            writing_.features.insert("sparse");
            return fmt::format("sparse_array({}, {}, banded={})", arguments,
                               number(number_of(*declared->nonzeros, workload_, program_.batch)),
                               declared->pattern == workload::Sparsity::banded ? "True" : "False");
        }
        const workload::Fill fill = declared != nullptr ? declared->fill : workload::Fill::uniform;
        const auto indexed = program_.index_ends.find(input.name);
        if (type.dtype == DType::boolean) {
            return fmt::format("integer_array({}, 0, 2)", arguments);
        }
        if (is_integral(type.dtype) &&
            (fill == workload::Fill::index || indexed != program_.index_ends.end())) {
            const Number first_axis = type.shape.empty() ? 1 : type.shape[0];
            const Number end = indexed != program_.index_ends.end() ? indexed->second : first_axis;
            return fmt::format("integer_array({}, 0, {})", arguments,
                               number(batch.varies() ? end : end.smallest()));
        }
        if (is_integral(type.dtype)) {
            return fmt::format("integer_array({}, 1, 100)", arguments);
        }
        return fmt::format("{}_array({})", fill == workload::Fill::spd ? "spd" : "uniform",
                           arguments);
    }

    std::string inputs_code() {
        std::vector<std::string> shared;
        std::vector<std::string> batched;
        for (const Variable& input : stages_.inputs) {
            const auto found = declared_.find(input.name);
            const workload::Array* declared = found != declared_.end() ? found->second : nullptr;
            const bool each_batch =
                declared != nullptr ? declared->batched : elements_of(input.type.shape).varies();
            (each_batch ? batched : shared)
                .push_back(
                    fmt::format("{}: {},", python_string(input.name),
                                array_maker(input, declared, each_batch ? program_.batch : 1)));
        }
        has_batch_arrays_ = !batched.empty();
        const auto function = [](std::string_view head, const std::vector<std::string>& entries) {
            return fmt::format("def {}:\n    return {{{}}}\n\n\n", head,
                               entries.empty() ? "" : "\n" + indented(entries, 8) + "    ");
        };
        return function("make_arrays()", shared) +
               (has_batch_arrays_ ? function("make_batch_arrays(batch)", batched) : "");
    }

    [[nodiscard]] std::string source_code() const {
        if (!writing_.features.contains("native")) {
            return {};
        }
        const bool reduces = stages_.cpp.find(" reduce(") != std::string::npos;
        return fmt::format(
            "SOURCE = \"\"\"\n{}{}{}\"\"\"\n\n\n", part_text("loops.cuh", writing_.features),
            reduces ? "\n" + part_text("reduce.cuh", writing_.features) : "", stages_.cpp);
    }

    [[nodiscard]] std::string job_code() const {
        const auto list = [](std::string_view name, std::vector<std::string> stages) {
            for (std::string& stage : stages) {
                stage += ",";
            }
            return fmt::format("    {} = [\n{}    ]\n", name, indented(stages, 8));
        };
        const bool same = stages_.lists.cpu == stages_.lists.gpu;
        const auto version = [&](const workload::Name& runtime, std::string_view stages,
                                 std::size_t side) {
            return fmt::format(
                "Version({}, {}{})", library_of(runtime).python_class, stages,
                workload_.items ? ", batch_size=" + whole_text(program_.batch.values[side]) : "");
        };
        constexpr std::array patterns{"resident", "once", "per-batch", "per-iteration"};
        std::vector<std::string> fields{
            "cpu=" + version(workload_.runtime.cpu, "stages", 0),
            "gpu=" + version(workload_.runtime.gpu, same ? "stages" : "gpu_stages", 1),
            "arrays=make_arrays",
            "outputs=" + python_strings(stages_.outputs),
            "precision=" + python_dtype(workload_.precision),
            "transfer=" + python_string(patterns.at(static_cast<std::size_t>(pattern()))),
            "iterations=" + whole_text(workload_.iterations.whole(workload_.params))};
        if (workload_.items) {
            fields.push_back("items=" + whole_text(items()));
        }
        if (has_batch_arrays_) {
            fields.emplace_back("batch_arrays=make_batch_arrays");
        }
        return fmt::format("def job():\n{}{}    return Job(\n        {},\n    )\n",
                           list("stages", stages_.lists.cpu),
                           same ? "" : list("gpu_stages", stages_.lists.gpu),
                           join(fields, ",\n        "));
    }

    [[nodiscard]] std::string ending_code(bool limits_threads) const {
        constexpr std::size_t width = 72;
        const std::string document = json::write(document_as_run(*original_));
        std::vector<std::string> pieces;
        for (std::size_t start = 0; start < document.size();) {
            // At a space, which is never inside a character.
            const std::size_t end = std::min(document.find(' ', start + width), document.size());
            pieces.push_back(python_string(std::string_view(document).substr(start, end - start)));
            start = end;
        }
        return fmt::format(
            "# What was run, for gpuadvise to read back. The script only copies it into its "
            "file.\nWORKLOAD = (\n{})\n\n"
            "if __name__ == \"__main__\":\n    main(job(), WORKLOAD, left_out={}, "
            "least_bytes={}{})\n",
            indented(pieces, 4), python_strings(stages_.left_out), whole_text(stages_.least_bytes),
            limits_threads ? ", threads=THREADS" : "");
    }

    const workload::Workload* original_;
    workload::Workload workload_;
    Writing writing_;
    Program program_;
    ScriptStages stages_;
    std::map<std::string, const workload::Array*> declared_;
    bool has_batch_arrays_ = false;
};

} // namespace

Script write_script(const workload::Workload& workload) {
    return ScriptWriter(workload).write();
}

} // namespace gpuadvise::probe
