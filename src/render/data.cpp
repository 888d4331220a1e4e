#include "core/text.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/render.hpp"
#include "render/layout.hpp"

#include <algorithm>
#include <array>

namespace gpuadvise::report {
namespace {

using Kind = json::Value::Kind;

constexpr std::array<std::string_view, 3> interval_ends{"low", "mid", "high"};

json::Value data_of(const Cell& cell) {
    if (cell.value) {
        return *cell.value;
    }
    return cell.text.empty() ? json::Value() : json::string(cell.text.plain());
}

bool holds_interval(const Cell& cell) {
    return cell.value && std::all_of(interval_ends.begin(), interval_ends.end(), [&cell](auto end) {
               return cell.value->find(end) != nullptr;
           });
}

std::string csv_text(std::string_view text) {
    std::string line = printable(text);
    if (trim(line).find_first_of("=+-@") == 0) {
        line.insert(0, 1, '\'');
    }
    // Spreadsheets in many locales split at semicolons.
    if (line.find_first_of("\",;") == std::string::npos && trim(line) == line) {
        return line;
    }
    std::string quoted = "\"";
    for (const char c : line) {
        quoted.append(c == '"' ? 2 : 1, c);
    }
    return quoted + '"';
}

std::string csv_field(const json::Value& value) {
    if (value.kind == Kind::null) {
        return {};
    }
    if (value.kind == Kind::number) {
        return std::string(trim(json::write(value)));
    }
    return csv_text(value.kind == Kind::string ? value.string : trim(json::write(value)));
}

const Table& first_table(const Document& document) {
    static const Table none;
    for (const Block& block : document.blocks) {
        if (const auto* table = std::get_if<Table>(&block)) {
            return *table;
        }
    }
    return none;
}

} // namespace

std::string to_csv(const Table& table) {
    std::vector<std::string> lines(table.columns.empty() ? 0 : table.rows.size() + 1);
    // `end` is empty for the whole value. A plain number in a column of intervals is all three
    // ends.
    const auto add_field = [&](std::size_t column, std::string_view end) {
        const std::string& key = table.columns[column].key;
        lines.front() += csv_text(end.empty() ? key : key + "_" + std::string(end)) + ',';
        for (std::size_t row = 0; row < table.rows.size(); ++row) {
            const json::Value data = data_of(cell_at(table.rows[row], column));
            const json::Value* part = end.empty() ? nullptr : data.find(end);
            lines[row + 1] += csv_field(part != nullptr ? *part : data) + ',';
        }
    };
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
        if (std::any_of(table.rows.begin(), table.rows.end(),
                        [i](const auto& row) { return holds_interval(cell_at(row, i)); })) {
            for (const std::string_view end : interval_ends) {
                add_field(i, end);
            }
        } else {
            add_field(i, {});
        }
    }
    std::string out;
    for (std::string& line : lines) {
        line.back() = '\n';
        out += line;
    }
    return out;
}

json::Value to_json(const Table& table) {
    json::Value rows = json::array();
    for (const std::vector<Cell>& row : table.rows) {
        json::Value& object = rows.items.emplace_back(json::object());
        for (std::size_t i = 0; i < table.columns.size(); ++i) {
            object.set(table.columns[i].key, data_of(cell_at(row, i)));
        }
    }
    return rows;
}

std::string render(const Document& document, Format format, const Terminal& terminal) {
    switch (format) {
    case Format::markdown:
        return to_markdown(document);
    case Format::json:
        return with_final_line_feed(json::write(to_json(first_table(document)), 2));
    case Format::csv:
        return to_csv(first_table(document));
    case Format::html:
        return to_html(document);
    case Format::text:
        break;
    }
    return to_text(document, terminal);
}

} // namespace gpuadvise::report
