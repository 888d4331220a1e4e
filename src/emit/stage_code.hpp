#pragma once

#include "emit/flow.hpp"
#include "emit/writing.hpp"

#include <optional>

/// Writes a stage as the Python function `name(xp, *reads) -> writes`.
namespace gpuadvise::emit {

enum class Language : std::uint8_t { python, cpp };

/// How a runtime's stages are written, and the class that runs them.
struct Runtime {
    std::string_view name; ///< as in workloads
    std::string_view python_class;
    std::string_view modules; ///< that a function can take from `xp`
    ops::Library library = ops::Library::numpy;
    std::optional<Language> loops; ///< array code where empty
};

struct StageCode {
    std::string python;
    std::string cpp; ///< for the script's SOURCE
    /// The variables of its parameters, with their names. A typed operand has none.
    std::vector<std::pair<std::string, Value>> reads;
    Lines writes; ///< with the results that nothing reads, so that they are still worked out
    bool in_parts = false; ///< JAX compiles its parts, and not itself
};

/// `after_jax` says that arrays may come from JAX, read-only. Throws Unwritable.
StageCode stage_code(program::Calls calls, ops::Library meaning, const Runtime& runtime,
                     const std::string& name, bool after_jax);

/// The name of each variable in a value that has `name`: "w" for an array, "w[1]" in a tuple.
std::vector<std::pair<std::string, Value>> named_variables(std::string_view name,
                                                           const Value& value);

/// Steps with no loop or wait among them, and the variables that come in and go out. One that goes
/// out under the identifier of one that comes in may overwrite it.
struct Part {
    using Variables = std::vector<std::pair<std::string, const Value*>>;
    const Flow* flow = nullptr;
    std::span<const Step> steps;
    Variables reads;
    Variables writes;
};

/// Whether loops have a rule for a step's function.
bool loops_have(const Step& step);
/// Appends the part's loops to `code`, and gives the Python that runs them. Throws Unwritable.
Lines loop_code(const Part& part, const std::string& name, Language language, StageCode& code);

} // namespace gpuadvise::emit
