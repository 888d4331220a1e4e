#pragma once

#include "study/setup.hpp"

#include <map>
#include <optional>

namespace gpuadvise::study {

inline constexpr double hours_a_month = 730;

/// What one version's machine costs.
struct Tariff {
    double rent = 0;     ///< for an hour; 0 where it can only be bought
    double purchase = 0; ///< of all of it; 0 where it can only be rented
    double outlay = 0;   ///< the part of that which the CPU version does not have already
    double upkeep = 0;   ///< for an hour of a bought one: rated power, and the rent of its host
    bool own = true;     ///< the price is this machine's, and not one for any card
    std::string origin;  ///< "AWS", "price_list" or "price_per_hour"
    std::string region;
    std::string date;
    bool with_host = false; ///< `purchase` includes it
};

/// The prices of one evaluation, all in one currency. `price_per_hour` comes first, then the
/// price lists, and then the profiles. Throws InputError.
class PriceBook {
public:
    PriceBook(const workload::Workload& workload, const profiles::Catalog& catalog,
              const profiles::Cpu& cpu, const std::vector<GpuPointer>& gpus);

    /// Each is empty where there is no price in this currency.
    [[nodiscard]] std::optional<Tariff> of_cpu(const profiles::Cpu& cpu) const;
    [[nodiscard]] std::optional<Tariff> of_gpu(const profiles::Gpu& gpu) const;
    /// Without `price_per_hour`, which is about the workload's own machines.
    [[nodiscard]] std::optional<Tariff> own_price_of(const profiles::Gpu& gpu) const;

    /// For a CPU that is there already and has no price. Empty without `price_per_kwh`.
    [[nodiscard]] std::optional<Tariff> power_of_cpu() const;

    [[nodiscard]] const std::string& currency() const { return currency_; }
    /// Sentences on prices that were not used.
    [[nodiscard]] std::vector<std::string> warnings(const std::vector<GpuPointer>& gpus) const;

private:
    [[nodiscard]] bool accepts(const std::string& currency) const;
    [[nodiscard]] Tariff tariff_of(const profiles::Profile& part,
                                   const profiles::Offer& offer) const;
    [[nodiscard]] double power_cost(double watts) const;

    const workload::Decision* decision_;
    const profiles::Cpu* cpu_;
    std::map<std::string, const workload::ListedPrice*> listed_; ///< by id
    std::string currency_;
    bool one_gpu_;
};

} // namespace gpuadvise::study
