#include "gpuadvise/plan/inspect.hpp"

#include "ops/operations.hpp"
#include "plan/plan.hpp"
#include "plan/programs.hpp"

#include <algorithm>

namespace gpuadvise::plan {

std::string_view canonical_operation(std::string_view name) {
    const Row* row = find_operation(name);
    return row != nullptr ? row->name() : std::string_view();
}

std::vector<std::string_view> operation_names() {
    std::vector<std::string_view> names;
    for (const Family& family : families()) {
        for (const Row& row : family.rows) {
            if (find_operation(row.name()) == &row) {
                names.push_back(row.name());
            }
        }
    }
    return names;
}

std::vector<Calls> programs_of(const workload::Workload& workload, double batch,
                               bool keeps_float_width) {
    const Symbols symbols(workload);
    const std::vector traits(workload.stages.size(),
                             profiles::Traits{.keeps_float_width = keeps_float_width});
    std::vector<KeptGraphs> lowered(workload.stages.size());
    make_plan({.workload = workload,
               .symbols = symbols,
               .traits = traits,
               .items = batch,
               .batch = batch,
               .stated_batch = {batch, batch},
               .lowered = lowered,
               .keeps_calls = true});
    std::vector<Calls> programs;
    programs.reserve(lowered.size());
    for (KeptGraphs& kept : lowered) {
        programs.push_back(std::move(kept.front().calls));
    }
    return programs;
}

std::vector<std::map<std::string, ArrayType>>
types_after_stages(const workload::Workload& workload) {
    const Symbols symbols(workload, true);
    const std::vector<profiles::Traits> traits(workload.stages.size());
    const double items = workload.items ? workload.items->whole(workload.params) : 0;
    const double batch = workload.batch_size
                             ? std::min(items, workload.batch_size->cpu.whole(workload.params))
                             : items;
    const Plan plan = make_plan({.workload = workload,
                                 .symbols = symbols,
                                 .traits = traits,
                                 .items = batch,
                                 .batch = batch,
                                 .stated_batch = {batch, batch}});

    std::map<std::string, ArrayType> types;
    const auto note = [&](std::string_view name, const Value& value) {
        types[std::string(name)] = {value.tensor.shape, value.tensor.dtype,
                                    value.tensor.nonzeros > 0, value.is_number()};
    };
    const workload::Scope scope = scope_for(workload, batch);
    for (const workload::Array& array : workload.arrays) {
        note(array.name, declared_value(array, scope));
    }
    std::vector<std::map<std::string, ArrayType>> after(workload.stages.size());
    std::vector<bool> seen(workload.stages.size());
    for (const Call& call : plan.calls) {
        if (!seen[call.stage]) {
            for (const Binding& write : call.writes) {
                note(plan.names[write.symbol], *write.value);
            }
            after[call.stage] = types;
            seen[call.stage] = true;
        }
    }
    return after;
}

} // namespace gpuadvise::plan
