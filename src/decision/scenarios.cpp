#include "gpuadvise/advice/decision.hpp"

#include "core/money.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"
#include "decision/judgement.hpp"
#include "decision/named_files.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include "gpuadvise/study/intervals.hpp"
#include "gpuadvise/workload/read.hpp"
#include "study/economics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace gpuadvise::advice {
namespace {

/// A result of `results` on this GPU, or null. A profile with overrides may keep its id, so the
/// very same figures are looked for first.
const study::Result* result_on(const std::vector<study::Result>& results,
                               const profiles::Gpu& gpu) {
    const study::Result* namesake = nullptr;
    for (const study::Result& result : results) {
        const profiles::Gpu& other = *result.gpu;
        if (other.id != gpu.id) {
            continue;
        }
        if (other.name == gpu.name && other.fp64 == gpu.fp64 && other.memory == gpu.memory &&
            other.bandwidth == gpu.bandwidth && other.link.upload == gpu.link.upload) {
            return &result;
        }
        namesake = namesake != nullptr ? namesake : &result;
    }
    return namesake;
}

/// For each result; empty where none has a price.
std::vector<workload::Prices> prices_of(const std::vector<study::Result>& results) {
    std::vector<workload::Prices> all;
    if (std::ranges::any_of(results, [](auto& one) { return one.economics != nullptr; })) {
        for (const study::Result& result : results) {
            all.push_back(
                study::hourly_prices(result).value_or(workload::Prices{0, 0, false, false}));
        }
    }
    return all;
}

void require_one_currency(const workload::Scenario& scenario, const study::Result& result,
                          std::string& currency) {
    const std::string own = result.economics ? result.economics->currency : "";
    if (!same_currency(own, currency)) {
        throw InputError(scenario.place,
                         fmt::format("the scenario {} is priced in {}, and others in {}",
                                     in_quotes(scenario.name), in_quotes(own), in_quotes(currency)),
                         "give every price in one currency");
    }
    currency = currency.empty() ? own : currency;
}

/// Runs `part` after what `sum` holds. The parts take turns, so memory is that of the largest.
void add_to_sum(study::Result& sum, const study::Result& part) {
    sum.cpu_time.add(part.cpu_time);
    sum.gpu_time.add(part.gpu_time);
    sum.breakdown.add(part.breakdown);
    sum.uses_fp64 = sum.uses_fp64 || part.uses_fp64;
    sum.launches += part.launches;
    sum.round_trips += part.round_trips;
    sum.upload_bytes += part.upload_bytes;
    sum.download_bytes += part.download_bytes;
    sum.impossible = sum.impossible || part.impossible;
    sum.cannot_tell = sum.cannot_tell.empty() ? part.cannot_tell : sum.cannot_tell;
    sum.host_bytes = std::max(sum.host_bytes, part.host_bytes);
    if (sum.fits() && (!part.fits() || part.vram.needed_bytes > sum.vram.needed_bytes)) {
        sum.vram = part.vram;
        sum.verdict = part.verdict;
    }
}

void finish_sum(study::Result& sum, const workload::Scenario& scenario, double min_speedup) {
    constexpr double longest_sum = 1e200; // leaves room for the ends of the interval
    if (sum.cpu_time.seconds() > longest_sum || sum.gpu_time.seconds() > longest_sum) {
        throw InputError(
            scenario.place,
            fmt::format("the times of {} are too large to add", in_quotes(scenario.name)),
            "check whether its parts are counted many times over");
    }
    sum.cpu_seconds = study::interval_of(sum.cpu_time);
    sum.gpu_seconds = study::interval_of(sum.gpu_time);
    sum.speedup = study::ratio_of(sum.cpu_time, sum.gpu_time);
    sum.bound = study::bound_of(sum.breakdown);
    sum.verdict = sum.cannot_tell.empty() ? study::verdict_for(sum.speedup, min_speedup, sum.fits())
                                          : study::Verdict::too_close;
}

std::vector<study::Result> sum_results(const workload::Scenario& scenario,
                                       const std::vector<ScenarioAnswer>& earlier,
                                       double min_speedup) {
    std::vector<study::Result> sums;
    for (const study::Result& first : earlier.at(scenario.sum.front()).results) {
        const auto on_this_gpu = [&](std::size_t part) {
            return result_on(earlier.at(part).results, *first.gpu);
        };
        if (!std::all_of(scenario.sum.begin(), scenario.sum.end(), on_this_gpu)) {
            continue;
        }
        study::Result& sum = sums.emplace_back(study::Result{.cpu = first.cpu, .gpu = first.gpu});
        for (const std::size_t part : scenario.sum) {
            add_to_sum(sum, *on_this_gpu(part));
        }
        finish_sum(sum, scenario, min_speedup);
    }
    if (sums.empty()) {
        throw InputError(
            scenario.place,
            fmt::format("the parts of {} have no GPU in common", in_quotes(scenario.name)),
            "times are added GPU by GPU, so set the same 'gpu' in each part");
    }
    std::ranges::stable_sort(sums, study::ranks_before);
    return sums;
}

/// The prices at which each sum costs what its parts do together. Empty if a part has none.
std::vector<workload::Prices> sum_prices(const workload::Scenario& scenario,
                                         const std::vector<ScenarioAnswer>& earlier,
                                         const std::vector<study::Result>& sums) {
    std::vector<workload::Prices> all;
    for (const study::Result& sum : sums) {
        workload::Prices& mean = all.emplace_back();
        for (const std::size_t position : scenario.sum) {
            const ScenarioAnswer& part = earlier.at(position);
            if (part.prices.empty()) {
                return {};
            }
            const study::Result* result = result_on(part.results, *sum.gpu);
            const workload::Prices& prices =
                part.prices.at(static_cast<std::size_t>(result - part.results.data()));
            mean.has_cpu = mean.has_cpu && prices.has_cpu;
            mean.has_gpu = mean.has_gpu && prices.has_gpu;
            mean.cpu += prices.cpu * result->cpu_seconds.mid / sum.cpu_seconds.mid;
            mean.gpu += prices.gpu * result->gpu_seconds.mid / sum.gpu_seconds.mid;
        }
    }
    return all;
}

std::vector<ScenarioAnswer> answer_scenarios(const workload::Workload& workload,
                                             const NamedFiles& files,
                                             const profiles::Catalog& catalog, Faults& faults) {
    std::vector<ScenarioAnswer> answers;
    std::string currency = workload.decision.currency;
    for (const workload::Scenario& scenario : workload.decision.scenarios) {
        ScenarioAnswer answer{scenario.name, scenario.note};
        const auto failed = [&](std::size_t part) { return answers.at(part).results.empty(); };
        faults.attempt([&] {
            if (scenario.sum.empty()) {
                const workload::Workload changed = scenario_workload(scenario, workload, files);
                answer.results = study::evaluate(changed, catalog, {.details = false}).results;
                answer.prices = prices_of(answer.results);
                require_one_currency(scenario, answer.results.front(), currency);
            } else if (std::none_of(scenario.sum.begin(), scenario.sum.end(), failed)) {
                answer.results = sum_results(scenario, answers, workload.min_speedup);
                answer.prices = sum_prices(scenario, answers, answer.results);
            }
        });
        answers.push_back(std::move(answer));
    }
    return answers;
}

/// What the baseline takes for the job of `result`. `rivals` are the results of its workload: the
/// one on the same GPU counts, or else the best, scaled where the two differ in their items.
model::Time baseline_time(const workload::Baseline& baseline, const study::Result& result,
                          const std::vector<study::Result>& rivals) {
    model::Time time;
    if (!rivals.empty()) {
        const study::Result* same_gpu = result_on(rivals, *result.gpu);
        const study::Result& rival = same_gpu != nullptr ? *same_gpu : rivals.front();
        time.add(rival.gpu_time,
                 result.items > 0 && rival.items > 0 ? result.items / rival.items : 1);
    } else if (baseline.items_per_second && result.items == 0) {
        throw InputError(baseline.place,
                         fmt::format("the baseline {} gives 'items_per_second', but the workload "
                                     "has no 'items'",
                                     in_quotes(baseline.name)),
                         "give the baseline's 'seconds' for the whole job");
    } else {
        time.add(model::Factor::stated_cpu_time,
                 baseline.items_per_second ? result.items / *baseline.items_per_second
                                           : baseline.seconds.value_or(0),
                 1);
    }
    return time;
}

void answer_baseline(const workload::Baseline& baseline, const study::Answer& answer,
                     const NamedFiles& files, const profiles::Catalog& catalog,
                     std::vector<BaselineAnswer>& answers) {
    std::vector<study::Result> rivals;
    if (baseline.workload) {
        rivals =
            study::evaluate(files.get(baseline.workload), baseline.set, catalog, {.details = false})
                .results;
    }
    for (std::size_t at = 0; at < answer.results.size(); ++at) {
        const study::Result& result = answer.results[at];
        const model::Time time = baseline_time(baseline, result, rivals);
        const Interval speedup = study::ratio_of(time, result.gpu_time);
        if (!std::isnormal(time.seconds()) || !std::isnormal(speedup.low) ||
            !std::isnormal(speedup.high)) {
            throw InputError(baseline.place,
                             fmt::format("the time of the baseline {} is too large or too small to "
                                         "compare with",
                                         in_quotes(baseline.name)),
                             "check its unit");
        }
        answers.push_back(
            {baseline.name, at, study::interval_of(time), speedup,
             result.cannot_tell.empty()
                 ? study::verdict_for(speedup, files.get(std::nullopt).min_speedup, result.fits())
                 : study::Verdict::too_close});
    }
}

/// Evaluates the files that conditions name on the deciding file's GPUs, each pair once.
class OtherResults {
public:
    explicit OtherResults(const profiles::Catalog& catalog) : catalog_(&catalog) {}

