#pragma once

#include "core/reading.hpp"
#include "core/text.hpp"
#include "ops/operations.hpp"
#include "workload/keys.hpp"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

namespace gpuadvise::fuzz {

/// Writes Python at random. Nearly all changes of bytes are refused by the parser, and so never
/// reach the evaluator.
///
/// In a form, $ stands for a number, ? for a piece of code, ^ for a size, and ~ for a condition.
/// The code expects the arrays a, b, c, i and s, and the param n.
class CodeWriter {
public:
    explicit CodeWriter(unsigned seed) : random_(seed) {}

    std::size_t below(std::size_t count) { return random_() % count; }
    std::string_view pick(Words words) { return words[below(words.size())]; }

    std::string filled(std::string_view form, int depth = 0) {
        std::string text;
        for (const char c : form) {
            if (c == '?') {
                text += filled(piece(depth), depth - 1);
            } else if (c == '^' || c == '~') {
                text += filled(pick(c == '^' ? Words(sizes) : Words(conditions)), depth - 1);
            } else {
                text += c == '$' ? pick(numbers) : std::string_view(&c, 1);
            }
        }
        return text;
    }

    /// Adds a statement or a block at any depth, takes a line out, or puts the rest in a block.
    void edit(std::vector<std::string>& lines) {
        const auto at = lines.begin() + static_cast<std::ptrdiff_t>(below(lines.size() + 1));
        const std::size_t choice = at == lines.end() ? 2 : below(6);
        if (choice == 0) {
            lines.erase(at);
            return;
        }
        const std::string beside = at != lines.end() ? *at : lines.empty() ? "" : lines.back();
        const std::string indent = beside.substr(0, beside.find_first_not_of(' '));
        std::string_view form = pick(choice < 4 ? Words(blocks) : Words(statements));
        if (choice == 1) {
            form = pick(heads);
            for (auto line = at; line != lines.end() && line->starts_with(indent); ++line) {
                line->insert(0, " ");
            }
        }
        std::vector<std::string> added;
        write(form, indent, added);
        lines.insert(at, added.begin(), added.end());
    }

