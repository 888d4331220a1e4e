#include "emit/inputs.hpp"

#include "emit/writing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::emit {

void Inputs::limit(const Value* index, double end) {
    for (const Value* variable : variables_in({index, index != nullptr ? 1U : 0U})) {
        for (const std::string& name : sources_[variable->tensor.variable]) {
            double& known = ends_.try_emplace(name, end).first->second;
            known = std::min(known, end);
        }
    }
}

void Inputs::limit_subscript(const Value& whole, std::span<const Value> entries) {
    const ops::Shape& shape = whole.tensor.shape;
    std::size_t axis = 0;
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
        if (entry->is == Value::Is::ellipsis) {
            const auto later = std::count_if(entry + 1, entries.end(),
                                             [](const Value& one) { return !one.is_none(); });
            axis = shape.size() - static_cast<std::size_t>(later);
        } else if (!entry->is_none() && axis < shape.size()) {
            limit(&*entry, shape[axis++]);
        }
    }
}

void Inputs::limit_arguments(const Step& step) {
    const std::vector<const Value*> reads = step.reads();
    const ops::Shape& made = step.call->result.tensor.shape;
    if (has_word("bincount one_hot", step.match.row->name()) && !made.empty()) {
        limit(reads.empty() ? nullptr : reads[0], made.back());
        return;
    }
    for (const std::string_view parameter : {"index", "indices", "target"}) {
        const Value* index = step[parameter];
        const std::vector<const Value*> own = variables_in({index, index != nullptr ? 1U : 0U});
        const auto table = std::ranges::find_if(reads, [&](const Value* read) {
            return read->tensor.rank() > 0 && std::ranges::find(own, read) == own.end();
        });
        if (own.empty() || table == reads.end()) {
            continue;
        }
        const ops::Shape& shape = (*table)->tensor.shape;
        const Value* axis = step["axis"];
        const auto rank = static_cast<double>(shape.size());
        // Classes lie along the second axis. A tuple has an entry for each axis.
        const double along = axis != nullptr ? axis->number : (parameter == "target" ? 1 : 0);
        if (index->is_tuple()) {
            limit_subscript(**table, index->items);
        } else {
            limit(index, shape[static_cast<std::size_t>(
                             std::clamp(along < 0 ? along + rank : along, 0.0, rank - 1))]);
        }
    }
}

void Inputs::follow(const Flow& flow, const std::map<std::uint32_t, std::string>& names) {
    sources_.clear();
    for (const auto& [variable, name] : names) {
        sources_[variable] = written_.try_emplace(name, Names{name}).first->second;
    }
    for (const Step& step : flow.steps) {
        const Call& call = *step.call;
        const std::span<const Value> arguments = call.arguments;
        Names behind;
        for (const Value* read : step.reads()) {
            if (is_integral(read->tensor.dtype)) {
                const Names& own = sources_[read->tensor.variable];
                behind.insert(own.begin(), own.end());
            }
        }
        if (call.form == Form::subscript || call.form == Form::store) {
            limit_subscript(
                arguments[0],
                arguments.subspan(1, arguments.size() - (call.form == Form::store ? 2 : 1)));
            behind = sources_[arguments[0].tensor.variable];
        } else if (call.form == Form::output) {
            written_[std::string(call.name)] = behind;
        } else if (!arguments.empty() && arguments[0].is == Value::Is::at) {
            limit_subscript(arguments[0], arguments[0].items);
        } else if (step.match.row != nullptr && !arguments.empty()) {
            limit_arguments(step);
            const auto first = names.find(arguments[0].tensor.variable);
            if (first != names.end() && has_word("cholesky cho_factor solve solve_triangular inv",
                                                 step.match.row->name())) {
                factorised_.insert(first->second);
            }
        }
        for (const Value* result : step.results()) {
            sources_[result->tensor.variable].insert(behind.begin(), behind.end());
        }
    }
}

std::string Inputs::maker(const std::string& name, const ops::Tensor& tensor,
                          const workload::Array* declared) const {
    const ops::Shape& shape = tensor.shape;
    const std::string type = python_shape(shape) + ", " + python_string(numpy_name(tensor.dtype));
    if (tensor.nonzeros > 0) {
        return fmt::format("sparse_array({}, {}, banded={})", type,
                           literal(std::round(tensor.nonzeros)).text,
                           tensor.banded ? "True" : "False");
    }
    if (tensor.dtype == DType::boolean) {
        return fmt::format("integer_array({}, 0, 2)", type);
    }
    const auto end = ends_.find(name);
    if (is_integral(tensor.dtype) &&
        (end != ends_.end() || (declared != nullptr && declared->fill == workload::Fill::index))) {
        const double first_axis = shape.empty() ? 1 : shape[0];
        const double largest = std::exp2(8 * bytes_of(tensor.dtype) - 1);
        return fmt::format(
            "integer_array({}, 0, {})", type,
            literal(
                std::clamp(std::floor(end != ends_.end() ? end->second : first_axis), 1.0, largest))
                .text);
    }
    if (is_integral(tensor.dtype)) {
        return fmt::format("integer_array({}, 1, 100)", type);
    }
    const bool square = shape.size() > 1 && shape.back() == shape[shape.size() - 2];
    const bool spd = declared != nullptr ? declared->fill == workload::Fill::spd
                                         : square && factorised_.contains(name);
    return fmt::format("{}_array({})", spd ? "spd" : "uniform", type);
}

} // namespace gpuadvise::emit