    /// Null where this GPU lacks the double precision that the file needs, unless `required`.
    const study::Result* on(const workload::Workload& file,
                            const std::shared_ptr<const profiles::Gpu>& gpu, bool required) {
        const auto key = std::pair(&file, gpu.get());
        if (!results_.contains(key)) {
            try {
                results_[key] = study::evaluate(file, *catalog_, {.gpus = {gpu}}).results.front();
            } catch (const InputError&) {
                if (required || gpu->fp64 > 0) {
                    throw;
                }
                return nullptr;
            }
        }
        return &results_[key];
    }

private:
    const profiles::Catalog* catalog_;
    std::map<std::pair<const workload::Workload*, const profiles::Gpu*>, study::Result> results_;
};

Revisit answer_revisit(const workload::Workload& workload, const study::Answer& answer,
                       const NamedFiles& files, const profiles::Catalog& catalog, Faults& faults) {
    const std::vector<workload::Condition>& conditions = workload.decision.revisit;
    Revisit revisit;
    if (conditions.empty()) {
        return revisit;
    }
    // Some instance of a cloud is always too dear, so a chosen one is judged alone.
    const bool alone = answer.market && workload.decision.choice == workload::Choice::gpu &&
                       decided_card(workload.decision, answer.results, catalog) == 0;
    for (const study::Result& result :
         std::span(answer.results).first(alone ? 1 : answer.results.size())) {
        revisit.gpus.push_back({result.gpu});
    }
    // A condition must be checked on some GPU, or a fault in it would go unseen.
    const bool none_has_fp64 =
        std::none_of(answer.results.begin(), answer.results.end(),
                     [](const auto& result) { return result.gpu->fp64 > 0; });
    OtherResults others(catalog);
    for (const workload::Condition& condition : conditions) {
        faults.attempt([&] {
            const workload::Workload& file = files.get(condition.workload);
            for (std::size_t at = 0; at < revisit.gpus.size(); ++at) {
                RevisitOnGpu& on_gpu = revisit.gpus[at];
                const study::Result* result = condition.workload
                                                  ? others.on(file, on_gpu.gpu, none_has_fp64)
                                                  : &answer.results[at];
                on_gpu.outcomes.push_back(
                    result != nullptr
                        ? test_condition(condition.when, file, *result, catalog)
                        : ConditionOutcome{false, {{"gpu.fp64", json::number(0), "none"}}});
                // A machine that cannot exist reopens nothing, unless the file has no other.
                const bool counts =
                    !answer.results[at].impossible || answer.results.front().impossible;
                on_gpu.met += counts && on_gpu.outcomes.back().met ? 1U : 0U;
                on_gpu.tripped =
                    on_gpu.met >= (workload.decision.revisit_on_any ? 1 : conditions.size());
            }
        });
    }
    return revisit;
}

} // namespace

