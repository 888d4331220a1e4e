#include "program/lower.hpp"

#include "gpuadvise/core/error.hpp"
#include "ops/operations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>

namespace gpuadvise::program {
namespace {

using expr::Node;
using expr::NodeKind;

template <typename AnyValue, typename Visit> void each_tensor(AnyValue& value, const Visit& visit) {
    if (value.is_array()) {
        visit(value.tensor);
    }
    for (auto& item : value.items) {
        each_tensor(item, visit);
    }
}

bool same_type(const Value& a, const Value& b) {
    return a.is == b.is && a.tensor.dtype == b.tensor.dtype && a.tensor.shape == b.tensor.shape &&
           std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(), same_type);
}

std::optional<Value> builtin_named(std::string_view name, DType precision) {
    if (has_word("pi e inf", name)) {
        const double finite = name == "pi" ? std::numbers::pi : std::numbers::e;
        return Value::of(name == "inf" ? std::numeric_limits<double>::infinity() : finite,
                         DType::fp64);
    }
    std::optional<DType> dtype = dtype_named(name);
    if (name == "int" || name == "long") {
        dtype = DType::int64;
    } else if (name == "float" || name == "complex") {
        dtype = name == "float" ? precision : complex_of(precision);
    }
    return dtype ? std::optional<Value>({.is = Value::Is::dtype, .tensor = {.dtype = *dtype}})
                 : std::nullopt;
}

Value attribute_of(const Site& site, std::vector<Value> operands) {
    const std::string& name = site.node.text;
    Value& owner = operands.front();
    if (name == "real" || name == "imag") {
        return call_operation(site, name, std::move(operands));
    }
    const Tensor& tensor = owner.is_array() ? owner.tensor : site.dense(owner);
    if (name == "T") {
        site.builder.count_view();
        return Value::of(reversed_axes(tensor));
    }
    if (name == "mT") {
        return call_operation(site, "swapaxes",
                              {owner, Value::of(-1, DType::int64), Value::of(-2, DType::int64)});
    }
    if (name == "shape") {
        std::vector<Value> sizes;
        for (const double size : tensor.shape) {
            sizes.push_back(Value::of(size, DType::int64));
        }
        return Value::of(std::move(sizes));
    }
    if (name == "size") {
        return Value::of(tensor.elements(), DType::int64);
    }
    if (name != "at" && name != "dtype") {
        site.fail(fmt::format("unknown attribute '.{}'", name),
                  "arrays have .T, .shape, .size, .real, .imag and .dtype; a method needs ()");
    }
    return {.is = name == "at" ? Value::Is::at : Value::Is::dtype, .tensor = site.dense(owner)};
}

/// JAX's x.at[i].add(v) and x.at[i].set(v).
Value functional_update(const Site& site, const std::vector<Value>& operands) {
    if (operands.size() != 2 || !has_word("set add multiply min max", site.node.text)) {
        site.fail("x.at[...] needs .set(value) or .add(value)", "write x.at[i].add(v)");
    }
    return Value::of(
        assign(site, operands[0].tensor, operands[0].items, operands[1], site.node.text != "set"));
}

class Lowering {
public:
    Lowering(const workload::Stage& stage, const Environment& environment)
        : stage_(stage), environment_(environment), builder_(result_.graph, environment.batch) {}

    Lowered run() {
        for (const expr::Statement& statement : stage_.code) {
            execute(statement);
        }
        close();
        result_.batch = environment_.batch;
        result_.keeps_float_width = environment_.keeps_float_width;
        return std::move(result_);
    }

private:
    struct Local {
        Value value;
        std::uint32_t imported = nowhere;
        bool assigned = false;
    };

    Site site_of(const expr::Expression& expression, const Node& node) {
        return {builder_,
                expression,
                node,
                stage_.name,
                environment_.precision,
                environment_.keeps_float_width};
    }

    [[noreturn]] void fail_unknown_name(const Site& site) const {
        std::vector<std::string_view> known;
        for (std::uint32_t symbol = 0; symbol < environment_.symbols.size(); ++symbol) {
            if (environment_.values[symbol].is != Value::Is::none || locals_.contains(symbol)) {
                known.push_back(environment_.symbols.names()[symbol]);
            }
        }
        for (const auto& param : environment_.scope) {
            known.emplace_back(param.first);
        }
        if (site.node.text == "device" || site.node.text == "self") {
            site.fail(fmt::format("'{}' is not defined", site.node.text),
                      R"(leave it out: name each array under "arrays", and "transfer" places it)");
        }
        const std::string near = did_you_mean(site.node.text, known);
        site.fail(fmt::format("'{}' is not defined", site.node.text),
                  near.empty()
                      ? R"(add it to "params" or "arrays", or assign it in an earlier statement)"
                      : near);
    }

