#include "core/files.hpp"
#include "core/python_files.hpp"
#include "emit/as_run.hpp"
#include "emit/stages.hpp"
#include "gpuadvise/probe/bench.hpp"
#include "plan/short_form.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

// Puts a script together: the workload first, and then the runner.
namespace gpuadvise::emit {
namespace {

using workload::Pattern;

constexpr std::string_view script_head = R"(#!/usr/bin/env python3
"""Times one workload on the CPU and, where there is one, the GPU. It comes from gpuadvise bench.

    python3 bench.py --out measured.json
    gpuadvise FILE --measured measured.json
"""
# {}
{}
from __future__ import annotations

import math
import os

{}import numpy


)";

constexpr std::string_view thread_limit = R"(# Libraries read these when they are loaded.
THREADS = max(1, {} // {})
for _library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[_library + "_NUM_THREADS"] = os.environ["PJRT_NPROC"] = str(THREADS)

)";

/// The runner's files of one kind, without the imports that one file does not need.
std::string runner_text(std::string_view ending) {
    std::string text;
    for (const PythonFile& file : python_files()) {
        if (!file.path.starts_with("gpuadvise_python/runner/") || !file.path.ends_with(ending) ||
            file.path.ends_with("__init__.py")) {
            continue;
        }
        text += text.empty() ? "" : "\n\n";
        for (const std::string_view line : split(file.text, '\n')) {
            if (!line.starts_with("from .") && !line.starts_with("from __future__") &&
                !(line.empty() && text.ends_with("\n\n\n"))) {
                text.append(line).append("\n");
            }
        }
    }
    return text;
}

class ScriptWriter {
public:
    explicit ScriptWriter(const workload::Workload& original)
        : original_(&original), workload_(plan::with_jacobian_code(original)),
          items_(workload_.items ? workload_.items->whole(workload_.params) : 1) {
        for (const bool gpu : {false, true}) {
            const auto& sizes = workload_.batch_size;
            const double full =
                sizes ? std::min(items_, (gpu ? sizes->gpu : sizes->cpu).whole(workload_.params))
                      : items_;
            passes_.push_back({gpu, full});
            if (std::fmod(items_, full) > 0) {
                passes_.push_back({gpu, std::fmod(items_, full)});
            }
        }
        stages_ = write_stages(workload_, passes_);
    }

    probe::Script write() {
        probe::Script script{{}, notes()};
        const std::string job = job_code();
        std::string own = inputs_ + stages_.python + phases_;
        if (!stages_.cpp.empty()) {
            own +=
                fmt::format("SOURCE = \"\"\"\n{}{}\"\"\"\n\n\n", runner_text(".cuh"), stages_.cpp);
        }
        own += job;
        std::string comments;
        for (const std::string& note : script.notes) {
            comments += "\n" + python_comment(note);
        }
        const std::string threads = threads_code();
        const bool bfloat16 = own.find("bfloat16") != std::string::npos;
        script.text =
            fmt::format(script_head, blank_seal, comments,
                        threads + (bfloat16 ? "import ml_dtypes  # gives NumPy bfloat16\n" : "")) +
            own + "\n\n# ---- The rest runs and times the job above. ----\n\n" +
            runner_text(".py") + "\n\n" + ending_code(!threads.empty());
        return script;
    }

private:
    [[nodiscard]] Lines notes() const {
        constexpr std::size_t most = 10;
        Lines all = stages_.notes;
        if (all.size() > most + 1) {
            all[most] = fmt::format("{} more stages are left out.", all.size() - most);
            all.resize(most + 1);
        }
        if (!all.empty()) {
            all.emplace_back("As the script is not the whole job, only its stages' times will "
                             "anchor the model.");
        }
        const Lines differences = differences_of(*original_);
        all.insert(all.end(), differences.begin(), differences.end());
        return all;
    }

    [[nodiscard]] std::string threads_code() const {
        const double workers = workload_.workers.cpu.whole(workload_.params);
        if (!workload_.threads && workers == 1) {
            return {};
        }
        const std::string most =
            workload_.threads
                ? fmt::format("min({}, ", literal(workload_.threads->whole(workload_.params)).text)
                : "(";
        return fmt::format(thread_limit, most + "os.cpu_count() or 1)", literal(workers).text);
    }

