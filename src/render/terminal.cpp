#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/render.hpp"
#include "render/layout.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace gpuadvise::report {
namespace {

constexpr std::size_t column_gap = 2;
constexpr std::size_t narrowest_column = 12;
constexpr std::size_t widest_label = 30;
constexpr std::size_t longest_bar = 60;

std::size_t width_of(const Text& text) {
    return display_width(printable(text.plain()));
}

/// One width for all the labelled lines of a document, so that they line up down the screen.
std::size_t label_column_of(const Document& document) {
    std::size_t width = 0;
    const auto widen = [&width](const std::string& label) {
        const std::size_t needed = width_of(label);
        width = needed <= widest_label ? std::max(width, needed) : width;
    };
    for (const Block& block : document.blocks) {
        if (const auto* facts = std::get_if<Facts>(&block)) {
            for (const Fact& fact : facts->items) {
                widen(fact.label);
            }
        } else if (const auto* bar = std::get_if<Bar>(&block)) {
            widen(bar->label);
        }
    }
    return width == 0 ? 0 : width + column_gap;
}

/// Natural widths, with the widest columns of words narrowed until the table fits.
std::vector<std::size_t> fitted_widths(const Table& table, std::size_t room) {
    std::vector<std::size_t> widths;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        std::size_t width = width_of(header_of(table.columns[i]));
        for (const std::vector<Cell>& row : table.rows) {
            width = std::max(width, width_of(cell_at(row, i).text));
        }
        widths.push_back(std::min(width, room));
    }
    std::size_t total =
        std::accumulate(widths.begin(), widths.end(), (widths.size() - 1) * column_gap);
    for (; total > room; --total) {
        std::size_t* widest = nullptr;
        for (std::size_t i = 0; i < widths.size(); ++i) {
            if (table.columns[i].align == Align::left &&
                widths[i] > (widest != nullptr ? *widest : narrowest_column)) {
                widest = &widths[i];
            }
        }
        if (widest == nullptr) {
            break;
        }
        --*widest;
    }
    return widths;
}

/// Lines are scarce on a screen, so what belongs together stands together.
bool needs_no_gap(const Block& above, const Block& below) {
    if (std::holds_alternative<Heading>(above)) {
        return !std::holds_alternative<Heading>(below);
    }
    if (std::holds_alternative<Facts>(above)) {
        return std::holds_alternative<Bar>(below);
    }
    return is_labelled(below) && (is_labelled(above) || std::holds_alternative<List>(above));
}

class TextWriter {
public:
    TextWriter(const Terminal& terminal, std::size_t label_column)
        : terminal_(terminal), label_column_(label_column) {}

    std::string operator()(const Heading& heading) const {
        std::string out;
        for (const Text& line : wrap(heading.text, terminal_.width)) {
            out += painted(line, "1") + '\n';
        }
        return out;
    }

    std::string operator()(const Paragraph& paragraph) const {
        return paragraph.text.empty() ? "" : hanging("", 0, {paragraph.text});
    }

    std::string operator()(const List& list) const {
        const std::size_t indent = list.numbered ? std::to_string(list.items.size()).size() + 2 : 2;
        std::string out;
        for (std::size_t i = 0; i < list.items.size(); ++i) {
            const std::string mark = list.numbered ? std::to_string(i + 1) + "." : "-";
            out += hanging(mark, indent, {list.items[i]});
        }
        return out;
    }

    std::string operator()(const Facts& facts) const {
        std::string out;
        for (const Fact& fact : facts.items) {
            out += hanging(strong(fact.label), label_column_, fact.lines);
        }
        return out;
    }

    std::string operator()(const Table& table) const {
        if (table.columns.empty()) {
            return {};
        }
        const std::vector<std::size_t> widths = fitted_widths(table, terminal_.width);
        std::vector<Cell> header;
        header.reserve(table.columns.size());
        for (const Column& column : table.columns) {
            header.emplace_back(strong(header_of(column)));
        }
        std::string out = table_row(table, header, widths);
        for (const std::vector<Cell>& row : table.rows) {
            out += table_row(table, row, widths);
        }
        return out;
    }

