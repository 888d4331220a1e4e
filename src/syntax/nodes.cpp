#include "syntax/nodes.hpp"

#include "syntax/parser.hpp"

#include <algorithm>

namespace gpuadvise::expr {

bool is_call(const Node& node) {
    return node.kind == NodeKind::call || node.kind == NodeKind::method;
}

Nodes parse_fragment(std::string_view text) {
    const Input input{text, {}, Dialect::code};
    const std::vector<Token> tokens = tokenise(input);
    return Parser(input, tokens, 0).expression();
}

std::uint32_t last_of(const Nodes& nodes) {
    return static_cast<std::uint32_t>(nodes.size() - 1);
}

Nodes subtree(const Nodes& nodes, std::uint32_t root) {
    std::vector<std::uint32_t> kept{root};
    for (std::size_t i = 0; i < kept.size(); ++i) {
        const std::vector<std::uint32_t>& children = nodes[kept[i]].children;
        kept.insert(kept.end(), children.begin(), children.end());
    }
    std::sort(kept.begin(), kept.end());
    Nodes tree;
    for (const std::uint32_t index : kept) {
        tree.push_back(nodes[index]);
        for (std::uint32_t& child : tree.back().children) {
            child = static_cast<std::uint32_t>(std::lower_bound(kept.begin(), kept.end(), child) -
                                               kept.begin());
        }
    }
    return tree;
}

Expression with_nodes(const Expression& source, Nodes nodes, const Place& place) {
    return Expression(std::make_shared<const Expression::Tree>(
        Expression::Tree{source.text(), std::move(nodes), place}));
}

} // namespace gpuadvise::expr
