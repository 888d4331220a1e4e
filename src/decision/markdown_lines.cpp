#include "decision/markdown_lines.hpp"

#include <algorithm>

namespace gpuadvise::report {
namespace {

constexpr std::size_t code_indent = 4;
constexpr std::size_t deepest_container = 64; ///< keeps the walk linear in the document's size

/// The length of "-", "*", "+", "12." or "12)" at the start of `text`, or 0.
std::size_t list_mark_length(std::string_view text) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const std::string_view marks = digits == 0 ? "-*+" : ".)";
    if (digits > 9 || digits == text.size() || marks.find(text[digits]) == std::string_view::npos) {
        return 0;
    }
    const std::size_t length = digits + 1;
    return length == text.size() || text[length] == ' ' || text[length] == '\t' ? length : 0;
}

std::size_t run_length(std::string_view text) {
    return text.empty() ? 0 : std::min(text.find_first_not_of(text.front()), text.size());
}

} // namespace

/// A position in one line, always past any white space. `margin` is the column up to which the
/// containers have used the line.
struct MarkdownLines::Cursor {
    std::string_view rest;
    std::size_t column = 0;
    std::size_t margin = 0;

    [[nodiscard]] std::size_t indent() const { return column - std::min(margin, column); }

    void pass(std::size_t characters) {
        rest.remove_prefix(characters);
        column += characters;
        while (!rest.empty() && (rest.front() == ' ' || rest.front() == '\t')) {
            column += rest.front() == '\t' ? code_indent - column % code_indent : 1;
            rest.remove_prefix(1);
        }
    }

    bool pass_quotation_mark() {
        if (indent() >= code_indent || !rest.starts_with('>')) {
            return false;
        }
        const std::size_t after_one_space = column + 2;
        pass(1);
        margin = std::min(after_one_space, column);
        return true;
    }
};

std::size_t MarkdownLines::match_containers(Cursor& cursor) const {
    std::size_t matched = 0;
    for (const std::size_t width : containers_) {
        const bool goes_on = width == 0 ? cursor.pass_quotation_mark()
                                        : cursor.rest.empty() || cursor.indent() >= width;
        if (!goes_on) {
            break;
        }
        cursor.margin += width;
        ++matched;
    }
    return matched;
}

bool MarkdownLines::open_container(Cursor& cursor) {
    if (containers_.size() == deepest_container || cursor.indent() >= code_indent) {
        return false;
    }
    if (cursor.pass_quotation_mark()) {
        containers_.push_back(0);
        return true;
    }
    const std::size_t length = list_mark_length(cursor.rest);
    if (length == 0) {
        return false;
    }
    const std::size_t after_mark = cursor.column + length;
    cursor.pass(length);
    const bool text_follows = !cursor.rest.empty() && cursor.column - after_mark <= code_indent;
    const std::size_t margin = text_follows ? cursor.column : after_mark + 1;
    containers_.push_back(margin - cursor.margin);
    cursor.margin = margin;
    return true;
}

void MarkdownLines::open_fence_at(const Cursor& cursor) {
    const std::size_t length = run_length(cursor.rest);
    const bool backticks =
        cursor.rest.starts_with("```") && cursor.rest.find('`', length) == std::string_view::npos;
    if (backticks || cursor.rest.starts_with("~~~")) {
        fence_start_ = static_cast<std::size_t>(cursor.rest.data() - document_.data());
        fence_length_ = length;
    }
}

bool MarkdownLines::closes_fence(Cursor cursor) const {
    const std::size_t length = run_length(cursor.rest);
    if (cursor.indent() >= code_indent || length < fence_length_ ||
        cursor.rest.front() != document_[fence_start_]) {
        return false;
    }
    cursor.pass(length);
    return cursor.rest.empty();
}

MarkdownLines::Line MarkdownLines::read() {
    Line line{.start = position_};
    line.end = std::min(document_.find_first_of("\r\n", position_), document_.size());
    const std::size_t end_length = document_.substr(line.end).starts_with("\r\n") ? 2 : 1;
    position_ = line.next = std::min(line.end + end_length, document_.size());

    Cursor cursor{document_.substr(line.start, line.end - line.start)};
    cursor.pass(0);
    if (const std::size_t matched = match_containers(cursor); matched < containers_.size()) {
        containers_.resize(matched);
        fence_start_ = std::string_view::npos;
    }
    if (fence_start_ != std::string_view::npos) {
        line.kind = Kind::fenced;
        fence_start_ = closes_fence(cursor) ? std::string_view::npos : fence_start_;
    } else {
        while (open_container(cursor)) {
            in_paragraph_ = false;
        }
        if (cursor.indent() < code_indent) {
            open_fence_at(cursor);
            line.kind = fence_start_ == std::string_view::npos ? Kind::prose : Kind::fenced;
        } else if (!in_paragraph_) {
            line.kind = Kind::indented;
        }
    }
    in_paragraph_ = line.kind == Kind::prose && !cursor.rest.empty() && cursor.rest.front() != '#';
    line.content = line.end - cursor.rest.size();
    return line;
}

std::string MarkdownLines::continuation() const {
    std::string prefix;
    for (const std::size_t width : containers_) {
        prefix += width == 0 ? "> " : std::string(width, ' ');
    }
    return prefix;
}

} // namespace gpuadvise::report
