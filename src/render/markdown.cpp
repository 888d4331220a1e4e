#include "core/text.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/render.hpp"
#include "render/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::report {
namespace {

constexpr std::size_t markdown_bar_cells = 30;

/// More backticks than any run inside `text`.
std::string fence_for(std::string_view text, std::size_t at_least) {
    std::size_t run = 0;
    for (const char c : text) {
        run = c == '`' ? run + 1 : 0;
        at_least = std::max(at_least, run + 1);
    }
    return repeated("`", at_least);
}

std::string code_span(std::string_view text, bool in_table) {
    std::string inner;
    for (const char c : printable(text)) {
        if (c == '|' && in_table) {
            inner += '\\';
        }
        inner += c;
    }
    const std::string fence = fence_for(inner, 1);
    const std::string_view gap = fence.size() > 1 ? " " : "";
    return fmt::format("{0}{1}{2}{1}{0}", fence, gap, inner);
}

/// Emphasis must not start or end with a space.
std::string bold_span(const std::string& escaped) {
    const std::size_t first = escaped.find_first_not_of(' ');
    if (first == std::string::npos) {
        return escaped;
    }
    const std::size_t end = escaped.find_last_not_of(' ') + 1;
    return fmt::format("{}**{}**{}", escaped.substr(0, first), escaped.substr(first, end - first),
                       escaped.substr(end));
}

std::string inline_markdown(const Text& text, bool in_table = false) {
    std::string out;
    for (const Span& span : text.spans) {
        if (span.tone == Tone::code) {
            out += code_span(span.text, in_table);
        } else if (span.tone == Tone::strong) {
            out += bold_span(escape_markdown(span.text));
        } else {
            out += escape_markdown(span.text);
        }
    }
    return out;
}

/// At the start of a line, spaces, "-", ">" or "1." would open another kind of block.
std::string opening_markdown(const Text& text) {
    std::string line(trim(inline_markdown(text)));
    const std::size_t digits = std::min(line.find_first_not_of("0123456789"), line.size());
    const std::string_view rest = std::string_view(line).substr(digits);
    const bool numbered = digits > 0 && (rest.starts_with(". ") || rest.starts_with(") ") ||
                                         rest == "." || rest == ")");
    if (numbered || line.find_first_of("-+>=") == 0) {
        line.insert(digits, 1, '\\');
    }
    return line;
}

std::string link_target(std::string_view path) {
    std::string encoded;
    for (const char c : path) {
        if (is_letter(c) || is_digit(c) || std::string_view("/._-").find(c) != std::string::npos) {
            encoded += c;
        } else {
            encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
        }
    }
    return encoded;
}

std::string labelled_item(const std::string& label) {
    return label.empty() ? "- " : "- " + bold_span(escape_markdown(label) + ":") + " ";
}

struct MarkdownWriter {
    std::string operator()(const Heading& heading) const {
        const auto level = static_cast<std::size_t>(std::clamp(heading.level, 1, 6));
        return repeated("#", level) + " " + inline_markdown(heading.text) + '\n';
    }

    std::string operator()(const Paragraph& paragraph) const {
        return with_final_line_feed(opening_markdown(paragraph.text));
    }

    std::string operator()(const List& list) const {
        std::string out;
        for (std::size_t i = 0; i < list.items.size(); ++i) {
            out += list.numbered ? fmt::format("{}. ", i + 1) : "- ";
            out += opening_markdown(list.items[i]) + '\n';
        }
        return out;
    }

    std::string operator()(const Facts& facts) const {
        std::string out;
        for (const Fact& fact : facts.items) {
            if (fact.lines.size() == 1) {
                out += labelled_item(fact.label) + opening_markdown(fact.lines.front()) + '\n';
            } else if (!fact.lines.empty()) {
                out += std::string(trim(labelled_item(fact.label))) + '\n';
                for (const Text& line : fact.lines) {
                    out += "  - " + opening_markdown(line) + '\n';
                }
            }
        }
        return out;
    }

    std::string operator()(const Table& table) const { return to_markdown(table); }

    std::string operator()(const Bar& bar) const {
        std::string drawn;
        std::string legend;
        for (const Share& share : shares_of(bar, markdown_bar_cells)) {
            drawn += repeated(share.glyph, share.cells);
            legend += legend.empty() ? " " : ", ";
            legend += share.glyph.empty() ? "" : fmt::format("`{}` ", share.glyph);
            legend += escape_markdown(share.legend);
        }
        return drawn.empty() ? ""
                             : fmt::format("{}`{}`{}\n", labelled_item(bar.label), drawn, legend);
    }

    std::string operator()(const Preformatted& block) const {
        const std::string lines = with_final_line_feed(printable_lines(block.text));
        return fmt::format("{0}{1}\n{2}{0}\n", fence_for(lines, 3),
                           block.language.empty() ? "text" : link_target(block.language), lines);
    }

    std::string operator()(const Picture& picture) const {
        if (picture.path.empty()) {
            return {};
        }
        return fmt::format("![{}]({})\n", escape_markdown(picture.description),
                           link_target(picture.path));
    }

    std::string operator()(const Comment& comment) const {
        std::string text = printable(comment.text);
        for (std::size_t at = text.find('>'); at != std::string::npos;
             at = text.find('>', at + 2)) {
            if (at > 0 && (text[at - 1] == '-' || text[at - 1] == '!')) {
                text.insert(at, 1, ' ');
            }
        }
        return "<!-- " + text + " -->\n";
    }
};

} // namespace

std::string to_markdown(const Table& table) {
    // One long cell should not stretch the source of every other row without end.
    constexpr std::size_t widest_padding = 200;
    std::vector<std::string> lines(table.columns.empty() ? 0 : table.rows.size() + 2, "|");
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        const Align align = table.columns[i].align;
        std::vector<std::string> cells{escape_markdown(header_of(table.columns[i])), "---"};
        for (const std::vector<Cell>& row : table.rows) {
            cells.push_back(inline_markdown(cell_at(row, i).text, true));
        }
        std::size_t width = 0;
        for (const std::string& cell : cells) {
            width = std::max(width, std::min(display_width(cell), widest_padding));
        }
        cells[1] = repeated("-", width - 1) + (align == Align::right ? ':' : '-');
        for (std::size_t line = 0; line < lines.size(); ++line) {
            lines[line] +=
                " " + padded(cells[line], display_width(cells[line]), width, align) + " |";
        }
    }
    std::string out;
    for (const std::string& line : lines) {
        out += line + '\n';
    }
    return out;
}

std::string to_markdown(const Document& document) {
    std::string out;
    const Block* previous = nullptr;
    for (const Block& block : document.blocks) {
        const std::string text = std::visit(MarkdownWriter{}, block);
        if (!text.empty()) {
            const bool runs_on =
                previous == nullptr || (is_labelled(*previous) && is_labelled(block));
            out += runs_on ? text : '\n' + text;
            previous = &block;
        }
    }
    return out;
}

} // namespace gpuadvise::report
