#include "emit/parts.hpp"

#include "core/text.hpp"
#include "emit/writing.hpp"

#include <algorithm>
#include <map>

namespace gpuadvise::probe {
namespace {

std::size_t indent_of(std::string_view line) {
    return line.find_first_not_of(' '); // npos for an empty line
}

bool has_any(std::string_view list, const Features& features) {
    const auto wanted = split(list, ',');
    return std::any_of(wanted.begin(), wanted.end(),
                       [&](std::string_view one) { return features.contains(trim(one)); });
}

std::string select_features(std::string_view text, const Features& features) {
    constexpr std::string_view marker = " only: ";
    const auto lines = split(text, '\n');
    std::string kept;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string_view line = lines[i];
        const std::size_t at = line.find(marker);
        if (at == std::string_view::npos) {
            kept.append(line).append("\n");
            continue;
        }
        const std::string_view code = line.substr(0, line.find_last_not_of("#/ ", at) + 1);
        if (has_any(line.substr(at + marker.size()), features)) {
            kept.append(code).append("\n");
            continue;
        }
        for (std::size_t next = i + 1;
             next < lines.size() && indent_of(lines[next]) > indent_of(line); ++next) {
            i = lines[next].empty() ? i : next;
        }
        i += code.ends_with('{') ? 1U : 0U;
    }
    return kept;
}

/// The names that Python code uses, apart from those in its strings and comments.
struct Mentions {
    Features names;
    Features members; ///< those that follow a dot

    void scan(std::string_view code) {
        for (std::size_t i = 0; i < code.size();) {
            if (code[i] == '#') {
                i = code.find('\n', i);
            } else if (code[i] == '"') {
                i = end_of_string(code, i);
            } else if (is_word_character(code[i])) {
                const std::string_view word = word_at(code, i);
                (i > 0 && code[i - 1] == '.' ? members : names).emplace(word);
                i += word.size();
            } else {
                ++i;
            }
        }
    }

    static std::size_t end_of_string(std::string_view code, std::size_t start) {
        const std::string_view quote = code.substr(start, 3) == R"(""")" ? R"(""")" : "\"";
        std::size_t i = start + quote.size();
        while (i < code.size() && code.substr(i, quote.size()) != quote) {
            i += code[i] == '\\' ? 2U : 1U;
        }
        return i + quote.size();
    }
};

/// A top-level statement, or one member of a class.
struct Piece {
    std::string name;
    std::string owner; ///< the class of a member
    std::string text;  ///< with the blank lines before it
    std::string from;  ///< the module of `from MODULE import name`
    bool is_import = false;
    bool kept = false;
};

std::string_view defined_by(std::string_view line) {
    const std::string_view code = trim(line);
    const std::string_view first = word_at(code, 0);
    return first == "def" || first == "class" ? word_at(code, first.size() + 1) : first;
}

void add_imports(std::string_view line, std::vector<Piece>& pieces) {
    const auto words = split(line, ' ');
    if (words[0] == "import") {
        pieces.push_back({std::string(words.back()), {}, std::string(line), {}, true});
        return;
    }
    const auto files = part_files();
    if (std::none_of(files.begin(), files.end(), [&](const PartFile& file) {
            return file.name == std::string(words[1]) + ".py";
        })) {
        for (std::size_t i = 3; i < words.size(); ++i) {
            pieces.push_back(
                {std::string(word_at(words[i], 0)), {}, {}, std::string(words[1]), true});
        }
    }
}

bool starts_member(std::string_view line) {
    return indent_of(line) == 4 && (line.starts_with("    def ") ||
                                    line.find("= partialmethod(") != std::string_view::npos);
}

void add_pieces(std::string_view text, std::vector<Piece>& pieces) {
    std::string owner;
    std::string blanks;
    // The file's own docstring is of no use in a script.
    for (const std::string_view line : split(text.substr(Mentions::end_of_string(text, 0)), '\n')) {
        if (line.empty()) {
            blanks += '\n';
            continue;
        }
        if (line.starts_with("import ") || line.starts_with("from ")) {
            add_imports(line, pieces);
            continue;
        }
        if (is_word_character(line[0])) {
            pieces.push_back({std::string(defined_by(line))});
            owner = line.starts_with("class ") ? pieces.back().name : "";
            blanks = "\n\n";
        } else if (!owner.empty() && starts_member(line)) {
            pieces.push_back({std::string(defined_by(line)), owner});
            blanks = "\n";
        }
        pieces.back().text.append(blanks).append(line).append("\n");
        blanks.clear();
    }
}

std::vector<Piece> python_pieces(const Features& features) {
    std::vector<Piece> pieces;
    for (const PartFile& file : part_files()) {
        if (file.name.ends_with(".py")) {
            add_pieces(select_features(file.text, features), pieces);
        }
    }
    return pieces;
}

void keep_needed(std::vector<Piece>& pieces, Mentions mentions, const Features& defined) {
    for (bool grew = true; grew;) {
        grew = false;
        for (Piece& piece : pieces) {
            const bool needed =
                piece.owner.empty()
                    ? mentions.names.contains(piece.name) && !defined.contains(piece.name)
                    : mentions.names.contains(piece.owner) &&
                          (piece.name.starts_with("__") || mentions.members.contains(piece.name));
            if (piece.kept || !needed) {
                continue;
            }
            piece.kept = grew = true;
            mentions.scan(piece.is_import ? "" : piece.text);
            constexpr std::string_view alias = "partialmethod(";
            if (const std::size_t at = piece.text.find(alias); at != std::string::npos) {
                mentions.members.emplace(word_at(piece.text, at + alias.size()));
            }
        }
    }
}

std::string import_lines(const std::vector<Piece>& pieces) {
    Features plain;
    std::map<std::string, Features> by_module;
    for (const Piece& piece : pieces) {
        if (piece.kept && piece.is_import) {
            (piece.from.empty() ? plain : by_module[piece.from])
                .insert(piece.from.empty() ? piece.text : piece.name);
        }
    }
    plain.erase("import numpy as np");
    std::string lines = "from __future__ import annotations\n\n";
    lines += indented({plain.begin(), plain.end()}, 0);
    for (const auto& [module, names] : by_module) {
        lines += "from " + module + " import " + join({names.begin(), names.end()}) + "\n";
    }
    return lines;
}

} // namespace

std::string part_text(std::string_view name, const Features& features) {
    for (const PartFile& file : part_files()) {
        if (file.name == name) {
            return select_features(file.text, features);
        }
    }
    return {};
}

Helpers helpers_for(std::string_view code, const Features& features) {
    Mentions mentions;
    mentions.scan(code);
    Features defined;
    for (const std::string_view line : split(code, '\n')) {
        if (const std::string_view word = word_at(line, 0);
            line.substr(word.size()).starts_with(" = ")) {
            defined.emplace(word);
        }
    }
    std::vector<Piece> pieces = python_pieces(features);
    keep_needed(pieces, std::move(mentions), defined);

    Helpers helpers{import_lines(pieces), {}};
    for (const Piece& piece : pieces) {
        if (piece.kept && !piece.is_import) {
            helpers.definitions += piece.text;
        }
    }
    return helpers;
}

std::set<std::string, std::less<>> part_names() {
    Features names;
    for (const Piece& piece : python_pieces({})) {
        if (piece.owner.empty()) {
            names.insert(piece.name);
        }
    }
    return names;
}

} // namespace gpuadvise::probe
