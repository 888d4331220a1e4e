#include "gpuadvise/report/escape.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace gpuadvise::report {
namespace {

/// Controls, separators, direction overrides, and the two code points that XML forbids.
bool is_harmful(char32_t code) {
    return is_control(code) || code == 0x2028 || code == 0x2029 || code == 0xFFFE || code == 0xFFFF;
}

/// Takes one character, or one broken byte, off `text` and returns its columns.
std::size_t take_columns(std::string_view& text) {
    const Character next = first_character(text);
    text.remove_prefix(std::max<std::size_t>(next.bytes, 1));
    return next.bytes == 0 ? 1 : columns_of(next.code);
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
        } else if (next.bytes == 0 || is_harmful(next.code)) {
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
