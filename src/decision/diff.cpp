#include "decision/diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace gpuadvise::report {
namespace {

using DiffLines = std::span<const std::string_view>;

constexpr std::size_t diff_context = 3;
/// Beyond this many pairs of lines, the diff is still right but no longer the shortest.
constexpr std::size_t most_line_pairs = 16'000'000;

struct DiffEdit {
    char sign = ' ';
    std::string_view line;
};

std::vector<std::string_view> lines_with_ends(std::string_view text) {
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

void add_edits(std::vector<DiffEdit>& edits, char sign, DiffLines lines) {
    for (const std::string_view line : lines) {
        edits.push_back({sign, line});
    }
}

/// By the longest common subsequence: `common[i][j]` is its length from lines i and j onwards.
void add_shortest_edits(std::vector<DiffEdit>& edits, DiffLines before, DiffLines after) {
    std::size_t i = 0;
    std::size_t j = 0;
    if (before.size() * after.size() <= most_line_pairs) {
        const std::size_t width = after.size() + 1;
        std::vector<std::uint16_t> common((before.size() + 1) * width);
        for (std::size_t row = before.size(); row-- > 0;) {
            for (std::size_t column = after.size(); column-- > 0;) {
                const std::size_t at = row * width + column;
                common[at] = before[row] == after[column]
                                 ? static_cast<std::uint16_t>(common[at + width + 1] + 1)
                                 : std::max(common[at + width], common[at + 1]);
            }
        }
        while (i < before.size() && j < after.size()) {
            if (before[i] == after[j]) {
                edits.push_back({' ', before[i++]});
                ++j;
            } else if (common[(i + 1) * width + j] >= common[i * width + j + 1]) {
                edits.push_back({'-', before[i++]});
            } else {
                edits.push_back({'+', after[j++]});
            }
        }
    }
    add_edits(edits, '-', before.subspan(i));
    add_edits(edits, '+', after.subspan(j));
}

std::vector<DiffEdit> edits_between(DiffLines before, DiffLines after) {
    const std::size_t shorter = std::min(before.size(), after.size());
    std::size_t head = 0;
    while (head < shorter && before[head] == after[head]) {
        ++head;
    }
    std::size_t tail = 0;
    while (head + tail < shorter &&
           before[before.size() - 1 - tail] == after[after.size() - 1 - tail]) {
        ++tail;
    }
    std::vector<DiffEdit> edits;
    add_edits(edits, ' ', before.first(head));
    add_shortest_edits(edits, before.subspan(head, before.size() - head - tail),
                       after.subspan(head, after.size() - head - tail));
    add_edits(edits, ' ', before.last(tail));
    return edits;
}

/// One past the last edit of the hunk whose first change is at `first`.
std::size_t hunk_end(const std::vector<DiffEdit>& edits, std::size_t first) {
    std::size_t last = first;
    for (std::size_t at = first; at < edits.size() && at <= last + 2 * diff_context + 1; ++at) {
        last = edits[at].sign == ' ' ? last : at;
    }
    return std::min(last + diff_context + 1, edits.size());
}

/// Counts the lines of one side as the hunks go by.
struct DiffSide {
    std::size_t passed = 0;

    std::string range(std::size_t skipped, std::size_t count) {
        const std::size_t start = passed + skipped + (count == 0 ? 0 : 1);
        passed += skipped + count;
        return fmt::format("{},{}", start, count);
    }
};

} // namespace

std::string unified_diff(std::string_view before, std::string_view after, std::string_view name) {
    if (before == after) {
        return {};
    }
    const auto edits = edits_between(lines_with_ends(before), lines_with_ends(after));
    std::string diff = fmt::format("--- {0}\n+++ {0}\n", name);
    DiffSide old_side;
    DiffSide new_side;
    std::size_t shown = 0;
    for (std::size_t at = 0; at < edits.size(); at = std::max(at + 1, shown)) {
        if (edits[at].sign == ' ') {
            continue;
        }
        const std::size_t start = at - std::min(at, diff_context);
        const std::size_t skipped = start - shown;
        shown = hunk_end(edits, at);
        std::string body;
        std::size_t old_count = 0;
        std::size_t new_count = 0;
        for (const DiffEdit& edit : std::span(edits).subspan(start, shown - start)) {
            old_count += edit.sign == '+' ? 0 : 1;
            new_count += edit.sign == '-' ? 0 : 1;
            body +=
                fmt::format("{}{}{}", edit.sign, edit.line,
                            edit.line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
        }
        diff += fmt::format("@@ -{} +{} @@\n{}", old_side.range(skipped, old_count),
                            new_side.range(skipped, new_count), body);
    }
    return diff;
}

} // namespace gpuadvise::report
