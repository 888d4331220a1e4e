#include "core/bisect.hpp"

#include "core/quantity.hpp"

#include <fmt/format.h>

#include <cmath>

namespace gpuadvise {

double rounded(double value, int digits) {
    // Through decimal text, so that 0.3 is the very number that a user would type.
    return parse_number(fmt::format("{:.{}e}", value, digits - 1)).value_or(value);
}

Bracket bisect(Bracket bracket, int digits, bool whole, const std::function<bool(double)>& holds) {
    constexpr int most_steps = 40; // halving towards zero would otherwise never end
    for (int step = 0; step < most_steps; ++step) {
        const double middle = bracket.below > 0
                                  ? std::sqrt(bracket.below) * std::sqrt(bracket.above)
                                  : bracket.above / 2;
        const double value = whole ? std::round(rounded(middle, digits)) : rounded(middle, digits);
        if (value <= bracket.below || value >= bracket.above) {
            break;
        }
        (holds(value) ? bracket.above : bracket.below) = value;
    }
    return bracket;
}

} // namespace gpuadvise
