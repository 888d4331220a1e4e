#pragma once

#include "gpuadvise/core/json.hpp"

#include <string_view>

namespace gpuadvise::profiles {

/// Takes the text up to the first of `separators` off `rest`.
std::string_view take_until(std::string_view& rest, std::string_view separators);

/// One line of a file in profiles/parts. No cell holds a comma, and the first four are the id, the
/// name, the aliases and the vendor.
struct PartRow {
    std::string_view header;
    std::string_view line;

    /// The row as a profile file would have it. A heading is a key and its unit. After a cell or a
    /// heading, `@key` names the line of notes.csv that gives the figure's basis and source.
    [[nodiscard]] json::Value object() const;
};

/// A built-in table. It is never parsed as a whole, so its size costs a run nothing.
class PartTable {
public:
    /// `name` is "more-cpus" for profiles/parts/more-cpus.csv. Without such a file it is empty.
    explicit PartTable(std::string_view name);

    /// False after the last row.
    bool next(PartRow& row);

private:
    std::string_view header_;
    std::string_view rest_;
};

} // namespace gpuadvise::profiles
