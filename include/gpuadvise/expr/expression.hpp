#pragma once

#include "gpuadvise/core/source.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// One parser for counts, array code and revisit conditions.
///
/// `np.sum(x * 2, axis=0)` becomes the nodes
///     0 name x   1 number 2   2 binary * (0, 1)   3 number 0   4 keyword axis (3)   5 call sum (2,
///     4)
/// Children come before their parent, in Python's order of evaluation, so a consumer walks the
/// nodes from first to last and needs no recursion, however long the expression is.
namespace gpuadvise::expr {

enum class NodeKind : std::uint8_t {
    /// `number`; `integer` if it was written without a point or an exponent. In a condition, `text`
    /// is the unit that it has been multiplied by.
    number,
    imaginary, ///< `2j`
    boolean,   ///< True or False: `number` is 1 or 0
    text,      ///< a quoted string, in `text`
    none,      ///< None, np.newaxis, or a bound left out of a slice
    ellipsis,
    name,      ///< `text`, without a library prefix: np.pi is "pi", np.float32 is "float32"
    unary,     ///< `op`, one child
    binary,    ///< `op`, two children
    call,      ///< `text` without a library prefix; np.add.at is "add.at". Children: the arguments
    method,    ///< `text`; children: the receiver, then the arguments
    keyword,   ///< the argument `text`=child
    attribute, ///< child.`text`: x.T, x.shape, x.at
    subscript, ///< children: the array, then one index for each comma-separated entry
    slice,     ///< three children: start, stop, step
    tuple,     ///< (a, b) or [a, b], for which `text` is "list"; a dictionary is one of keywords
    conditional,   ///< `a if c else b`; children: a, c, b
    lambda,        ///< children: the parameters as names or keywords, then the value
    comprehension, ///< `[a for b in c if d]`; children: a, b, c, and d if there is one
    starred,       ///< *child
    invocation,    ///< a call of the first child's value: f(x)(y)
};

enum class Operator : std::uint8_t {
    none,
    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    power,
    matmul,
    negate,
    plus,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    bit_and,
    bit_or,
    invert,
    logical_and,
    logical_or,
    logical_not,
    bit_xor,
    shift_left,
    shift_right,
    is,
    in,
};

struct Node {
    NodeKind kind = NodeKind::number;
    Operator op = Operator::none;
    bool integer = false;
    double number = 0;
    std::string text;
    std::vector<std::uint32_t> children;
    std::uint32_t offset = 0; ///< of all that the node spans, within Expression::text()
    std::uint32_t length = 0;
    std::string prefix{}; ///< of a name or a call, as written: "np.linalg"
};

/// A parsed expression: immutable and cheap to copy. A default one is empty.
class Expression {
public:
    struct Tree {
        std::string text;
        std::vector<Node> nodes;
        Place place; ///< of the text in its file
    };

    Expression() = default;
    explicit Expression(std::shared_ptr<const Tree> tree) : tree_(std::move(tree)) {}

    [[nodiscard]] bool empty() const { return !tree_; }
    [[nodiscard]] std::span<const Node> nodes() const { return tree_->nodes; }
    [[nodiscard]] const Node& root() const { return tree_->nodes.back(); }
    /// The text that was parsed. The parts of one statement share the statement's text.
    [[nodiscard]] const std::string& text() const { return tree_->text; }
    [[nodiscard]] std::string_view text_of(const Node& node) const {
        return std::string_view(tree_->text).substr(node.offset, node.length);
    }
    /// Where a node stands in the file, for an error's caret.
    [[nodiscard]] Place place_of(const Node& node) const;

private:
    std::shared_ptr<const Tree> tree_;
};

enum class StatementKind : std::uint8_t {
    plain,      ///< in `a = b = ...`, `body` holds the targets after the first
    for_loop,   ///< for `targets` in `value`: `body`
    while_loop, ///< while `value`: `body`
    branch,     ///< if `value`: `body`, else: `otherwise`
    function,   ///< def `name`; `value` is a tuple of its parameters, as names or keywords
    returns,
    breaks,
    continues,
    deletes,    ///< del `targets`
    imports,    ///< `name` stands for the dotted text of `value`; "*" for all that is in it
    constant,   ///< of a module: free, and overridden by a param or an array of its name
    entry,      ///< runs the function `name`, with the arrays and params that its parameters name
    unreadable, ///< `name` says why, and `value` where
};

/// `x = ...`, `a, b = ...`, `x[1:-1] = ...`, `x += ...`, or a bare call such as `np.add.at(...)`;
/// or what `kind` says. `value` is never empty.
struct Statement {
    std::vector<Expression>
        targets; ///< each a name, or a subscript of a name; none for a bare call
    Operator update = Operator::none; ///< `add` for +=, and so on
    Expression value;
    StatementKind kind = StatementKind::plain;
    std::string name{};
    std::vector<Statement> body{};
    std::vector<Statement> otherwise{};
};

/// Each throws InputError. `place` is that of the JSON string which held the text.
Expression parse_count(std::string_view text, const Place& place);
/// Names keep their dots here: "gpu.fp64_ratio" is one name.
Expression parse_condition(std::string_view text, const Place& place);
/// The statements of one string of code: none for a comment or an import, several if it has several
/// lines.
std::vector<Statement> parse_code(std::string_view text, const Place& place);

} // namespace gpuadvise::expr
