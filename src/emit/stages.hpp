#pragma once

#include "emit/stage_code.hpp"

/// Which stages a script runs, their code, and the inputs that they need.
namespace gpuadvise::probe {

/// How a runtime's stages are written, and the class that runs them.
struct Library {
    std::string_view name; ///< as in workloads
    std::string_view python_class;
    std::optional<Language> loops; ///< array code where empty
    bool eager = false;
};

/// Throws InputError for a runtime that scripts do not have.
const Library& library_of(const workload::Name& runtime);

struct ScriptStages {
    std::string python;                               ///< the stages' functions
    std::string cpp;                                  ///< the loops of the native ones
    workload::BySide<std::vector<std::string>> lists; ///< a `Stage(...)` for each
    std::vector<Variable> inputs;     ///< those in use, and stand-ins for what left-out stages make
    std::vector<std::string> outputs; ///< those that the script has
    double least_bytes = 0;           ///< of the largest array on the CPU
    std::vector<std::string> left_out;
    std::vector<std::string> notes; ///< why
};

/// Throws InputError where no stage can be written.
ScriptStages write_stages(const workload::Workload& workload, const Program& program,
                          Writing& writing);

} // namespace gpuadvise::probe
