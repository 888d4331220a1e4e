#pragma once

#include "report/answer_sections.hpp"

/// The report on a traced program, which speaks of its source lines.
namespace gpuadvise::report {

/// All the stages of one line, or one function of a compiled program. Figures are for the job.
struct SourceLine {
    std::string at;
    std::string source;
    double cpu_seconds = 0;
    double gpu_seconds = 0;  ///< in the GPU version, without copies
    double host_seconds = 0; ///< the part of that which stays on the host
    double waits = 0;
    double copy_bytes = 0;
    double copy_seconds = 0;
    study::Bound bound = study::Bound::host; ///< of its heaviest stage
    std::vector<std::string> host_calls;     ///< that have no GPU twin
    std::vector<std::string> unknown;        ///< operations that the table lacks
    bool lacks_counts = false;
};

/// In the order in which they first ran.
std::vector<SourceLine> source_lines(const workload::Workload& workload,
                                     const study::Result& result);

/// These three need a workload with `traced`. The first stands in for the table of stages.
Document lines_section(const Findings& findings, const Allowance& allowance);
/// The source files, with each line's times, copies and waits beside it.
Document source_section(const Findings& findings);
json::Value traced_json(const Findings& findings);

} // namespace gpuadvise::report
