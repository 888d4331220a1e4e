#include "workload/fingerprint.hpp"

#include "core/files.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace gpuadvise::workload {
namespace {

enum class Language : std::uint8_t { other, python, c, fortran, fixed_fortran };

Language language_of(std::string_view path) {
    const std::string ending = to_lower(path.substr(path.rfind('.') + 1));
    if (has_word("py pyi pyw pyx pxd", ending)) {
        return Language::python;
    }
    if (has_word("c h cc cpp cxx c++ hh hpp hxx inl ipp tpp cu cuh hip cl", ending)) {
        return Language::c;
    }
    if (has_word("f90 f95 f03 f08 f18 cuf", ending)) {
        return Language::fortran;
    }
    return has_word("f for f77 ftn", ending) ? Language::fixed_fortran : Language::other;
}

std::string with_line_feeds(std::string_view bytes) {
    std::string text;
    for (std::size_t at = bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < bytes.size(); ++at) {
        if (!bytes.substr(at).starts_with("\r\n")) {
            text += bytes[at] == '\r' ? '\n' : bytes[at];
        }
    }
    return text + '\n';
}

bool is_word_byte(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

/// Copies a source text, which ends in a line feed, without what cannot change its meaning.
class Essence {
public:
    Essence(std::string_view text, Language language) : rest_(text), language_(language) {}

    std::string take() {
        while (!rest_.empty()) {
            take_line();
        }
        return std::move(kept_);
    }

private:
    [[nodiscard]] bool is_fortran() const { return language_ >= Language::fortran; }

    /// One past the first `end` from `from` on, or all that is left.
    [[nodiscard]] std::size_t through(std::string_view end, std::size_t from) const {
        return std::min(rest_.find(end, from), rest_.size() - end.size()) + end.size();
    }

    /// Fortran's directives, such as `!$omp` and `!dir$`, look like comments.
    [[nodiscard]] std::size_t comment_length(bool first_column) const {
        const char next = rest_.front();
        if (language_ == Language::c && rest_.starts_with("/*")) {
            return through("*/", 2);
        }
        const bool marks_column = language_ == Language::fixed_fortran && first_column &&
                                  (to_lower(next) == 'c' || next == '*');
        const bool in_fortran = is_fortran() && (next == '!' || marks_column) &&
                                !rest_.substr(1).starts_with('$') &&
                                to_lower(rest_.substr(1, 4)) != "dir$";
        const bool to_line_end = in_fortran || (language_ == Language::python && next == '#') ||
                                 (language_ == Language::c && rest_.starts_with("//"));
        return to_line_end ? through("\n", 0) - 1 : 0;
    }

    /// 0 where no string starts here. One that is never closed ends with its line.
    [[nodiscard]] std::size_t string_length(std::string_view line) const {
        const char quote = rest_.front();
        const bool in_number = language_ == Language::c && quote == '\'' && !line.empty() &&
                               is_word_byte(line.back()) && !rest_.substr(2).starts_with('\'') &&
                               !rest_.substr(1).starts_with('\\');
        if (language_ == Language::other || (quote != '"' && quote != '\'') || in_number) {
            return 0;
        }
        if (const std::size_t open = rest_.substr(0, 18).find('(');
            language_ == Language::c && line.ends_with('R') && open != std::string_view::npos &&
            rest_.size() > 2 * open + 1) {
            return through(')' + std::string(rest_.substr(1, open - 1)) + '"', open);
        }
        const bool triple =
            language_ == Language::python && rest_.starts_with(std::string(3, quote));
        const std::string end(triple ? 3 : 1, quote);
        std::size_t at = end.size();
        for (; at < rest_.size() && (triple || rest_[at] != '\n'); ++at) {
            if (rest_.substr(at).starts_with(end)) {
                return at + end.size();
            }
            at += rest_[at] == '\\' && !is_fortran() ? 1U : 0U;
        }
        return std::min(at, rest_.size());
    }

    /// A space counts only between two words, or between two signs that would become one.
    void append(std::string& line, std::size_t length, bool spaced) {
        if (spaced && !line.empty() &&
            (language_ == Language::other ||
             (is_word_byte(line.back()) && is_word_byte(rest_.front())) ||
             (line.back() == rest_.front() &&
              std::string_view("+-&|").find(line.back()) != std::string_view::npos))) {
            line += ' ';
        }
        line += rest_.substr(0, length);
        rest_.remove_prefix(length);
    }

    /// In Python a line goes on while a bracket is open, and one that is only a string is a
    /// comment.
    void take_line() {
        const bool python = language_ == Language::python;
        const std::string_view indent = rest_.substr(0, rest_.find_first_not_of(" \t"));
        const std::size_t start = rest_.size();
        std::string line;
        bool spaced = false;
        bool only_text = python;
        int depth = 0;
        while (!rest_.empty() && (rest_.front() != '\n' || depth > 0)) {
            const char next = rest_.front();
            const bool continued =
                (python || language_ == Language::c) && rest_.starts_with("\\\n");
            if (const std::size_t skipped =
                    std::max<std::size_t>(comment_length(rest_.size() == start), continued ? 2 : 0);
                skipped > 0 || next == ' ' || next == '\t' || next == '\n') {
                rest_.remove_prefix(std::max<std::size_t>(skipped, 1));
                spaced = true;
                continue;
            }
            const std::size_t text = string_length(line);
            only_text = only_text && (text > 0 || (line.empty() && rest_.starts_with("r\"")));
            if (python) {
                depth += static_cast<int>(next == '(' || next == '[' || next == '{') -
                         static_cast<int>(next == ')' || next == ']' || next == '}');
            }
            append(line, std::max<std::size_t>(text, 1), std::exchange(spaced, false));
        }
        rest_.remove_prefix(rest_.empty() ? 0 : 1);
        if (!line.empty() && !only_text) {
            kept_.append(python || language_ == Language::other ? indent : "").append(line) += '\n';
        }
    }

    std::string_view rest_;
    Language language_;
    std::string kept_;
};

} // namespace

std::string fingerprint(std::string_view path, std::string_view bytes) {
    return digest_of(Essence(with_line_feeds(bytes), language_of(path)).take());
}

std::string fingerprint_of_file(const std::string& path) {
    return fingerprint(path, read_bytes(path == "-" ? "./-" : path));
}

} // namespace gpuadvise::workload
