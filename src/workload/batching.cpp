#include "workload/batching.hpp"

#include "syntax/statements.hpp"

#include <algorithm>

namespace gpuadvise::workload {

bool code_ignores_batch(const Workload& workload) {
    bool has_code = false;
    for (const Stage& stage : workload.stages) {
        bool names_batch = false;
        expr::for_each_expression(stage.code, [&](const expr::Expression& expression) {
            names_batch = names_batch ||
                          std::ranges::count(expression.nodes(), "batch", &expr::Node::text) > 0;
        });
        if (names_batch) {
            return false;
        }
        has_code = has_code || (!stage.code.empty() && stage.each != Each::job);
    }
    return has_code && std::none_of(workload.arrays.begin(), workload.arrays.end(),
                                    [](const Array& array) { return array.batched; });
}

} // namespace gpuadvise::workload
