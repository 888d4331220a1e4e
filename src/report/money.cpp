#include "report/money.hpp"

#include "gpuadvise/core/format.hpp"
#include "report/parts.hpp"
#include "study/limits.hpp"

#include <fmt/core.h>

#include <cmath>

namespace gpuadvise::report {

std::string ends_of(const Interval& value) {
    const std::string low = format_number(value.low, 2);
    if (std::isinf(value.high)) {
        return " (" + low + " to never)";
    }
    const std::string high = format_number(value.high, 2);
    return low == high ? "" : " (" + low + (value.low < 0 ? " to " : "–") + high + ")";
}

CostUnit::CostUnit(double typical_cost, std::string currency_name)
    : currency(std::move(currency_name)) {
    if (typical_cost < 1e-6) {
        jobs = 1e6;
        per = "per million jobs";
    } else if (typical_cost < 1e-3) {
        jobs = 1e3;
        per = "per 1,000 jobs";
    }
}

Unit CostUnit::column() const {
    return {currency + (currency.empty() ? "" : " ") + per, 1 / jobs};
}

std::string CostUnit::amount(double cost) const {
    return money(cost * jobs, currency);
}

std::string CostUnit::amount(const Interval& cost) const {
    return amount(cost.mid) + ends_of({cost.low * jobs, cost.mid * jobs, cost.high * jobs});
}

std::string price_source(const study::Tariff& tariff) {
    std::string source = tariff.origin;
    source += source.empty() || tariff.region.empty() ? tariff.region : " " + tariff.region;
    return source + (source.empty() || tariff.date.empty() ? tariff.date : ", " + tariff.date);
}

std::string price_phrase(const study::Tariff& tariff, const std::string& currency) {
    const std::string source = price_source(tariff);
    std::string price = money(tariff.rent, currency, 4) + " an hour";
    if (tariff.rent <= 0) {
        price = tariff.purchase > 0 ? money(tariff.purchase, currency, 6) +
                                          (tariff.with_host ? " to buy, with its host" : " to buy")
                                    : money(tariff.upkeep, currency) + " an hour in power";
    }
    return price + (source.empty() ? "" : " (" + source + ")");
}

std::string cost_phrase(const study::Economics& economics) {
    const auto& [cpu, gpu] = std::tie(economics.cpu, economics.gpu);
    if (!cpu && !gpu) {
        return {};
    }
    const study::Bill& first = cpu ? *cpu : *gpu;
    const CostUnit unit(first.cost.mid, economics.currency);
    if (!cpu || !gpu) {
        return fmt::format("{} {} on the {}; the {} has no price", unit.amount(first.cost),
                           unit.per, cpu ? "CPU" : "GPU", cpu ? "GPU" : "CPU");
    }
    return fmt::format("{} {} on {}, {} on the GPU", unit.amount(cpu->cost), unit.per,
                       economics.stand_in ? cpu->machine : "the CPU", unit.amount(gpu->cost));
}

std::string months_phrase(const Interval& months) {
    if (std::isinf(months.mid)) {
        return std::isinf(months.low)
                   ? "never"
                   : "probably never (at best " + format_number(months.low, 2) + " months)";
    }
    const std::string count = format_number(months.mid, 2);
    return count + (count == "1" ? " month" : " months") + ends_of(months);
}

std::string payback_phrase(const study::Economics& economics, const workload::Budget& budget) {
    if (!economics.payback) {
        return {};
    }
    const auto& [saving, outlay, months] = *economics.payback;
    const Interval shown =
        saving.mid < 0 ? Interval{-saving.high, -saving.mid, -saving.low} : saving;
    std::string text = fmt::format(
        "{} a month {} {}{}{}",
        format_number(budget.runs_per_month.value_or(0), 7) +
            (budget.runs_per_month == 1 ? " run" : " runs"),
        std::string(saving.mid < 0 ? "cost" : "save") + (budget.runs_per_month == 1 ? "s" : ""),
        money(shown.mid, economics.currency), ends_of(shown), saving.mid < 0 ? " more" : "");
    if (months) {
        const bool outlives = economics.gpu && !economics.gpu->rented() &&
                              std::isfinite(months->mid) && months->mid > budget.service_months;
        const std::string when = months_phrase(*months);
        const std::size_t aside = std::min(when.size(), when.find(" ("));
        text += fmt::format("; the outlay of {} {}{}", money(outlay.mid, economics.currency, 3),
                            std::isinf(months->mid)
                                ? when.substr(0, aside) + " pays back" + when.substr(aside)
                                : "pays back in " + when,
                            outlives ? ", after the card's service" : "");
    }
    return text;
}

std::string buying_phrase(const study::Economics& economics) {
    if (!economics.buying) {
        return {};
    }
    const auto& [rented, tariff, runs, hours] = *economics.buying;
    const std::string rival = fmt::format("renting {} at {}", rented.empty() ? "it" : rented,
                                          price_phrase(tariff, economics.currency));
    if (hours.low > study::hours_a_month) {
        return "buying never beats " + rival + ", even in constant use";
    }
    if (hours.mid > study::hours_a_month) {
        return fmt::format("buying probably never beats {}: at best from {} hours a month", rival,
                           format_number(hours.low, 2));
    }
    return fmt::format("buying beats {} from {} hours a month{}, or {} runs{}", rival,
                       format_number(hours.mid, 2), ends_of(hours), format_number(runs.mid, 2),
                       ends_of(runs));
}

std::string deadline_phrase(const study::Result& result, const workload::Budget& budget) {
    if (!budget.deadline || !result.cannot_tell.empty()) {
        return {};
    }
    const std::string cpu = study::against_limit(*budget.deadline, result.cpu_seconds);
    const std::string gpu = study::against_limit(*budget.deadline, result.gpu_seconds);
    const std::string limit = format_seconds(*budget.deadline);
    return cpu == gpu ? fmt::format("each version {} {}", cpu, limit)
                      : fmt::format("the CPU {} {}, and the GPU {} it", cpu, limit, gpu);
}

std::string latency_phrase(const study::Result& result) {
    if (!result.latency) {
        return {};
    }
    const auto& [cpu, gpu] = result.batch_size;
    return fmt::format("a batch of {} takes {} on the CPU, {}{} on the GPU", format_count(cpu),
                       format_time(result.latency->cpu.seconds),
                       cpu == gpu ? "" : "and one of " + format_count(gpu) + " takes ",
                       format_time(result.latency->gpu.seconds));
}

std::string largest_batch_phrase(const study::Result& result, const workload::Budget& budget) {
    if (!result.latency || !budget.latency) {
        return {};
    }
    const auto size = [&](const study::Latency& side) {
        const double batch = side.largest_batch.value_or(0);
        return batch == 0 ? "none" : (batch == result.items ? "all " : "") + format_count(batch);
    };
    return fmt::format(
        "the largest batch that is sure to take under {} is {} on the CPU, {} on the GPU",
        format_seconds(*budget.latency), size(result.latency->cpu), size(result.latency->gpu));
}

} // namespace gpuadvise::report
