#pragma once

#include "gpuadvise/profiles/catalog.hpp"
#include "gpuadvise/study/answer.hpp"

#include <string>
#include <vector>

/// Knowing what a file does not say. Each gap has a default and another plausible reading, and the
/// workload is evaluated with that one too.
namespace gpuadvise::study {

/// Something that the file left to a default.
struct Gap {
    std::string key;
    std::string missing;    ///< "The file names no \"outputs\""
    std::string reading;    ///< "with y brought back"
    workload::Settings set; ///< makes the file say that
    std::string fix;        ///< an instruction in lower case
};

std::vector<std::string> matrices_without_pattern(const workload::Workload& workload);

/// The gaps for which another reading is plausible. `result` is one with details.
std::vector<Gap> gaps_of(const workload::Workload& workload, const Result& result,
                         const profiles::Catalog& catalog);

/// Adds to each result the readings that change its verdict, or its speed-up by a factor of two.
void add_alternatives(const workload::Workload& workload, const profiles::Catalog& catalog,
                      std::vector<Result>& results);

/// The warnings that stand right under the verdict, since they could overturn it.
std::vector<std::string> leading_warnings(const Result& result);

/// Takes back a verdict that rests on stages of which the file gives only a time, on operations
/// that the model does not know, or on one that the GPU's library refuses. `result` has its stages.
void withhold_if_unsupported(const workload::Workload& workload, Result& result);

} // namespace gpuadvise::study
