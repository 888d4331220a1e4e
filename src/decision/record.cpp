#include "gpuadvise/report/record.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/report/decision.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include "report/market.hpp"
#include "report/money.hpp"
#include "report/record_tables.hpp"

#include <fmt/core.h>

#include "decision/judgement.hpp"
#include <algorithm>
#include <array>

namespace gpuadvise::report {
namespace {

struct RecordTableKind {
    std::string_view name;
    Table (*make)(const Record& record);
    std::string_view needs = "add that key to it, as docs/adr.md shows";
};

constexpr std::array<RecordTableKind, 12> record_table_kinds{{
    {"verdict", record_verdict_table},
    {"hardware", [](const Record& record) { return record_hardware_table(record, false); }},
    {"transfer", record_transfer_table},
    {"breakdown", record_breakdown_table},
    {"memory", record_memory_table},
    {"scenarios",
     [](const Record& record) {
         return scenarios_table(record.workload.decision, record.decided);
     }},
    {"baselines",
     [](const Record& record) { return baselines_table(record.answer, record.decided); }},
    {"revisit",
     [](const Record& record) {
         return revisit_table(record.workload.decision, record.decided.revisit);
     }},
    {"remedies",
     [](const Record& record) {
         const study::Result& best = record.answer.results.front();
         return record_remedies_table(best, advice::advise(record.workload, best, record.catalog));
     }},
    {"cost", record_cost_table, "name an instance, or give \"price_per_hour\""},
    {"instances",
     [](const Record& record) {
         return record.answer.market ? market_table(*record.answer.market) : Table();
     },
     R"(set "gpu" to a cloud such as "aws", and a deadline that some instance meets)"},
    {"latency", record_latency_table, R"(give it "items", in batches that fit the GPU)"},
}};

} // namespace

Record make_record(workload::Workload workload, const profiles::Catalog& catalog) {
    study::Answer answer = study::evaluate(workload, catalog);
    // A record is about its first result, so the card that the decision names leads.
    if (workload.decision.card &&
        !advice::decided_card(workload.decision, answer.results, catalog)) {
        workload.gpus.push_back(*workload.decision.card);
        answer = study::evaluate(workload, catalog);
    }
    if (const auto card = advice::decided_card(workload.decision, answer.results, catalog)) {
        const auto found = answer.results.begin() + static_cast<std::ptrdiff_t>(*card);
        std::rotate(answer.results.begin(), found, found + 1);
    } else if (workload.gpus.empty()) { // of common cards that tie, it proposes the most modest
        const auto least = std::ranges::min_element(answer.results, {}, [&](const auto& result) {
            return std::pair(!study::is_as_quick(result, answer.results.front()),
                             result.gpu->bandwidth);
        });
        if (study::is_as_quick(*least, answer.results.front())) {
            std::rotate(answer.results.begin(), least, least + 1);
        }
    }
    advice::DecisionAnswer decided = advice::evaluate_decision(workload, answer, catalog);
    return {std::move(workload), catalog, std::move(answer), std::move(decided)};
}

Record make_portable_record(workload::Workload workload, const profiles::Catalog& catalog) {
    advice::require_named_hardware(workload);
    return make_record(std::move(workload), catalog);
}

std::vector<std::string_view> table_kinds() {
    std::vector<std::string_view> names;
    names.reserve(record_table_kinds.size());
    for (const RecordTableKind& kind : record_table_kinds) {
        names.push_back(kind.name);
    }
    return names;
}

Table record_table(const Record& record, std::string_view kind, const Place& place) {
    for (const RecordTableKind& known : record_table_kinds) {
        if (!same_keyword(known.name, kind)) {
            continue;
        }
        Table table = known.make(record);
        if (table.rows.empty()) {
            throw InputError(place, fmt::format("the workload has no '{}' to show", known.name),
                             std::string(known.needs) + ", or choose another kind");
        }
        return table;
    }
    throw InputError(place, "there is no table of the kind " + in_quotes(kind),
                     "the kinds are " + join_words(table_kinds(), "and"));
}

} // namespace gpuadvise::report
