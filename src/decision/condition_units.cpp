#include "decision/condition_units.hpp"

#include "core/text.hpp"
#include "core/units.hpp"
#include "gpuadvise/core/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpuadvise::advice {
namespace {

struct Measure {
    ConditionName::Type type;
    Dimension dimension;
    std::string_view what;
    std::string_view usual_unit;
    double least = 0; ///< that a number in base units can have been meant as
};

constexpr auto measures = std::to_array<Measure>({
    {ConditionName::Type::bytes, Dimension::bytes, "a size", "GB", 1e4},
    {ConditionName::Type::byte_rate, Dimension::byte_rate, "a rate of bytes", "GB/s", 1e5},
    {ConditionName::Type::flops, Dimension::flops, "a count of operations", "GFLOP"},
    {ConditionName::Type::flop_rate, Dimension::flop_rate, "a rate of operations", "TFLOPS", 1e5},
    {ConditionName::Type::seconds, Dimension::seconds, "a time", "s"},
    {ConditionName::Type::frequency, Dimension::frequency, "a frequency", "GHz", 1e5},
    {ConditionName::Type::power, Dimension::power, "a power", "W"},
    {ConditionName::Type::estimate, Dimension::ratio, "a ratio", "x"},
    {ConditionName::Type::ratio, Dimension::ratio, "a ratio", "x"},
});

} // namespace

void check_unit(const ConditionName& name, const expr::Node& number, const Place& place) {
    const auto* measure = std::ranges::find(measures, name.type, &Measure::type);
    if (measure == measures.end()) {
        return; // a param may stand for anything
    }
    if (number.text.empty()) {
        if (number.number > 0 && number.number < measure->least) {
            throw InputError(
                place,
                fmt::format("{} is {}, and this number has no unit", in_quotes(name.name),
                            measure->what),
                fmt::format("write {} {}", format_number(number.number, 6), measure->usual_unit));
        }
        return;
    }
    const Unit unit = unit_named(number.text, measure->dimension).value_or(Unit{});
    if (unit.dimension != measure->dimension &&
        (unit.dimension != Dimension::share || measure->dimension != Dimension::ratio)) {
        throw InputError(place,
                         fmt::format("{} is {}, and cannot be measured in {}", in_quotes(name.name),
                                     measure->what, in_quotes(number.text)),
                         fmt::format("write a unit such as {}", measure->usual_unit));
    }
    if (unit.bits && name.name != "gpu.link") {
        throw InputError(place, in_quotes(number.text) + " means bits: bits or bytes?",
                         "for bytes write a capital B, as in GB/s");
    }
}

} // namespace gpuadvise::advice
