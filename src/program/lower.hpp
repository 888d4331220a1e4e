#pragma once

#include "gpuadvise/core/error.hpp"
#include "program/names.hpp"
#include "program/program.hpp"

/// A stage's code to its program and its graph, for the types that its names have on entry.
namespace gpuadvise::program {

using namespace ops;

/// A type that never changes, so that plans hand it on and compare it without looking inside.
using SharedValue = std::shared_ptr<const Value>;

inline bool is_defined(const SharedValue& value) {
    return value != nullptr && !value->is_none();
}

struct Binding {
    std::uint32_t symbol = 0;
    SharedValue value;
    /// Of a write: the memory that the name holds, which is none for a view of a constant input.
    /// Of a read: 0 where only its shape is used.
    double bytes = 0;
};

/// A figure that only the data could tell, and that the file does not state.
struct Guess {
    std::string_view key;  ///< that would state it: "trips" or "share"
    std::string_view code; ///< the condition or the mask
    double value = 0;
};

/// What a report must say about a stage's code.
struct Findings {
    std::vector<Guess> guesses;
    std::vector<Note> notes;
    bool per_item = false;     ///< code for item 0 of a batch is costed for every item
    bool shapes_drift = false; ///< an array changes its shape in every pass of a long loop
    double operand_bytes = 0;  ///< of the typed operands of a traced line
    double traced_bytes = 0;   ///< the same in the types that were traced
};

struct Lowered {
    double batch = -1;                ///< that it was lowered for
    bool keeps_float_width = false;   ///< likewise
    Library library = Library::numpy; ///< likewise
    Library tried = Library::numpy;   ///< likewise
    Graph graph;
    Calls calls; ///< where they were asked for
    std::vector<Binding> reads;
    std::vector<Binding> writes; ///< those that outlive the stage
    double python_steps = 0;     ///< passes of loops, and operations on plain numbers in them
    double piled_bytes = 0;      ///< that lists gather over the passes which were not evaluated
    Findings findings;
    std::vector<Diagnostic> faults; ///< all that could not be read; the rest is then of no use
};

struct Environment {
    const Symbols& symbols;
    const std::vector<SharedValue>& values; ///< by symbol; null until it is assigned
    const workload::Scope& scope;
    DType precision = DType::fp64;
    double batch = 0;
    bool keeps_float_width = false;   ///< see profiles::Traits
    Library library = Library::numpy; ///< see Site
    Library tried = library;
    bool keeps_calls = false;
    double* steps = nullptr; ///< of evaluation, over all stages: it has a limit
};

/// Throws InputError only at a limit.
Lowered lower(const workload::Stage& stage, const Environment& environment);

/// The type of the last statement's value, for code that names only params and `arrays`.
/// Throws InputError.
Value type_of(std::string_view code, Library library, const workload::Scope& params,
              std::span<const std::pair<std::string, Value>> arrays = {});

/// NumPy for loops written by hand.
Library library_named(std::string_view runtime);
/// Whose meanings a stage's code has.
Library library_of(const workload::Workload& workload, const workload::Stage& stage);

double bytes_in(const Value& value);
/// Whether each name still has the shape and type with which it was read.
bool still_hold(const std::vector<Binding>& reads, const std::vector<SharedValue>& values);

} // namespace gpuadvise::program
