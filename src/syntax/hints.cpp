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

constexpr std::string_view join_hint = "join comparisons with 'and', 'or' and 'not'";

constexpr std::string_view trace_hint =
    "`gpuadvise trace` runs a program of any kind, and writes its workload";

constexpr auto code_hints = std::to_array<Hint>({
    {"^", "write ** for a power"},
    {"^=", "write **= for a power"},
    {"&&", "write 'and', or for arrays &, with brackets: (a < b) & c"},
    {"||", "write 'or', or for arrays |, with brackets: (a < b) | c"},
    {"class", trace_hint},
    {"yield", trace_hint},
    {"async", trace_hint},
    {"await", trace_hint},
});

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

InputError bad_token(const Input& input, const Token& token) {
    const Place place = input.place_of(token.offset, token.length);
    if (is_digit(token.text.front())) {
        if (token.offset > 0 && input.text[token.offset - 1] == ',') {
            return comma_in_number(input.place_of(token.offset - 1, token.length + 1),
                                   in_quotes(input.text));
        }
        return {place, "the number " + in_quotes(token.text) + " starts with a zero",
                "write thousands as 1000 or 1_000, with no space or comma"};
    }
    const char32_t code = first_character(token.text).code;
    if (code == U'\'' || code == U'"') {
        return {place, "this quote is never closed",
                input.dialect == Dialect::code ? "a transpose is written .T" : ""};
    }
    std::string fix;
    if (code >= U'‘' && code <= U'„') {
        fix = "use straight quotes";
    } else if (code == U'²' || code == U'³') {
        fix = "write a power with **";
    } else if (code >= U'！' && code <= U'～') {
        fix = "it is a full-width character; retype it in ASCII";
    }
    return {place, "the character " + in_quotes(token.text) + " has no meaning here", fix};
}

} // namespace

bool is_python_keyword(std::string_view word) {
    return has_word("for while def return if else and or not class yield", word);
}

InputError unexpected_token(const Input& input, std::span<const Token> tokens, std::size_t position,
                            std::string_view expected) {
    const Token& token = tokens[position];
    if (token.kind == TokenKind::bad) {
        return bad_token(input, token);
    }
    if (token.is(",") && tokens[position + 1].kind == TokenKind::bad) {
        return bad_token(input, tokens[position + 1]);
    }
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
