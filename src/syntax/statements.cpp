#include "syntax/statements.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"
#include "syntax/parser.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::expr {
namespace {

using Statements = std::vector<Statement>;
using Tokens = std::span<const Token>;

constexpr std::size_t block_limit = 100; ///< as in Python; each `elif` counts

/// `=`, `+=` and their kin, but no comparison.
bool is_assignment(const Token& token) {
    return token.kind == TokenKind::symbol && token.text.ends_with('=') &&
           binary_operator(token.text) == Operator::none;
}

/// The position of the first token that passes the test outside all brackets, or of the end.
template <typename Test> std::size_t find_outside(Tokens tokens, const Test& test) {
    int depth = 0;
    std::size_t at = 0;
    for (; at + 1 < tokens.size() && (depth > 0 || !test(tokens[at])); ++at) {
        depth += (tokens[at].opens() ? 1 : 0) - (tokens[at].closes() ? 1 : 0);
    }
    return at;
}

/// Reads the tokens of one statement, or of the head of a block.
class LineParser {
public:
    LineParser(const Input& input, Tokens tokens)
        : input_(&input), tokens_(tokens), parser_(input, tokens, tokens.front().offset),
          text_(input.text.substr(tokens.front().offset,
                                  tokens[tokens.size() - 2].end() - tokens.front().offset)),
          place_(input.place_of(tokens.front().offset, text_.size())) {}

    /// `for`, `while`, `if`, `elif` or `def`, up to its colon.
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

