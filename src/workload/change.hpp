#pragma once

#include "gpuadvise/workload/workload.hpp"
#include "workload/paths.hpp"

namespace gpuadvise::workload {

/// How much of `Workload::document` a change keeps up to date. The stages are most of a long file.
enum class Keep : std::uint8_t { document, all_but_stages };

/// A copy of the workload, into which the settings have been read, and checked again. Every member
/// stays as it is, unless a setting names it or the file works it out from one that is named.
/// Adds the path of each setting to `paths`. Throws InputError.
Workload changed_by(const Workload& workload, const Settings& settings, Keep keep,
                    std::vector<Path>& paths);

/// As with_settings, for a workload that is only evaluated: its document just names its stages.
Workload for_trial(const Workload& workload, const Settings& settings);

} // namespace gpuadvise::workload
