#include "core/reading.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/check.hpp"
#include "gpuadvise/report/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

namespace gpuadvise::report {
namespace {

[[noreturn]] void refuse_earlier_answer(const json::Value& where, const std::string& fault) {
    Place place = where.place;
    place.length = 1;
    throw InputError(place, "this is not an answer to compare with: " + fault,
                     "save one with: gpuadvise check FILE --format json > OLD.json");
}

const json::Value& answer_member(const json::Value& object, std::string_view key,
                                 json::Value::Kind kind) {
    const json::Value* member = object.find(key);
    if (member == nullptr || member->kind != kind || member->number < 0) {
        refuse_earlier_answer(object, fmt::format("'{}' is missing or wrong", key));
    }
    return *member;
}

const std::string& answer_text(const json::Value& object, std::string_view key) {
    return answer_member(object, key, json::Value::Kind::string).string;
}

const std::vector<json::Value>& answer_list(const json::Value& object, std::string_view key) {
    return answer_member(object, key, json::Value::Kind::array).items;
}

const json::Value& answer_object(const json::Value& object, std::string_view key) {
    return answer_member(object, key, json::Value::Kind::object);
}

double best_estimate(const json::Value& object, std::string_view key) {
    return answer_member(answer_object(object, key), "mid", json::Value::Kind::number).number;
}

/// What is compared of one result.
struct ResultFigures {
    std::string gpu;
    std::string cpu;
    std::string verdict;
    std::string bound;
    double speedup = 0;
    workload::BySide<double> seconds;
    double needed_bytes = 0;
};

/// Every figure of an answer, fresh or saved, as people would read it, in `now`.
class AnswerFigures {
public:
    explicit AnswerFigures(const Record& record) {
        const std::vector<study::Result>& results = record.answer.results;
        for (const study::Result& result : results) {
            add_result({result.gpu->id,
                        result.cpu->id,
                        std::string(name_of(result.verdict)),
                        std::string(name_of(result.bound)),
                        result.speedup.mid,
                        {result.cpu_seconds.mid, result.gpu_seconds.mid},
                        result.vram.needed_bytes});
        }
        for (const advice::ScenarioAnswer& scenario : record.decided.scenarios) {
            for (const study::Result& result : scenario.results) {
                add_speedup(scenario.name + " on " + result.gpu->id, result.speedup.mid);
            }
        }
        for (const advice::BaselineAnswer& baseline : record.decided.baselines) {
            add_speedup("against " + baseline.name + " on " + results[baseline.result].gpu->id,
                        baseline.speedup.mid);
        }
        const std::vector<workload::Condition>& conditions = record.workload.decision.revisit;
        for (std::size_t at = 0; at < conditions.size(); ++at) {
            for (const advice::RevisitOnGpu& on : record.decided.revisit.gpus) {
                add_condition(conditions[at].name + " on " + on.gpu->id, on.outcomes[at].met);
            }
        }
    }

    explicit AnswerFigures(const json::Value& answer) {
        for (const json::Value& result : answer_list(answer, "results")) {
            add_result(
                {answer_text(result, "gpu"),
                 answer_text(result, "cpu"),
                 answer_text(answer_object(result, "verdict"), "kind"),
                 answer_text(result, "bound"),
                 best_estimate(result, "speedup"),
                 {best_estimate(result, "cpu_seconds"), best_estimate(result, "gpu_seconds")},
                 answer_member(answer_object(result, "vram"), "needed_bytes",
                               json::Value::Kind::number)
                     .number});
        }
        if (answer.find("scenarios") != nullptr) {
            for (const json::Value& scenario : answer_list(answer, "scenarios")) {
                for (const json::Value& result : answer_list(scenario, "results")) {
                    add_speedup(on_gpu(scenario, result), best_estimate(result, "speedup"));
                }
            }
        }
        if (answer.find("baselines") != nullptr) {
            for (const json::Value& baseline : answer_list(answer, "baselines")) {
                add_speedup("against " + on_gpu(baseline, baseline),
                            best_estimate(baseline, "speedup"));
            }
        }
        if (const json::Value* revisit = answer.find("revisit")) {
            for (const json::Value& condition : answer_list(*revisit, "conditions")) {
                for (const json::Value& result : answer_list(condition, "results")) {
                    const bool met =
                        answer_member(result, "met", json::Value::Kind::boolean).boolean;
                    add_condition(on_gpu(condition, result), met);
                }
            }
        }
    }

