#include "syntax/idioms.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/dtype.hpp"
#include "gpuadvise/core/error.hpp"
#include "syntax/nodes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace gpuadvise::expr {
namespace {

bool calls(const Node& node, std::string_view functions) {
    return is_call(node) && has_word(functions, node.text);
}

/// What stands before a function's name: "np.random." or "torch.".
std::string_view prefix_of(const Expression& source, const Node& call) {
    const std::string_view written = source.text_of(call);
    const std::string_view name = written.substr(0, written.find('('));
    return call.kind == NodeKind::call ? name.substr(0, name.rfind('.') + 1) : "";
}

/// Rewrites the nodes of one expression, children first.
class PlainForm {
public:
    explicit PlainForm(const Expression& source) : source_(&source) {}

    Expression run(const Place& place) {
        const std::span<const Node> given = source_->nodes();
        if (std::none_of(given.begin(), given.end(), [](const Node& node) {
                return is_call(node) || node.kind == NodeKind::tuple;
            })) {
            return *source_;
        }
        std::vector<std::uint32_t> moved_to;
        for (Node node : given) {
            for (std::uint32_t& child : node.children) {
                child = moved_to[child];
            }
            moved_to.push_back(plain(std::move(node)));
        }
        return with_nodes(*source_, subtree(nodes_, moved_to.back()), place);
    }

private:
    std::uint32_t add(Node node) {
        nodes_.push_back(std::move(node));
        return last_of(nodes_);
    }

    /// Adds the nodes of `text`, which errors then show at the given place.
    std::uint32_t add_text(std::string_view text, std::uint32_t offset, std::uint32_t length) {
        const auto first = static_cast<std::uint32_t>(nodes_.size());
        for (Node node : parse_fragment(text)) {
            for (std::uint32_t& child : node.children) {
                child += first;
            }
            node.offset = offset;
            node.length = length;
            add(std::move(node));
        }
        return last_of(nodes_);
    }

    [[nodiscard]] bool is_number(std::uint32_t index, double value) const {
        const Node& node = nodes_[index];
        return node.kind == NodeKind::keyword
                   ? is_number(node.children.front(), value)
                   : node.kind == NodeKind::number && node.number == value;
    }

    static bool names_a_type(const Node& node) {
        return node.kind == NodeKind::attribute
                   ? node.text == "dtype"
                   : (node.kind == NodeKind::name || node.kind == NodeKind::text) &&
                         (dtype_named(node.text) || has_word("int float complex", node.text));
    }

    /// PyTorch's max, min and sort give values and indices, where NumPy's give the values.
    [[nodiscard]] bool gives_pair(const Node& node) const {
        const bool by_dim = std::ranges::any_of(node.children, [&](std::uint32_t child) {
            return nodes_[child].kind == NodeKind::keyword && nodes_[child].text == "dim";
        });
        return calls(node, "max min sort") && (by_dim || prefix_of(*source_, node) == "torch.");
    }

    std::uint32_t part_of_pair(std::uint32_t call, bool indices) {
        picked_.insert(call);
        nodes_[call].text.insert(0, indices ? "arg" : "");
        return call;
    }

    std::uint32_t plain(Node node) {
        if (is_call(node)) {
            return plain_call(std::move(node));
        }
        if (node.kind == NodeKind::subscript) {
            return plain_subscript(std::move(node));
        }
        if (node.kind == NodeKind::attribute) {
            const std::uint32_t owner = node.children.front();
            if ((calls(nodes_[owner], "max min sort") && has_word("values indices", node.text)) ||
                (calls(nodes_[owner], "lstsq") && node.text == "solution")) {
                return part_of_pair(owner, node.text == "indices");
            }
        }
        return add(std::move(node));
    }

    std::uint32_t plain_subscript(Node node) {
        const std::uint32_t base = node.children.front();
        if (node.children.size() == 2 && !picked_.contains(base)) {
            const bool first = is_number(node.children.back(), 0);
            const bool second = is_number(node.children.back(), 1);
            if ((first && calls(nodes_[base], "lstsq")) ||
                ((first || second) && gives_pair(nodes_[base]))) {
                return part_of_pair(base, second);
            }
        }
        // x[:, [0, 2]] gathers as many columns as x[:, arange(2)] does.
        for (std::uint32_t& index : std::span(node.children).subspan(1)) {
            const Node list = nodes_[index];
            if (list.kind == NodeKind::tuple && source_->text_of(list).starts_with('[') &&
                !list.children.empty()) {
                index = add_text(fmt::format("arange({})", list.children.size()), list.offset,
                                 list.length);
            }
        }
        return add(std::move(node));
    }

