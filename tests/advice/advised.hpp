#pragma once

#include "gpuadvise/advice/remedies.hpp"
#include "study/ask.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace gpuadvise::test {

/// Each of `sets` is "KEY=VALUE".
inline workload::Workload changed(const workload::Workload& workload,
                                  const std::vector<std::string>& sets) {
    workload::Settings settings;
    std::ranges::transform(sets, std::back_inserter(settings), workload::parse_setting);
    return workload::with_settings(workload, settings);
}

inline std::string case_path(const std::string& name) {
    return source_path("tests/data/cases/" + name + ".json");
}

inline workload::Workload real_case(const std::string& name,
                                    const std::vector<std::string>& sets = {}) {
    return changed(workload::read_file(case_path(name)), sets);
}

/// A workload on a desktop with a consumer card. `members` is the rest of its JSON object.
inline workload::Workload on_desktop(const std::string& members) {
    return workload::read_text(R"({"cpu": "Core i9-13900K", "gpu": "GeForce RTX 4090", )" +
                               members + "}");
}

inline study::Result best_result(const workload::Workload& workload) {
    return study::evaluate(workload, test::catalog()).results.front();
}

inline bool includes(const advice::Remedy& remedy, const std::string& id) {
    return std::ranges::find(remedy.ids, id) != remedy.ids.end();
}

/// A workload with its best result and the advice on that.
struct Advised {
    workload::Workload workload;
    study::Result result;
    advice::Advice advice;

    explicit Advised(workload::Workload given)
        : workload(std::move(given)), result(best_result(workload)),
          advice(advice::advise(workload, result, test::catalog())) {}

    /// The best remedy that includes this change, or null.
    [[nodiscard]] const advice::Remedy* remedy(const std::string& id) const {
        const auto found = std::ranges::find_if(
            advice.remedies, [&](const advice::Remedy& one) { return includes(one, id); });
        return found == advice.remedies.end() ? nullptr : &*found;
    }

    /// Whether this change is in one of the three remedies that a terminal shows.
    [[nodiscard]] bool leads_with(const std::string& id) const {
        return remedy(id) != nullptr && remedy(id) - advice.remedies.data() < 3;
    }

    /// Whether a remedy or the combination includes this change.
    [[nodiscard]] bool suggests(const std::string& id) const {
        return remedy(id) != nullptr || (advice.combination && includes(*advice.combination, id));
    }
};

} // namespace gpuadvise::test
