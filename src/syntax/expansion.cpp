#include "syntax/expansion.hpp"

#include "syntax/definitions.hpp"
#include "syntax/idioms.hpp"
#include "syntax/nodes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace gpuadvise::expr {
namespace {

/// The node that each parameter stands for.
using Bindings = std::map<std::string, std::uint32_t>;

/// A name, or a small constant such as (0, -1).
bool is_free_to_repeat(const Nodes& tree) {
    constexpr std::size_t few = 12;
    return tree.size() == 1 ||
           (tree.size() <= few && std::none_of(tree.begin(), tree.end(), [](const Node& node) {
                return is_call(node) || node.kind == NodeKind::name;
            }));
}

std::string parameter_for(const std::string& keyword) {
    if (keyword == "dim" || keyword == "axes") {
        return "axis";
    }
    if (keyword == "diagonal") {
        return "k";
    }
    return keyword == "keepdim" ? "keepdims" : keyword;
}

enum class Naming : std::uint8_t { none, plain, prefixed };

/// `written` is the text of the call.
Naming naming_of(const Definition& definition, const Node& call, std::string_view written) {
    std::string_view names = definition.names;
    if (names.find(call.text) == std::string_view::npos) {
        return Naming::none;
    }
    while (!names.empty()) {
        const std::string_view name = names.substr(0, names.find(' '));
        names.remove_prefix(std::min(name.size() + 1, names.size()));
        if (name == call.text) {
            return Naming::plain;
        }
        if (call.kind == NodeKind::method
                ? name.starts_with('.') && name.substr(1) == call.text
                : name.find('.') != std::string_view::npos &&
                      written.substr(0, written.find('(')).ends_with(name)) {
            return Naming::prefixed;
        }
    }
    return Naming::none;
}

bool is_defined(const Expression& expression, const Node& node) {
    const std::span<const Definition> all = definitions();
    return is_call(node) && std::any_of(all.begin(), all.end(), [&](const Definition& definition) {
               return naming_of(definition, node, expression.text_of(node)) != Naming::none;
           });
}

/// np.nan costs what np.inf does. Without the prefix, it is the user's own name.
bool is_library_nan(const Node& node) {
    return node.kind == NodeKind::name && node.text == "nan" && node.length > node.text.size();
}

class Expansion {
public:
    Expansion(const Place& place, std::vector<Statement>& into) : place_(&place), into_(&into) {}

    Expression expanded(const Expression& expression) {
        const std::span<const Node> given = expression.nodes();
        if (std::none_of(given.begin(), given.end(), [&](const Node& node) {
                return is_defined(expression, node) || is_library_nan(node);
            })) {
            return expression;
        }
        source_ = expression;
        nodes_.clear();
        std::vector<std::uint32_t> moved_to;
        for (Node node : given) {
            for (std::uint32_t& child : node.children) {
                child = moved_to[child];
            }
            if (is_library_nan(node)) {
                node.text = "inf";
            }
            const std::optional<std::uint32_t> body = is_call(node) ? expand(node) : std::nullopt;
            moved_to.push_back(body ? *body : add(std::move(node)));
        }
        return expression_of(subtree(nodes_, moved_to.back()));
    }

private:
    [[nodiscard]] Expression expression_of(Nodes nodes) const {
        return with_nodes(source_, std::move(nodes), *place_);
    }

    std::uint32_t add(Node node) {
        nodes_.push_back(std::move(node));
        return last_of(nodes_);
    }

    /// Adds `tree`, which errors and labels then show as `call`, and gives its root.
    std::uint32_t graft(const Nodes& tree, const Node& call, const Bindings& once = {},
                        const std::map<std::string, Nodes>& repeated = {}) {
        std::vector<std::uint32_t> moved_to;
        for (Node node : tree) {
            const bool named = node.kind == NodeKind::name;
            if (named && repeated.contains(node.text)) {
                moved_to.push_back(graft(repeated.at(node.text), call));
            } else if (named && once.contains(node.text)) {
                moved_to.push_back(once.at(node.text));
            } else {
                for (std::uint32_t& child : node.children) {
                    child = moved_to[child];
                }
                node.offset = call.offset;
                node.length = call.length;
                moved_to.push_back(add(std::move(node)));
            }
        }
        return moved_to.back();
    }

