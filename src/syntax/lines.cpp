#include "syntax/lines.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"
#include "syntax/parser.hpp"

#include <fmt/core.h>

#include <utility>

namespace gpuadvise::expr {
namespace {

class LineParser {
public:
    LineParser(const Input& input, std::span<const Token> tokens)
        : input_(&input), tokens_(tokens), parser_(input, tokens, tokens.front().offset),
          text_(input.text.substr(tokens.front().offset,
                                  tokens[tokens.size() - 2].end() - tokens.front().offset)),
          place_(input.place_of(tokens.front().offset, text_.size())) {}

    Statement head() {
        Statement statement;
        const Token& word = parser_.next();
        parser_.skip();
        if (word.is("for")) {
            statement.kind = StatementKind::for_loop;
            statement.targets = targets_in(parser_.loop_targets());
            parser_.expect("in");
            statement.value = made(parser_.expression_list());
        } else if (word.is("def")) {
            statement.kind = StatementKind::function;
            statement.name = name();
            statement.value = made(parser_.parameter_list());
            if (parser_.accept("-")) { // the annotation of its result
                return statement;
            }
        } else {
            statement.kind = word.is("while") ? StatementKind::while_loop : StatementKind::branch;
            statement.value = made(parser_.expression());
        }
        parser_.expect(":");
        return statement;
    }

    void simple(std::vector<Statement>& into) {
        const Token& word = tokens_.front();
        // Most of these words may also name an array.
        const bool keyword = word.kind == TokenKind::name && !is_assignment(tokens_[1]);
        if ((keyword && has_word("pass assert raise global nonlocal", word.text)) || word.is("@") ||
            (word.kind == TokenKind::text && tokens_.size() == 2)) {
            return;
        }
        if ((word.is("import") || word.is("from")) && keyword) {
            imports(into);
            return;
        }
        Statement statement;
        if (keyword && has_word("return break continue del", word.text)) {
            statement = jump();
        } else if (!assignment(statement)) {
            return;
        }
        parser_.expect_end();
        into.push_back(std::move(statement));
    }

private:
    [[nodiscard]] Expression made(std::vector<Node> nodes) const {
        return Expression(std::make_shared<const Expression::Tree>(
            Expression::Tree{std::string(text_), std::move(nodes), place_}));
    }

    std::string name() {
        if (parser_.next().kind != TokenKind::name) {
            parser_.unexpected("a name");
        }
        const std::string_view word = parser_.next().text;
        parser_.skip();
        return std::string(word);
    }

    std::string dotted_name() {
        std::string path;
        while (parser_.accept(".") || parser_.accept("...")) {
            path += ".";
        }
        if (path.empty() || !parser_.next().is("import")) {
            path += name();
        }
        while (parser_.accept(".")) {
            path += "." + name();
        }
        return path;
    }

    void imports(std::vector<Statement>& into) {
        const std::string from = parser_.accept("from") ? dotted_name() + "." : "";
        parser_.expect("import");
        parser_.accept("(");
        do {
            if (parser_.next().is(")")) {
                return;
            }
            const std::string path = parser_.accept("*") ? "*" : dotted_name();
            const std::string root = path.substr(0, path.find('.'));
            const bool renamed = parser_.accept("as");
            into.push_back(marker(StatementKind::imports, renamed ? name() : root,
                                  from + (renamed ? path : root), place_));
        } while (parser_.accept(","));
    }

    Statement jump() {
        const Token& word = parser_.next();
        parser_.skip();
        Statement statement{.value = made({{.kind = NodeKind::none, .length = word.length}})};
        if (word.is("del")) {
            statement.kind = StatementKind::deletes;
            statement.targets = targets_in(parser_.expression_list());
        } else if (word.is("return")) {
            statement.kind = StatementKind::returns;
            if (parser_.next().kind != TokenKind::end) {
                statement.value = made(parser_.expression_list());
            }
        } else {
            statement.kind = word.is("break") ? StatementKind::breaks : StatementKind::continues;
        }
        return statement;
    }

