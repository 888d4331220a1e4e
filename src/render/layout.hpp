#pragma once

#include "gpuadvise/report/document.hpp"

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// What the renderers share.
namespace gpuadvise::report {

std::string header_of(const Column& column); ///< "GPU time (ms)"
/// The cell in this column, or an empty one where the row is short.
const Cell& cell_at(const std::vector<Cell>& row, std::size_t column);

std::string repeated(std::string_view text, std::size_t times);
/// `shown`, which takes `used` columns, filled with spaces up to `width`.
std::string padded(const std::string& shown, std::size_t used, std::size_t width, Align align);
std::string with_final_line_feed(std::string text);

/// Printable lines of at most `width` columns. Only code, which is never broken, may be longer.
std::vector<Text> wrap(const Text& text, std::size_t width);

/// One segment of a bar as it is drawn.
struct Share {
    std::string legend; ///< "kernels 75%"
    double share = 0;
    int colour = 0;
    std::string_view glyph; ///< tells segments apart without colour; empty for one with no cells
    std::size_t cells = 0;
};

/// The segments above zero, whose cells sum to `cells`.
std::vector<Share> shares_of(const Bar& bar, std::size_t cells);

/// Whether a block is labelled lines: facts or a bar.
bool is_labelled(const Block& block);

inline constexpr int colour_count = 8;
/// Colours that show on white and on near-black. Any two are at least 30 apart in CIELAB, also
/// under simulated protanopia and deuteranopia (Machado, Oliveira and Fernandes, 2009).
std::string_view web_colour(int colour);
std::string_view web_colour_of_text_on(int colour);

} // namespace gpuadvise::report
