#include "study/market.hpp"

#include "core/phrases.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/study/intervals.hpp"
#include "profiles/instances.hpp"
#include "study/limits.hpp"
#include "study/station.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace gpuadvise::study {
namespace {

/// Whether the job stays within the GPU's memory and its host's, on a machine that can run it.
bool runs_whole(const Result& result) {
    return result.fits() && result.cannot_tell.empty() && !result.impossible &&
           result.gpu_host_bytes <= result.gpu_host().memory;
}

/// Of those that cannot be picked, the quickest comes nearest.
auto rank_of(const Contender& one) {
    return std::tuple(!one.fits, !one.in_time, one.thin_evidence,
                      one.qualifies() ? one.bill.cost.mid : 0, one.seconds.mid, one.bill.cost.mid);
}

/// Two sizes of one machine share all their errors, so there any difference is a real one.
template <typename Measure>
Pick best_of(const std::vector<Contender>& candidates, const Measure& measure) {
    Pick pick;
    for (std::size_t at = 0; at < candidates.size() && candidates[at].qualifies() &&
                             candidates[at].thin_evidence == candidates.front().thin_evidence;
         ++at) {
        pick.push_back(at);
    }
    if (pick.empty()) {
        return pick;
    }
    const auto mid = [&](std::size_t at) { return measure(candidates[at]).seconds(); };
    const auto first = std::ranges::min_element(pick, {}, mid);
    std::rotate(pick.begin(), first, first + 1);
    const Contender& best = candidates[pick.front()];
    const double high = interval_of(measure(best)).high;
    pick.erase(std::remove_if(pick.begin() + 1, pick.end(),
                              [&](std::size_t at) {
                                  const Contender& other = candidates[at];
                                  constexpr double slight = 1.01;
                                  return mid(at) > high ||
                                         (other.family == best.family &&
                                          ratio_of(measure(other), measure(best)).low > slight);
                              }),
               pick.end());
    return pick;
}

Lineup field_of(std::vector<Contender> candidates) {
    std::ranges::stable_sort(candidates, {}, rank_of);
    Lineup field{std::move(candidates)};
    field.cheapest = best_of(
        field.candidates, [](auto& one) -> auto& { return one.bill.whole; });
    field.quickest = best_of(
        field.candidates, [](auto& one) -> auto& { return one.bill.time; });
    return field;
}

/// "g6" of g6.xlarge, and "c3-standard" of c3-standard-8: the id without its size.
std::string family_of(std::string id) {
    if (const std::size_t dot = id.find('.'); dot != std::string::npos) {
        return id.substr(0, dot);
    }
    const std::size_t start = id.find_first_of("0123456789", id.find_first_of("-_"));
    return start == std::string::npos
               ? id
               : id.erase(start, id.find_first_not_of("0123456789", start) - start);
}

/// The market of one evaluation.
class Ranking {
public:
    Ranking(const Pricing& pricing, const std::vector<GpuPointer>& gpus)
        : pricing_(&pricing), job_(&pricing.job), named_(&pricing.named),
          budget_(&job_->workload.decision.budget),
          book_(job_->workload, job_->catalog, *named_->setup.cpu, gpus) {}

    [[nodiscard]] const PriceBook& book() const { return book_; }

    [[nodiscard]] Contender candidate(const Result& result, const Tariff& tariff) const {
        const profiles::Gpu& gpu = *result.gpu;
        return {gpu.id,
                family_of(gpu.id),
                gpu.card,
                Bill(gpu.name, tariff, result.gpu_time, *budget_),
                result.gpu_seconds,
                runs_whole(result),
                meets(budget_->deadline, result.gpu_seconds),
                0,
                result.gpu,
                result.thin_evidence};
    }