    /// False for an annotation with no value.
    bool assignment(Statement& statement) {
        std::vector<Node> nodes = parser_.expression_list();
        if (parser_.accept(":")) {
            parser_.expression();
            if (!is_assignment(parser_.next())) {
                parser_.expect_end();
                return false;
            }
        }
        while (is_assignment(parser_.next()) && statement.update == Operator::none) {
            const Token& sign = parser_.next();
            Statement& part = statement.targets.empty() ? statement : statement.body.emplace_back();
            part.targets = targets_in(std::move(nodes));
            part.value = part.targets.front();
            part.update = binary_operator(sign.text.substr(0, sign.text.size() - 1));
            const bool power = sign.is("^=") && (&sign)[1].is("2");
            if (!sign.is("=") && (part.update == Operator::none || &part != &statement || power)) {
                parser_.expect_end();
            }
            if (!sign.is("=") && part.targets.size() > 1) {
                input_->fail(sign, in_quotes(sign.text) + " updates only one name");
            }
            if (statement.body.size() > dimension_limit) {
                input_->fail(sign, too_many_targets());
            }
            parser_.skip();
            nodes = parser_.expression_list();
        }
        statement.value = made(std::move(nodes));
        return true;
    }

    static std::string too_many_targets() {
        return fmt::format("a statement assigns to more than the limit of {} names",
                           dimension_limit);
    }

    void check_target(const Expression& whole, const Node& node) const {
        if (node.kind == NodeKind::tuple && node.text != "dict") {
            bool rest = false; // one of them may take the rest
            for (const std::uint32_t child : node.children) {
                const Node& part = whole.nodes()[child];
                const bool starred = part.kind == NodeKind::starred && !std::exchange(rest, true);
                check_target(whole, starred ? whole.nodes()[part.children.front()] : part);
            }
        } else if (node.kind != NodeKind::name && node.kind != NodeKind::subscript &&
                   !(node.kind == NodeKind::attribute &&
                     has_word("shape real imag data", node.text))) {
            throw InputError(
                whole.place_of(node), "cannot assign to " + in_quotes(whole.text_of(node)),
                whole.text_of(node).starts_with("self.")
                    ? "`gpuadvise trace` runs a program with classes, and writes its workload"
                    : "assign to a name, or to a part of one: x[1:-1, 0] = ...");
        }
    }

    /// One expression for each of `a, b`, but one for all of `a, *b`.
    [[nodiscard]] std::vector<Expression> targets_in(std::vector<Node> nodes) const {
        const Expression whole = made(std::move(nodes));
        const Node& root = whole.root();
        check_target(whole, root);
        if (root.kind != NodeKind::tuple || root.children.size() < 2 ||
            starred_among(whole, root) < root.children.size()) {
            return {whole};
        }
        if (root.children.size() > dimension_limit) {
            throw InputError(whole.place_of(root), too_many_targets());
        }
        std::vector<Expression> targets;
        std::uint32_t first = 0;
        for (const std::uint32_t last : root.children) {
            std::vector<Node> part(whole.nodes().begin() + first, whole.nodes().begin() + last + 1);
            for (Node& node : part) {
                for (std::uint32_t& child : node.children) {
                    child -= first;
                }
            }
            targets.push_back(made(std::move(part)));
            first = last + 1;
        }
        return targets;
    }

    const Input* input_;
    std::span<const Token> tokens_;
    Parser parser_;
    std::string_view text_;
    Place place_;
};

} // namespace

bool is_assignment(const Token& token) {
    return token.kind == TokenKind::symbol && token.text.ends_with('=') &&
           binary_operator(token.text) == Operator::none;
}

Statement parse_head(const Input& input, std::span<const Token> tokens) {
    return LineParser(input, tokens).head();
}

void parse_line(const Input& input, std::span<const Token> tokens, std::vector<Statement>& into) {
    LineParser(input, tokens).simple(into);
}

} // namespace gpuadvise::expr
