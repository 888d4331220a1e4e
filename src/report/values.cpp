#include "gpuadvise/report/values.hpp"

#include "core/quantity.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace gpuadvise::report {
namespace {

/// A third digit means something only where the interval is within about a tenth.
int known_digits(const Interval& interval) {
    constexpr double narrow = 1.1;
    return interval.high <= interval.low * narrow ? 3 : 2;
}

std::string dashed(const std::string& low, const std::string& high) {
    return low == high ? low : low + "–" + high;
}

std::string with_range(const std::string& best, const std::string& range) {
    return best == range ? best : best + " (" + range + ")";
}

struct UnitStep {
    std::string_view name;
    double size;
    double from; ///< the least typical value that takes this unit
};

Unit unit_among(std::span<const UnitStep> steps, double typical) {
    UnitStep chosen = steps.front();
    for (const UnitStep& step : steps) {
        chosen = typical >= step.from ? step : chosen;
    }
    return {std::string(chosen.name), chosen.size};
}

/// `--set` reads a value as JSON where it can, so text that looks like JSON needs its quotes.
std::string setting_value(const json::Value& value) {
    const std::string& text = value.string;
    const bool bare = value.kind == json::Value::Kind::string && !text.empty() &&
                      (is_letter(text.front()) || is_digit(text.front())) && trim(text) == text &&
                      !parse_number(text) && text != "true" && text != "false" && text != "null";
    return bare ? text : std::string(trim(json::write(value)));
}

std::string shell_word(const std::string& word) {
    const auto is_safe = [](char c) {
        return is_letter(c) || is_digit(c) ||
               std::string_view("=._-+/:").find(c) != std::string::npos;
    };
    if (std::all_of(word.begin(), word.end(), is_safe)) {
        return word;
    }
    std::string quoted = "'";
    for (const char c : word) {
        quoted += c == '\'' ? R"('\'')" : std::string(1, c);
    }
    return quoted + "'";
}

} // namespace

std::string format_speedup(double speedup) {
    return format_number(speedup, 2) + "x";
}

std::string format_speedup(const Interval& speedup) {
    return dashed(format_number(speedup.low, 2), format_number(speedup.high, 2)) + "x";
}

std::string format_range(const Interval& interval) {
    const int digits = known_digits(interval);
    return dashed(format_number(interval.low, digits), format_number(interval.high, digits));
}

std::string format_estimate(const Interval& interval) {
    return with_range(format_number(interval.mid, known_digits(interval)), format_range(interval));
}

std::string format_time(const Interval& seconds) {
    const int digits = known_digits(seconds);
    std::string low = format_seconds(seconds.low, digits);
    const std::string high = format_seconds(seconds.high, digits);
    const std::size_t unit = low.rfind(' ');
    if (low != high && unit != std::string::npos && high.ends_with(low.substr(unit))) {
        low.erase(unit);
    }
    return with_range(format_seconds(seconds.mid, digits), dashed(low, high));
}

std::string format_percent(double share) {
    const double percent = std::round(100 * share);
    return percent < 1 && share > 0 ? "<1%" : format_count(percent) + "%";
}

Interval per(double numerator, const Interval& interval) {
    const auto divided = [numerator](double by) {
        return by > 0 && std::isfinite(numerator / by) ? numerator / by : 0;
    };
    return {divided(interval.high), divided(interval.mid), divided(interval.low)};
}

Cell Unit::cell(double value, int digits) const {
    const bool trifle = value > 0 && value < 1e-4 * size && !name.empty(); // it would read "3e-5"
    return {trifle ? "<0.0001" : format_number(value / size, digits), value};
}

Cell Unit::cell(const Interval& value) const {
    return {format_number(value.mid / size, known_digits(value)), value};
}

Unit time_unit(double typical_seconds) {
    constexpr auto steps = std::to_array<UnitStep>(
        {{"µs", 1e-6, 0}, {"ms", 1e-3, 1e-3}, {"s", 1, 1}, {"h", 3600, 36'000}});
    return unit_among(steps, typical_seconds);
}

Unit byte_unit(double typical_bytes) {
    constexpr auto steps = std::to_array<UnitStep>(
        {{"B", 1, 0}, {"kB", 1e3, 1e3}, {"MB", 1e6, 1e6}, {"GB", 1e9, 1e9}, {"TB", 1e12, 1e13}});
    return unit_among(steps, typical_bytes);
}

Cell speedup_cell(const Interval& speedup) {
    return {with_range(format_speedup(speedup.mid), format_speedup(speedup)), speedup};
}

Tone tone_of(study::Verdict verdict) {
    if (verdict == study::Verdict::gpu) {
        return Tone::good;
    }
    // Staying on the CPU is an answer like any other, and no fault.
    return verdict == study::Verdict::cpu_only ? Tone::plain : Tone::caution;
}

std::string format_settings(const workload::Settings& settings) {
    std::string words;
    for (const workload::Setting& setting : settings) {
        words += fmt::format("{}--set {}", words.empty() ? "" : " ",
                             shell_word(setting.key + "=" + setting_value(setting.value)));
    }
    return words;
}

json::Value to_json(const Interval& interval) {
    return json::object({{"low", json::number(interval.low)},
                         {"mid", json::number(interval.mid)},
                         {"high", json::number(interval.high)}});
}

json::Value to_json(const workload::Settings& settings) {
    json::Value object = json::object();
    for (const workload::Setting& setting : settings) {
        object.set(setting.key, setting.value);
    }
    return object;
}

} // namespace gpuadvise::report
