#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/render.hpp"
#include "render/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpuadvise::report {
namespace {

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #fff; --ink: #1f2328; --muted: #59636e; --rule: #d1d9e0;
  --well: #f3f5f7; --good: #0b57d0; --caution: #9a6700; --bad: #c4262e; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --ink: #e6edf3; --muted: #9ba5b0; --rule: #363d47; --well: #1a2029;
    --good: #6cb6ff; --caution: #e0a82e; --bad: #ff7b72; } }
body { margin: 2rem auto; padding: 0 1rem; max-width: 55rem; background: var(--page);
  color: var(--ink); font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; line-height: 1.25; }
h2 { font-size: 1.25rem; margin-top: 2rem; }
h3 { font-size: 1rem; margin-top: 1.5rem; }
code, pre { font: 0.875rem/1.35 ui-monospace, monospace; background: var(--well); border-radius: 4px; }
code { padding: 0.1em 0.3em; }
pre { padding: 0.75rem; overflow-x: auto; }
dl { display: grid; grid-template-columns: 7.5rem minmax(0, 1fr); gap: 0 1rem; margin: 0.3rem 0; }
dt { font-weight: 600; }
dd { grid-column: 2; margin: 0; }
.table { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; min-width: 100%; font-size: 0.9rem; }
th, td { padding: 0.3rem 0.6rem; border-bottom: 1px solid var(--rule); text-align: left;
  vertical-align: top; overflow-wrap: break-word; max-width: 22rem; }
th { vertical-align: bottom; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
td.number, td .good, td .caution, td .bad { white-space: nowrap; }
.bar { display: flex; height: 1.1rem; margin: 0.2rem 0; border-radius: 3px; overflow: hidden; }
.key { display: inline-block; margin-right: 1rem; }
.key i { display: inline-block; width: 0.7em; height: 0.7em; margin-right: 0.35em; }
.bar, .key { print-color-adjust: exact; }
.muted { color: var(--muted); }
.good { color: var(--good); }
.caution { color: var(--caution); }
.bad { color: var(--bad); }
figure { margin: 1.5rem 0; break-inside: avoid; }
figure svg { display: block; width: 100%; max-width: 42rem; height: auto; }
@media (max-width: 36rem) { h1 { font-size: 1.35rem; } dl { grid-template-columns: 6rem minmax(0, 1fr); gap: 0 0.5rem; }
  table { font-size: 0.8rem; } th, td { padding: 0.3rem; } td.number, td .good, td .caution, td .bad { white-space: normal; } }
</style>
)";

std::string inline_html(const Text& text) {
    // By Tone.
    constexpr std::array<std::string_view, 7> names{"",     "strong",  "muted", "code",
                                                    "good", "caution", "bad"};
    std::string out;
    for (const Span& span : text.spans) {
        const std::string_view name = names.at(static_cast<std::size_t>(span.tone));
        if (span.tone == Tone::plain) {
            out += escape_xml(span.text);
        } else if (span.tone == Tone::strong || span.tone == Tone::code) {
            out += fmt::format("<{0}>{1}</{0}>", name, escape_xml(span.text));
        } else {
            out += fmt::format(R"(<span class="{}">{}</span>)", name, escape_xml(span.text));
        }
    }
    return out;
}

std::string html_cell(std::string_view tag, const Column& column, const Text& text) {
    return fmt::format("<{0}{1}>{2}</{0}>", tag,
                       column.align == Align::right ? R"( class="number")" : "", inline_html(text));
}

struct HtmlWriter {
    std::string operator()(const Heading& heading) const {
        return fmt::format("<h{0}>{1}</h{0}>\n", std::clamp(heading.level, 1, 6),
                           inline_html(heading.text));
    }

    std::string operator()(const Paragraph& paragraph) const {
        return paragraph.text.empty() ? "" : "<p>" + inline_html(paragraph.text) + "</p>\n";
    }

    std::string operator()(const List& list) const {
        std::string items;
        for (const Text& item : list.items) {
            items += "<li>" + inline_html(item) + "</li>\n";
        }
        return items.empty()
                   ? ""
                   : fmt::format("<{0}>\n{1}</{0}>\n", list.numbered ? "ol" : "ul", items);
    }

    std::string operator()(const Facts& facts) const {
        std::string out;
        for (const Fact& fact : facts.items) {
            std::string lines;
            for (const Text& line : fact.lines) {
                lines += "<dd>" + inline_html(line) + "</dd>";
            }
            if (!lines.empty()) {
                out += fmt::format("<dl><dt>{}</dt>{}</dl>\n", escape_xml(fact.label), lines);
            }
        }
        return out;
    }

    std::string operator()(const Table& table) const {
        std::string out = "<div class=\"table\"><table>\n<thead><tr>";
        for (const Column& column : table.columns) {
            out += html_cell("th", column, header_of(column));
        }
        out += "</tr></thead>\n<tbody>\n";
        for (const std::vector<Cell>& row : table.rows) {
            out += "<tr>";
            for (std::size_t i = 0; i < table.columns.size(); ++i) {
                out += html_cell("td", table.columns[i], cell_at(row, i).text);
            }
            out += "</tr>\n";
        }
        return out + "</tbody>\n</table></div>\n";
    }

    std::string operator()(const Bar& bar) const {
        std::string drawn;
        std::string legend;
        for (const Share& share : shares_of(bar, 0)) {
            drawn += fmt::format(R"(<span style="width:{:.1f}%;background:{}"></span>)",
                                 100 * share.share, web_colour(share.colour));
            legend += fmt::format(R"(<span class="key"><i style="background:{}"></i>{}</span>)",
                                  web_colour(share.colour), escape_xml(share.legend));
        }
        if (drawn.empty()) {
            return {};
        }
        return fmt::format("<dl><dt>{}</dt><dd><div class=\"bar\">{}</div>{}</dd></dl>\n",
                           escape_xml(bar.label), drawn, legend);
    }

    std::string operator()(const Preformatted& block) const {
        const std::string lines = with_final_line_feed(printable_lines(block.text));
        std::string out = "<pre>\n";
        for (std::string_view rest = lines; !rest.empty();) {
            const std::size_t end = rest.find('\n');
            out += escape_xml(rest.substr(0, end)) + '\n';
            rest.remove_prefix(end + 1);
        }
        return out + "</pre>\n";
    }

    std::string operator()(const Picture& picture) const {
        return picture.svg.empty() ? "" : "<figure>\n" + picture.svg + "</figure>\n";
    }

    std::string operator()(const Comment& /*comment*/) const { return {}; }
};

} // namespace

std::string to_html(const Document& document) {
    std::string out =
        fmt::format("{}<title>{}</title>\n</head>\n<body>\n", page_head,
                    escape_xml(document.title.empty() ? "gpuadvise" : document.title));
    for (const Block& block : document.blocks) {
        out += std::visit(HtmlWriter{}, block);
    }
    return out + "</body>\n</html>\n";
}

} // namespace gpuadvise::report
