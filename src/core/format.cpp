#include "gpuadvise/core/format.hpp"

#include "core/quantity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace gpuadvise {
namespace {

struct DisplayUnit {
    std::string_view name;
    double size;
    double from; ///< the least value that is shown in this unit
};

constexpr std::array<DisplayUnit, 8> time_units{{{"ns", 1e-9, 0},
                                                 {"µs", 1e-6, 1},
                                                 {"ms", 1e-3, 1},
                                                 {"s", 1, 1},
                                                 {"min", 60, 2},
                                                 {"h", 3600, 2},
                                                 {"days", 86400, 2},
                                                 {"years", 31557600, 2}}};

constexpr std::array<DisplayUnit, 7> decimal_prefixes{{{"", 1, 0},
                                                       {"k", 1e3, 1},
                                                       {"M", 1e6, 1},
                                                       {"G", 1e9, 1},
                                                       {"T", 1e12, 1},
                                                       {"P", 1e15, 1},
                                                       {"E", 1e18, 1}}};

std::string scientific(double value, int digits) {
    return fmt::format("{:.{}e}", value, std::clamp(digits, 1, 17) - 1);
}

double round_to_digits(double value, int digits) {
    return parse_number(scientific(value, digits)).value_or(value);
}

std::string without_trailing_zeros(std::string text) {
    if (text.find('.') != std::string::npos) {
        text.erase(text.find_last_not_of('0') + 1);
        if (text.back() == '.') {
            text.pop_back();
        }
    }
    return text;
}

std::string with_thousands(std::string text) {
    const std::size_t first = text.starts_with('-') ? 1 : 0;
    for (std::size_t at = std::min(text.find('.'), text.size()); at > first + 3;) {
        at -= 3;
        text.insert(at, 1, ',');
    }
    return text;
}

std::string with_unit(double value, int digits, std::span<const DisplayUnit> units) {
    std::size_t i = 0;
    while (i + 1 < units.size() && std::abs(value) >= units[i + 1].size * units[i + 1].from) {
        ++i;
    }
    // 999.7 ms rounds to 1 s, not to 1,000 ms.
    if (i + 1 < units.size() && round_to_digits(std::abs(value) / units[i].size, digits) >= 1000) {
        ++i;
    }
    return fmt::format("{} {}", format_number(value / units[i].size, digits), units[i].name);
}

} // namespace

std::string format_number(double value, int digits) {
    if (!std::isfinite(value)) {
        return "n/a";
    }
    if (value == 0) {
        return "0";
    }
    const std::string text = scientific(std::abs(value), digits);
    const std::string sign = value < 0 ? "-" : "";
    const std::size_t e = text.find('e');
    const int exponent = static_cast<int>(parse_number(text.substr(e + 1)).value_or(0));
    std::string figures = text.substr(0, e);
    if (exponent >= 9 || exponent < -4) {
        return fmt::format("{}{}e{}", sign, without_trailing_zeros(figures), exponent);
    }
    // Moving the point is much quicker than printing the number again.
    std::erase(figures, '.');
    figures.insert(0, static_cast<std::size_t>(std::max(0, -exponent)), '0');
    const std::size_t point = 1 + static_cast<std::size_t>(std::max(0, exponent));
    figures.resize(std::max(figures.size(), point), '0');
    return with_thousands(sign + without_trailing_zeros(figures.insert(point, 1, '.')));
}

std::string format_count(double value) {
    if (value == 0 || !(std::abs(value) < 1e16)) {
        return format_number(value);
    }
    return with_thousands(fmt::format("{:.0f}", value));
}

std::string format_seconds(double value, int digits) {
    return value == 0 ? "0 s" : with_unit(value, digits, time_units);
}

std::string format_bytes(double value, int digits) {
    return with_unit(value, digits, decimal_prefixes) + "B";
}

std::string format_rate(double bytes_per_second, int digits) {
    return format_bytes(bytes_per_second, digits) + "/s";
}

std::string format_flops(double per_second, int digits) {
    return with_unit(per_second, digits, decimal_prefixes) + "FLOP/s";
}

} // namespace gpuadvise
