#include "core/phrases.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "profiles/runtime.hpp"
#include "study/alternatives.hpp"
#include "study/usage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace gpuadvise::study {
namespace {

json::Value names_json(const std::vector<std::string>& names) {
    json::Value list = json::array();
    std::ranges::transform(names, std::back_inserter(list.items), json::string);
    return list;
}

class GapFinder {
public:
    GapFinder(const workload::Workload& workload, const Result& result,
              const profiles::Catalog& catalog)
        : workload_(&workload), result_(&result), catalog_(&catalog) {}

    std::vector<Gap> find() {
        // A trace and the short form know their own arrays, and a measurement what it ran.
        if (!workload_->traced && !workload_->short_form) {
            outputs();
            inputs();
        }
        if (!workload_->traced && !workload_->measurement) {
            runtime();
            precision();
        }
        sparsity();
        guessed_stages();
        guessed_figures("trips", "how often a loop runs", "with 3 trips",
                        [](double) { return 3.0; });
        guessed_figures("trips", "how often a loop runs", "with 100 times the trips",
                        [](double trips) { return 100 * trips; });
        guessed_figures("share", "what share of the data a branch or a mask takes", "with 5%",
                        [](double) { return 0.05; });
        guessed_figures("share", "what share of the data a branch or a mask takes", "with 95%",
                        [](double) { return 0.95; });
        return std::move(gaps_);
    }

private:
    [[nodiscard]] bool states(std::string_view key) const {
        return workload_->document->find(key) != nullptr ||
               std::ranges::find(workload_->fixed, key) != workload_->fixed.end();
    }

    [[nodiscard]] bool copies() const {
        return workload_->transfer.pattern != workload::Pattern::resident;
    }

    void outputs() {
        if (states("outputs") || !copies()) {
            return;
        }
        if (const std::vector<std::string> names = unread_results(*workload_); !names.empty()) {
            gaps_.push_back({"outputs",
                             R"(The file names no "outputs", so nothing is copied back)",
                             "with " + phrases::listed(names) + " brought back",
                             {{"outputs", names_json(names)}},
                             R"(list the "outputs", or write [] if the results stay on the GPU)"});
        }
    }

    /// A stage with counts in place of code is sent only the arrays that it says it reads.
    void inputs() {
        const auto& stages = workload_->stages;
        const auto stage = std::ranges::find_if(stages, [](const workload::Stage& one) {
            return one.code.empty() && !one.on_host && !one.skip && !one.io;
        });
        if (stage == stages.end() || !copies()) {
            return;
        }
        const std::string key = "stages." + stage->name + ".reads";
        const double bytes =
            result_->stages[static_cast<std::size_t>(stage - stages.begin())].gpu.bytes;
        if (std::vector<std::string> names = unused_arrays(*workload_); !names.empty()) {
            const std::string listed = phrases::listed(names);
            std::ranges::transform(stage->reads, std::back_inserter(names), &workload::Name::text);
            gaps_.push_back({key,
                             "No stage reads " + listed + ", so that is neither copied nor held",
                             "with " + in_quotes(stage->name) + " reading it",
                             {{key, names_json(names)}},
                             R"(give the stage its "reads" and "writes", or remove the array)"});
        } else if (!states("arrays") && !states("transfer") && bytes >= 2 &&
                   !workload_->params.contains("input")) {
            // Half of what a stage moves is its input, if it reads as much as it writes.
            const double half = std::floor(bytes / 2);
            const json::Value input =
                json::object({{"shape", json::number(half)}, {"dtype", json::string("uint8")}});
            gaps_.push_back(
                {"arrays",
                 R"(The file has no "arrays", so nothing is copied to the GPU)",
                 "with " + format_bytes(half, 2) + " of input",
                 {{"arrays", json::object({{"input", input}})}, {key, names_json({"input"})}},
                 R"(declare the "arrays" that each stage "reads", or write "transfer": "resident")"});
        }
    }

    void runtime() {
        const std::string spelt =
            states("runtime") || workload_->short_form ? "" : runtime_as_spelt(*workload_);
        if (!spelt.empty()) {
            gaps_.push_back(
                {"runtime",
                 R"(The file names no "runtime", so its code is priced as compiled, threaded loops)",
                 "as " + catalog_->runtime(spelt)->cpu.name + " code",
                 {{"runtime", json::string(spelt)}},
                 fmt::format(R"(write "runtime": "{}", or "{}" if that is meant)", spelt,
                             workload_->runtime.cpu.text)});
        }
    }

