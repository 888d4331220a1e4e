#include "gpuadvise/advice/condition.hpp"

#include "core/text.hpp"
#include "decision/condition_names.hpp"
#include "decision/condition_units.hpp"
#include "syntax/arithmetic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace gpuadvise::advice {
namespace {

using expr::Node;
using expr::NodeKind;
using expr::Operator;

enum class TermType : std::uint8_t { number, truth, text };

bool is_comparison(Operator op) {
    return op >= Operator::less && op <= Operator::not_equal;
}

bool is_logical(Operator op) {
    return op >= Operator::logical_and;
}

/// Values that differ only by rounding are equal, so 0.1 + 0.2 <= 0.3 holds.
bool comparison_holds(Operator op, double left, double right) {
    constexpr double rounding = 1e-14;
    const bool same =
        left == right || // a payback that never comes is infinite
        std::abs(left - right) <= rounding * std::min(std::abs(left), std::abs(right));
    switch (op) {
    case Operator::less:
        return !same && left < right;
    case Operator::less_equal:
        return same || left < right;
    case Operator::greater:
        return !same && left > right;
    case Operator::greater_equal:
        return same || left > right;
    default:
        return same == (op == Operator::equal);
    }
}

/// Two passes over the nodes: the first checks all of them, and the second computes those that are
/// reached, so that `n > 0 and 1 / n < 2` never divides by zero.
class ConditionTest {
public:
    ConditionTest(const expr::Expression& condition, const ConditionNames& names)
        : condition_(&condition), names_(&names), nodes_(condition.nodes()),
          types_(nodes_.size(), TermType::number), values_(nodes_.size(), 1),
          decides_(nodes_.size()) {}

    ConditionOutcome run() {
        for (std::size_t at = 0; at < nodes_.size(); ++at) {
            check(at);
        }
        require(nodes_.size() - 1, TermType::truth);
        for (std::size_t at = 0; at < nodes_.size(); ++at) {
            compute(at);
            while (decides_[at] != 0 &&
                   (values_[at] != 0) == (nodes_[decides_[at]].op == Operator::logical_or)) {
                values_[decides_[at]] = values_[at];
                at = decides_[at];
            }
        }
        outcome_.met = values_.back() != 0;
        return std::move(outcome_);
    }

private:
    [[nodiscard]] std::string quoted(std::size_t at) const {
        const Node& node = nodes_[at];
        return in_quotes(node.kind == NodeKind::text ? node.text : condition_->text_of(node));
    }

    [[nodiscard]] const char* type_name(std::size_t at) const {
        return types_[at] == TermType::number ? "a number"
               : types_[at] == TermType::text ? "text"
                                              : "true or false";
    }

    void require(std::size_t at, TermType type) const {
        if (types_[at] == type) {
            return;
        }
        const bool truth = type == TermType::truth;
        throw InputError(condition_->place_of(nodes_[at]),
                         fmt::format("{} is {}, where {} is needed", quoted(at), type_name(at),
                                     truth ? "a condition" : "a number"),
                         truth ? "compare it with something, as in speedup.low >= 2"
                               : "text, true and false can only be compared with == and !=");
    }

    void check_name(std::size_t at) {
        const Node& node = nodes_[at];
        auto found = named_.find(node.text);
        if (found == named_.end()) {
            found = named_.emplace(node.text, names_->find(node.text, condition_->place_of(node)))
                        .first;
            outcome_.readings.push_back(found->second.reading());
        }
        const ConditionName& name = found->second;
        const bool flag = name.type == ConditionName::Type::flag;
        types_[at] = name.is_text() ? TermType::text : flag ? TermType::truth : TermType::number;
    }

    [[nodiscard]] bool same_text(const Node& comparison) const {
        const Node* left = &nodes_[comparison.children[0]];
        const Node* right = &nodes_[comparison.children[1]];
        if (left->kind == NodeKind::text) {
            std::swap(left, right);
        }
        if (left->kind == NodeKind::text) {
            throw InputError(condition_->place_of(comparison),
                             "both sides are in quotes, so this never changes",
                             "write the name without them, as in verdict == 'gpu'");
        }
        const std::string& other =
            right->kind == NodeKind::text ? right->text : named_.at(right->text).text;
        return names_->spells(named_.at(left->text), other, condition_->place_of(*right));
    }

    void check_comparison(std::size_t at) {
        const Node& node = nodes_[at];
        const std::size_t left = node.children[0];
        const std::size_t right = node.children[1];
        if (types_[left] != types_[right]) {
            throw InputError(condition_->place_of(node),
                             fmt::format("{} is {} and {} is {}, so they cannot be compared",
                                         quoted(left), type_name(left), quoted(right),
                                         type_name(right)),
                             "put keywords in quotes, and write numbers, true and false without: "
                             "verdict == 'gpu', gpu.memory >= 24 GiB");
        }
        for (const auto& [name, number] : {std::pair(left, right), std::pair(right, left)}) {
            if (nodes_[name].kind == NodeKind::name && nodes_[number].kind == NodeKind::number) {
                check_unit(named_.at(nodes_[name].text), nodes_[number],
                           condition_->place_of(nodes_[number]));
            }
        }
        if (node.op != Operator::equal && node.op != Operator::not_equal) {
            require(left, TermType::number);
        }
        if (types_[left] == TermType::text) {
            values_[at] = same_text(node) == (node.op == Operator::equal) ? 1 : 0;
        }
    }

    void check(std::size_t at) {
        const Node& node = nodes_[at];
        if (node.kind == NodeKind::name) {
            check_name(at);
        } else if (node.kind == NodeKind::text) {
            types_[at] = TermType::text;
        } else if (is_comparison(node.op)) {
            check_comparison(at);
            types_[at] = TermType::truth;
        } else {
            const bool logical = is_logical(node.op) || node.kind == NodeKind::boolean;
            types_[at] = logical ? TermType::truth : TermType::number;
            for (const std::size_t child : node.children) {
                require(child, types_[at]);
            }
        }
        if (node.kind == NodeKind::call) {
            // Every number is still 1, so only a wrong name or a wrong call can fail.
            expr::calculate(*condition_, node, values_);
        } else if (node.kind == NodeKind::binary && is_logical(node.op)) {
            decides_[node.children[0]] = at;
        }
    }

    void compute(std::size_t at) {
        const Node& node = nodes_[at];
        if (node.kind == NodeKind::name) {
            values_[at] = named_.at(node.text).number;
        } else if (node.op == Operator::logical_not) {
            values_[at] = 1 - values_[node.children[0]];
        } else if (is_logical(node.op)) {
            values_[at] = values_[node.children[1]];
        } else if (!is_comparison(node.op)) {
            values_[at] = expr::calculate(*condition_, node, values_);
        } else if (types_[node.children[0]] != TermType::text) {
            values_[at] =
                comparison_holds(node.op, values_[node.children[0]], values_[node.children[1]]) ? 1
                                                                                                : 0;
        }
    }

    const expr::Expression* condition_;
    const ConditionNames* names_;
    std::span<const Node> nodes_;
    std::vector<TermType> types_;
    std::vector<double> values_;
    std::vector<std::size_t> decides_; ///< the `and` or `or` whose left side a node is, or 0
    std::map<std::string, ConditionName> named_;
    ConditionOutcome outcome_;
};

} // namespace

ConditionOutcome test_condition(const expr::Expression& condition,
                                const workload::Workload& workload, const study::Result& result,
                                const profiles::Catalog& catalog) {
    const ConditionNames names(workload, result, catalog);
    return ConditionTest(condition, names).run();
}

} // namespace gpuadvise::advice
