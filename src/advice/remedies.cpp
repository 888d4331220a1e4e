#include "gpuadvise/advice/remedies.hpp"

#include "advice/changes.hpp"

#include <algorithm>

namespace gpuadvise::advice {
namespace {

constexpr TimeOf gpu_version = &study::Result::gpu_seconds;

/// The best way to a candidate's end.
struct BestWay {
    Trial trial;
    Use use = Use::freely;
};

bool is_worthwhile(const study::Result& result, const study::Result& base) {
    if (result.fits() != base.fits()) {
        return result.fits();
    }
    return result.gpu_seconds.mid > 0 &&
           result.gpu_seconds.mid * least_gain <= base.gpu_seconds.mid;
}

/// A quicker GPU version is of no use to somebody who will still not run it, unless it comes much
/// nearer to paying or the CPU version gains as well at no risk.
bool matters(const Remedy& remedy, const study::Result& base, double min_speedup) {
    constexpr double much = 1.5;
    const study::Result& result = remedy.result;
    const double gain = result.speedup.mid / base.speedup.mid;
    const bool risky =
        std::ranges::find(remedy.set, "precision", &workload::Setting::key) != remedy.set.end();
    return result.verdict != study::Verdict::cpu_only || remedy.makes_it_fit || gain >= much ||
           (gain >= least_gain && much * much * result.speedup.high >= min_speedup) ||
           (!risky && result.cpu_seconds.mid * least_gain <= base.cpu_seconds.mid);
}

std::optional<Interval> ceiling(Trials& trials, bool study::Options::*vanishes) {
    study::Options options;
    options.*vanishes = true;
    const std::optional<study::Result> result = trials.run({}, options);
    if (!result || result->gpu_seconds.mid <= 1e-9 * trials.base().gpu_seconds.mid) {
        return std::nullopt;
    }
    return result->speedup;
}

/// Every candidate's best way, the quickest first, whether or not it gains anything by itself.
std::vector<BestWay> try_each(Trials& trials) {
    Candidates candidates;
    propose_for_hardware(trials, candidates);
    propose_for_stages(trials, candidates);
    propose_for_data(trials, candidates);
    const double paying = std::max(least_gain, trials.workload().min_speedup);
    std::vector<BestWay> ways;
    for (const Candidate& candidate : candidates) {
        std::optional<Trial> best = trials.best_of(candidate.ways, gpu_version);
        if (best && (candidate.use != Use::if_gpu_pays || best->result.speedup.mid >= paying)) {
            ways.push_back(
                {trials.pruned(std::move(*best), gpu_version, least_extra_gain), candidate.use});
        }
    }
    std::ranges::stable_sort(ways, {},
                             [](const BestWay& way) { return way.trial.result.gpu_seconds.mid; });
    return ways;
}

bool share_a_key(const Change& one, const Change& other) {
    return std::ranges::any_of(one.set, [&](const workload::Setting& changed) {
        return std::ranges::find(other.set, changed.key, &workload::Setting::key) !=
               other.set.end();
    });
}

/// Single precision is a risk that the CPU version gains from as well, so it stays in a combination
/// only where it makes the job fit or raises the speed-up.
Trial without_idle_risk(Trials& trials, Trial trial) {
    Recipe safe = trial.recipe;
    if (std::erase_if(safe, [](const Change& change) { return change.id == "fp32"; }) > 0) {
        std::optional<Trial> other = trials.best_of({safe}, gpu_version);
        if (other && other->result.fits() == trial.result.fits() &&
            other->result.speedup.mid * least_gain > trial.result.speedup.mid) {
            return std::move(*other);
        }
    }
    return trial;
}

/// Makes every change at once, and then takes back those that add nothing. Unlike adding the best
/// one at a time, this finds changes that pay only once another has removed a larger cost.
std::optional<Trial> try_together(Trials& trials, const std::vector<BestWay>& ways) {
    Recipe recipe;
    for (const BestWay& way : ways) {
        // A thrifty search cannot take changes back, so it makes only those that pay by themselves.
        const bool promising = trials.is_thrifty()
                                   ? is_worthwhile(way.trial.result, trials.base())
                                   : way.trial.result.fits() || !trials.base().fits();
        if (way.use == Use::alone || !promising) {
            continue;
        }
        for (const Change& change : way.trial.recipe) {
            if (std::ranges::none_of(recipe,
                                     [&](auto& made) { return share_a_key(made, change); })) {
                recipe.push_back(change);
                if (change.id != "fp32") {
                    recipe.back().note.clear(); // of several notes, only the warning would be read
                }
            }
        }
    }
    std::optional<Trial> all = trials.best_of({recipe}, gpu_version);
    if (!all) {
        return std::nullopt;
    }
    Trial best = trials.pruned(without_idle_risk(trials, std::move(*all)), gpu_version, least_gain);
    return is_worthwhile(best.result, trials.base()) ? std::optional(std::move(best))
                                                     : std::nullopt;
}

bool adds_to(const Trial& together, const std::vector<BestWay>& ways) {
    return std::ranges::all_of(ways, [&](const BestWay& way) {
        return way.use == Use::alone || is_worthwhile(together.result, way.trial.result);
    });
}

/// A remedy's verdict is against the CPU version as it stands, which may be as easy to improve.
void set_rival_against_remedies(Advice& advice) {
    if (!advice.rival || advice.remedies.empty()) {
        return;
    }
    const study::Result& best = advice.remedies.front().result;
    if (best.verdict == study::Verdict::gpu &&
        advice.rival->remedy.result.cpu_seconds.mid < best.gpu_seconds.mid) {
        advice.rival->text += " It is quicker than the best remedy for the GPU.";
    }
}

} // namespace

Advice advise(const workload::Workload& workload, const study::Result& result,
              const profiles::Catalog& catalog) {
    Advice advice;
    if (!result.cannot_tell.empty()) {
        advice.measurement = result.doubts.empty() ? "" : result.doubts.front().measurement;
        return advice;
    }
    Trials trials(workload, result, catalog);
    trials.allow(0, 2);
    advice.ceilings = {ceiling(trials, &study::Options::free_transfers),
                       ceiling(trials, &study::Options::instant_kernels)};

    trials.allow(0.65, 3);
    const std::vector<BestWay> ways = try_each(trials);
    for (const BestWay& way : ways) {
        Remedy remedy = trials.remedy_from(way.trial, gpu_version);
        const auto repeats = [&](const Remedy& seen) { return seen.ids == remedy.ids; };
        if (is_worthwhile(remedy.result, result) && matters(remedy, result, workload.min_speedup) &&
            std::ranges::none_of(advice.remedies, repeats)) {
            advice.remedies.push_back(std::move(remedy));
        }
    }

    trials.allow(0.2);
    const std::optional<Trial> together = try_together(trials, ways);
    if (together && adds_to(*together, ways)) {
        if (Remedy all = trials.remedy_from(*together, gpu_version);
            matters(all, result, workload.min_speedup)) {
            advice.combination = std::move(all);
        }
    }

    trials.allow(0.12, 3);
    advice.rival = find_rival(trials);
    set_rival_against_remedies(advice);
    trials.allow(0.15);
    advice.size = find_size(trials, together);
    advice.untried = trials.untried();

    if (result.verdict == study::Verdict::too_close && !result.doubts.empty()) {
        advice.measurement = result.doubts.front().measurement;
    }
    return advice;
}

} // namespace gpuadvise::advice