    Value look_up(const Site& site) {
        const std::string& name = site.node.text;
        const std::uint32_t symbol = environment_.symbols.find(name);
        if (const auto local = locals_.find(symbol); local != locals_.end()) {
            return local->second.value;
        }
        if (symbol != nowhere && environment_.values[symbol].is != Value::Is::none) {
            Local local{environment_.values[symbol]};
            result_.reads.push_back({symbol, local.value});
            each_tensor(local.value, [&](Tensor& tensor) {
                tensor.buffer = builder_.import(symbol, tensor.bytes());
                local.imported = tensor.buffer;
            });
            return locals_.emplace(symbol, std::move(local)).first->second.value;
        }
        if (const auto param = environment_.scope.find(name); param != environment_.scope.end()) {
            const bool whole = param->second == std::floor(param->second);
            return Value::of(param->second, whole ? DType::int64 : DType::fp64);
        }
        std::optional<Value> builtin = builtin_named(name, environment_.precision);
        if (!builtin) {
            fail_unknown_name(site);
        }
        return *builtin;
    }

    Value evaluate_node(const Site& site, std::vector<Value> operands) {
        const Node& node = site.node;
        switch (node.kind) {
        case NodeKind::number:
            return Value::of(node.number, node.integer ? DType::int64 : DType::fp64);
        case NodeKind::imaginary:
            return Value::of(std::nan(""), DType::complex128);
        case NodeKind::boolean:
            return Value::of(node.number, DType::boolean);
        case NodeKind::text:
            return {.is = Value::Is::text, .text = node.text};
        case NodeKind::none:
            return {};
        case NodeKind::ellipsis:
            return {.is = Value::Is::ellipsis};
        case NodeKind::name:
            return look_up(site);
        case NodeKind::keyword:
            return {.is = Value::Is::keyword, .text = node.text, .items = std::move(operands)};
        case NodeKind::slice:
            return {.is = Value::Is::slice, .items = std::move(operands)};
        case NodeKind::tuple:
            return Value::of(std::move(operands));
        case NodeKind::attribute:
            return attribute_of(site, std::move(operands));
        case NodeKind::subscript:
            return subscript(site, operands.front(), std::span(operands).subspan(1));
        case NodeKind::unary:
        case NodeKind::binary:
            return apply_operator(site, node.op, operands);
        default:
            break;
        }
        if (node.kind == NodeKind::method && operands.front().is == Value::Is::at) {
            return functional_update(site, operands);
        }
        return call_operation(site, node.text, std::move(operands));
    }

    /// The values of the root's children, so that a statement can use them in its own way.
    std::vector<Value> evaluate_operands(const expr::Expression& expression) {
        const std::span<const Node> nodes = expression.nodes();
        std::vector<Value> values(nodes.size());
        for (std::size_t index = 0;; ++index) {
            std::vector<Value> operands;
            operands.reserve(nodes[index].children.size());
            for (const std::uint32_t child : nodes[index].children) {
                operands.push_back(std::move(values[child]));
            }
            if (index + 1 == nodes.size()) {
                return operands;
            }
            values[index] = evaluate_checked(expression, nodes[index], std::move(operands));
        }
    }

    Value evaluate_checked(const expr::Expression& expression, const Node& node,
                           std::vector<Value> operands) {
        const Site site = site_of(expression, node);
        builder_.begin_call(expression.text_of(node));
        Value value = evaluate_node(site, std::move(operands));
        if (value.is_array()) {
            site.check_size(value.tensor.shape);
        }
        return value;
    }

    Value evaluate(const expr::Expression& expression) {
        return evaluate_checked(expression, expression.root(), evaluate_operands(expression));
    }

    /// Python frees an array when its last name is bound to something else.
    void release(const Value& value) {
        each_tensor(value, [&](const Tensor& tensor) {
            result_.graph.buffers[tensor.buffer].held_until =
                static_cast<std::uint32_t>(result_.graph.operations.size());
        });
    }

    void bind(const Site& site, std::string_view name, Value value) {
        const auto storable = [](const Value& item) { return item.is_array() || item.is_number(); };
        const bool flat = value.is == Value::Is::tuple &&
                          std::all_of(value.items.begin(), value.items.end(), storable);
        if (!storable(value) && !flat) {
            site.fail(fmt::format("'{}' must be given an array or a number", name),
                      "check the right side");
        }
        each_tensor(value, [](Tensor& tensor) { tensor.nameless = false; });
        Local& local = locals_[environment_.symbols.find(name)];
        release(local.value);
        local.value = std::move(value);
        local.assigned = true;
    }

