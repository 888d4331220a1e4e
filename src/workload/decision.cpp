#include "core/files.hpp"
#include "core/text.hpp"
#include "workload/sections.hpp"

#include <fmt/core.h>

#include "workload/evidence.hpp"
#include <algorithm>
#include <cmath>

namespace gpuadvise::workload {
namespace {

FileReference read_reference(const json::Value& value, std::string_view key) {
    return read_path(value, key, "a workload file");
}

class DecisionReader {
public:
    DecisionReader(Decision decision, const Scope& params, Reading& reading)
        : params_(&params), reading_(&reading), decision_(std::move(decision)) {}

    Decision read(const ObjectReader& file) {
        file.read("decision", [&](const auto& value, const auto& key) { read_choice(value, key); });
        file.read("watch", into(decision_.watched, read_watched));
        if (file.has("scenarios")) {
            decision_.scenarios.clear();
        }
        if (file.has("baselines")) {
            decision_.baselines.clear();
        }
        file.read("scenarios", each(&DecisionReader::add_scenario));
        file.read("baselines", each(&DecisionReader::add_baseline));
        file.read("revisit", [&](const auto& value, const auto& key) { read_revisit(value, key); });
        return std::move(decision_);
    }

private:
    using Add = void (DecisionReader::*)(const json::Value&, const std::string&);

    /// An action that calls `add` for each item of a list.
    std::function<void(const json::Value&, const std::string&)> each(Add add) {
        return [this, add](const json::Value& value, const std::string& key) {
            const auto items = one_or_many(value);
            for (std::size_t i = 0; i < items.size(); ++i) {
                reading_->faults.attempt(
                    [&] { (this->*add)(items[i], fmt::format("{}[{}]", key, i)); });
            }
        };
    }

    void read_choice(const json::Value& value, const std::string& key) {
        decision_.choice_place = value.place;
        decision_.card.reset();
        decision_.reason.clear();
        decision_.until.reset();
        if (value.kind != json::Value::Kind::object) {
            decision_.choice = read_enum<Choice>(value, key, keys::choices);
            return;
        }
        const ObjectReader object(value, key, keys::decision, reading_->faults);
        decision_.choice =
            read_enum<Choice>(object.require("choice"), object.path_of("choice"), keys::choices);
        object.read("gpu", [&](const json::Value& card, const std::string& path) {
            decision_.card = card;
            if (card.kind != json::Value::Kind::object) {
                decision_.card->string = read_label(card, path);
                decision_.card->kind = json::Value::Kind::string;
            }
        });
        object.read("reason", into(decision_.reason, read_label));
        object.read("until", [&](const json::Value& when, const std::string& path) {
            decision_.until =
                Condition{.when = reading_->condition(when, path), .place = when.place};
            if (trim(decision_.reason).empty()) {
                throw InputError(when.place,
                                 "a decision that may stand against the verdict needs a 'reason'",
                                 "say in a sentence why; it goes into the record");
            }
        });
    }

    void add_scenario(const json::Value& value, const std::string& key) {
        const ObjectReader object(value, key, keys::scenario, reading_->faults);
        Scenario scenario{.place = value.place};
        object.read("name", into(scenario.name, read_label));
        if (scenario.name.empty()) {
            scenario.name = fmt::format("scenario {}", decision_.scenarios.size() + 1);
        }
        object.read("note", into(scenario.note, read_label));
        object.read("workload", into(scenario.workload, read_reference));
        object.read("set", into(scenario.set, read_settings));
        object.read("sum", [&](const json::Value& sum, const std::string& path) {
            if (object.has("set") || object.has("workload")) {
                throw InputError(sum.place, "a scenario with 'sum' cannot have 'set' or 'workload'",
                                 "put them in the scenarios that it adds up");
            }
            scenario.sum = read_sum(sum, path);
        });
        if (!positions_.emplace(scenario.name, decision_.scenarios.size()).second) {
            throw InputError(value.place, "two scenarios are named " + in_quotes(scenario.name),
                             "rename one of them");
        }
        decision_.scenarios.push_back(std::move(scenario));
    }