    std::string operator()(const Bar& bar) const {
        constexpr std::array<std::string_view, colour_count> colours{"34", "33", "35", "31",
                                                                     "32", "36", "93", "90"};
        const std::size_t room = room_after(label_column_);
        const std::string indent(label_column_, ' ');
        std::string drawn;
        std::string legend;
        std::size_t used = 0;
        std::vector<Share> shares = shares_of(bar, std::min(room, longest_bar));
        std::stable_partition(shares.begin(), shares.end(),
                              [](const Share& share) { return share.cells > 0; });
        for (const Share& share : shares) {
            const std::string_view colour =
                colours.at(static_cast<std::size_t>(share.colour) % colours.size());
            const std::string words = (share.glyph.empty() ? "" : " ") + printable(share.legend);
            const std::size_t needed = display_width(share.glyph) + display_width(words);
            const bool fits = used > 0 && used + column_gap + needed <= room;
            legend += fits ? std::string(column_gap, ' ') : "\n" + indent;
            legend += styled(std::string(share.glyph), colour) +
                      styled(words, share.cells > 0 ? "" : "2");
            used = fits ? used + column_gap + needed : needed;
            drawn += styled(repeated(share.glyph, share.cells), colour);
        }
        return drawn.empty() ? "" : lead(strong(bar.label), label_column_) + drawn + legend + '\n';
    }

    std::string operator()(const Preformatted& block) const {
        return with_final_line_feed(printable_lines(block.text));
    }
    std::string operator()(const Picture& /*picture*/) const { return {}; }
    std::string operator()(const Comment& /*comment*/) const { return {}; }

private:
    [[nodiscard]] std::size_t room_after(std::size_t indent) const {
        return std::max(terminal_.width, indent + narrowest_column) - indent;
    }

    [[nodiscard]] std::string styled(const std::string& text, std::string_view style) const {
        if (!terminal_.colour || style.empty() || text.empty()) {
            return text;
        }
        return "\x1b[" + std::string(style) + "m" + text + "\x1b[0m";
    }

    [[nodiscard]] std::string painted(const Text& text, std::string_view base = {}) const {
        // By Tone.
        constexpr std::array<std::string_view, 7> styles{"", "1", "2", "36", "32", "33", "31"};
        std::string out;
        for (const Span& span : text.spans) {
            const std::string_view own = styles.at(static_cast<std::size_t>(span.tone));
            const std::string joint = base.empty() || own.empty() ? "" : ";";
            out += styled(printable(span.text), std::string(base) + joint + std::string(own));
        }
        return out;
    }

    /// A label, filled up to `indent`; one that is too long takes a line of its own.
    [[nodiscard]] std::string lead(const Text& label, std::size_t indent) const {
        const std::size_t used = width_of(label);
        if (used > 0 && used >= indent) {
            return painted(label) + '\n' + std::string(indent, ' ');
        }
        return padded(painted(label), used, indent, Align::left);
    }

    [[nodiscard]] std::string hanging(const Text& label, std::size_t indent,
                                      const std::vector<Text>& texts) const {
        std::string out;
        for (const Text& text : texts) {
            for (const Text& line : wrap(text, room_after(indent))) {
                end_line(out, lead(out.empty() ? label : Text(), indent) + painted(line));
            }
        }
        return out;
    }

    [[nodiscard]] std::string table_row(const Table& table, const std::vector<Cell>& row,
                                        const std::vector<std::size_t>& widths) const {
        std::vector<std::vector<Text>> cells;
        std::size_t height = 1;
        for (std::size_t i = 0; i < widths.size(); ++i) {
            height =
                std::max(height, cells.emplace_back(wrap(cell_at(row, i).text, widths[i])).size());
        }
        std::string out;
        for (std::size_t level = 0; level < height; ++level) {
            std::string line;
            for (std::size_t i = 0; i < widths.size(); ++i) {
                const Text piece = level < cells[i].size() ? cells[i][level] : Text();
                line += padded(painted(piece), width_of(piece), widths[i], table.columns[i].align);
                line.append(column_gap, ' ');
            }
            end_line(out, line);
        }
        return out;
    }

    static void end_line(std::string& out, const std::string& line) {
        out.append(line, 0, line.find_last_not_of(' ') + 1);
        out += '\n';
    }

    Terminal terminal_;
    std::size_t label_column_;
};

} // namespace

std::string to_text(const Document& document, const Terminal& terminal) {
    const TextWriter writer(terminal, label_column_of(document));
    std::string out;
    const Block* previous = nullptr;
    for (const Block& block : document.blocks) {
        const std::string text = std::visit(writer, block);
        if (text.empty()) {
            continue;
        }
        const bool runs_on = previous == nullptr || needs_no_gap(*previous, block);
        out += runs_on ? text : '\n' + text;
        previous = &block;
    }
    return out;
}

} // namespace gpuadvise::report
