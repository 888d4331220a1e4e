#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::trace {

inline constexpr double samples_per_second = 999;

/// Where a compiled program's elapsed time went.
struct Profile {
    struct Function {
        std::string name;
        double share = 0;
    };
    std::vector<Function> functions; ///< the hot ones, in the order in which they first ran
    double threads = 0;              ///< that did a real share of the work
    bool is_python = false;          ///< most of the time went in a Python interpreter
};

/// From the lines of `perf script -F tid,time,ip,sym,dso`, for a run that took `seconds`. Each
/// moment is shared among the functions that were running in it, so that threads count once.
Profile profile_of(std::string_view samples, double seconds);

} // namespace gpuadvise::trace
