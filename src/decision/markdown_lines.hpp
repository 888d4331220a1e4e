#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::report {

/// Walks the lines of a Markdown document and tells code from the rest. It follows CommonMark as
/// far as that needs: quotations and list items, which shift what they hold, fences and indented
/// code.
class MarkdownLines {
public:
    enum class Kind : unsigned char { prose, fenced, indented };

    struct Line {
        std::size_t start = 0;   ///< offsets in the document
        std::size_t content = 0; ///< after indentation and the marks of lists and quotations
        std::size_t end = 0;     ///< before the line end
        std::size_t next = 0;
        Kind kind = Kind::prose;
    };

    explicit MarkdownLines(std::string_view document) : document_(document) {}

    [[nodiscard]] bool done() const { return position_ >= document_.size(); }
    Line read();
    /// What a further line must start with to lie in the same lists and quotations as the last.
    [[nodiscard]] std::string continuation() const;
    /// Where the fence that is still open began, or npos.
    [[nodiscard]] std::size_t open_fence() const { return fence_start_; }

private:
    struct Cursor;

    std::size_t match_containers(Cursor& cursor) const;
    bool open_container(Cursor& cursor);
    void open_fence_at(const Cursor& cursor);
    [[nodiscard]] bool closes_fence(Cursor cursor) const;

    std::string_view document_;
    std::size_t position_ = 0;
    std::vector<std::size_t> containers_; ///< a list item's width in columns; 0 for a quotation
    std::size_t fence_start_ = std::string_view::npos;
    std::size_t fence_length_ = 0;
    bool in_paragraph_ = false; ///< indented code cannot interrupt one
};

} // namespace gpuadvise::report
