#pragma once

#include "gpuadvise/core/json.hpp"

#include <string>
#include <string_view>

namespace gpuadvise {

/// An amount as people write it: 1.2, "$1.20/h" or "900 EUR".
struct Money {
    json::Value amount;   ///< without the currency; any other value stays as it is
    std::string currency; ///< empty where it names none
};

Money split_currency(const json::Value& value);

/// Whether two can be one: "$" is "usd", and an empty one is any.
bool same_currency(std::string_view a, std::string_view b);

} // namespace gpuadvise
