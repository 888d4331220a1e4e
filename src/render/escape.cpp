#include "gpuadvise/report/escape.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace gpuadvise::report {
namespace {

struct CodeRange {
    char32_t first;
    char32_t last;
};

// wcwidth follows the locale and the C library, and aligned Markdown must be the same everywhere.
// These are the blocks of Unicode's East Asian Width and Mn/Cf properties that names really use.
constexpr auto wide_codes = std::to_array<CodeRange>(
    {{0x1100, 0x115F},   {0x231A, 0x231B},   {0x23E9, 0x23EC},   {0x23F0, 0x23F0},
     {0x23F3, 0x23F3},   {0x2614, 0x2615},   {0x26A1, 0x26A1},   {0x26D4, 0x26D4},
     {0x2705, 0x2705},   {0x2728, 0x2728},   {0x274C, 0x274C},   {0x2753, 0x2755},
     {0x2757, 0x2757},   {0x2B50, 0x2B50},   {0x2E80, 0x303E},   {0x3041, 0x4DBF},
     {0x4E00, 0xA4CF},   {0xA960, 0xA97F},   {0xAC00, 0xD7A3},   {0xF900, 0xFAFF},
     {0xFE10, 0xFE19},   {0xFE30, 0xFE6F},   {0xFF01, 0xFF60},   {0xFFE0, 0xFFE6},
     {0x1F300, 0x1F64F}, {0x1F680, 0x1F6FF}, {0x1F7E0, 0x1F7F0}, {0x1F900, 0x1F9FF},
     {0x1FA70, 0x1FAFF}, {0x20000, 0x3FFFD}});

constexpr auto zero_width_codes = std::to_array<CodeRange>(
    {{0x0300, 0x036F}, {0x0483, 0x0489}, {0x0591, 0x05BD},  {0x0610, 0x061A}, {0x064B, 0x065F},
     {0x0900, 0x0902}, {0x093C, 0x093C}, {0x0941, 0x0948},  {0x094D, 0x094D}, {0x0E31, 0x0E31},
     {0x0E34, 0x0E3A}, {0x0E47, 0x0E4E}, {0x1160, 0x11FF},  {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF},
     {0x200B, 0x200F}, {0x2060, 0x2064}, {0x20D0, 0x20FF},  {0x3099, 0x309A}, {0xFE00, 0xFE0F},
     {0xFE20, 0xFE2F}, {0xFEFF, 0xFEFF}, {0xE0100, 0xE01EF}});

// Controls, separators, direction overrides, and the two code points that XML forbids.
constexpr auto harmful_codes = std::to_array<CodeRange>(
    {{0x00, 0x1F}, {0x7F, 0x9F}, {0x2028, 0x202E}, {0x2066, 0x2069}, {0xFFFE, 0xFFFF}});

bool is_among(char32_t code, std::span<const CodeRange> ranges) {
    for (const CodeRange& range : ranges) {
        if (code <= range.last) {
            return code >= range.first;
        }
    }
    return false;
}

/// Takes one character, or one broken byte, off `text` and returns its columns.
std::size_t take_columns(std::string_view& text) {
    const Character next = first_character(text);
    text.remove_prefix(std::max<std::size_t>(next.bytes, 1));
    if (is_among(next.code, zero_width_codes)) {
        return 0;
    }
    return is_among(next.code, wide_codes) ? 2 : 1;
}

std::string defused(std::string_view text, bool keep_line_feeds) {
    std::string safe;
    safe.reserve(text.size());
    while (!text.empty()) {
        const Character next = first_character(text);
        if (text.starts_with("\r\n")) {
            // The line feed stands for both.
        } else if (next.code == '\n' && keep_line_feeds) {
            safe += '\n';
        } else if (next.code == '\n' || next.code == '\r' || next.code == '\t') {
            safe += ' ';
        } else if (next.bytes == 0 || is_among(next.code, harmful_codes)) {
            safe += "\uFFFD";
        } else {
            safe += text.substr(0, next.bytes);
        }
        text.remove_prefix(std::max<std::size_t>(next.bytes, 1));
    }
    return safe;
}

bool is_alphanumeric(char c) {
    return is_letter(c) || is_digit(c);
}

} // namespace

std::string printable(std::string_view text) {
    return defused(text, false);
}

std::string printable_lines(std::string_view text) {
    return defused(text, true);
}

std::string escape_xml(std::string_view text) {
    constexpr std::string_view special = "&<>\"'";
    constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    std::string escaped;
    for (const char c : printable(text)) {
        if (const std::size_t which = special.find(c); which != std::string_view::npos) {
            escaped += entities.at(which);
        } else {
            escaped += c;
        }
    }
    return escaped;
}

// People read the source too, so what cannot start markup is left alone: batch_size, <1%, a & b.
std::string escape_markdown(std::string_view text) {
    constexpr std::string_view special = "\\`*[]|~#$";
    const std::string line = printable(text);
    const bool may_close_tag = line.find('>') != std::string::npos;
    std::string escaped;
    for (std::size_t i = 0; i < line.size(); ++i) {
        const char c = line[i];
        const char before = i > 0 ? line[i - 1] : ' ';
        const char after = line[i + 1];
        if (c == '<' && after != ' ' && (may_close_tag || !is_digit(after))) {
            escaped += "&lt;";
        } else if (c == '&' && after != ' ') {
            escaped += "&amp;";
        } else if (special.find(c) != std::string_view::npos ||
                   (c == '_' && !(is_alphanumeric(before) && is_alphanumeric(after)))) {
            escaped += {'\\', c};
        } else {
            escaped += c;
        }
    }
    return escaped;
}

std::size_t display_width(std::string_view text) {
    std::size_t width = 0;
    while (!text.empty()) {
        width += take_columns(text);
    }
    return width;
}

std::string shorten(std::string_view text, std::size_t width) {
    std::string line = printable(text);
    if (display_width(line) <= width) {
        return line;
    }
    if (width == 0) {
        return {};
    }
    std::string_view rest = line;
    std::size_t kept = 0;
    for (std::size_t used = take_columns(rest); used < width; used += take_columns(rest)) {
        kept = line.size() - rest.size();
    }
    return line.substr(0, kept) + "…";
}

} // namespace gpuadvise::report
