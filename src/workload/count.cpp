#include "gpuadvise/workload/count.hpp"

#include "core/text.hpp"
#include "syntax/arithmetic.hpp"
#include "workload/values.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

namespace gpuadvise::workload {
namespace {

double value_of_name(const expr::Expression& expression, const expr::Node& name,
                     const Scope& scope) {
    if (const auto found = scope.find(name.text); found != scope.end()) {
        return found->second;
    }
    if (name.text == "pi") {
        return std::numbers::pi;
    }
    std::vector<std::string_view> names;
    for (const auto& entry : scope) {
        names.emplace_back(entry.first);
    }
    std::string fix = did_you_mean(name.text, names);
    if (name.text == "batch") {
        fix = "'batch' is the batch size in arrays and stages, where the file has 'items'";
    }
    throw InputError(expression.place_of(name), "unknown name " + in_quotes(name.text),
                     fix.empty() ? "add it to 'params'" : fix);
}

double value_of_expression(const expr::Expression& expression, const Scope& scope) {
    const auto nodes = expression.nodes();
    if (nodes.size() == 1 && nodes[0].kind == expr::NodeKind::name) {
        return value_of_name(expression, nodes[0], scope);
    }
    std::vector<double> values;
    values.reserve(nodes.size());
    for (const expr::Node& node : nodes) {
        values.push_back(node.kind == expr::NodeKind::name
                             ? value_of_name(expression, node, scope)
                             : expr::calculate(expression, node, values));
    }
    return values.back();
}

} // namespace

InputError in_key(const InputError& error, std::string_view key) {
    std::vector<Diagnostic> faults = error.diagnostics();
    for (Diagnostic& fault : faults) {
        fault.message = fmt::format("in {}: {}", in_quotes(key), fault.message);
    }
    return InputError(std::move(faults));
}

InputError out_of_range(const Count& count, double value, std::string_view expected) {
    const std::string found =
        count.expression.empty() ? "it" : in_quotes(trim(count.expression.text()));
    const bool like_a_range = value < 0 && !count.expression.empty() &&
                              count.expression.root().op == expr::Operator::subtract &&
                              count.expression.nodes().size() == 3 &&
                              (count.key.ends_with("time") || count.key.ends_with("speedup"));
    return {count.place,
            fmt::format("{} must be {}, but {} is {:.12g}", in_quotes(count.key), expected, found,
                        value),
            like_a_range ? R"(write a range as a list, such as ["10 ms", "20 ms"])" : ""};
}

double signed_value(const Count& count, const Scope& scope) {
    double result = count.constant;
    if (!count.expression.empty()) {
        try {
            result *= value_of_expression(count.expression, scope);
        } catch (const InputError& error) {
            throw in_key(error, count.key);
        }
    }
    if (!std::isfinite(result)) {
        throw InputError(count.place, in_quotes(count.key) +
                                          " is not finite: it is beyond the limit of 1.8e308");
    }
    return result;
}

double positive_value(const Count& count, const Scope& scope) {
    const double result = signed_value(count, scope);
    if (result <= 0) {
        throw out_of_range(count, result, "above 0");
    }
    return result;
}

double Count::value(const Scope& scope) const {
    const double result = signed_value(*this, scope);
    if (result < 0) {
        throw out_of_range(*this, result, "0 or more");
    }
    return result;
}

double Count::whole(const Scope& scope) const {
    constexpr double rounding = 2e-15; // 0.1 * 30 is whole, though not in its last bit
    const double result = signed_value(*this, scope);
    const double nearest = std::round(result);
    if (nearest < 1 || std::abs(result - nearest) > rounding * nearest) {
        Diagnostic fault =
            out_of_range(*this, result, "a whole number of at least 1").diagnostics()[0];
        if (result > 0) {
            fault.fix = expression.empty() ? "write thousands as 1500 or 1_500, with no point"
                                           : "round it with ceil(...), floor(...) or //";
        }
        throw InputError({std::move(fault)});
    }
    return nearest;
}

Interval CountRange::value(const Scope& scope) const {
    const double from = low.value(scope);
    const double to = high.value(scope);
    if (from > to) {
        throw InputError(low.place, "the range in " + in_quotes(low.key) + " runs from high to low",
                         "write it as [low, high]");
    }
    return {from, from + (to - from) / 2, to};
}

} // namespace gpuadvise::workload