    /// Empty where the call does not fit the parameters.
    std::optional<Bindings> bind(const Definition& definition, const Node& call) {
        const Nodes signature = parse_fragment(fmt::format("f({})", definition.parameters));
        const std::vector<std::uint32_t>& parameters = signature.back().children;
        Bindings bindings;
        for (std::size_t i = 0; i < call.children.size(); ++i) {
            const Node& argument = nodes_[call.children[i]];
            const bool by_name = argument.kind == NodeKind::keyword;
            if (i >= parameters.size() ||
                !bindings
                     .emplace(by_name ? parameter_for(argument.text)
                                      : signature[parameters[i]].text,
                              by_name ? argument.children.front() : call.children[i])
                     .second) {
                return std::nullopt;
            }
        }
        for (const std::uint32_t index : parameters) {
            const Node& parameter = signature[index];
            if (!bindings.contains(parameter.text)) {
                if (parameter.kind != NodeKind::keyword) {
                    return std::nullopt;
                }
                bindings[parameter.text] =
                    graft(subtree(signature, parameter.children.front()), call);
            }
        }
        return bindings.size() == parameters.size() ? std::optional(bindings) : std::nullopt;
    }

    /// Assigns `tree` to a name, and gives that.
    Nodes named(Nodes tree, const Node& call) {
        constexpr std::size_t most_names = 64; // each statement holds a copy of the text
        if (++names_ > most_names) {
            throw InputError(source_.place_of(call), "this statement is too long",
                             "split it into several");
        }
        Nodes name{{.kind = NodeKind::name,
                    .text = fmt::format("argument_{}_", names_),
                    .offset = call.offset,
                    .length = call.length}};
        into_->push_back({{expression_of(name)}, Operator::none, expression_of(std::move(tree))});
        return name;
    }

    std::uint32_t substitute(const Nodes& body, const Bindings& bindings, const Node& call) {
        std::map<std::string, Nodes> repeated;
        for (const auto& binding : bindings) {
            if (std::count_if(body.begin(), body.end(), [&](const Node& node) {
                    return node.kind == NodeKind::name && node.text == binding.first;
                }) > 1) {
                Nodes tree = subtree(nodes_, binding.second);
                repeated[binding.first] =
                    is_free_to_repeat(tree) ? std::move(tree) : named(std::move(tree), call);
            }
        }
        return graft(body, call, bindings, repeated);
    }

    std::optional<std::uint32_t> expand(const Node& call) {
        std::string forms;
        for (const Definition& definition : definitions()) {
            const Naming naming = naming_of(definition, call, source_.text_of(call));
            if (naming == Naming::none || is_indexed_update(call)) {
                continue;
            }
            if (const std::optional<Bindings> bindings = bind(definition, call)) {
                return substitute(parse_fragment(definition.body), *bindings, call);
            }
            if (naming == Naming::plain) {
                forms += fmt::format("{}{}({})", forms.empty() ? "" : " or ", call.text,
                                     definition.parameters);
            }
        }
        if (!forms.empty()) {
            throw InputError(source_.place_of(call),
                             fmt::format("{}() does not take these arguments here", call.text),
                             "write " + forms + ", or write it out in array code");
        }
        return std::nullopt;
    }

    /// JAX's x.at[i].add(v) is not add().
    [[nodiscard]] bool is_indexed_update(const Node& call) const {
        if (call.kind != NodeKind::method) {
            return false;
        }
        const Node& receiver = nodes_[call.children.front()];
        if (receiver.kind != NodeKind::subscript) {
            return false;
        }
        const Node& base = nodes_[receiver.children.front()];
        return base.kind == NodeKind::attribute && base.text == "at";
    }

    const Place* place_;
    std::vector<Statement>* into_;
    Expression source_;
    Nodes nodes_;
    std::size_t names_ = 0;
};

} // namespace

void append_expanded(Statement statement, const Place& place, std::vector<Statement>& into) {
    Expansion expansion(place, into);
    for (Statement& plain : without_idioms(std::move(statement), place)) {
        plain.value = expansion.expanded(plain.value);
        for (Expression& target : plain.targets) {
            target = expansion.expanded(target);
        }
        into.push_back(std::move(plain));
    }
}

} // namespace gpuadvise::expr
