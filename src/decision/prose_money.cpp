#include "decision/prose_money.hpp"

#include "core/phrases.hpp"
#include "gpuadvise/core/format.hpp"
#include "report/market.hpp"
#include "report/money.hpp"
#include "report/parts.hpp"

#include <fmt/core.h>

namespace gpuadvise::report {
namespace {

using study::Verdict;

/// In a sentence, an amount needs some unit.
study::Economics in_some_currency(study::Economics economics) {
    economics.currency = economics.currency.empty() ? "currency units" : economics.currency;
    return economics;
}

std::string cost_sentence(const study::Economics& known) {
    const char* lead = "The cost is";
    if (known.ratio) {
        lead = known.cheaper == Verdict::gpu
                   ? "The GPU is the cheaper:"
                   : (known.cheaper == Verdict::cpu_only
                          ? "The GPU costs more:"
                          : (known.ratio->mid < 1 ? "The GPU probably costs more:"
                                                  : "The GPU is probably the cheaper:"));
    }
    return fmt::format("{} {}.", lead, cost_phrase(known));
}

} // namespace

void add_money_items(const Record& record, const study::Result& result, List& list) {
    const workload::Budget& budget = record.workload.decision.budget;
    const auto add = [&](const char* title, const std::string& phrase) {
        if (!phrase.empty()) {
            list.items.push_back(strong(title) + " " + phrases::capitalised(phrase) +
                                 (phrase.ends_with('.') ? "" : "."));
        }
    };
    if (const auto economics = study::economics_of(record.workload, result)) {
        const study::Economics known = in_some_currency(*economics);
        add("Cost.", cost_sentence(known));
        add("Payback.", payback_phrase(known, budget));
        add("Buy or rent.", buying_phrase(known));
    }
    if (const auto& market = record.answer.market) {
        add("Other machines.", market_sentence(*market));
    }
    add("Deadline.", deadline_phrase(result, budget));
    add("Latency.", largest_batch_phrase(result, budget));
}

void add_money_drivers(const workload::Workload& workload, const study::Result& result,
                       List& list) {
    const workload::Budget& budget = workload.decision.budget;
    if (const auto economics = study::economics_of(workload, result)) {
        const study::Economics known = in_some_currency(*economics);
        const bool both_given = known.cpu && known.gpu &&
                                known.cpu->tariff.origin == "price_per_hour" &&
                                known.gpu->tariff.origin == "price_per_hour";
        if (both_given) {
            list.items.emplace_back(fmt::format("An hour costs {} without a GPU and {} with one.",
                                                money(known.cpu->tariff.rent, known.currency, 4),
                                                money(known.gpu->tariff.rent, known.currency, 4)));
        }
        for (const std::optional<study::Bill>* bill : {&known.cpu, &known.gpu}) {
            if (*bill && !both_given) {
                list.items.emplace_back(fmt::format("The {} costs {}.", (*bill)->machine,
                                                    price_phrase((*bill)->tariff, known.currency)));
            }
        }
    }
    if (budget.deadline) {
        list.items.emplace_back("The job has to finish in " + format_seconds(*budget.deadline) +
                                ".");
    }
    if (budget.latency) {
        list.items.emplace_back("A batch has to finish in " + format_seconds(*budget.latency) +
                                ".");
    }
}

} // namespace gpuadvise::report
