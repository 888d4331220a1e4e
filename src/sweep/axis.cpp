#include "core/bisect.hpp"
#include "core/quantity.hpp"
#include "core/text.hpp"
#include "gpuadvise/advice/sweep.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/core/format.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::advice {
namespace {

constexpr double most_axis_values = 1000;
constexpr const char* axis_examples =
    "write a range such as n=1e3..1e8, with a number of values as in n=1e3..1e8:50, or a list "
    "such as n=10,20,50";

/// Reads the parts of one `--over` argument, and points at them in errors.
class AxisText {
public:
    explicit AxisText(std::string_view argument)
        : source_(make_source("--over", std::string(argument))) {}

    [[nodiscard]] std::string_view all() const { return source_->text; }

    /// `part` is a view into all().
    [[nodiscard]] Place place_of(std::string_view part) const {
        const auto offset =
            part.empty() ? all().size() : static_cast<std::size_t>(part.data() - all().data());
        return {source_, offset, part.size()};
    }

    [[nodiscard]] double number(std::string_view part) const {
        part = trim(part);
        if (part.empty()) {
            throw InputError(place_of(all()), "a value is missing in '--over'", axis_examples);
        }
        if (part.size() == 3 && part.front() == '0' && is_digit(part[1])) {
            throw InputError(place_of(part), "a comma in '--over' separates values, not thousands",
                             "write 1000, 1_000 or 1e3");
        }
        const Place place = place_of(part);
        return workload::Count{1, expr::parse_count(part, place), "--over", place}.value({});
    }

private:
    std::shared_ptr<const Source> source_;
};

bool is_whole_number(double value) {
    return value == std::floor(value);
}

/// Both ends, and 1, 2, 5, 10, ... between them; fewer in each decade where there are many decades.
std::vector<double> round_values(double first, double last) {
    const double decades = std::log10(last) - std::log10(first);
    std::vector<double> steps{1, 2, 5};
    if (decades > 5.5) {
        steps = decades > 10 ? std::vector<double>{1} : std::vector<double>{1, 3};
    } else if (decades < 2) {
        steps = {1, 1.5, 2, 3, 5, 7};
    }
    std::vector<double> values{first, last};
    const auto top = static_cast<int>(std::floor(std::log10(last)));
    for (auto power = static_cast<int>(std::floor(std::log10(first))); power <= top; ++power) {
        for (const double step : steps) {
            const double value = step * std::pow(10.0, power);
            if (value > 1.05 * first && value < last / 1.05) {
                values.push_back(rounded(value, 2));
            }
        }
    }
    return values;
}

std::vector<double> spaced_values(double first, double last, std::size_t count, bool geometric) {
    std::vector<double> values{first, last};
    for (std::size_t index = 1; index + 1 < count; ++index) {
        const double along = static_cast<double>(index) / static_cast<double>(count - 1);
        const double value = geometric ? std::exp(std::lerp(std::log(first), std::log(last), along))
                                       : std::lerp(first, last, along);
        values.push_back(std::clamp(rounded(value, geometric ? 4 : 12), first, last));
    }
    return values;
}

void read_range(const AxisText& text, std::string_view range, std::size_t points, Axis& axis) {
    const std::size_t dots = range.find("..");
    std::string_view upper = range.substr(dots + 2);
    if (upper.starts_with('.')) {
        throw InputError(text.place_of(range.substr(dots, 3)), "a range has two dots",
                         "write 1..5, or 0.1..0.5");
    }
    if (const std::size_t colon = upper.find(':'); colon != std::string_view::npos) {
        const double count = text.number(upper.substr(colon + 1));
        if (!is_whole_number(count) || count < 2 || count > most_axis_values) {
            throw InputError(text.place_of(upper.substr(colon + 1)),
                             "the number of values must be whole, from 2 to " +
                                 format_count(most_axis_values),
                             "after the colon comes how many values there are, not the step");
        }
        points = static_cast<std::size_t>(count);
        upper = upper.substr(0, colon);
    }
    const double first = text.number(range.substr(0, dots));
    const double last = text.number(upper);
    if (first >= last) {
        throw InputError(text.place_of(range), "a range must rise",
                         "write the smaller value first");
    }
    // "0..1" and "1..2:5" ask for fractions; "1..100:100" and "1..8" do not.
    axis.whole = is_whole_number(first) && is_whole_number(last) && last > 1 &&
                 last - first + 1 >= static_cast<double>(points);
    const bool every_whole = axis.whole && last - first + 1 == static_cast<double>(points);
    axis.logarithmic = first > 0 && last >= 10 * first && !every_whole;
    if (points == 0 && axis.whole && last - first < 16) {
        points = static_cast<std::size_t>(last - first) + 1;
        axis.logarithmic = false;
    }
    axis.values = points == 0 && axis.logarithmic
                      ? round_values(first, last)
                      : spaced_values(first, last, points == 0 ? 11 : points, axis.logarithmic);
}

void read_list(const AxisText& text, std::string_view list, Axis& axis) {
    if (list.starts_with('[') && list.ends_with(']')) {
        list = list.substr(1, list.size() - 2);
    }
    for (std::size_t start = 0; start <= list.size();) {
        const std::size_t comma = std::min(list.find(',', start), list.size());
        axis.values.push_back(text.number(list.substr(start, comma - start)));
        start = comma + 1;
    }
    if (static_cast<double>(axis.values.size()) > most_axis_values) {
        throw InputError(text.place_of(list),
                         "a sweep takes at most " + format_count(most_axis_values) + " values");
    }
    const auto [least, most] = std::ranges::minmax(axis.values);
    axis.whole = std::ranges::all_of(axis.values, is_whole_number);
    axis.logarithmic = least > 0 && most >= 10 * least;
}

} // namespace

Axis parse_axis(std::string_view argument, std::size_t points) {
    const AxisText text(argument);
    const std::size_t equals = text.all().find('=');
    Axis axis{std::string(trim(text.all().substr(0, equals)))};
    axis.place = text.place_of(text.all());
    if (equals == std::string_view::npos || axis.key.empty()) {
        throw InputError(axis.place, "'--over' needs a key and its values", axis_examples);
    }
    const std::string_view values = trim(text.all().substr(equals + 1));
    const bool is_range = values.find("..") != std::string_view::npos;
    if (is_range && values.find(',') != std::string_view::npos) {
        throw InputError(text.place_of(values.substr(values.find(','), 1)),
                         "a range in '--over' takes no comma", axis_examples);
    }
    if (is_range) {
        read_range(text, values, points, axis);
    } else {
        read_list(text, values, axis);
    }
    for (double& value : axis.values) {
        value = axis.whole ? std::round(value) : value;
    }
    std::ranges::sort(axis.values);
    axis.values.erase(std::unique(axis.values.begin(), axis.values.end()), axis.values.end());
    return axis;
}

} // namespace gpuadvise::advice