    void store(const expr::Expression& target, expr::Operator update, Value value) {
        const Site site = site_of(target, target.root());
        const std::string& name = target.nodes().front().text;
        if (target.nodes().size() > 1) {
            const std::vector<Value> operands = evaluate_operands(target);
            const Value whole = look_up(site_of(target, target.nodes().front()));
            builder_.begin_call(target.text());
            Tensor updated = site.dense(whole);
            updated.buffer =
                assign(site, site.dense(operands.front()), std::span(operands).subspan(1), value,
                       update != expr::Operator::none)
                    .buffer;
            value = Value::of(std::move(updated));
        } else if (update != expr::Operator::none) {
            const std::array operands{look_up(site), std::move(value)};
            builder_.begin_call(target.text());
            value = apply_operator(site, update, operands);
            if (operands[0].is_array() && update != expr::Operator::matmul &&
                value.tensor.shape == operands[0].tensor.shape) {
                value = Value::of(builder_.write_into(operands[0].tensor));
            }
        }
        bind(site, name, std::move(value));
    }

    /// np.add.at(x, i, v)
    void add_at(const expr::Expression& call) {
        const Site site = site_of(call, call.root());
        const std::vector<Value> operands = evaluate_operands(call);
        if (operands.size() != 3 || call.nodes().front().kind != NodeKind::name ||
            call.root().children.front() != 0) {
            site.fail("add.at() takes an array's name, indices and values",
                      "write np.add.at(x, i, v)");
        }
        builder_.begin_call(call.text());
        const Value& index = operands[1];
        bind(site, call.nodes().front().text,
             Value::of(assign(site, site.dense(operands[0]),
                              index.is == Value::Is::tuple ? std::span(index.items)
                                                           : std::span(&index, 1),
                              operands[2], true)));
    }

    void execute(const expr::Statement& statement) {
        if (statement.targets.empty() && statement.value.root().text == "add.at") {
            add_at(statement.value);
            return;
        }
        Value value = evaluate(statement.value);
        if (statement.targets.size() == 1) {
            store(statement.targets.front(), statement.update, std::move(value));
        } else if (!statement.targets.empty()) {
            if (value.is != Value::Is::tuple || value.items.size() != statement.targets.size()) {
                site_of(statement.value, statement.value.root())
                    .fail(fmt::format("{} names cannot take {} result(s)", statement.targets.size(),
                                      value.is == Value::Is::tuple ? value.items.size() : 1),
                          "give one name for each result");
            }
            for (std::size_t i = 0; i < value.items.size(); ++i) {
                store(statement.targets[i], statement.update, std::move(value.items[i]));
            }
        }
    }

    void close() {
        Graph& graph = result_.graph;
        std::vector<bool> used(graph.buffers.size());
        for (auto& [symbol, local] : locals_) {
            release(local.value);
            if (!local.assigned || !environment_.symbols.outlives_stage(symbol)) {
                continue;
            }
            double bytes = 0;
            each_tensor(local.value, [&, imported = local.imported](const Tensor& tensor) {
                Buffer& buffer = graph.buffers[tensor.buffer];
                buffer.kept = true;
                buffer.replaces = imported;
                used[tensor.buffer] = true;
                const bool view_of_constant =
                    buffer.symbol != nowhere && !environment_.symbols.assigned(buffer.symbol);
                bytes += view_of_constant ? 0 : buffer.bytes;
            });
            result_.writes.push_back({symbol, std::move(local.value), bytes});
        }
        for (const Operation& operation : graph.operations) {
            for (const Access& access : operation.reads) {
                used[access.buffer] = true;
            }
            if (operation.base != nowhere) {
                used[operation.base] = true;
            }
        }
        for (Binding& read : result_.reads) {
            const std::uint32_t buffer = locals_.at(read.symbol).imported;
            const bool needed = buffer != nowhere && (used[buffer] || !read.value.is_array());
            read.bytes = needed ? bytes_in(read.value) : 0;
        }
    }

    const workload::Stage& stage_;
    const Environment& environment_;
    Lowered result_;
    Builder builder_;
    std::map<std::uint32_t, Local> locals_;
};

} // namespace

Lowered lower(const workload::Stage& stage, const Environment& environment) {
    return Lowering(stage, environment).run();
}

double bytes_in(const Value& value) {
    double bytes = 0;
    each_tensor(value, [&](const Tensor& tensor) { bytes += tensor.bytes(); });
    return bytes;
}

bool still_hold(const std::vector<Binding>& reads, const std::vector<Value>& values) {
    return std::all_of(reads.begin(), reads.end(), [&](const Binding& read) {
        return same_type(read.value, values[read.symbol]);
    });
}

} // namespace gpuadvise::program
