#pragma once

#include "gpuadvise/expr/expression.hpp"

/// Cutting and joining trees of nodes, for the passes that rewrite array code.
namespace gpuadvise::expr {

using Nodes = std::vector<Node>;

bool is_call(const Node& node);
Nodes parse_fragment(std::string_view text);
std::uint32_t last_of(const Nodes& nodes);
/// The nodes that `root` needs, in their order and numbered afresh.
Nodes subtree(const Nodes& nodes, std::uint32_t root);
/// Other nodes over the text of `source`.
Expression with_nodes(const Expression& source, Nodes nodes, const Place& place);

} // namespace gpuadvise::expr