    void precision() {
        if (states("precision") || !result_->uses_fp64) {
            return;
        }
        const std::string spelt = states("runtime") ? "" : runtime_as_spelt(*workload_);
        if (!catalog_->runtime(spelt.empty() ? workload_->runtime.cpu.text : spelt)
                 ->cpu.traits.fp64_by_default) {
            gaps_.push_back({"precision",
                             R"(The file names no "precision", so it is priced in fp64)",
                             "in fp32",
                             {{"precision", json::string("fp32")}},
                             R"(write "precision": "fp32", or "fp64" if that is meant)"});
        }
    }

    void sparsity() {
        Gap gap{"pattern"};
        std::vector<std::string> names;
        for (const std::string& name : matrices_without_pattern(*workload_)) {
            names.push_back(name);
            gap.set.push_back({"arrays." + name + ".pattern", json::string("banded")});
        }
        if (!names.empty()) {
            gap.missing = phrases::listed(names) +
                          R"( has no "pattern", so its nonzeros are taken to lie at random)";
            gap.missing.insert(0, "The sparse matrix ");
            gap.reading = "with them near the diagonal";
            gap.fix = R"(write "pattern": "banded" or "random")";
            gaps_.push_back(std::move(gap));
        }
    }

    void guessed_stages() {
        Gap gap{"code"};
        std::vector<std::string> names;
        for (std::size_t at = 0; at < result_->stages.size(); ++at) {
            const workload::Stage& stage = workload_->stages[at];
            if (result_->stages[at].guessed && stage.cpu_time && !stage.skip) {
                names.push_back(in_quotes(stage.name));
                gap.set.push_back({"stages." + stage.name + ".on", json::string("host")});
            }
        }
        if (!names.empty() && result_->cannot_tell.empty()) {
            gap.missing = "The file gives only a time for " + phrases::listed(names) +
                          ", so its gain is a guess";
            gap.reading = "with that left on the host";
            gap.fix = R"(add its "code", or its "flops" and "bytes", or write "on": "host")";
            gaps_.push_back(std::move(gap));
        }
    }

    /// Changes every assumed figure of one kind at once, and keeps those that are stated.
    void guessed_figures(const std::string& key, const char* what, const char* reading,
                         double (*other)(double)) {
        std::map<std::size_t, json::Value> figures;
        const Guess* first = nullptr;
        for (const Guess& guess : result_->guesses) {
            if (guess.key == key) {
                first = first != nullptr ? first : &guess;
                figures.try_emplace(guess.stage, json::object())
                    .first->second.set(guess.code, json::number(other(guess.value)));
            }
        }
        if (first == nullptr) {
            return;
        }
        Gap gap{key,
                fmt::format("The file does not say {} ({}), so {} is assumed", what,
                            in_quotes(first->code), format_number(first->value)),
                reading,
                {},
                fmt::format("give the stage {} its \"{}\"",
                            in_quotes(workload_->stages[first->stage].name), key)};
        const json::Value* stages = workload_->document->find("stages");
        for (auto& [stage, object] : figures) {
            if (const json::Value* stated = stages != nullptr && stage < stages->items.size()
                                                ? stages->items[stage].find(key)
                                                : nullptr) {
                std::ranges::copy(stated->members, std::back_inserter(object.members));
            }
            gap.set.push_back(
                {"stages." + workload_->stages[stage].name + "." + key, std::move(object)});
        }
        gaps_.push_back(std::move(gap));
    }

    const workload::Workload* workload_;
    const Result* result_;
    const profiles::Catalog* catalog_;
    std::vector<Gap> gaps_;
};

} // namespace

std::vector<std::string> matrices_without_pattern(const workload::Workload& workload) {
    std::vector<std::string> names;
    const json::Value* arrays = workload.document ? workload.document->find("arrays") : nullptr;
    for (std::size_t at = 0; arrays != nullptr && at < arrays->members.size(); ++at) {
        const json::Member& array = arrays->members[at];
        if (array.value.find("nonzeros") != nullptr && array.value.find("pattern") == nullptr) {
            names.emplace_back(trim(array.key));
        }
    }
    return names;
}

std::vector<Gap> gaps_of(const workload::Workload& workload, const Result& result,
                         const profiles::Catalog& catalog) {
    return workload.document ? GapFinder(workload, result, catalog).find() : std::vector<Gap>();
}

} // namespace gpuadvise::study
