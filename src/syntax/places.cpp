#include "syntax/places.hpp"

#include "core/text.hpp"
#include "gpuadvise/expr/expression.hpp"

#include <algorithm>
#include <optional>

namespace gpuadvise::expr {
namespace {

std::string_view written_at(const Place& place) {
    if (!place.source || place.offset > place.source->text.size()) {
        return {};
    }
    return std::string_view(place.source->text).substr(place.offset, place.length);
}

/// How many bytes at the start of `written` decode to `text`.
std::optional<std::size_t> written_length(std::string_view written, std::string_view text) {
    constexpr std::size_t code_escape = 6; // \u00b5; a character of four bytes takes two of them
    std::size_t at = 0;
    while (!text.empty() && at < written.size()) {
        std::size_t decoded = 1;
        if (written.substr(at).starts_with("\\u")) {
            decoded = std::max<std::size_t>(first_character(text).bytes, 1);
            at += decoded == 4 ? 2 * code_escape : code_escape;
        } else if (written[at] == '\\') {
            at += 2;
        } else if (written[at] == text.front() || written[at] == '\t') {
            ++at;
        } else {
            return std::nullopt;
        }
        text.remove_prefix(decoded);
    }
    return text.empty() && at <= written.size() ? std::optional(at) : std::nullopt;
}

} // namespace

Place inside_quotes(Place place) {
    const std::string_view written = written_at(place);
    if (written.size() >= 2 && written.front() == '"' && written.back() == '"') {
        place.offset += 1;
        place.length -= 2;
    }
    return place;
}

Place place_within(const Place& whole, std::string_view text, std::size_t offset,
                   std::size_t length) {
    if (whole.length == text.size()) { // no escapes, so no need to walk the text
        return {whole.source, whole.offset + offset, length};
    }
    const std::string_view written = written_at(whole);
    const auto before = written_length(written, text.substr(0, offset));
    const auto inside =
        before ? written_length(written.substr(*before), text.substr(offset, length)) : before;
    if (!before || !inside) {
        return whole;
    }
    return {whole.source, whole.offset + *before, *inside};
}

Place Expression::place_of(const Node& node) const {
    return place_within(tree_->place, tree_->text, node.offset, node.length);
}

} // namespace gpuadvise::expr
