#include "advice/survey.hpp"

#include "core/text.hpp"
#include "ops/rules.hpp"
#include "program/names.hpp"
#include "syntax/statements.hpp"
#include "workload/batching.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace gpuadvise::advice {
namespace {

using NameSet = std::set<std::string, std::less<>>;

bool holds_key(std::string_view outer, std::string_view inner) {
    return inner.starts_with(outer) && (inner.size() == outer.size() || inner[outer.size()] == '.');
}

bool mentions_batch(const workload::Count& count) {
    const std::vector<std::string> names = names_in(count);
    return std::ranges::find(names, "batch") != names.end();
}

bool is_among(const ops::Row* row, const ops::Family& family) {
    return std::ranges::any_of(family.rows, [&](const ops::Row& own) { return &own == row; });
}

/// The arguments of a call that give the shape of a new array: `n` in `normal(size=n)`.
std::vector<std::uint32_t> shape_arguments(const expr::Expression& value, const expr::Node& call) {
    std::vector<ops::Value> arguments;
    for (const std::uint32_t child : call.children) {
        const expr::Node& given = value.nodes()[child];
        arguments.push_back(given.kind == expr::NodeKind::keyword
                                ? ops::Value::keyword(given.text, {})
                                : ops::Value{});
    }
    const ops::Match found = ops::match({.name = call.text, .arguments = arguments});
    if (!is_among(found.row, ops::creation_family()) &&
        !is_among(found.row, ops::random_family())) {
        return {};
    }
    // A bare name does not tell the library, whose signature may be another.
    if (!found.fault.empty()) {
        return call.children;
    }
    const bool counted = std::ranges::count(found.parameters, "num", &ops::Parameter::name) > 0;
    std::vector<std::uint32_t> sizes;
    for (const ops::Parameter& parameter : found.parameters) {
        for (const std::size_t given : parameter.given) {
            if (has_word(counted ? "num" : "shape size N M start stop", parameter.name)) {
                sizes.push_back(call.children[given]);
            }
        }
    }
    return sizes;
}

/// Names that give the shape of an array which the code makes.
void add_shape_arguments(const expr::Expression& value, std::vector<std::string>& names) {
    const auto nodes = value.nodes();
    std::vector<bool> inside(nodes.size());
    for (std::size_t index = nodes.size(); index-- > 0;) {
        const expr::Node& node = nodes[index];
        if (inside[index] && node.kind == expr::NodeKind::name) {
            names.push_back(node.text);
        }
        if (inside[index] || node.kind == expr::NodeKind::call) {
            for (const std::uint32_t child :
                 inside[index] ? node.children : shape_arguments(value, node)) {
                inside[child] = true;
            }
        }
    }
}

std::vector<std::string> names_in_sizes(const workload::Workload& workload) {
    std::vector<std::string> names;
    const auto add = [&](const std::optional<workload::Count>& count) {
        if (count) {
            std::ranges::move(names_in(*count), std::back_inserter(names));
        }
    };
    add(workload.items);
    for (const workload::Array& array : workload.arrays) {
        std::ranges::for_each(array.shape, add);
    }
    for (const workload::Stage& stage : workload.stages) {
        add(stage.flops);
        add(stage.bytes);
        expr::for_each_expression(
            stage.code, [&](const expr::Expression& value) { add_shape_arguments(value, names); });
    }
    return names;
}

/// The params that a param's own text names. The text may end in a unit, so it is not parsed.
std::vector<std::string> params_in(std::string_view text, const workload::Scope& params) {
    std::vector<std::string> found;
    for (std::size_t start = 0; start < text.size();) {
        std::size_t end = start;
        while (end < text.size() && (is_letter(text[end]) || is_digit(text[end]) ||
                                     text[end] == '_' || (text[end] & 0x80) != 0)) {
            ++end;
        }
        if (const std::string_view word = text.substr(start, end - start); params.contains(word)) {
            found.emplace_back(word);
        }
        start = end + 1;
    }
    return found;
}

bool scales_with_batch(const workload::Workload& workload, double batch_size) {
    if (batch_size == 1) {
        // A count that does not name `batch` is then the cost of one item.
        return !workload::code_ignores_batch(workload);
    }
    bool scales = std::ranges::any_of(workload.arrays, &workload::Array::batched);
    for (const workload::Stage& stage : workload.stages) {
        if (stage.each == workload::Each::job || !stage.code.empty()) {
            continue;
        }
        if (!(stage.flops && mentions_batch(*stage.flops)) &&
            !(stage.bytes && mentions_batch(*stage.bytes)) &&
            !(stage.io && mentions_batch(stage.io->bytes)) &&
            !(stage.cpu_time && mentions_batch(stage.cpu_time->low))) {
            return false;
        }
        scales = true;
    }
    return scales;
}

} // namespace

