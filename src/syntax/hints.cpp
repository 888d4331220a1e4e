#include "syntax/hints.hpp"

#include "core/quantity.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpuadvise::expr {
namespace {

struct Hint {
    std::string_view token;
    std::string_view fix;
};

constexpr std::string_view loop_hint =
    "give the body as the code, and the count as 'iterations' or as the stage's 'repeat'";
constexpr std::string_view function_hint = "give the function's body as the code";
constexpr std::string_view branch_hint = "write where(condition, a, b), or keep the usual branch";
constexpr std::string_view logic_hint = "for arrays write &, | and ~, with brackets: (a < b) & c";
constexpr std::string_view shift_hint = "multiply or divide by a power of 2";
constexpr std::string_view join_hint = "join comparisons with 'and', 'or' and 'not'";

constexpr std::array<Hint, 14> code_hints{{
    {"^", "write ** for a power"},
    {"^=", "write **= for a power"},
    {"for", loop_hint},
    {"while", loop_hint},
    {"def", function_hint},
    {"return", "assign the result to a name, and list that in 'outputs'"},
    {"if", branch_hint},
    {"else", branch_hint},
    {"and", logic_hint},
    {"or", logic_hint},
    {"not", logic_hint},
    {"&&", logic_hint},
    {"<<", shift_hint},
    {">>", shift_hint},
}};

constexpr std::array<Hint, 8> condition_hints{{
    {"=", "compare with =="},
    {"is", "compare with =="},
    {"in", "compare with ==, and join the cases with 'or'"},
    {"&&", join_hint},
    {"||", join_hint},
    {"&", join_hint},
    {"|", join_hint},
    {"!", join_hint},
}};

std::string_view hint_for(std::string_view token, std::span<const Hint> hints) {
    const auto found =
        std::find_if(hints.begin(), hints.end(), [&](const Hint& h) { return h.token == token; });
    return found == hints.end() ? std::string_view() : found->fix;
}

} // namespace

bool is_python_keyword(std::string_view word) {
    return !hint_for(word, code_hints).empty();
}

InputError unexpected_token(const Input& input, std::span<const Token> tokens, std::size_t position,
                            std::string_view expected) {
    const Token& token = tokens[position];
    const Place place = input.place_of(token.offset, token.length);
    if (token.kind == TokenKind::end) {
        return {place, fmt::format("expected {}, but the text ends here", expected)};
    }
    const std::string_view written = input.text.substr(token.offset, token.length);
    if (input.dialect == Dialect::code) {
        if (const std::string_view fix = hint_for(written, code_hints); !fix.empty()) {
            return {place, in_quotes(written) + " cannot be used in code", std::string(fix)};
        }
    }
    const bool after_number = position > 0 && tokens[position - 1].kind == TokenKind::number;
    if (after_number && token.is(",") && tokens[position + 1].kind == TokenKind::number &&
        tokens[position + 1].offset == token.end()) {
        return comma_in_number(place, in_quotes(input.text));
    }
    std::string_view fix;
    if (after_number && token.kind == TokenKind::number) {
        fix = "write thousands as 1000 or 1_000, with no space or point";
    } else if (input.dialect == Dialect::condition) {
        fix = hint_for(written, condition_hints);
    } else if (input.dialect == Dialect::count) {
        fix = "a count is arithmetic over the params, with + - * / // % and **";
    }
    return {place, fmt::format("expected {}, not {}", expected, in_quotes(written)),
            std::string(fix)};
}

} // namespace gpuadvise::expr
