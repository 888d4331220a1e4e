#include "study/memo.hpp"

#include "study/anchor.hpp"

#include <algorithm>

namespace gpuadvise::study {
namespace {

bool same_tree(const expr::Expression& a, const expr::Expression& b) {
    return a.empty() == b.empty() && (a.empty() || &a.root() == &b.root());
}

bool same_figures(const std::vector<workload::Stated>& a, const std::vector<workload::Stated>& b) {
    return std::ranges::equal(a, b, [](const workload::Stated& x, const workload::Stated& y) {
        return x.code == y.code && x.value.constant == y.value.constant &&
               same_tree(x.value.expression, y.value.expression);
    });
}

bool same_code(const workload::Stage& a, const workload::Stage& b) {
    return a.at == b.at && same_figures(a.trips, b.trips) && same_figures(a.shares, b.shares) &&
           std::ranges::equal(a.code, b.code, same_tree, &expr::Statement::value,
                              &expr::Statement::value);
}

} // namespace

Memo::Memo(const workload::Workload& workload)
    : base_(workload), symbols_(base_), graphs_(workload.stages.size()) {
    if (!base_.as_timed && std::ranges::any_of(base_.stages, [](const workload::Stage& stage) {
            return stage.cpu_time.has_value();
        })) {
        base_.as_timed = std::make_shared<const workload::Workload>(workload); // one for all trials
    }
}

std::span<plan::KeptGraphs> Memo::graphs_for(const workload::Workload& workload,
                                             const plan::Symbols& symbols) {
    // An array's sparsity is not among the types that a kept graph is checked against.
    const auto same_entries = [](const workload::Array& a, const workload::Array& b) {
        return a.pattern == b.pattern && a.batched == b.batched &&
               a.nonzeros.has_value() == b.nonzeros.has_value() &&
               (!a.nonzeros || (a.nonzeros->constant == b.nonzeros->constant &&
                                same_tree(a.nonzeros->expression, b.nonzeros->expression)));
    };
    const bool same = workload.params == base_.params && workload.precision == base_.precision &&
                      symbols == symbols_ &&
                      std::ranges::equal(workload.stages, base_.stages, same_code) &&
                      std::ranges::equal(workload.arrays, base_.arrays, same_entries);
    return same ? std::span(graphs_) : std::span<plan::KeptGraphs>();
}

const Version* Memo::timed_version(const workload::Workload& workload,
                                   const profiles::Catalog& catalog) {
    if (workload.as_timed != base_.as_timed) {
        return nullptr;
    }
    if (!timed_) {
        timed_.emplace(
            plain_version(timed_setup_.emplace(*base_.as_timed, catalog, this), nullptr));
    }
    return &*timed_;
}

} // namespace gpuadvise::study
