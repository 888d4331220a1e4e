#include "gpuadvise/report/document.hpp"

#include "gpuadvise/report/values.hpp"

#include <iterator>
#include <utility>

namespace gpuadvise::report {

Text::Text(const char* text) : Text(std::string(text)) {}

Text::Text(std::string text, Tone tone) {
    if (!text.empty()) {
        spans.push_back({std::move(text), tone});
    }
}

Text& Text::operator+=(const Text& other) {
    for (Span& span : std::vector(other.spans)) {
        if (!spans.empty() && spans.back().tone == span.tone) {
            spans.back().text += span.text;
        } else {
            spans.push_back(std::move(span));
        }
    }
    return *this;
}

std::string Text::plain() const {
    std::string whole;
    for (const Span& span : spans) {
        whole += span.text;
    }
    return whole;
}

Text operator+(Text left, const Text& right) {
    left += right;
    return left;
}

Text strong(std::string text) {
    return {std::move(text), Tone::strong};
}

Text muted(std::string text) {
    return {std::move(text), Tone::muted};
}

Text code(std::string text) {
    return {std::move(text), Tone::code};
}

Column number_column(std::string key, std::string title, std::string unit) {
    return {std::move(key), std::move(title), std::move(unit), Align::right};
}

Cell::Cell(const char* shown) : text(shown) {}
Cell::Cell(std::string shown) : text(std::move(shown)) {}
Cell::Cell(Text shown) : text(std::move(shown)) {}
Cell::Cell(Text shown, double number) : text(std::move(shown)), value(json::number(number)) {}
Cell::Cell(Text shown, const Interval& interval)
    : text(std::move(shown)), value(to_json(interval)) {}
Cell::Cell(Text shown, json::Value data) : text(std::move(shown)), value(std::move(data)) {}

Document& Document::add(Block block) {
    blocks.push_back(std::move(block));
    return *this;
}

Document& Document::append(Document other) {
    blocks.insert(blocks.end(), std::make_move_iterator(other.blocks.begin()),
                  std::make_move_iterator(other.blocks.end()));
    return *this;
}

} // namespace gpuadvise::report
