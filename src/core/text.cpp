#include "core/text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace gpuadvise {
namespace {

constexpr bool is_continuation(char c) {
    return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
}

const utf8proc_property_t& properties_of(char32_t code) {
    return *utf8proc_get_property(static_cast<utf8proc_int32_t>(code));
}

bool is_space_code(char32_t code) {
    if (code < 0x80) {
        return code == ' ' || (code >= '\t' && code <= '\r');
    }
    constexpr std::u32string_view unseen = U"\u200B\u2060\uFEFF"; // they come with pasted text
    const auto category = properties_of(code).category;
    return (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP) ||
           unseen.find(code) != std::u32string_view::npos;
}

/// Letters, marks and digits, and pictures. The full-width forms of ASCII are a slip in typing.
bool is_name_code(char32_t code) {
    if (code < 0x80) {
        const auto c = static_cast<char>(code);
        return is_letter(c) || is_digit(c) || c == '_';
    }
    const utf8proc_property_t& properties = properties_of(code);
    return code > 0xFFFF || (properties.category <= UTF8PROC_CATEGORY_NL &&
                             properties.decomp_type != UTF8PROC_DECOMP_TYPE_WIDE);
}

constexpr bool is_graphic(char c) {
    return c > ' ' && c <= '~';
}

constexpr char fold_keyword(char c) {
    return c == '-' ? '_' : to_lower(c);
}

std::size_t skip_digits(std::string_view text, std::size_t at) {
    const std::size_t start = at;
    while (at < text.size()) {
        const bool separator =
            text[at] == '_' && at > start && at + 1 < text.size() && is_digit(text[at + 1]);
        if (!is_digit(text[at]) && !separator) {
            break;
        }
        ++at;
    }
    return at;
}

} // namespace

std::string to_lower(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        c = to_lower(c);
    }
    return lower;
}

Character first_character(std::string_view text) {
    if (text.empty()) {
        return {};
    }
    const auto lead = static_cast<unsigned char>(text.front());
    if (lead < 0x80) {
        return {lead, 1};
    }
    utf8proc_int32_t code = 0;
    const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                        static_cast<utf8proc_ssize_t>(text.size()), &code);
    return bytes < 0 ? Character{}
                     : Character{static_cast<char32_t>(code), static_cast<std::size_t>(bytes)};
}

bool is_control(char32_t code) {
    if (code < 0xA0) {
        return code < ' ' || code > '~';
    }
    const auto direction = properties_of(code).bidi_class;
    return std::ranges::count(std::array{UTF8PROC_BIDI_CLASS_LRE, UTF8PROC_BIDI_CLASS_LRO,
                                         UTF8PROC_BIDI_CLASS_RLE, UTF8PROC_BIDI_CLASS_RLO,
                                         UTF8PROC_BIDI_CLASS_PDF, UTF8PROC_BIDI_CLASS_LRI,
                                         UTF8PROC_BIDI_CLASS_RLI, UTF8PROC_BIDI_CLASS_FSI,
                                         UTF8PROC_BIDI_CLASS_PDI},
                              direction) > 0;
}

std::size_t columns_of(char32_t code) {
    return code < 0x80 ? 1 : properties_of(code).charwidth;
}

std::size_t count_characters(std::string_view text) {
    return text.size() -
           static_cast<std::size_t>(std::count_if(text.begin(), text.end(), is_continuation));
}

std::size_t space_length(std::string_view text) {
    const Character first = first_character(text);
    return is_space_code(first.code) ? first.bytes : 0;
}

std::string_view trim(std::string_view text) {
    if (text.empty() || (is_graphic(text.front()) && is_graphic(text.back()))) {
        return text;
    }
    while (const std::size_t bytes = space_length(text)) {
        text.remove_prefix(bytes);
    }
    while (!text.empty()) {
        std::size_t last = text.size() - 1;
        while (last > 0 && is_continuation(text[last])) {
            --last;
        }
        if (space_length(text.substr(last)) != text.size() - last) {
            break;
        }
        text = text.substr(0, last);
    }
    return text;
}

std::size_t name_length(std::string_view text) {
    if (text.empty() || is_digit(text.front())) {
        return 0;
    }
    std::size_t at = 0;
    for (Character c = first_character(text); is_name_code(c.code);
         c = first_character(text.substr(at))) {
        at += c.bytes;
    }
    return at;
}

std::size_t number_length(std::string_view text) {
    std::size_t at = skip_digits(text, 0);
    if (at < text.size() && text[at] == '.') {
        const std::size_t end = skip_digits(text, at + 1);
        at = end == 1 ? 0 : end;
    }
    if (at > 0 && at + 1 < text.size() && to_lower(text[at]) == 'e') {
        const std::size_t digits = at + (text[at + 1] == '+' || text[at + 1] == '-' ? 2 : 1);
        const std::size_t end = skip_digits(text, digits);
        at = end > digits ? end : at;
    }
    return at;
}

bool same_keyword(std::string_view a, std::string_view b) {
    // Most comparisons are misses that the first letters settle.
    if (!a.empty() && !b.empty() && is_graphic(a.front()) && is_graphic(b.front()) &&
        fold_keyword(a.front()) != fold_keyword(b.front())) {
        return false;
    }
    a = trim(a);
    b = trim(b);
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [](char x, char y) { return fold_keyword(x) == fold_keyword(y); });
}

std::string keyword_form(std::string_view text) {
    std::string form(trim(text));
    std::transform(form.begin(), form.end(), form.begin(), fold_keyword);
    return form;
}

bool has_word(std::string_view words, std::string_view word, char separator) {
    while (!words.empty()) {
        const std::size_t end = std::min(words.find(separator), words.size());
        if (words.substr(0, end) == word) {
            return true;
        }
        words.remove_prefix(std::min(end + 1, words.size()));
    }
    return false;
}

std::string printable(std::string_view text) {
    std::string shown;
    shown.reserve(text.size());
    while (!text.empty()) {
        const Character c = first_character(text);
        if (is_space_code(c.code)) {
            shown += ' ';
        } else {
            shown += is_control(c.code) ? "\uFFFD" : text.substr(0, c.bytes);
        }
        text.remove_prefix(std::max<std::size_t>(c.bytes, 1));
    }
    return shown;
}

std::string in_quotes(std::string_view text) {
    std::size_t longest = 120;
    if (text.size() <= longest) {
        return "'" + printable(text) + "'";
    }
    while (longest > 0 && is_continuation(text[longest])) {
        --longest;
    }
    return "'" + printable(text.substr(0, longest)) + "...'";
}

std::string join_words(std::span<const std::string_view> words, std::string_view last) {
    std::string joined;
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (i > 0) {
            joined += i + 1 < words.size() ? ", " : " " + std::string(last) + " ";
        }
        joined += words[i];
    }
    return joined;
}

} // namespace gpuadvise
