#include "syntax/statements.hpp"

#include "core/text.hpp"
#include "syntax/lines.hpp"
#include "syntax/parser.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::expr {
namespace {

using Statements = std::vector<Statement>;
using Tokens = std::span<const Token>;

constexpr std::size_t block_limit = 100; ///< as in Python; each `elif` counts

/// The position of the first token that passes the test outside all brackets, or of the end.
template <typename Test> std::size_t find_outside(Tokens tokens, const Test& test) {
    int depth = 0;
    std::size_t at = 0;
    for (; at + 1 < tokens.size() && (depth > 0 || !test(tokens[at])); ++at) {
        depth += (tokens[at].opens() ? 1 : 0) - (tokens[at].closes() ? 1 : 0);
    }
    return at;
}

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
                attempt(into, [&] { parse_line(*input_, tokens, into); });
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
            into.push_back(parse_head(*input_, tokens));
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
