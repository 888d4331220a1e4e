#pragma once

#include <span>
#include <string_view>

/// Library functions that are defined by array code, and so need no rule of their own in the
/// planner or in a benchmark script.
namespace gpuadvise::expr {

struct Definition {
    /// With spaces between them. One with a dot must match the end of the call as it is written,
    /// prefix included: "random.normal", or ".float" for a method. A call that fits none of the
    /// definitions of such a name is left as it is.
    std::string_view names;
    std::string_view parameters; ///< as in Python; `dim` and `keepdim` stand for NumPy's names
    std::string_view body;       ///< it calls only the planner's own functions
};

/// Of several with one name, the first that fits a call is taken.
std::span<const Definition> definitions();

} // namespace gpuadvise::expr
