#include "profiles/table.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "profiles/embedded.hpp"

#include <algorithm>

namespace gpuadvise::profiles {
namespace {

std::string_view table_text(std::string_view name) {
    const std::string path = "parts/" + std::string(name) + ".csv";
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.path == path) {
            return text_of(file);
        }
    }
    return {};
}

struct TableNote {
    std::string basis;
    std::string text;
};

TableNote note_named(std::string_view key) {
    const std::string_view notes = table_text("notes");
    const std::size_t start = notes.find("\n" + std::string(key) + ",");
    if (start == std::string_view::npos) {
        throw InputError({}, "profiles/parts/notes.csv lacks " + in_quotes(key));
    }
    std::string_view rest = notes.substr(start + key.size() + 2);
    const std::string_view basis = take_until(rest, ",");
    const std::string_view text = take_until(rest, "\n");
    return {std::string(basis),
            std::string(text.starts_with('"') ? text.substr(1, text.size() - 2) : text)};
}

json::Value joined_notes(std::string_view keys) {
    std::string text;
    while (!keys.empty()) {
        text += text.empty() ? "" : "; ";
        text += note_named(take_until(keys, " ")).text;
    }
    return json::string(text);
}

json::Value figure_in_cell(std::string_view cell, std::string_view unit, std::string_view note) {
    std::string value(take_until(cell, "@"));
    if (!unit.empty() && value != "0") {
        value.append(" ").append(unit);
    }
    if (cell.empty() && note.empty()) {
        return json::string(value);
    }
    const TableNote own = note_named(cell.empty() ? note : cell);
    return json::object({{"value", json::string(value)},
                         {"basis", json::string(own.basis)},
                         {"source", json::string(own.text)}});
}

} // namespace

std::string_view take_until(std::string_view& rest, std::string_view separators) {
    const std::string_view first = rest.substr(
        0, separators.size() == 1 ? rest.find(separators[0]) : rest.find_first_of(separators));
    rest.remove_prefix(std::min(first.size() + 1, rest.size()));
    return first;
}

json::Value PartRow::object() const {
    json::Value part = json::object({{"basis", json::string("data sheet")}});
    std::string_view cells = line;
    for (std::string_view headings = header; !headings.empty();) {
        std::string_view note = take_until(headings, ",");
        std::string_view unit = take_until(note, "@");
        const std::string key(take_until(unit, " "));
        std::string_view cell = take_until(cells, ",");
        if (cell.empty() || key == "id") {
            continue;
        }
        if (key == "source" || key == "description") {
            part.set(key, joined_notes(cell));
        } else if (key == "aliases") {
            json::Value aliases = json::array();
            while (!cell.empty()) {
                aliases.items.push_back(json::string(std::string(take_until(cell, ";"))));
            }
            part.set(key, std::move(aliases));
        } else {
            part.set(key, figure_in_cell(cell, unit, note));
        }
    }
    return part;
}

PartTable::PartTable(std::string_view name) : rest_(table_text(name)) {
    header_ = take_until(rest_, "\n");
}

bool PartTable::next(PartRow& row) {
    row = {header_, take_until(rest_, "\n")};
    return !row.line.empty();
}

} // namespace gpuadvise::profiles