const RevisitOnGpu* Revisit::nearest() const {
    const auto most = std::max_element(gpus.begin(), gpus.end(),
                                       [](const auto& a, const auto& b) { return a.met < b.met; });
    return most == gpus.end() ? nullptr : &*most;
}

const BaselineAnswer* DecisionAnswer::unbeaten_baseline() const {
    for (auto first = baselines.begin(); first != baselines.end();) {
        const auto last = std::find_if(first + 1, baselines.end(),
                                       [](const BaselineAnswer& one) { return one.result == 0; });
        const auto best = std::max_element(first, last, [](const auto& a, const auto& b) {
            return a.speedup.low < b.speedup.low;
        });
        if (best->verdict != study::Verdict::gpu) {
            return &*best;
        }
        first = last;
    }
    return nullptr;
}

bool Revisit::tripped() const {
    return std::any_of(gpus.begin(), gpus.end(), [](const auto& gpu) { return gpu.tripped; });
}

DecisionAnswer evaluate_decision(const workload::Workload& workload, const study::Answer& answer,
                                 const profiles::Catalog& catalog) {
    const NamedFiles files(workload, &catalog);
    Faults faults;
    DecisionAnswer decided;
    decided.scenarios = answer_scenarios(workload, files, catalog, faults);
    for (const workload::Baseline& baseline : workload.decision.baselines) {
        faults.attempt(
            [&] { answer_baseline(baseline, answer, files, catalog, decided.baselines); });
    }
    decided.revisit = answer_revisit(workload, answer, files, catalog, faults);
    faults.throw_if_any();
    return decided;
}

} // namespace gpuadvise::advice