    void simple(Statements& into) {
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

    void imports(Statements& into) {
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
    Tokens tokens_;
    Parser parser_;
    std::string_view text_;
    Place place_;
};

/// Groups lines into blocks. A block is all that is indented further than its head, so pasted code
/// may start at any depth.
class BlockParser {
public:
    explicit BlockParser(const Input& input) : input_(&input), tokens_(tokenise(input)) {}

    Statements run() {
        Statements all;
        read_block(-1, 0, all);
        return all;
    }

private:
    /// Moves to the next statement, and gives its indentation: -1 at the end of the text. One that
    /// shares its line with another counts as deeper than any.
    int next_indent() {
        while (at_ < tokens_.size() && tokens_[at_].kind == TokenKind::end) {
            ++at_;
        }
        if (at_ == tokens_.size()) {
            return -1;
        }
        if (at_ > 0 && (tokens_[at_ - 1].is(";") || tokens_[at_ - 1].is(":"))) {
            return std::numeric_limits<int>::max();
        }
        const std::size_t start = at_ > 0 ? tokens_[at_ - 1].end() : 0;
        const std::string_view gap = input_->text.substr(start, tokens_[at_].offset - start);
        constexpr int tab_width = 8;
        return static_cast<int>(count_characters(gap)) +
               (tab_width - 1) * static_cast<int>(std::ranges::count(gap, '\t'));
    }

    /// The tokens from here on, with the `end` of their statement.
    [[nodiscard]] Tokens line() const {
        const Tokens rest = Tokens(tokens_).subspan(at_);
        return {rest.begin(), std::ranges::find(rest, TokenKind::end, &Token::kind) + 1};
    }

    [[nodiscard]] bool at_head(std::string_view words) const {
        return tokens_[at_].kind == TokenKind::name && has_word(words, tokens_[at_].text) &&
               !is_assignment(tokens_[at_ + 1]);
    }

    template <typename Read> static void attempt(Statements& into, const Read& read) {
        try {
            read();
        } catch (const InputError& error) {
            const Diagnostic& fault = error.diagnostics().front();
            into.push_back(
                marker(StatementKind::unreadable, fault.message, fault.fix, fault.place));
        }
    }

    void read_block(int outer, std::size_t depth, Statements& into) {
        if (depth > block_limit) {
            input_->fail(
                tokens_[at_ - 1],
                fmt::format("blocks nest deeper than the limit of {} levels", block_limit));
        }
        for (int indent = next_indent(); indent > outer; indent = next_indent()) {
            if (at_head("for while if def with try class else elif except finally async")) {
                read_compound(indent, depth, into);
            } else {
                const Tokens tokens = line();
                at_ += tokens.size();
                attempt(into, [&] { LineParser(*input_, tokens).simple(into); });
            }
        }
    }

    /// Moves past the head of a block, and reads the block.
    Statements read_body(int indent, std::size_t depth) {
        const Tokens tokens = line();
        const Token& word = tokens.front();
        at_ += find_outside(tokens, [](const Token& token) { return token.is(":"); }) + 1;
        Statements body;
        if (next_indent() <= indent) {
            attempt(body, [&] {
                input_->fail(word, in_quotes(word.text) + " has no block",
                             "indent the lines that belong to it");
            });
        }
        read_block(indent, depth + 1, body);
        return body;
    }

    void read_compound(int indent, std::size_t depth, Statements& into, bool continues = false) {
        const Tokens tokens = line();
        const Token& word = tokens.front();
        const auto follows = [&](std::string_view words) {
            return next_indent() == indent && at_head(words);
        };
        const auto inline_body = [&] {
            std::ranges::move(read_body(indent, depth), std::back_inserter(into));
        };
        if (word.is("with") || word.is("try")) {
            inline_body();
            while (word.is("try") && follows("except else finally")) {
                at_head("except") ? static_cast<void>(read_body(indent, depth)) : inline_body();
            }
            return;
        }
        attempt(into, [&] {
            if (word.is("class") || word.is("async")) {
                Parser(*input_, tokens, 0).unexpected("a statement");
            }
            if (!continues && has_word("else elif except finally", word.text)) {
                input_->fail(word, in_quotes(word.text) + " belongs to no block",
                             "indent it as far as its 'if'");
            }
            into.push_back(LineParser(*input_, tokens).head());
        });
        Statement head = std::move(into.back());
        into.pop_back();
        head.body = read_body(indent, depth);
        if (head.kind == StatementKind::unreadable && has_word("def class", word.text)) {
            // It matters only where its name is used.
            head = {.value = head.value,
                    .kind = StatementKind::function,
                    .name = std::string(tokens[1].text),
                    .body = {marker(head.kind, head.name, head.value.root().text,
                                    head.value.place_of(head.value.root()))}};
        }
        if (follows("elif") && has_word("if elif", word.text)) {
            read_compound(indent, depth + 1, head.otherwise, true);
        } else if (follows("else") && !has_word("def class", word.text)) {
            head.otherwise = read_body(indent, depth);
        }
        into.push_back(std::move(head));
    }

    const Input* input_;
    std::vector<Token> tokens_;
    std::size_t at_ = 0;
};

} // namespace

Statement marker(StatementKind kind, std::string name, std::string text, Place place) {
    // With a blank text as long as the place, the node spans all of the place.
    const auto length = static_cast<std::uint32_t>(std::min<std::size_t>(place.length, 200));
    place.length = length;
    Expression::Tree tree{std::string(length, ' '),
                          {{.kind = NodeKind::text, .text = std::move(text), .length = length}},
                          std::move(place)};
    return {.value = Expression(std::make_shared<const Expression::Tree>(std::move(tree))),
            .kind = kind,
            .name = std::move(name)};
}

std::string_view root_name(const Node& node) {
    if (node.kind != NodeKind::name && node.kind != NodeKind::call) {
        return {};
    }
    return node.prefix.empty() ? std::string_view(node.text)
                               : std::string_view(node.prefix).substr(0, node.prefix.find('.'));
}

std::size_t starred_among(const Expression& expression, const Node& tuple) {
    const auto found =
        std::ranges::find(tuple.children, NodeKind::starred,
                          [&](std::uint32_t child) { return expression.nodes()[child].kind; });
    return static_cast<std::size_t>(found - tuple.children.begin());
}

const Statement* function_named(std::span<const Statement> code, std::string_view name) {
    const auto found = std::find_if(code.rbegin(), code.rend(), [&](const Statement& statement) {
        return statement.kind == StatementKind::function && statement.name == name;
    });
    return found != code.rend() ? &*found : nullptr;
}

bool contains_code(std::string_view code, std::string_view part) {
    const auto without_spaces = [](std::string_view text) {
        std::string bare(text);
        std::erase_if(bare, [](char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; });
        return bare;
    };
    return without_spaces(code).find(without_spaces(part)) != std::string::npos;
}

std::vector<Statement> parse_statements(std::string_view text, std::span<const Piece> pieces) {
    const Input input(text, pieces, Dialect::code);
    return BlockParser(input).run();
}

void require_readable(std::span<const Statement> statements) {
    constexpr std::size_t most = 20;
    std::vector<Diagnostic> faults;
    for_each_statement(statements, [&](const Statement& statement) {
        if (statement.kind == StatementKind::unreadable && faults.size() < most) {
            const Node& where = statement.value.root();
            faults.push_back({statement.value.place_of(where), statement.name, where.text});
        }
    });
    if (!faults.empty()) {
        throw InputError(std::move(faults));
    }
}

} // namespace gpuadvise::expr
