#pragma once

#include "emit/parts.hpp"
#include "emit/program.hpp"

/// Writes a stage as the Python function `name(xp, batch, *reads) -> writes`.
namespace gpuadvise::probe {

/// What the writers of one script share.
struct Writing {
    Identifiers identifiers;
    Number batch;
    DType precision = DType::fp64;
    Features features; ///< also the runtimes that the script uses
};

struct StageCode {
    std::string python;
    std::string cpp; ///< for the script's SOURCE
};

/// For NumPy, CuPy, JAX and PyTorch alike.
StageCode array_code(const Routine& routine, const std::string& name, Writing& writing);

/// Thrown by `loop_code`.
struct NoLoop {
    std::string what; ///< a phrase: "fft()", "a sparse matrix"
};

/// As loops: in C++ for `native`, or in Python for Numba.
StageCode loop_code(const Routine& routine, const std::string& name, Language language,
                    Writing& writing);

/// The function around the lines of its body.
std::string stage_function(const Routine& routine, const std::string& name,
                           std::vector<std::string> body, const std::vector<std::string>& results,
                           Identifiers& identifiers);

/// An operator's sign, which is the same in C++ where C++ has it.
struct Sign {
    std::string_view text;
    Binding binding;
};
Sign sign_of(expr::Operator op);

} // namespace gpuadvise::probe
