#include "study/economics.hpp"

#include "gpuadvise/core/format.hpp"
#include "gpuadvise/study/intervals.hpp"
#include "study/anchor.hpp"
#include "study/sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace gpuadvise::study {
namespace {

constexpr double seconds_an_hour = 3600;

/// How often `gain` has to be made to cover `outlay`.
Interval times_to_cover(const Interval& outlay, const Interval& gain) {
    const auto over = [](double amount, double each) {
        return each > 0 ? amount / each : std::numeric_limits<double>::infinity();
    };
    return {over(outlay.low, gain.high), over(outlay.mid, gain.mid), over(outlay.high, gain.low)};
}

Payback payback_of(const Bill& cpu, const Bill& gpu, const workload::Budget& budget, double runs) {
    const double bought = gpu.rented() ? 0 : gpu.tariff.outlay;
    const Interval port = budget.port_cost.value_or(Interval{});
    Payback payback{scaled(Sample(cpu.running).minus(Sample(gpu.running)), runs),
                    {port.low + bought, port.mid + bought, port.high + bought}};
    if (budget.port_cost || bought > 0) {
        payback.months = times_to_cover(payback.outlay, payback.monthly_saving);
    }
    return payback;
}

void assume_prices(const workload::Budget& budget, const Bill& bill, Result& result) {
    const auto assume = [&](const std::string& phrase) {
        if (std::ranges::find(result.assumptions, phrase) == result.assumptions.end()) {
            result.assumptions.push_back(phrase);
        }
    };
    if (!bill.tariff.own) {
        assume(R"(the one price holds for any GPU, for want of a "price_list")");
    } else if (bill.rented() && bill.tariff.origin != "price_per_hour") {
        assume("a rented machine is paid for only while the job runs");
    } else if (!bill.rented() && bill.tariff.purchase > 0) {
        assume(fmt::format("a purchase is written off over {} months, {}",
                           format_number(budget.service_months),
                           budget.runs_per_month ? "by this job alone" : "in constant use"));
    }
    if (bill.tariff.purchase > 0 && budget.price_per_kwh <= 0) {
        assume(R"(power is free, for want of a "price_per_kwh")");
    }
    const double hours = budget.runs_per_month.value_or(0) * bill.time.seconds() / seconds_an_hour;
    if (!bill.rented() && hours > hours_a_month) {
        result.warnings.push_back(fmt::format(
            "A month's runs take {} hours on the {}, so it takes {} such machines. One is priced.",
            format_number(hours, 2), bill.machine, format_count(std::ceil(hours / hours_a_month))));
    }
}

} // namespace

Bill::Bill(std::string name, Tariff prices, const model::Time& job, const workload::Budget& budget)
    : machine(std::move(name)), tariff(std::move(prices)), time(job),
      running(scaled(job, (rented() ? tariff.rent : tariff.upkeep) / seconds_an_hour)),
      whole(running) {
    const double write_off = rented() ? 0 : tariff.purchase / budget.service_months;
    if (budget.runs_per_month) {
        whole.add(model::Factor::stated_sync, write_off / *budget.runs_per_month, 1);
    } else {
        whole.add(job, write_off / hours_a_month / seconds_an_hour);
    }
    cost = interval_of(whole);
}

void compare_bills(const workload::Budget& budget, const Result& result, Economics& economics) {
    if (!economics.cpu || !economics.gpu) {
        return;
    }
    const Bill& cpu = *economics.cpu;
    const Bill& gpu = *economics.gpu;
    if (cpu.rented() && gpu.rented() && cpu.tariff.rent > 0 && !economics.stand_in) {
        economics.paying_speedup = gpu.tariff.rent / cpu.tariff.rent;
    }
    if (!result.cannot_tell.empty() || gpu.cost.mid <= 0) {
        return;
    }
    economics.ratio = ratio_of(cpu.whole, gpu.whole);
    economics.cheaper = verdict_for(*economics.ratio, 1);
    if (budget.runs_per_month) {
        economics.payback = payback_of(cpu, gpu, budget, *budget.runs_per_month);
    }
}

// A month's write-off has to be covered by what each run, or each hour, saves in rent.
Buying buying_against(const Bill& own, const Bill& rented, const workload::Budget& budget) {
    const double month = own.tariff.purchase / budget.service_months;
    const Interval write_off{month, month, month};
    const Sample power(scaled(own.time, own.tariff.upkeep / seconds_an_hour));
    const Interval rent = scaled(ratio_of(rented.running, own.time), seconds_an_hour);
    const double hourly = own.tariff.upkeep;
    return {&own == &rented ? "" : rented.machine, rented.tariff,
            times_to_cover(write_off, Sample(rented.running).minus(power)),
            times_to_cover(write_off, {rent.low - hourly, rent.mid - hourly, rent.high - hourly})};
}

void add_money_caveats(const workload::Budget& budget, const Economics& economics, Result& result) {
    for (const std::optional<Bill>* bill : {&economics.gpu, &economics.cpu}) {
        if (*bill) {
            assume_prices(budget, **bill, result);
        }
    }
    if (budget.port_cost && !budget.runs_per_month) {
        result.warnings.emplace_back(R"(The time to pay back needs "runs_per_month" too.)");
    }
    if (budget.runs_per_month && (!economics.cpu || !economics.gpu)) {
        result.warnings.push_back(fmt::format(
            R"(The {} has no price, so no saving can be given. Name an instance, or give "price_per_hour"{}.)",
            economics.gpu ? result.cpu->name : result.gpu->name,
            economics.gpu && !economics.gpu->rented() ? R"( or "price_per_kwh")" : ""));
    }
    if (economics.gpu && economics.gpu->tariff.purchase > 0 && !economics.buying &&
        result.cannot_tell.empty()) {
        result.warnings.emplace_back(
            R"(No rented machine could be set against the purchase. Give the GPU a "price_per_hour".)");
    }
}

std::shared_ptr<const Economics> economics_of(const workload::Workload& workload,
                                              const Result& result) {
    const workload::Decision& decision = workload.decision;
    if (result.economics || !decision.price_per_hour || !decision.price_per_hour->has_cpu ||
        !decision.price_per_hour->has_gpu) {
        return result.economics;
    }
    const auto bill = [&](const profiles::Profile& part, double rent, model::Time time,
                          const Interval& seconds) {
        if (time.seconds() <= 0) { // the result was made by hand
            time.add(model::Factor::stated_cpu_time, seconds);
        }
        return Bill(part.name, {.rent = rent, .origin = "price_per_hour"}, time, decision.budget);
    };
    Economics economics{
        decision.currency,
        bill(*result.cpu, decision.price_per_hour->cpu, result.cpu_time, result.cpu_seconds),
        bill(*result.gpu, decision.price_per_hour->gpu, result.gpu_time, result.gpu_seconds)};
    compare_bills(decision.budget, result, economics);
    return std::make_shared<const Economics>(std::move(economics));
}

std::optional<workload::Prices> hourly_prices(const Result& result) {
    if (!result.economics) {
        return std::nullopt;
    }
    const auto hourly = [](const std::optional<Bill>& bill, const Interval& seconds) {
        return bill ? bill->cost.mid / seconds.mid * seconds_an_hour : 0;
    };
    const Economics& known = *result.economics;
    return workload::Prices{hourly(known.cpu, result.cpu_seconds),
                            hourly(known.gpu, result.gpu_seconds), known.cpu && !known.stand_in,
                            known.gpu.has_value()};
}

} // namespace gpuadvise::study