    static std::vector<std::string> lines_of(std::string_view text) {
        std::vector<std::string> lines;
        while (!text.empty()) {
            lines.emplace_back(text.substr(0, text.find('\n')));
            text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
        }
        return lines;
    }

private:
    static constexpr auto numbers = workload::keys::words(
        "0", "1", "1", "2", "2", "3", "3", "4", "7", "64", "1000", "-1", "-2", "0.5", "1e-9",
        "1e-300", "1e6", "2147483648", "1e12", "1e19", "1e30", "1e150", "1e308");
    static constexpr auto statements = workload::keys::words(
        "y = ?", "y = ?", "y = ?", "a = ?", "y, z = ?", "y, *z = ?", "a[$:$] = ?", "b[?] += ?", "?",
        "b = b * 2 + 1", "b[:^] *= 2", "y = a[:^, :^].sum()", "y = zeros(^)", "y = float(b[0])",
        "b = concatenate([b, b[:^]])", "b[b > 0] = 1", "del y", "k = ^", "k += ^", "k *= 2",
        "k //= 2", "y.append(?)", "y.pop()", "y[^] = ?", "y = z = ?", "y += ?");
    /// A line that ends in ` stands for a further statement or block.
    static constexpr auto blocks = workload::keys::words(
        "for k in range(^):\n `", "for j in range(^, ^, ^):\n `\n `",
        "for j, y in enumerate(?):\n `", "for k in range(n):\n for j in range(k):\n  `",
        "for y, z in zip(?, ?):\n `\nelse:\n `", "k = ^\nwhile ~:\n k += ^\n `",
        "k = n\nwhile k > 1:\n k //= 2\n `", "while ~:\n `", "for k in range(^):\n if ~: break\n `",
        "for k in range(^):\n if ~: continue\n `",
        "y = []\nfor k in range(^):\n y.append(?)\n `\nz = stack(y)", "if ~:\n `",
        "if ~:\n `\nelif ~:\n `\nelse:\n `", "def f(y, k=$, *z):\n `\n return ?\ny = f(?)",
        "def f(y, k=9):\n if ~: return ?\n return f(y, k - 1)\nz = f(b)", "f = lambda y, k=2: ?",
        "def f(y):\n for k in range(^):\n  if ~: return ?\n  `\n`\nz = f(?)", "j = k = ^\ny = ?",
        "def g():\n `\n def f(y): return ?\n return f\nf = g()", "try:\n `\nexcept E:\n `");
    static constexpr auto heads =
        workload::keys::words("for k in range(^):", "for j in reversed(range(^)):", "for y in ?:",
                              "while ~:", "if ~:", "def f(b):", "with no_grad():");
    static constexpr auto sizes =
        workload::keys::words("n", "n", "k", "k", "j", "$", "$", "3", "n - k", "k + 1", "k * k",
                              "k % 3", "n // 2", "len(b)", "int(i[0])", "min(k, $)");
    static constexpr auto conditions = workload::keys::words(
        "^ < ^", "^ == ^", "k >= ^", "k % ^ == 0", "b.sum() > $", "b[0] < 1 and k < ^", "not ?",
        "True", "? in ?", "y is None", "k > ^ or b.any()");
    static constexpr auto pieces = workload::keys::words(
        "(? + ?)", "(? @ ?)", "(? ** ?)", "(? // ?)", "(? < ?)", "(? * ^)", "-?", "?.T", "?.shape",
        "?[?]", "?[?, ?]", "?[$:$:$]", "?[^:^]", "?[..., None]", "?[:, ^]", "(?, ?)", "[?, *?]",
        "?.at[?].add(?)", "einsum('ij,j->i', ?, ?)", "f(?)", "f(?, k=^)", "(? if ~ else ?)",
        "[? for k in range(^)]", "[? for y in ? if ~]", "{'w': ?}", "?['w']", "list(map(f, ?))",
        "range(^)", "partial(f, ?)", "fori_loop(0, ^, lambda k, y: ?, ?)", "fp64[^, ^]",
        "unknown('u', ?, result=fp32[^])");
    static constexpr auto leaves =
        workload::keys::words("a", "a", "a", "b", "b", "b", "c", "c", "i", "s", "y", "y", "k", "n",
                              "$", "$", "$", "None", "True", "()", "[]", "float32", "2j");

    void write(std::string_view form, const std::string& indent, std::vector<std::string>& lines) {
        for (const std::string& line : lines_of(form)) {
            if (line.ends_with('`')) {
                write(pick(below(5) == 0 ? Words(blocks) : Words(statements)),
                      indent + line.substr(0, line.size() - 1), lines);
            } else {
                lines.push_back(indent + filled(line, 1 + static_cast<int>(below(2))));
            }
        }
    }

    std::string piece(int depth) {
        if (depth <= 0 || below(3) != 0) {
            return std::string(pick(below(2) == 0 || depth <= 0 ? Words(leaves) : Words(pieces)));
        }
        const std::span<const ops::Row> rows = ops::families()[below(ops::families().size())].rows;
        const ops::Row& row = rows[below(rows.size())];
        std::vector<ops::Parameter> parameters;
        ops::bind(row.signature, {}, parameters);
        std::string call = std::string(row.name()) + "(?";
        for (std::size_t more = below(std::min<std::size_t>(parameters.size(), 4) + 1); more > 1;
             --more) {
            call += ", ?";
        }
        if (!parameters.empty() && below(2) == 0) {
            call += ", " + std::string(parameters[below(parameters.size())].name) + "=?";
        }
        return call + ")";
    }

    std::mt19937 random_;
};

} // namespace gpuadvise::fuzz