    [[nodiscard]] std::vector<std::size_t> read_sum(const json::Value& value,
                                                    const std::string& key) const {
        if (one_or_many(value).empty()) {
            throw wrong_kind(value, key, "a list of earlier scenarios");
        }
        std::vector<std::size_t> parts;
        for (const json::Value& item : one_or_many(value)) {
            const std::string name = read_label(item, key);
            const auto found = positions_.find(name);
            if (found == positions_.end()) {
                throw no_earlier_scenario(name, item.place, key);
            }
            parts.push_back(found->second);
        }
        return parts;
    }

    [[nodiscard]] InputError no_earlier_scenario(const std::string& name, const Place& place,
                                                 const std::string& key) const {
        std::vector<std::string_view> earlier;
        for (const Scenario& scenario : decision_.scenarios) {
            earlier.emplace_back(scenario.name);
        }
        const std::string nearest = did_you_mean(name, earlier);
        return {place,
                fmt::format("{} names {}, which is not an earlier scenario", in_quotes(key),
                            in_quotes(name)),
                nearest.empty() ? "list the parts before their sum; scenarios cannot refer to "
                                  "each other in a circle"
                                : nearest};
    }

    void add_baseline(const json::Value& value, const std::string& key) {
        const std::size_t faults_before = reading_->faults.count();
        const ObjectReader object(value, key, keys::baseline, reading_->faults);
        Baseline baseline{.place = value.place};
        object.read("name", into(baseline.name, read_label));
        if (baseline.name.empty()) {
            baseline.name = fmt::format("baseline {}", decision_.baselines.size() + 1);
        }
        object.read("seconds", [&](const json::Value& seconds, const std::string& path) {
            baseline.seconds = read_amount(seconds, path, Dimension::seconds, *params_, *reading_);
        });
        object.read("items_per_second", [&](const json::Value& rate, const std::string& path) {
            baseline.items_per_second =
                read_amount(rate, path, Dimension::count, *params_, *reading_);
        });
        object.read("workload", into(baseline.workload, read_reference));
        const std::array given{baseline.seconds.has_value(), baseline.items_per_second.has_value(),
                               baseline.workload.has_value()};
        if (std::count(given.begin(), given.end(), true) != 1 &&
            reading_->faults.count() == faults_before) {
            throw InputError(
                value.place,
                "the baseline " + in_quotes(baseline.name) +
                    " needs exactly one of 'seconds', 'items_per_second' and 'workload'");
        }
        decision_.baselines.push_back(std::move(baseline));
    }

    void read_revisit(const json::Value& value, const std::string& key) {
        decision_.revisit.clear();
        decision_.revisit_on_any = false;
        const auto conditions = each(&DecisionReader::add_condition);
        if (value.kind != json::Value::Kind::object || value.find("when") != nullptr) {
            conditions(value, key);
            return;
        }
        const ObjectReader object(value, key, keys::revisit, reading_->faults);
        if (value.members.size() != 1) {
            throw InputError(value.place, "'revisit' needs exactly one of 'any' and 'all'",
                             "within one condition, join comparisons with 'and' and 'or'");
        }
        decision_.revisit_on_any = object.has("any");
        object.read(decision_.revisit_on_any ? "any" : "all", conditions);
    }

    void add_condition(const json::Value& value, const std::string& key) {
        Condition condition;
        const json::Value* when = &value;
        if (value.kind != json::Value::Kind::string) {
            const ObjectReader object(value, key, keys::condition, reading_->faults);
            object.read("name", into(condition.name, read_label));
            object.read("workload", into(condition.workload, read_reference));
            when = &object.require("when");
        }
        condition.when = reading_->condition(*when, when == &value ? key : key + ".when");
        condition.place = when->place;
        if (condition.name.empty()) {
            condition.name = trim(when->string);
        }
        decision_.revisit.push_back(std::move(condition));
    }

    const Scope* params_;
    Reading* reading_;
    Decision decision_;
    std::map<std::string, std::size_t> positions_; ///< of the scenarios so far, by name
};

} // namespace

void read_decision(const ObjectReader& file, Workload& workload, Reading& reading) {
    workload.decision =
        DecisionReader(std::move(workload.decision), workload.params, reading).read(file);
    read_budget(file, workload, reading);
}

} // namespace gpuadvise::workload