    /// Where the host holds the GPU back, more workers are tried, as they are on the CPU instances.
    [[nodiscard]] Contender at_its_best(Result& result) const {
        constexpr double telling = 1.2;
        const Tariff tariff = book_.of_gpu(*result.gpu).value();
        Contender best = candidate(result, tariff);
        const model::Breakdown& parts = result.breakdown;
        if (!best.fits || is_fixed("workers.gpu") ||
            parts.total() < telling * (parts.total() - parts.host - parts.launch)) {
            return best;
        }
        const profiles::Cpu& host = result.gpu_host();
        double workers = std::min(host.sockets * host.cores, result.batches.gpu);
        for (; workers > result.workers.gpu; workers = std::floor(workers / 2)) {
            const Result more = pricing_->with_workers(result.gpu, workers);
            if (runs_whole(more) && more.gpu_seconds.mid * telling < result.gpu_seconds.mid) {
                best = candidate(more, tariff);
                best.workers = more.workers.gpu;
                result.warnings.push_back(
                    fmt::format("The ranking runs the {0} with {1} workers. For that version's "
                                "figures: `--set workers.gpu={1}`.",
                                result.gpu->name, best.workers));
            }
            if (runs_whole(more)) {
                break;
            }
        }
        return best;
    }

    /// The workload's own CPU, and the instances of the clouds that the GPUs are in.
    [[nodiscard]] Lineup cpus(const std::vector<Result>& results) const {
        std::vector<std::string> providers;
        for (const Result& result : results) {
            const std::string& provider = result.gpu->offer.provider;
            if (!provider.empty() && std::ranges::find(providers, provider) == providers.end()) {
                providers.push_back(provider);
            }
        }
        std::vector<Contender> all;
        const auto& own = named_->setup.cpu;
        if (const std::optional<Tariff> tariff = book_.of_cpu(*own)) {
            all.push_back(on_cpu(own, *tariff));
        }
        for (const auto& cpu : profiles::cpu_instances(job_->catalog, providers)) {
            if (const std::optional<Tariff> tariff = book_.of_cpu(*cpu);
                tariff && cpu->id != own->id) {
                all.push_back(on_cpu(cpu, *tariff));
            }
        }
        return field_of(std::move(all));
    }

    /// The cheapest to rent of these results, or else of every cloud's instances.
    [[nodiscard]] std::optional<Bill> to_rent(const std::vector<Result>& results) const {
        if (std::optional<Bill> listed = cheapest_rented(results)) {
            return listed;
        }
        try {
            return cheapest_rented(
                evaluate(job_->workload, job_->catalog,
                         {.details = false, .gpus = job_->catalog.gpus(json::string("cloud"))})
                    .results);
        } catch (const InputError&) {
            return std::nullopt; // its GPU times hold for one card
        }
    }

private:
    [[nodiscard]] bool is_fixed(std::string_view workers) const {
        return std::ranges::any_of(job_->workload.fixed, [&](const std::string& key) {
            return key == "workers" || key == workers;
        });
    }

    [[nodiscard]] std::optional<Bill> cheapest_rented(const std::vector<Result>& results) const {
        std::vector<Contender> all;
        for (const Result& result : results) {
            if (const auto tariff = book_.own_price_of(*result.gpu); tariff && tariff->rent > 0) {
                all.push_back(candidate(result, *tariff));
            }
        }
        const auto best = std::ranges::min_element(all, {}, rank_of);
        return best != all.end() && best->fits ? std::optional(best->bill) : std::nullopt;
    }

    [[nodiscard]] Contender as_candidate(const Station& station, const Tariff& tariff) const {
        const profiles::Cpu& cpu = *station.setup.cpu;
        const Interval seconds = interval_of(station.cpu_time);
        return {
            cpu.id,
            family_of(cpu.id),
            phrases::counted(cpu.total_threads(), cpu.offer.provider.empty() ? "thread" : "vCPU"),
            Bill(cpu.name, tariff, station.cpu_time, *budget_),
            seconds,
            station.cpu_bytes() <= cpu.memory,
            meets(budget_->deadline, seconds)};
    }

