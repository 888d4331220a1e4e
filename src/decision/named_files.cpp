#include "decision/named_files.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/workload/read.hpp"

#include <fmt/core.h>

#include "decision/loading.hpp"
#include <algorithm>
#include <filesystem>

namespace gpuadvise::advice {
namespace {

constexpr std::size_t longest_chain_of_files = 200;

std::string file_identity(const std::string& path) {
    std::error_code error;
    const std::filesystem::path resolved = std::filesystem::canonical(path, error);
    return error ? path : resolved.string();
}

std::vector<const workload::FileReference*> references_of(const workload::Decision& decision) {
    std::vector<const workload::FileReference*> references;
    const auto collect = [&](const auto& entries) {
        for (const auto& entry : entries) {
            if (entry.workload) {
                references.push_back(&*entry.workload);
            }
        }
    };
    collect(decision.scenarios);
    collect(decision.baselines);
    collect(decision.revisit);
    return references;
}

/// A file that cannot be opened is a fault of the line that names it.
workload::Workload read_named_file(const workload::FileReference& reference,
                                   const profiles::Catalog* catalog) {
    return blaming(reference.place, [&] {
        const workload::Workload file =
            workload::read_file(reference.path == "-" ? "./-" : reference.path);
        return catalog != nullptr ? anchored(file, {}, *catalog) : file;
    });
}

} // namespace

std::vector<const workload::Workload*> NamedFiles::all() const {
    std::vector<const workload::Workload*> files{root_};
    for (const auto& entry : files_) {
        files.push_back(&entry.second);
    }
    return files;
}

NamedFiles::NamedFiles(const workload::Workload& root, const profiles::Catalog* catalog)
    : root_(&root), catalog_(catalog) {
    if (references_of(root.decision).empty()) {
        return;
    }
    const auto source = root.document ? root.document->place.source : nullptr;
    const std::string name = source ? source->name : std::string();
    std::vector<Step> trail{{file_identity(name), name}};
    follow(root, trail);
}

// NOLINTNEXTLINE(misc-no-recursion): at most longest_chain_of_files deep
void NamedFiles::follow(const workload::Workload& from, std::vector<Step>& trail) {
    for (const workload::FileReference* reference : references_of(from.decision)) {
        const std::string identity = file_identity(reference->path);
        auto step = std::find_if(trail.begin(), trail.end(),
                                 [&](const Step& earlier) { return earlier.identity == identity; });
        if (step != trail.end()) {
            std::string circle;
            for (; step != trail.end(); ++step) {
                circle += printable(step->shown) + " -> ";
            }
            throw InputError(reference->place,
                             fmt::format("workload files refer to each other in a circle: {}{}",
                                         circle, printable(reference->path)),
                             "remove one reference; without 'workload', an entry is about the file "
                             "that it stands in");
        }
        if (trail.size() > longest_chain_of_files) {
            throw InputError(reference->place,
                             fmt::format("workload files refer to each other more than {} deep",
                                         longest_chain_of_files),
                             "name the last of them directly");
        }
        if (!files_.contains(identity)) {
            const auto added =
                files_.emplace(identity, read_named_file(*reference, catalog_)).first;
            trail.push_back({identity, reference->path});
            follow(added->second, trail);
            trail.pop_back();
        }
    }
}

const workload::Workload&
NamedFiles::get(const std::optional<workload::FileReference>& reference) const {
    return reference ? files_.at(file_identity(reference->path)) : *root_;
}

workload::Workload scenario_workload(const workload::Scenario& scenario,
                                     const workload::Workload& deciding, const NamedFiles& files) {
    workload::Workload changed =
        workload::with_settings(files.get(scenario.workload), scenario.set);
    const bool own_threshold =
        std::any_of(scenario.set.begin(), scenario.set.end(), [](const workload::Setting& setting) {
            return same_keyword(setting.key, "min_speedup");
        });
    if (!own_threshold) {
        changed.min_speedup = deciding.min_speedup;
    }
    const bool own_prices = std::ranges::any_of(scenario.set, [](const workload::Setting& setting) {
        return keyword_form(setting.key).starts_with("price_per_hour");
    });
    if (const auto& prices = deciding.decision.price_per_hour;
        prices && !own_prices && scenario.workload) {
        changed.decision.price_per_hour = prices;
        changed.decision.price_per_hour->cpu_is_carried = true;
        changed.decision.price_per_hour->gpu_is_carried = true;
    }
    return changed;
}

} // namespace gpuadvise::advice
