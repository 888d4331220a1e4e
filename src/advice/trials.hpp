#pragma once

#include "gpuadvise/advice/remedies.hpp"
#include "gpuadvise/study/evaluate.hpp"

#include "profiles/runtime.hpp"
#include <optional>
#include <string>
#include <vector>

/// Trying changes to one workload on one GPU.
namespace gpuadvise::advice {

/// The least that a remedy must gain to be worth a reader's time.
inline constexpr double least_gain = 1.05;
/// The least that a further change must add to others, or a harder one gain over an easier one.
inline constexpr double least_extra_gain = 1.02;

/// One thing that a person could do.
struct Change {
    std::string id;
    std::string name;
    std::string note;
    workload::Settings set;
};

/// Changes that are made together.
using Recipe = std::vector<Change>;

workload::Setting setting(std::string key, json::Value value);
workload::Settings settings_of(const Recipe& recipe);

struct Trial {
    Recipe recipe;
    study::Result result;
};

/// Whose time a search shortens.
using TimeOf = Interval study::Result::*;

/// Evaluates the changed workload, as long as a budget lasts which is the smaller for a workload
/// that is slow to evaluate. It refers to its three arguments, and copies none.
class Trials {
public:
    Trials(const workload::Workload& workload, const study::Result& base,
           const profiles::Catalog& catalog);

    [[nodiscard]] const workload::Workload& workload() const { return *workload_; }
    [[nodiscard]] const study::Result& base() const { return *base_; }
    [[nodiscard]] const profiles::Catalog& catalog() const { return *catalog_; }

    /// The library of the CPU version, and of the GPU version.
    [[nodiscard]] const profiles::Library& library(bool gpu) const;
    /// What `best_of` could not evaluate, and why.
    [[nodiscard]] const std::vector<std::string>& untried() const { return untried_; }

    /// Whether the budget allows only one trial for each idea.
    [[nodiscard]] bool is_thrifty() const { return budget_ < 80; }

    /// Starts a phase of the search, with this share of the budget.
    void allow(double share, double at_least = 0);

    /// Empty where a key is fixed, the changed workload is invalid or the budget is spent.
    std::optional<study::Result> run(const workload::Settings& settings,
                                     study::Options options = {});

    /// The quickest of some ways to one end. They are listed easiest first, and a later one has to
    /// be clearly quicker. One that fits beats one that does not. A thrifty search tries only the
    /// last.
    std::optional<Trial> best_of(const std::vector<Recipe>& ways, TimeOf time);

    /// Drops each change that adds less than `gain` to the others, from the last to the first.
    Trial pruned(Trial trial, TimeOf time, double gain);

    [[nodiscard]] Remedy remedy_from(const Trial& trial, TimeOf time) const;

private:
    const workload::Workload* workload_;
    const study::Result* base_;
    const profiles::Catalog* catalog_;
    std::shared_ptr<study::Memo> memo_;
    double budget_;
    double left_ = 0;
    std::string last_error_; ///< of the latest run; empty if it had none
    std::vector<std::string> untried_;
};

} // namespace gpuadvise::advice
