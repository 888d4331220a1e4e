#pragma once

#include "gpuadvise/study/answer.hpp"
#include "study/prices.hpp"

#include <optional>

/// What a job costs, and when a port or a purchase has paid for itself. Money is kept as a
/// model::Time, so that it rests on the same draws as the time that it pays for.
namespace gpuadvise::study {

/// One job on one machine. A machine that has a price for an hour counts as rented.
struct Bill {
    Bill(std::string name, Tariff prices, const model::Time& job, const workload::Budget& budget);

    std::string machine;
    Tariff tariff;
    model::Time time;
    model::Time running; ///< the rent, or else the power
    model::Time whole;   ///< with a bought machine's write-off
    Interval cost;       ///< of `whole`

    [[nodiscard]] bool rented() const {
        return tariff.rent > 0 || tariff.purchase + tariff.upkeep <= 0;
    }
};

/// An infinite end of an interval here means never.
struct Payback {
    Interval monthly_saving;        ///< in rent and power; negative where the GPU costs more
    Interval outlay;                ///< the port, and what has to be bought
    std::optional<Interval> months; ///< empty where neither is given
};

/// The use from which a bought machine costs less than a rented one.
struct Buying {
    std::string rented; ///< empty for the same machine
    Tariff tariff;      ///< of that
    Interval runs_per_month;
    Interval hours_per_month;
};

struct Economics {
    std::string currency;
    /// Where the workload's CPU has no price, the cheapest CPU instance of a ranking stands in.
    std::optional<Bill> cpu;
    std::optional<Bill> gpu;
    bool stand_in = false;

    // With both bills.
    std::optional<Interval> ratio;        ///< the CPU's cost over the GPU's
    Verdict cheaper = Verdict::too_close; ///< over the whole interval
    std::optional<double> paying_speedup; ///< where both are rented
    std::optional<Payback> payback;       ///< with `runs_per_month`

    std::optional<Buying> buying;
    // In a ranking.
    std::optional<bool> cheapest; ///< of the GPUs, or tied with that
    std::optional<bool> quickest;
    std::optional<Interval> best_cpu; ///< the cost of a job on the cheapest CPU instance
};

/// Fills what follows from the two bills.
void compare_bills(const workload::Budget& budget, const Result& result, Economics& economics);

/// `rented` may be `own` itself, which is then set against its own price for an hour.
Buying buying_against(const Bill& own, const Bill& rented, const workload::Budget& budget);

/// Adds what the figures take for granted, and the keys that could not be used.
void add_money_caveats(const workload::Budget& budget, const Economics& economics, Result& result);

/// The result's own, or for one that `evaluate` did not price, those of `price_per_hour`; or null.
std::shared_ptr<const Economics> economics_of(const workload::Workload& workload,
                                              const Result& result);

/// The prices for an hour that give the same best estimates; empty without any.
std::optional<workload::Prices> hourly_prices(const Result& result);

} // namespace gpuadvise::study
