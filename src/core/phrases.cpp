#include "core/phrases.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::phrases {

std::string times(double ratio) {
    return format_number(ratio, 2) + "x";
}

std::string percent(double share) {
    return share < 0.005 ? "under 1%" : format_count(std::round(100 * share)) + "%";
}

std::string amount(double count) {
    return count < 1e12 ? format_count(std::round(count)) : format_number(count);
}

std::string counted(double count, std::string_view noun) {
    return amount(count) + " " + std::string(noun) + (std::round(count) == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string>& names) {
    constexpr std::size_t most = 3;
    std::vector<std::string_view> shown(names.begin(), names.end());
    std::string rest;
    if (names.size() > most + 1) {
        rest = amount(static_cast<double>(names.size() - most)) + " more";
        shown.resize(most);
        shown.emplace_back(rest);
    }
    return join_words(shown, "and");
}

std::string capitalised(std::string text) {
    if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') {
        text.front() = static_cast<char>(text.front() - 'a' + 'A');
    }
    return text;
}

} // namespace gpuadvise::phrases
