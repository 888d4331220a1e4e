#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::profiles {

using NameWords = std::vector<std::string>;

/// Runs of letters and digits, in lower case. Other scripts count as letters, but not signs such
/// as U+2122.
NameWords split_words(std::string_view text);

/// "rtx-4090-laptop" for "GeForce RTX 4090 Laptop". Empty for a name with no letter or digit.
std::string id_for(std::string_view name);

/// A part's name as a person or a tool wrote it, taken apart.
struct PartName {
    /// Some spellings mean one thing for a GPU and another for a CPU: "2070S", "12G".
    PartName(std::string_view text, bool of_gpu);

    /// The words that tell one part from another, sorted and in lower case: without punctuation,
    /// vendors, amounts, or what tools add. "13th Gen Intel(R) Core(TM) i9-13900H" gives "13900h"
    /// and "i9".
    NameWords words;
    /// The same words in order, as commas, colons and brackets divide them.
    std::vector<NameWords> phrases;
    NameWords vendors; ///< that it names, or whose brands it names
    std::optional<double> gigabytes;
    double count = 1;          ///< the 2 of "2x EPYC 7713"
    std::vector<double> cores; ///< of an Apple chip: each count that may be this side's
};

} // namespace gpuadvise::profiles
