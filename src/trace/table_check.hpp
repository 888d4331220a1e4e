#pragma once

#include "gpuadvise/core/json.hpp"
#include "gpuadvise/workload/trace.hpp"

/// Makes sure that a trace evaluates, whatever the program called.
namespace gpuadvise::trace {

/// For each call, {"code", "result", "library", "varies"}, what the table of operations makes of
/// it:
///     "same"      the type that the library gave
///     "apart"     a type that differs harmlessly, so that no other call may take it as an operand
///     "refused"   an error, or another shape
json::Value judge_calls(const json::Value& calls);

/// Makes one unknown operation of each stage whose calls do not evaluate together, at the draft's
/// params or with those of `sizes` doubled.
void replace_faulty_code(json::Value& draft, const std::vector<workload::Trace::Size>& sizes);

} // namespace gpuadvise::trace