    /// Batches are spread over cards, so in fairness they are also spread over cores.
    [[nodiscard]] Contender on_cpu(const std::shared_ptr<const profiles::Cpu>& cpu,
                                   const Tariff& tariff) const {
        const Station station(*job_, {cpu});
        Contender plain = as_candidate(station, tariff);
        const Setup& setup = station.setup;
        const double workers = std::min(
            {cpu->sockets * cpu->cores, setup.threads, setup.batches(setup.sides.cpu.batch)});
        if (is_fixed("workers.cpu") || workers <= setup.sides.cpu.workers) {
            return plain;
        }
        Contender spread = as_candidate(Station(*job_, {cpu, 1, workers}), tariff);
        spread.workers = workers;
        return spread.fits && spread.seconds.mid < plain.seconds.mid ? spread : plain;
    }

    const Pricing* pricing_;
    Job* job_;
    const Station* named_;
    const workload::Budget* budget_;
    PriceBook book_;
};

bool names_alone(const Job& job, const json::Value& spec, const Result& result) {
    const std::vector<GpuPointer> named = job.catalog.gpus(spec);
    return named.size() == 1 && named.front()->id == result.gpu->id;
}

/// Whether the results can be ranked by cost. A cloud's instances that have no price are then left
/// out.
bool keep_priced(const Job& job, const PriceBook& book, bool may_skip, Answer& answer) {
    const auto priced = [&](const Result& result) {
        const std::optional<Tariff> tariff = book.of_gpu(*result.gpu);
        return tariff && tariff->own;
    };
    const auto must_stay = [&](const Result& result) {
        const auto names_it = [&](const json::Value& spec) {
            return names_alone(job, spec, result);
        };
        const std::optional<json::Value>& card = job.workload.decision.card;
        return !priced(result) &&
               (!may_skip || result.gpu->offer.provider.empty() ||
                std::ranges::any_of(job.workload.gpus, names_it) || (card && names_it(*card)));
    };
    if (std::ranges::any_of(answer.results, must_stay) || answer.results.size() < 2 ||
        std::ranges::none_of(answer.results, priced)) {
        return false;
    }
    std::erase_if(answer.results, std::not_fn(priced));
    return true;
}

/// Orders the results by cost, and gives them as candidates in the same order.
std::vector<Contender> order_by_cost(const Ranking& ranking, std::vector<Result>& results) {
    std::vector<std::pair<Contender, Result>> all;
    all.reserve(results.size());
    for (Result& result : results) {
        Contender one = ranking.at_its_best(result);
        all.emplace_back(std::move(one), std::move(result));
    }
    std::ranges::stable_sort(all, {}, [](const auto& pair) { return rank_of(pair.first); });
    std::vector<Contender> candidates;
    for (std::size_t at = 0; at < all.size(); ++at) {
        candidates.push_back(std::move(all[at].first));
        results[at] = std::move(all[at].second);
    }
    return candidates;
}

Market market_of(const Ranking& ranking, std::vector<Contender> gpus, const Answer& answer,
                 const workload::Budget& budget) {
    Market market{ranking.book().currency(),
                  budget.deadline,
                  {ranking.cpus(answer.results), field_of(std::move(gpus))}};
    const auto& [cpu, gpu] = market.fields;
    if (!cpu.cheapest.empty() && !gpu.cheapest.empty()) {
        market.cost_ratio = ratio_of(cpu.candidates[cpu.cheapest.front()].bill.whole,
                                     gpu.candidates[gpu.cheapest.front()].bill.whole);
        market.speedup = ratio_of(cpu.candidates[cpu.quickest.front()].bill.time,
                                  gpu.candidates[gpu.quickest.front()].bill.time);
    }
    return market;
}

void add_standing(const Lineup& gpus, std::size_t position, Economics& economics) {
    economics.cheapest = std::ranges::find(gpus.cheapest, position) != gpus.cheapest.end();
    economics.quickest = std::ranges::find(gpus.quickest, position) != gpus.quickest.end();
}

/// What every result shares: the currency, and the CPU's side.
Economics without_a_gpu(const Pricing& pricing, const Ranking& ranking, const Answer& answer) {
    const PriceBook& book = ranking.book();
    const profiles::Cpu& cpu = *pricing.named.setup.cpu;
    const profiles::Gpu& first = *answer.results.front().gpu;
    const std::optional<Tariff> of_first = book.of_gpu(first);
    std::optional<Tariff> tariff = book.of_cpu(cpu);
    tariff = !tariff && of_first && of_first->rent <= 0 ? book.power_of_cpu() : tariff;
    Economics common{book.currency()};
    if (tariff) {
        common.cpu.emplace(cpu.name, *tariff, pricing.named.cpu_time,
                           pricing.job.workload.decision.budget);
    }
    const bool needs_stand_in =
        pricing.details && !tariff && of_first && !first.offer.provider.empty();
    const Lineup alone = needs_stand_in && !answer.market ? ranking.cpus(answer.results) : Lineup();
    const std::vector<Contender>& cpus =
        (answer.market ? answer.market->fields.cpu : alone).candidates;
    if (!cpus.empty() && cpus.front().fits) {
        common.best_cpu = cpus.front().bill.cost;
        common.stand_in = !tariff;
        common.cpu = tariff ? common.cpu : cpus.front().bill;
    }
    return common;
}

bool mentions_money(const workload::Decision& decision, const Answer& answer) {
    const auto priced = [](const profiles::Offer& offer) {
        return offer.per_hour + offer.purchase > 0;
    };
    return decision.price_per_hour || decision.budget.price_list || decision.budget.port_cost ||
           decision.budget.runs_per_month || priced(answer.results.front().cpu->offer) ||
           std::ranges::any_of(answer.results, [&](auto& one) { return priced(one.gpu->offer); });
}

} // namespace

