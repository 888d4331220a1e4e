#pragma once

#include "gpuadvise/core/source.hpp"

#include <string_view>

/// From a position in a decoded JSON string to the position in its file, across escapes.
namespace gpuadvise::expr {

/// The place of a JSON string without its quotes. Any other place is returned as it is.
Place inside_quotes(Place place);

/// Where a part of `text` stands, given that `whole` starts with `text`. If it does not, as for
/// text that the program made, the answer is `whole`.
Place place_within(const Place& whole, std::string_view text, std::size_t offset,
                   std::size_t length);

} // namespace gpuadvise::expr
