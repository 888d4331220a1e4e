#pragma once

#include "gpuadvise/workload/workload.hpp"

#include <map>
#include <string>
#include <vector>

namespace gpuadvise::advice {

/// The workloads that one file's scenarios, baselines and conditions name, each read once.
class NamedFiles {
public:
    /// Follows every reference from `root`, which must outlive this. Throws InputError for a file
    /// that cannot be read, and for files that name each other in a circle.
    explicit NamedFiles(const workload::Workload& root);

    /// The file that the root names, or the root itself where it names none.
    [[nodiscard]] const workload::Workload&
    get(const std::optional<workload::FileReference>& reference) const;

private:
    struct Step {
        std::string identity; ///< the same for every path to one file
        std::string shown;
    };

    void follow(const workload::Workload& from, std::vector<Step>& trail);

    const workload::Workload* root_;
    std::map<std::string, workload::Workload> files_; ///< by identity
};

} // namespace gpuadvise::advice