    std::uint32_t plain_call(Node call) {
        std::vector<std::uint32_t>& arguments = call.children;
        std::erase_if(arguments, [&](std::uint32_t child) {
            return nodes_[child].kind == NodeKind::keyword &&
                   has_word("device requires_grad non_blocking", nodes_[child].text) &&
                   call.text != "to";
        });
        if (arguments.empty()) {
            return add(std::move(call));
        }
        const Node last = nodes_[arguments.back()];
        const std::string_view prefix = prefix_of(*source_, call);
        if (call.text == "float" && last.kind == NodeKind::text &&
            has_word("inf -inf nan", last.text)) {
            return add_text(last.text == "-inf" ? "-inf" : "inf", call.offset, call.length);
        }
        if (arguments.size() > 1 && names_a_type(last) &&
            has_word("zeros ones empty full zeros_like ones_like empty_like identity", call.text)) {
            arguments.back() = add({.kind = NodeKind::keyword,
                                    .text = "dtype",
                                    .children = {arguments.back()},
                                    .offset = last.offset,
                                    .length = last.length});
        } else if (call.text == "norm" && (call.kind == NodeKind::method || prefix == "torch.") &&
                   arguments.size() == 2 && is_number(arguments.back(), 2) &&
                   (last.text.empty() || last.text == "p")) {
            arguments.pop_back(); // of the elements, where linalg.norm(A, 2) is a singular value
        } else if (has_word("normal uniform", call.text) && arguments.size() == 2 &&
                   (prefix.ends_with("random.") || prefix == "rng.") &&
                   last.kind == NodeKind::number &&
                   nodes_[arguments.front()].kind == NodeKind::number) {
            throw InputError(
                source_->place_of(call),
                "in NumPy this draws one number, and here it would make a matrix",
                fmt::format("add size=..., or for a matrix write {}(rows, columns)", call.text));
        }
        return add(std::move(call));
    }

    const Expression* source_;
    Nodes nodes_;
    std::set<std::uint32_t> picked_; ///< calls whose result has been chosen already
};

Nodes nodes_of(const Expression& expression) {
    return {expression.nodes().begin(), expression.nodes().end()};
}

/// Turns a bare `x.f_(...)`, or a chain of them, into the update or assignment that it stands for.
void rewrite_in_place_methods(Statement& statement, const Place& place) {
    const Expression source = statement.value;
    Nodes nodes = nodes_of(source);
    std::uint32_t receiver = last_of(nodes);
    while (nodes[receiver].kind == NodeKind::method && nodes[receiver].text.ends_with('_')) {
        nodes[receiver].text.pop_back();
        receiver = nodes[receiver].children.front();
    }
    if (receiver != 0 || nodes.size() == 1 || nodes.front().kind != NodeKind::name) {
        return;
    }
    statement.targets.push_back(with_nodes(source, {nodes.front()}, place));
    const std::map<std::string_view, Operator> updates{{"add", Operator::add},
                                                       {"sub", Operator::subtract},
                                                       {"mul", Operator::multiply},
                                                       {"div", Operator::divide}};
    const std::vector<std::uint32_t> arguments = nodes.back().children;
    const auto update = updates.find(nodes.back().text);
    if (update != updates.end() && arguments.size() == 2 && arguments.front() == 0 &&
        nodes[arguments.back()].kind != NodeKind::keyword) {
        statement.update = update->second;
        nodes = subtree(nodes, arguments.back());
    }
    statement.value = with_nodes(source, std::move(nodes), place);
}

/// Seeds and keys cost nothing, and the functions that take a key ignore it.
bool handles_seeds(const Expression& value) {
    const Node& call = value.root();
    return call.kind == NodeKind::call && (has_word("PRNGKey manual_seed default_rng", call.text) ||
                                           (has_word("split key fold_in seed", call.text) &&
                                            prefix_of(value, call).ends_with("random.")));
}

} // namespace

std::vector<Statement> without_idioms(Statement statement, const Place& place) {
    if (handles_seeds(statement.value)) {
        return {};
    }
    if (statement.targets.empty() && statement.value.root().kind == NodeKind::method) {
        rewrite_in_place_methods(statement, place);
    }
    statement.value = PlainForm(statement.value).run(place);
    for (Expression& target : statement.targets) {
        target = PlainForm(target).run(place);
    }
    const Node& root = statement.value.root();
    if (statement.targets.size() == 4 && calls(root, "lstsq")) {
        statement.targets.resize(1); // the rest is what LAPACK found on the way
    }
    if (statement.targets.size() != 2 || !calls(root, "max min sort")) {
        return {std::move(statement)};
    }
    Nodes positions = nodes_of(statement.value);
    positions.back().text.insert(0, "arg");
    return {{{statement.targets[1]},
             Operator::none,
             with_nodes(statement.value, std::move(positions), place)},
            {{statement.targets[0]}, Operator::none, statement.value}};
}

} // namespace gpuadvise::expr
