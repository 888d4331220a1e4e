#pragma once

#include "gpuadvise/report/record.hpp"

#include <string>
#include <vector>

namespace gpuadvise::report {

/// As draft_adr, with a `plot` block for `picture`. `words` may also name other versions' files.
std::string draft_record(const Record& record, AdrStyle style, const std::string& path,
                         const std::vector<std::string>& words, const std::string& picture);

/// Makes another GPU version of the job a baseline, with the settings that both versions share.
/// Throws InputError.
void add_version(workload::Workload& workload, const workload::FileReference& file,
                 workload::Settings settings);

} // namespace gpuadvise::report