bool is_fixed(const workload::Workload& workload, std::string_view key) {
    const std::string as_param = workload.params.contains(key) ? "params." + std::string(key) : "";
    return std::ranges::any_of(workload.fixed, [&](const std::string& fixed) {
        return holds_key(fixed, key) || holds_key(key, fixed) || holds_key(fixed, as_param);
    });
}

std::vector<std::string> names_in(const workload::Count& count) {
    std::vector<std::string> names;
    if (!count.expression.empty()) {
        for (const expr::Node& node : count.expression.nodes()) {
            if (node.kind == expr::NodeKind::name) {
                names.push_back(node.text);
            }
        }
    }
    return names;
}

bool repeats_are_independent(const workload::Stage& stage) {
    if (stage.io || (stage.code.empty() && !stage.flops && !stage.bytes)) {
        return false;
    }
    const program::NameUses uses = program::names_used(stage);
    return std::ranges::all_of(uses, [](const auto& entry) {
        const program::NameUse& use = entry.second;
        return !use.written || !use.read_first || (use.accumulated && use.reads == 1);
    });
}

bool calls_linear_algebra(const workload::Stage& stage) {
    const auto is_routine = [](const expr::Node& node) {
        if (node.kind != expr::NodeKind::call && node.kind != expr::NodeKind::method) {
            return node.op == expr::Operator::matmul;
        }
        const ops::Row* row = ops::find_operation(node.text);
        return is_among(row, ops::products_family()) || is_among(row, ops::factorisations_family());
    };
    bool found = false;
    expr::for_each_expression(stage.code, [&](const expr::Expression& expression) {
        found = found || std::ranges::any_of(expression.nodes(), is_routine);
    });
    return found;
}

bool batch_is_free(const workload::Workload& workload, double batch_size) {
    const auto fixed = [&](const std::string& name) { return is_fixed(workload, name); };
    return workload.items && scales_with_batch(workload, batch_size) &&
           !(workload.batch_size && std::ranges::any_of(names_in(workload.batch_size->gpu), fixed));
}

std::vector<std::string> size_params(const workload::Workload& workload) {
    std::map<std::string_view, std::string_view> texts;
    if (const json::Value* params = workload.document->find("params")) {
        for (const json::Member& member : params->members) {
            texts[member.key] = member.value.string;
        }
    }
    std::vector<std::string> open = names_in_sizes(workload);
    std::vector<std::string> roots;
    NameSet seen;
    while (!open.empty()) {
        const std::string name = std::move(open.back());
        open.pop_back();
        const auto param = workload.params.find(name);
        if (param == workload.params.end() || !seen.insert(name).second) {
            continue;
        }
        const std::vector<std::string> sources = params_in(texts[param->first], workload.params);
        open.insert(open.end(), sources.begin(), sources.end());
        if (sources.empty() && param->second >= 1 && param->second == std::floor(param->second)) {
            roots.push_back(name);
        }
    }
    std::ranges::sort(roots, {}, [&](const std::string& name) {
        return std::pair<double, std::string_view>(-workload.params.at(name), name);
    });
    return roots;
}

} // namespace gpuadvise::advice
