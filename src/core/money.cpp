#include "core/money.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>

namespace gpuadvise {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> currency_signs{
    {{"US$", "USD"}, {"$", "USD"}, {"€", "EUR"}, {"£", "GBP"}, {"₹", "INR"}}};
constexpr std::string_view currency_codes =
    "USD EUR GBP INR JPY CNY CHF CAD AUD SEK NOK DKK PLN CZK BRL KRW SGD HKD NZD ZAR MXN ILS";

std::string_view code_of_currency(std::string_view word) {
    const auto* sign =
        std::ranges::find_if(currency_signs, [&](auto& one) { return one.first == word; });
    return sign != currency_signs.end() ? sign->second : word;
}

} // namespace

Money split_currency(const json::Value& value) {
    std::string_view text = trim(value.string);
    for (const std::string_view hourly : {"/hour", "/hr", "/h", "per hour"}) {
        text = text.ends_with(hourly) ? trim(text.substr(0, text.size() - hourly.size())) : text;
    }
    constexpr std::string_view numeric = "0123456789.";
    const std::size_t first = text.find_first_of(numeric);
    if (first == std::string_view::npos) {
        return {value};
    }
    const std::size_t end = text.find_last_of(numeric) + 1;
    const std::string_view before = trim(text.substr(0, first));
    const std::string_view after = trim(text.substr(end));
    const std::string_view code = code_of_currency(before.empty() ? after : before);
    if (code.empty() || !has_word(currency_codes, code) ||
        (!before.empty() && !after.empty() && !same_currency(before, after))) {
        return {value};
    }
    Money money{value, std::string(code)};
    money.amount.string = text.substr(first, end - first);
    return money;
}

bool same_currency(std::string_view a, std::string_view b) {
    return a.empty() || b.empty() ||
           same_keyword(code_of_currency(trim(a)), code_of_currency(trim(b)));
}

} // namespace gpuadvise
