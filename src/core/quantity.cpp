#include "core/quantity.hpp"

#include "core/reading.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuadvise {
namespace {

struct DimensionWords {
    std::string_view noun;
    std::string_view advice;
};

// In the order of the enum.
constexpr std::array<DimensionWords, 11> dimension_words{{
    {"a number without a unit", "write it as 2000000, 2e6 or \"2 * 1e6\""},
    {"a ratio", "write it as 2 or \"2x\""},
    {"a share", "write it as 0.2 or \"20%\""},
    {"a size", "use B, kB, MB, GB, TB, KiB, MiB, GiB or TiB"},
    {"a time", "use ns, us, ms, s, min or h"},
    {"a data rate", "use a unit such as MB/s or GB/s"},
    {"a data rate", "use a unit such as MB/s, GB/s or Gbit/s"},
    {"a count of operations", "use a number, or a unit such as GFLOP"},
    {"a rate of operations", "use a unit such as GFLOP/s or TFLOPS"},
    {"a frequency", "use MHz or GHz"},
    {"a power", "use W or kW"},
}};

const DimensionWords& words_of(Dimension dimension) {
    return dimension_words.at(static_cast<std::size_t>(dimension));
}

struct Scan {
    std::size_t unit = std::string_view::npos; ///< where the unit starts
    bool comma = false;                        ///< between digits, and not between arguments
};

/// A unit is a word straight after an operand: the s of "n s", but not that of "n / s".
Scan scan_quantity(std::string_view text) {
    bool after_operand = false;
    int depth = 0;
    for (std::size_t at = 0; at < text.size();) {
        const std::string_view rest = text.substr(at);
        const std::size_t name = name_length(rest);
        if (after_operand && depth == 0 && (name > 0 || rest == "%" || rest == "×")) {
            return {at};
        }
        if (const std::size_t space = space_length(rest)) {
            at += space;
        } else if (const std::size_t operand = std::max(name, number_length(rest))) {
            at += operand;
            after_operand = true;
        } else if (depth == 0 && after_operand && rest.size() > 1 && rest[0] == ',' &&
                   is_digit(rest[1])) {
            return {.comma = true};
        } else {
            depth += (rest[0] == '(' ? 1 : 0) - (rest[0] == ')' ? 1 : 0);
            after_operand = rest[0] == ')';
            at += std::max<std::size_t>(first_character(rest).bytes, 1);
        }
    }
    return {};
}

double scale_of_unit(std::string_view spelling, Dimension wanted, std::string_view key,
                     const Place& place) {
    const DimensionWords& words = words_of(wanted);
    const std::optional<Unit> unit = unit_named(spelling, wanted);
    if (!unit) {
        throw InputError(place,
                         fmt::format("{} takes {}, and {} is no known unit", in_quotes(key),
                                     words.noun, in_quotes(spelling)),
                         fmt::format("{}; put * between factors", words.advice));
    }
    if (unit->dimension != (wanted == Dimension::link_rate ? Dimension::byte_rate : wanted)) {
        throw InputError(place,
                         fmt::format("{} takes {}, but {} is {}", in_quotes(key), words.noun,
                                     in_quotes(spelling), words_of(unit->dimension).noun),
                         std::string(words.advice));
    }
    if (unit->bits && wanted != Dimension::link_rate) {
        throw InputError(place,
                         fmt::format("{} is given in {}, which means bits: bits or bytes?",
                                     in_quotes(key), in_quotes(spelling)),
                         "for bytes write a capital B, as in GB; for bits divide by 8 as well");
    }
    return unit->scale;
}

} // namespace

std::optional<double> parse_number(std::string_view text) {
    text = trim(text);
    const bool negative = text.starts_with('-');
    if (negative || text.starts_with('+')) {
        text.remove_prefix(1);
    }
    if (text.empty() || number_length(text) != text.size()) {
        return std::nullopt;
    }
    std::string digits(text);
    std::erase(digits, '_');
    double value = 0;
    fast_float::from_chars(digits.data(), digits.data() + digits.size(), value);
    const bool vanishes =
        value == 0 && digits.find_first_of("123456789") < digits.find_first_of("eE");
    if (std::isinf(value) || vanishes) {
        return std::nullopt;
    }
    return negative ? 0 - value : value;
}

InputError comma_in_number(const Place& place, std::string_view subject) {
    return {place, fmt::format("{} has a comma inside a number", subject),
            "write thousands as 1000 or 1_000, and decimals with a point"};
}

Amount split_unit(std::string_view text, Dimension dimension, std::string_view key,
                  const Place& place) {
    const std::string_view trimmed = trim(text);
    const Scan scan = scan_quantity(trimmed);
    if (scan.comma) {
        throw comma_in_number(place, in_quotes(key) + " = " + in_quotes(text));
    }
    if (scan.unit == std::string_view::npos) {
        return {text};
    }
    const std::string_view unit = trimmed.substr(scan.unit);
    return {text.substr(0, static_cast<std::size_t>(unit.data() - text.data())),
            scale_of_unit(unit, dimension, key, place)};
}

double read_quantity(const json::Value& value, Dimension dimension, std::string_view key) {
    std::optional<double> result;
    if (value.kind == json::Value::Kind::number) {
        result = value.number;
    } else if (value.kind == json::Value::Kind::string) {
        const Amount amount = split_unit(value.string, dimension, key, value.place);
        if (const auto number = parse_number(amount.count)) {
            result = *number * amount.scale;
        }
    }
    if (!result) {
        throw wrong_kind(value, key, words_of(dimension).noun);
    }
    if (!std::isfinite(*result) || *result < 0) {
        throw wrong_kind(value, key, *result < 0 ? "0 or more" : "finite");
    }
    return *result;
}

double read_positive(const json::Value& value, Dimension dimension, std::string_view key) {
    const double result = read_quantity(value, dimension, key);
    if (result == 0) {
        throw wrong_kind(value, key, "above 0");
    }
    return result;
}

double read_whole(const json::Value& value, std::string_view key) {
    const double result = read_quantity(value, Dimension::count, key);
    if (result < 1 || result != std::floor(result)) {
        throw wrong_kind(value, key, "a whole number of at least 1");
    }
    return result;
}

bool is_quantity(const json::Value& value) {
    if (value.kind != json::Value::Kind::string) {
        return value.kind == json::Value::Kind::number;
    }
    std::string_view text = trim(value.string);
    text.remove_prefix(text.starts_with('-') ? 1 : 0);
    const Scan scan = scan_quantity(text);
    return number_length(text) > 0 &&
           (scan.unit == std::string_view::npos ||
            unit_named(text.substr(scan.unit), Dimension::link_rate).has_value());
}

} // namespace gpuadvise
