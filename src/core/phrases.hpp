#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Pieces of the sentences that advice is written in.
namespace gpuadvise::phrases {

std::string times(double ratio);   ///< 1.5x
std::string percent(double share); ///< 42%, under 1%
/// Exact while a reader can take it in, then rounded: 118,287 and 3.1e18.
std::string amount(double count);
std::string counted(double count, std::string_view noun); ///< "1 kernel", "3,600 kernels"
/// "a, b and c", or "a, b, c and 4 more".
std::string listed(const std::vector<std::string>& names);
std::string capitalised(std::string text);

} // namespace gpuadvise::phrases
