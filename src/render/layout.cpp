#include "render/layout.hpp"

#include "core/text.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

namespace gpuadvise::report {
namespace {

struct Glyph {
    std::string_view bytes;
    std::size_t width = 0;
    Tone tone = Tone::plain;
    bool breaks = false; ///< a space at which a line may end
};

std::vector<Glyph> glyphs_of(const Text& text) {
    std::vector<Glyph> glyphs;
    char before = ' ';
    for (const Span& span : text.spans) {
        for (std::string_view rest = span.text; !rest.empty();) {
            const std::size_t bytes =
                span.tone == Tone::code ? rest.size() : first_character(rest).bytes;
            const std::string_view next = rest.substr(0, bytes);
            // A number stays with its unit.
            const bool breaks = next == " " && (!is_digit(before) || rest.size() == 1);
            glyphs.push_back({next, display_width(next), span.tone, breaks});
            before = span.tone == Tone::code ? ' ' : next.back();
            rest.remove_prefix(bytes);
        }
    }
    return glyphs;
}

/// How many glyphs go on the next line: at least one.
std::size_t line_length(std::span<const Glyph> glyphs, std::size_t width) {
    std::size_t used = 0;
    std::size_t last_break = 0;
    std::size_t last_space = 0;
    for (std::size_t i = 0; i < glyphs.size(); ++i) {
        last_break = glyphs[i].breaks ? i : last_break;
        last_space = glyphs[i].bytes == " " ? i : last_space;
        used += glyphs[i].width;
        if (used > width && i > 0) {
            const std::size_t space = last_break > 0 ? last_break : last_space;
            return space > 0 ? space : i;
        }
    }
    return glyphs.size();
}

} // namespace

std::string header_of(const Column& column) {
    return column.unit.empty() ? column.title : column.title + " (" + column.unit + ")";
}

const Cell& cell_at(const std::vector<Cell>& row, std::size_t column) {
    static const Cell empty;
    return column < row.size() ? row[column] : empty;
}

std::string repeated(std::string_view text, std::size_t times) {
    std::string whole;
    for (std::size_t i = 0; i < times; ++i) {
        whole += text;
    }
    return whole;
}

std::string padded(const std::string& shown, std::size_t used, std::size_t width, Align align) {
    const std::string gap(width - std::min(used, width), ' ');
    return align == Align::right ? gap + shown : shown + gap;
}

std::string with_final_line_feed(std::string text) {
    if (!text.empty() && text.back() != '\n') {
        text += '\n';
    }
    return text;
}

std::vector<Text> wrap(const Text& text, std::size_t width) {
    Text safe = text;
    for (Span& span : safe.spans) {
        span.text = printable(span.text);
    }
    if (display_width(safe.plain()) <= width) {
        return {safe};
    }
    const std::vector<Glyph> glyphs = glyphs_of(safe);
    std::vector<Text> lines;
    for (std::span<const Glyph> rest = glyphs; !rest.empty();) {
        const std::size_t length = line_length(rest, width);
        std::vector<Span>& spans = lines.emplace_back().spans;
        for (const Glyph& glyph : rest.first(length)) {
            if (spans.empty() || spans.back().tone != glyph.tone) {
                spans.push_back({{}, glyph.tone});
            }
            spans.back().text += glyph.bytes;
        }
        rest = rest.subspan(length);
        while (!rest.empty() && rest.front().bytes == " ") {
            rest = rest.subspan(1);
        }
    }
    return lines;
}

std::vector<Share> shares_of(const Bar& bar, std::size_t cells) {
    constexpr std::array<std::string_view, 8> glyphs{"█", "▒", "░", "▓", "#", "=", "+", "·"};
    double total = 0;
    for (const Segment& segment : bar.segments) {
        total += segment.value > 0 ? segment.value : 0;
    }
    std::vector<Share> shares;
    double reached = 0;
    std::size_t drawn = 0;
    for (const Segment& segment : bar.segments) {
        if (segment.value > 0 && std::isfinite(total)) {
            // Rounding the running sum keeps the whole bar at its length.
            reached += segment.value;
            const auto end =
                static_cast<std::size_t>(std::lround(reached / total * static_cast<double>(cells)));
            const double share = segment.value / total;
            shares.push_back({segment.name + " " + format_percent(share),
                              share,
                              segment.colour,
                              {},
                              end - drawn});
            drawn = end;
        }
    }
    // The solid glyphs go to the largest shares, as the others read less like a bar.
    std::vector<std::size_t> order(shares.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&shares](std::size_t a, std::size_t b) {
        return shares[a].share > shares[b].share;
    });
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
        Share& share = shares[order[rank]];
        share.glyph = share.cells > 0 ? glyphs.at(rank % glyphs.size()) : "";
    }
    return shares;
}

bool is_labelled(const Block& block) {
    return std::holds_alternative<Facts>(block) || std::holds_alternative<Bar>(block);
}

std::string_view web_colour_of_text_on(int colour) {
    return colour == 1 || colour >= 5 ? "#000000" : "#fefefe";
}

std::string_view web_colour(int colour) {
    constexpr std::array<std::string_view, colour_count> colours{
        "#395dea", "#fbac00", "#a7439a", "#b26000", "#007a54", "#4cb5ff", "#c7c07c", "#bababa"};
    return colours.at(static_cast<std::size_t>(colour) % colours.size());
}

} // namespace gpuadvise::report
