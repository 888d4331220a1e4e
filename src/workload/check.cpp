#include "core/text.hpp"
#include "syntax/statements.hpp"
#include "workload/sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace gpuadvise::workload {
namespace {

/// Evaluates counts in one scope. A count with a fault is NaN, so no comparison with it holds.
class CountChecker {
public:
    CountChecker(const Scope& scope, Faults& faults)
        : scope_(&scope), faults_(&faults),
          complete_(std::none_of(scope.begin(), scope.end(),
                                 [](const auto& param) { return std::isnan(param.second); })) {}

    enum class Rule : std::uint8_t { not_negative, positive, whole };

    double check(const Count& count, Rule rule) {
        double value = std::numeric_limits<double>::quiet_NaN();
        if (complete_ || can_evaluate(count, *scope_)) {
            faults_->attempt([&] {
                if (rule == Rule::positive) {
                    value = positive_value(count, *scope_);
                } else {
                    value = rule == Rule::whole ? count.whole(*scope_) : count.value(*scope_);
                }
            });
        }
        return value;
    }

    void check(const std::optional<Count>& count, Rule rule) {
        if (count) {
            check(*count, rule);
        }
    }

    void check(const std::optional<CountRange>& range, Rule rule) {
        if (range && check(range->low, rule) > check(range->high, rule)) {
            faults_->attempt([&] { return range->value(*scope_); });
        }
    }

    void check(const Array& array) {
        double elements = 1;
        for (const Count& dimension : array.shape) {
            elements *= check(dimension, Rule::whole);
        }
        if (std::isinf(elements)) {
            faults_->add(array.place, fmt::format("the size of {} is beyond the limit of 1.8e308",
                                                  in_quotes(array.name)));
        }
        if (array.nonzeros) {
            const double nonzeros = check(*array.nonzeros, Rule::positive);
            if (array.shape.size() == 2 && nonzeros > elements) {
                faults_->add(
                    out_of_range(*array.nonzeros, nonzeros,
                                 fmt::format("at most the matrix's {} entries", elements)));
            }
        }
    }

    void check(const Stage& stage) {
        check(stage.flops, Rule::not_negative);
        check(stage.bytes, Rule::not_negative);
        check(stage.parallelism, Rule::positive);
        check(stage.kernels, Rule::positive);
        check(stage.cpu_time, Rule::positive);
        check(stage.gpu_time, Rule::positive);
        check(stage.kernel_speedup, Rule::positive);
        check(stage.repeat, Rule::whole);
        check(stage.python_time, Rule::not_negative);
        check(stage.holds, Rule::not_negative);
        for (const Count& trips : stage.loops) {
            check(trips, Rule::positive);
        }
        for (const Stated& trips : stage.trips) {
            check(trips.value, Rule::positive);
        }
        for (const Stated& share : stage.shares) {
            if (const double value = check(share.value, Rule::not_negative); value > 1) {
                faults_->add(out_of_range(share.value, value,
                                          "a share of at most 1, such as 0.2 or \"20%\""));
            }
        }
        if (stage.io) {
            check(stage.io->bytes, Rule::not_negative);
        }
    }

private:
    const Scope* scope_;
    Faults* faults_;
    bool complete_;
};
using Rule = CountChecker::Rule;

/// The counts that may use `batch`.
void check_work(const Workload& workload, const Scope& scope, Faults& faults) {
    CountChecker counts(scope, faults);
    for (const Array& array : workload.arrays) {
        counts.check(array);
    }
    for (const Stage& stage : workload.stages) {
        counts.check(stage);
    }
    counts.check(workload.sync_time, Rule::not_negative);
    counts.check(workload.cpu_time, Rule::positive);
    counts.check(workload.kernel_speedup, Rule::positive);
}

void check_counts(const Workload& workload, Faults& faults) {
    CountChecker counts(workload.params, faults);
    counts.check(workload.threads, Rule::whole);
    counts.check(workload.workers.cpu, Rule::whole);
    counts.check(workload.workers.gpu, Rule::whole);
    counts.check(workload.iterations, Rule::whole);
    if (!workload.items) {
        check_work(workload, workload.params, faults);
        return;
    }
    if (workload.params.contains("batch")) {
        faults.add(workload.items->place, "with 'items', no param may be named 'batch'",
                   "'batch' is then the batch size: move the param's value to 'batch_size'");
    }
    const double items = counts.check(*workload.items, Rule::whole);
    BySide<double> sizes{items, items};
    if (workload.batch_size) {
        sizes = {std::min(counts.check(workload.batch_size->cpu, Rule::whole), items),
                 std::min(counts.check(workload.batch_size->gpu, Rule::whole), items)};
    }
    Scope scope = workload.params;
    scope["batch"] = sizes.cpu;
    check_work(workload, scope, faults);
    if (sizes.gpu != sizes.cpu) {
        scope["batch"] = sizes.gpu;
        check_work(workload, scope, faults);
    }
}

using NameSet = std::set<std::string_view>;

NameSet check_array_names(const Workload& workload, Faults& faults) {
    NameSet names;
    for (const Array& array : workload.arrays) {
        if (!names.insert(array.name).second) {
            faults.add(array.place, "duplicate array " + in_quotes(array.name),
                       "keep one of the two");
        } else if (array.name.empty()) {
            faults.add(array.place, "an array needs a name");
        } else if (workload.params.contains(array.name) ||
                   (workload.items && array.name == "batch")) {
            faults.add(array.place, in_quotes(array.name) + " names both an array and a count",
                       workload.short_form ? "rename the param: 'jacobian' stands for the arrays "
                                             "data, theta, r and J"
                                           : "rename one of them");
        }
    }
    return names;
}

void check_declared(const Stage& stage, const std::vector<Name>& used, std::string_view verb,
                    const NameSet& arrays, Faults& faults) {
    for (const Name& name : used) {
        if (!arrays.contains(name.text)) {
            const std::string nearest =
                did_you_mean(name.text, std::vector(arrays.begin(), arrays.end()));
            faults.add(name.place,
                       fmt::format("the stage {} {} {}, which is not in 'arrays'",
                                   in_quotes(stage.name), verb, in_quotes(name.text)),
                       nearest.empty() ? "declare it there with its shape, or assign it in the "
                                         "code of an earlier stage"
                                       : nearest);
        }
    }
}

} // namespace

void check_workload(const Workload& workload, Faults& faults) {
    check_counts(workload, faults);
    NameSet arrays = check_array_names(workload, faults);
    for (const Stage& stage : workload.stages) {
        check_declared(stage, stage.reads, "reads", arrays, faults);
        check_declared(stage, stage.writes, "writes", arrays, faults);
        expr::for_each_statement(stage.code, [&](const expr::Statement& statement) {
            arrays.insert(statement.name);
            for (const expr::Expression& target : statement.targets) {
                arrays.insert(target.nodes().front().text);
            }
        });
        if (stage.gpu_time && (stage.kernel_speedup || workload.kernel_speedup)) {
            faults.add(stage.gpu_time->low.place,
                       "the stage " + in_quotes(stage.name) +
                           " has both a 'gpu_time' and a 'kernel_speedup'",
                       "keep the measured 'gpu_time', and remove the assumed 'kernel_speedup'");
        }
    }
}

} // namespace gpuadvise::workload
