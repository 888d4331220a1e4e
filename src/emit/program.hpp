#pragma once

#include "emit/term.hpp"
#include "gpuadvise/workload/workload.hpp"

#include <set>

/// A workload's stages in the order that they run, with the arrays that flow between them.
namespace gpuadvise::probe {

struct Variable {
    std::string name;
    Type type;
};

/// `a, b = value`, `a[index] = value` or `a += value`. Statements that only name a plain number are
/// not among them: their values stand where the name stood.
struct Assignment {
    std::vector<Variable> targets; ///< with their types afterwards
    std::optional<Term> index;
    expr::Operator update = expr::Operator::none;
    Term value;
    std::set<std::string> reads;
};

struct Routine {
    const workload::Stage* stage = nullptr;
    std::string_view when; ///< as the script's Stage takes it
    std::vector<Assignment> statements;
    std::vector<Variable> reads;  ///< what it needs from before
    std::vector<Variable> writes; ///< what outlives it, and results that nothing reads
    bool changes_type = false;    ///< its next pass would find an array of another type or shape
};

struct Program {
    /// The CPU's full batch, the GPU's, and the last of each.
    Number batch = 1;
    std::vector<std::pair<std::string, Number>> params; ///< by identifier; only those in use
    std::vector<Variable> inputs;                       ///< in the order of the workload's arrays
    std::vector<Routine> routines;
    /// For an input that is used as an index, the shortest axis that it indexes.
    std::map<std::string, Number> index_ends;
};

/// Refers to `workload`. Throws InputError for bad code.
Program program_of(const workload::Workload& workload, Identifiers& identifiers);

/// A count for each size of batch.
Number number_of(const workload::Count& count, const workload::Workload& workload,
                 const Number& batch);

} // namespace gpuadvise::probe