    /// The name of a function that returns a dictionary. Passes share those that are the same.
    std::string define(const std::string& wish, const Lines& entries, std::string& text) {
        const auto [found, added] = defined_.try_emplace({wish, entries});
        if (added) {
            found->second = identifiers_.fresh(wish);
            text += fmt::format("def {}():\n    return {{\n{}    }}\n\n\n", found->second,
                                indented(entries, 8));
        }
        return found->second;
    }

    /// A keyword argument for the inputs of one kind; empty if there are none.
    std::string inputs_argument(std::string_view keyword, const std::string& wish,
                                std::span<const Pass> passes, bool operand, bool batched) {
        Lines entries;
        std::set<std::string> listed;
        for (const Pass& pass : passes) {
            for (const auto& [name, input] : pass.inputs) {
                const bool each_batch =
                    workload_.items && !input.operand &&
                    (input.declared == nullptr ? input.tensor.batch_wide : input.declared->batched);
                if (input.operand == operand && each_batch == batched &&
                    listed.insert(name).second) {
                    entries.push_back(
                        fmt::format("{}: {},", python_string(name),
                                    stages_.inputs.maker(name, input.tensor, input.declared)));
                }
            }
        }
        return entries.empty() ? "" : fmt::format("{}={}", keyword, define(wish, entries, inputs_));
    }

    std::string version_code(bool gpu) {
        Lines arguments{std::string(
            runtime_of(gpu ? workload_.runtime.gpu : workload_.runtime.cpu).python_class)};
        for (const Pass& pass : passes_) {
            if (pass.gpu == gpu) {
                const std::string arrays =
                    inputs_argument("arrays", "make_batch_arrays", {&pass, 1}, false, true);
                arguments.push_back(fmt::format("Batch({}, {}(){}{})", literal(pass.batch).text,
                                                define("stages", pass.phases, phases_),
                                                arrays.empty() ? "" : ", ", arrays));
            }
        }
        return fmt::format("{}=Version({})", gpu ? "gpu" : "cpu", join(arguments));
    }

    std::string job_code() {
        Lines outputs;
        for (const workload::Name& output : workload_.outputs) {
            if (passes_[0].made.contains(output.text)) {
                outputs.push_back(output.text);
            }
        }
        // Under `per-iteration` the short form keeps its data on the GPU. Its host stage does the
        // rest.
        const Pattern stated = workload_.transfer.pattern;
        const Pattern pattern =
            workload_.short_form && stated == Pattern::per_iteration ? Pattern::per_batch : stated;
        constexpr std::array patterns{"resident", "once", "per-batch", "per-iteration"};
        Lines fields{inputs_argument("arrays", "make_arrays", passes_, false, false),
                     inputs_argument("operands", "make_operands", passes_, true, false),
                     version_code(false),
                     version_code(true),
                     "outputs=" + python_strings(outputs),
                     "precision=" + python_string(numpy_name(workload_.precision)),
                     "transfer=" + python_string(patterns.at(static_cast<std::size_t>(pattern))),
                     "iterations=" + literal(workload_.iterations.whole(workload_.params)).text,
                     workload_.items ? "items=" + literal(items_).text : "",
                     workload_.transfer.pinned ? "pinned=True" : "",
                     workload_.transfer.overlap && passes_.back().batch < items_ ? "overlap=True"
                                                                                 : "",
                     stages_.cpp.empty() ? "" : "source=SOURCE"};
        std::erase(fields, "");
        return fmt::format("def job():\n    return Job(\n        {},\n    )\n",
                           join(fields, ",\n        "));
    }

    [[nodiscard]] std::string ending_code(bool limits_threads) const {
        constexpr std::size_t width = 72;
        const std::string document = json::write(document_as_run(*original_));
        Lines pieces;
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
            indented(pieces, 4), python_strings(stages_.left_out),
            literal(stages_.least_bytes).text, limits_threads ? ", threads=THREADS" : "");
    }

    const workload::Workload* original_;
    workload::Workload workload_;
    double items_;
    std::vector<Pass> passes_;
    Stages stages_;
    Identifiers identifiers_;
    std::map<std::pair<std::string, Lines>, std::string> defined_;
    std::string inputs_;
    std::string phases_;
};

} // namespace
} // namespace gpuadvise::emit

gpuadvise::probe::Script gpuadvise::probe::write_script(const workload::Workload& workload) {
    return emit::ScriptWriter(workload).write();
}
