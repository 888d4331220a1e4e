#pragma once

#include "ops/names.hpp"
#include "ops/rules.hpp"

#include <set>
#include <string>

namespace gpuadvise::test {

/// The table of docs/operations.md. Operators that only a trace writes are left out.
inline std::string operations_list() {
    std::string list = "| family | functions and methods |\n|---|---|\n";
    for (const ops::Family& family : ops::families()) {
        std::set<std::string> seen;
        std::string line;
        for (const ops::Row& row : family.rows) {
            for (std::string_view names = row.names; !names.empty();) {
                const ops::Name name = ops::read_name(ops::take_until(names, " "));
                std::string shown(name.last);
                if (has_word("outer at reduce reduceat accumulate", shown) && !name.path.empty()) {
                    shown.insert(0, std::string(name.path) + '.');
                } else if (name.path == "ndarray.at") {
                    shown.insert(0, "at[i].");
                }
                if (!has_word("aten lax", name.root) && seen.insert(shown).second) {
                    line += (line.empty() ? "" : " ") + shown;
                }
            }
        }
        list += line.empty() ? "" : "| " + std::string(family.title) + " | `" + line + "` |\n";
    }
    return list;
}

} // namespace gpuadvise::test