    std::vector<Movement> take() { return std::move(figures_); }

private:
    static std::string on_gpu(const json::Value& named, const json::Value& result) {
        return answer_text(named, "name") + " on " + answer_text(result, "gpu");
    }

    void add(const std::string& subject, const char* figure, std::string text) {
        figures_.push_back({subject, figure, {}, std::move(text)});
    }

    void add_speedup(const std::string& subject, double speedup) {
        add(subject, "speed-up", format_speedup(speedup));
    }

    void add_condition(const std::string& subject, bool met) {
        add(subject, "condition", met ? "met" : "not met");
    }

    void add_result(const ResultFigures& result) {
        add(result.gpu, "verdict", result.verdict);
        add_speedup(result.gpu, result.speedup);
        add(result.gpu, "CPU", result.cpu);
        add(result.gpu, "CPU time", format_seconds(result.seconds.cpu, 2));
        add(result.gpu, "GPU time", format_seconds(result.seconds.gpu, 2));
        add(result.gpu, "bound", result.bound);
        add(result.gpu, "VRAM needed", format_bytes(result.needed_bytes, 2));
    }

    std::vector<Movement> figures_;
};

/// None for a file that is new since the earlier answer.
std::vector<Movement> figures_for(const json::Value& earlier, const std::string& path, bool alone) {
    if (earlier.find("files") == nullptr) {
        return AnswerFigures(earlier).take();
    }
    const std::vector<json::Value>& entries = answer_list(earlier, "files");
    for (const json::Value& entry : entries) {
        if ((alone && entries.size() == 1) ||
            std::filesystem::path(answer_text(entry, "file")).lexically_normal() ==
                std::filesystem::path(path).lexically_normal()) {
            return AnswerFigures(entry).take();
        }
    }
    return {};
}

/// What has come or gone takes one row, and so does a GPU with all that was said about it.
std::vector<Movement> without_repeats(std::vector<Movement> moved) {
    constexpr std::string_view on = " on ";
    std::set<std::string> told;
    std::vector<Movement> kept;
    for (Movement& movement : moved) {
        const std::size_t at = movement.subject.rfind(on);
        const bool gpu_told =
            at != std::string::npos && told.contains(movement.subject.substr(at + on.size()));
        const bool one_sided = movement.before.empty() || movement.now.empty();
        if (!one_sided || (!gpu_told && told.insert(movement.subject).second)) {
            kept.push_back(std::move(movement));
        }
    }
    return kept;
}

} // namespace

std::vector<Movement> movements_since(const json::Value& earlier, const CheckedFile& file,
                                      bool alone) {
    check_version(earlier);
    std::vector<Movement> old_figures = figures_for(earlier, file.path, alone);
    // Several GPUs may share an id; they are then paired in their order.
    std::multimap<std::pair<std::string, std::string>, Movement*> unmatched;
    for (Movement& figure : old_figures) {
        std::swap(figure.before, figure.now);
        unmatched.emplace(std::pair(figure.subject, figure.figure), &figure);
    }
    std::vector<Movement> moved;
    for (Movement& figure : AnswerFigures(file.record).take()) {
        const auto [match, end] = unmatched.equal_range({figure.subject, figure.figure});
        if (match != end) {
            figure.before = std::exchange(match->second->before, {});
            unmatched.erase(match);
        }
        if (figure.before != figure.now) {
            moved.push_back(std::move(figure));
        }
    }
    std::copy_if(old_figures.begin(), old_figures.end(), std::back_inserter(moved),
                 [](const Movement& gone) { return !gone.before.empty(); });
    return without_repeats(std::move(moved));
}

} // namespace gpuadvise::report