void add_prices(const Pricing& pricing, Answer& answer) {
    const Job& job = pricing.job;
    const bool details = pricing.details;
    const workload::Budget& budget = job.workload.decision.budget;
    if (!mentions_money(job.workload.decision, answer)) {
        return;
    }
    std::vector<GpuPointer> gpus;
    std::ranges::transform(answer.results, std::back_inserter(gpus), &Result::gpu);
    const Ranking ranking(pricing, gpus);
    const PriceBook& book = ranking.book();
    if (details) {
        std::ranges::move(book.warnings(gpus), std::back_inserter(answer.warnings));
    }
    if (keep_priced(job, book, pricing.may_skip, answer)) {
        std::vector<Contender> candidates = order_by_cost(ranking, answer.results);
        if (details && answer.results.front().cannot_tell.empty()) {
            answer.market = std::make_shared<const Market>(
                market_of(ranking, std::move(candidates), answer, budget));
        }
    }

    const Economics common = without_a_gpu(pricing, ranking, answer);
    // Machines that can only be bought are all set against the same one.
    const bool needs_rival =
        details && std::ranges::any_of(answer.results, [&](const Result& result) {
            const std::optional<Tariff> tariff = book.of_gpu(*result.gpu);
            return tariff && tariff->purchase > 0 && tariff->rent <= 0 &&
                   result.cannot_tell.empty();
        });
    const std::optional<Bill> to_rent =
        needs_rival ? ranking.to_rent(answer.results) : std::nullopt;
    for (std::size_t at = 0; at < answer.results.size(); ++at) {
        Result& result = answer.results[at];
        Economics economics = common;
        if (const std::optional<Tariff> tariff = book.of_gpu(*result.gpu)) {
            const Bill& bill =
                economics.gpu.emplace(result.gpu->name, *tariff, result.gpu_time, budget);
            if (details && tariff->purchase > 0 && result.cannot_tell.empty() &&
                (bill.rented() || to_rent)) {
                economics.buying = buying_against(bill, bill.rented() ? bill : *to_rent, budget);
            }
        }
        if (answer.market) {
            add_standing(answer.market->fields.gpu, at, economics);
        }
        compare_bills(budget, result, economics);
        if (details) {
            add_money_caveats(budget, economics, result);
        }
        if (economics.cpu || economics.gpu) {
            result.economics = std::make_shared<const Economics>(std::move(economics));
        }
    }
    if (const std::optional<json::Value>& card = job.workload.decision.card;
        card && answer.market) {
        std::stable_partition(
            answer.results.begin(), answer.results.end(),
            [&](const Result& result) { return names_alone(job, *card, result); });
    }
}

} // namespace gpuadvise::study
