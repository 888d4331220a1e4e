#pragma once

#include "gpuadvise/workload/workload.hpp"

#include "gpuadvise/profiles/catalog.hpp"
#include <map>
#include <string>
#include <vector>

namespace gpuadvise::advice {

/// The workloads that one file's scenarios, baselines and conditions name, each read once.
class NamedFiles {
public:
    /// Follows every reference from `root`, which must outlive this. Throws InputError for a file
    /// that cannot be read, and for files that name each other in a circle.
    /// With a catalog, each is anchored on the measurement that it names.
    explicit NamedFiles(const workload::Workload& root, const profiles::Catalog* catalog = nullptr);

    /// The root, and then every file that it leads to.
    [[nodiscard]] std::vector<const workload::Workload*> all() const;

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
    const profiles::Catalog* catalog_;
    std::map<std::string, workload::Workload> files_; ///< by identity
};

/// One table has one threshold and one set of prices, so another file's are replaced.
workload::Workload scenario_workload(const workload::Scenario& scenario,
                                     const workload::Workload& deciding, const NamedFiles& files);

} // namespace gpuadvise::advice
