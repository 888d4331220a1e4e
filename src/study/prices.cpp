#include "study/prices.hpp"

#include "core/money.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::study {
namespace {

Tariff overridden(const Tariff& tariff, double rent, bool own) {
    return {rent, tariff.purchase, tariff.outlay, tariff.upkeep, own, "price_per_hour"};
}

std::optional<Tariff> if_known(Tariff tariff) {
    return tariff.rent > 0 || tariff.purchase > 0 ? std::optional(std::move(tariff)) : std::nullopt;
}

} // namespace

PriceBook::PriceBook(const workload::Workload& workload, const profiles::Catalog& catalog,
                     const profiles::Cpu& cpu, const std::vector<GpuPointer>& gpus)
    : decision_(&workload.decision), cpu_(&cpu), currency_(decision_->currency),
      one_gpu_(gpus.size() == 1) {
    const auto adopt = [&](const std::string& currency) {
        currency_ = currency_.empty() ? currency : currency_;
    };
    Faults faults;
    if (const auto& list = decision_->budget.price_list) {
        for (const workload::ListedPrice& price : *list) {
            adopt(price.currency);
            if (!accepts(price.currency)) {
                throw InputError(price.name.place,
                                 fmt::format("this price is in {}, and others are in {}",
                                             in_quotes(price.currency), in_quotes(currency_)),
                                 "give every price in one currency");
            }
            faults.attempt([&] { listed_[catalog.id_named(price.name)] = &price; });
        }
    }
    faults.throw_if_any();
    const workload::Prices given =
        decision_->price_per_hour.value_or(workload::Prices{0, 0, false, false});
    for (const GpuPointer& gpu : gpus) {
        adopt(given.has_gpu && one_gpu_ && !given.gpu_is_carried ? "" : gpu->offer.currency);
    }
    adopt(given.has_cpu && !given.cpu_is_carried ? "" : cpu.offer.currency);

    // An instance is set against the cheapest CPU instance, where the CPU has no price.
    const bool lacks_cpu = !of_cpu(cpu) && gpus.front()->offer.provider.empty();
    const bool lacks_gpu =
        std::ranges::none_of(gpus, [&](auto& gpu) { return of_gpu(*gpu).has_value(); });
    if (const profiles::Offer& first = gpus.front()->offer;
        lacks_gpu && !one_gpu_ && !accepts(first.currency)) {
        throw InputError(
            workload.gpus.empty() ? Place{} : workload.gpus.front().place,
            fmt::format("these machines have prices in {}, and the workload's are in {}",
                        in_quotes(first.currency), in_quotes(currency_)),
            R"(give theirs in a "price_list", or every amount in one currency)");
    }
    if (const json::Value* key =
            workload.document ? workload.document->find("price_per_hour") : nullptr;
        key != nullptr && decision_->price_per_hour && (lacks_cpu || lacks_gpu)) {
        const char* side = lacks_cpu ? "cpu" : "gpu";
        throw InputError(
            key->place,
            fmt::format("'price_per_hour' lacks '{}', and the {} has no price of its own", side,
                        lacks_cpu ? cpu.name : gpus.front()->name),
            R"(give both, as in {"cpu": 1.2, "gpu": 4.1})");
    }
}

bool PriceBook::accepts(const std::string& currency) const {
    return same_currency(currency, currency_);
}

double PriceBook::power_cost(double watts) const {
    return watts / 1000 * decision_->budget.price_per_kwh;
}

Tariff PriceBook::tariff_of(const profiles::Profile& part, const profiles::Offer& offer) const {
    Tariff tariff;
    if (accepts(offer.currency)) {
        tariff = {.rent = offer.per_hour,
                  .purchase = offer.purchase,
                  .origin = offer.provider,
                  .region = offer.region,
                  .date = offer.date};
    }
    if (const auto found = listed_.find(part.id); found != listed_.end()) {
        const workload::ListedPrice& price = *found->second;
        tariff = {.rent = price.per_hour,
                  .purchase = tariff.purchase,
                  .origin = "price_list",
                  .region = price.region,
                  .date = price.date};
    }
    return tariff;
}

std::optional<Tariff> PriceBook::of_cpu(const profiles::Cpu& cpu) const {
    Tariff tariff = tariff_of(cpu, cpu.offer);
    tariff.upkeep = power_cost(cpu.sockets * cpu.power);
    const std::optional<workload::Prices>& given = decision_->price_per_hour;
    return given && given->has_cpu && &cpu == cpu_ && !(given->cpu_is_carried && tariff.rent > 0)
               ? overridden(tariff, given->cpu, true)
               : if_known(tariff);
}

std::optional<Tariff> PriceBook::own_price_of(const profiles::Gpu& gpu) const {
    const profiles::Cpu& host = gpu.host ? *gpu.host : *cpu_;
    Tariff tariff = tariff_of(gpu, gpu.offer);
    if (tariff.origin == "price_list" && gpu.card.empty()) {
        tariff.rent *= gpu.count; // the list has the price of one card
    }
    if (tariff.purchase > 0) {
        const double cards = tariff.purchase * gpu.count;
        tariff.purchase = cards + tariff_of(host, host.offer).purchase;
        tariff.outlay = gpu.host ? tariff.purchase : cards;
        tariff.with_host = tariff.purchase > cards;
    }
    const Tariff of_host = of_cpu(host).value_or(Tariff{});
    tariff.upkeep = power_cost(gpu.count * gpu.power) +
                    (of_host.rent > 0 && of_host.purchase <= 0 && tariff.rent <= 0
                         ? of_host.rent
                         : power_cost(host.sockets * host.power));
    return if_known(tariff);
}

std::optional<Tariff> PriceBook::of_gpu(const profiles::Gpu& gpu) const {
    std::optional<Tariff> own = own_price_of(gpu);
    const std::optional<workload::Prices>& given = decision_->price_per_hour;
    if (given && given->has_gpu) {
        const bool meant = one_gpu_ && !given->gpu_is_carried;
        if (meant || (!own && gpu.offer.provider.empty())) {
            return overridden(own.value_or(Tariff{}), given->gpu, meant);
        }
    }
    return own;
}

std::optional<Tariff> PriceBook::power_of_cpu() const {
    const double upkeep = power_cost(cpu_->sockets * cpu_->power);
    return upkeep > 0 ? std::optional(Tariff{.upkeep = upkeep, .origin = "price_per_kwh"})
                      : std::nullopt;
}

std::vector<std::string> PriceBook::warnings(const std::vector<GpuPointer>& gpus) const {
    std::vector<std::string> warnings;
    const auto& given = decision_->price_per_hour;
    if (given && given->has_gpu && !one_gpu_ && !given->gpu_is_carried &&
        std::ranges::any_of(gpus, [&](auto& gpu) { return own_price_of(*gpu).has_value(); })) {
        warnings.emplace_back(
            R"(One "price_per_hour" cannot hold for several machines, so those with a price keep it. Name one GPU, or give a "price_list".)");
    }
    const auto foreign = std::ranges::find_if(
        gpus, [&](auto& gpu) { return !of_gpu(*gpu) && !accepts(gpu->offer.currency); });
    const profiles::Offer* offer = foreign != gpus.end() ? &(*foreign)->offer : &cpu_->offer;
    if (foreign != gpus.end() || (!of_cpu(*cpu_) && !accepts(offer->currency))) {
        warnings.push_back(fmt::format(
            R"(Prices in {} are not used beside those in {}. Give them in a "price_list".)",
            offer->currency, currency_));
    }
    return warnings;
}

} // namespace gpuadvise::study
