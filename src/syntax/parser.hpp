#pragma once

#include "gpuadvise/expr/expression.hpp"
#include "syntax/lexer.hpp"

#include <span>

namespace gpuadvise::expr {

/// The operator of two operands with this spelling, or `none`.
Operator binary_operator(std::string_view spelling);

/// Reads expressions from tokens, with Python's precedence. Runs of operators are read in a loop,
/// so only nesting recurses, and that is limited.
class Parser {
public:
    /// The tokens finish with an `end`. Offsets of nodes count from `origin`.
    Parser(const Input& input, std::span<const Token> tokens, std::uint32_t origin);

    /// One expression. It stops before the first token that cannot continue it.
    std::vector<Node> expression();
    /// The same, where `a, b` is a tuple.
    std::vector<Node> expression_list();
    /// What stands between `for` and `in`.
    std::vector<Node> loop_targets();
    /// `(a, b: int = 2)`, as a tuple of names and keywords.
    std::vector<Node> parameter_list();

    [[nodiscard]] const Token& next() const { return tokens_[at_]; }
    bool accept(std::string_view word);
    void skip() { ++at_; }
    /// Throws unless the tokens are used up.
    void expect_end() const;
    void expect(std::string_view word);
    [[noreturn]] void unexpected(std::string_view expected) const;

private:
    using Index = std::uint32_t;
    using Children = std::vector<Index>;

    /// Adds a node that reaches from the token `first` to the last one read.
    Index add(Node node, const Token& first);
    Index whole();
    Index item();
    Index listed(Index (Parser::*read)());
    Index target();
    Index comprehension(Index element, const Token& first);
    Children parameters(std::string_view closer);
    Operator word_operator();
    Index operation(int weakest);
    Index prefixed(int weakest);
    Index postfixed();
    Index primary();
    Index number();
    double unit(std::string& spelling);
    Index named();
    Index bracketed();
    Index dictionary();
    Index index();
    Children arguments(Children before);
    void close(const Token& opening);
    void descend();

    const Input* input_;
    std::span<const Token> tokens_;
    std::uint32_t origin_;
    std::size_t at_ = 0;
    std::size_t depth_ = 0;
    std::vector<Node> nodes_;
};

} // namespace gpuadvise::expr
