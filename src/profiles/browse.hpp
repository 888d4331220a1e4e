#pragma once

#include "gpuadvise/profiles/catalog.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Profiles of every kind side by side, for `gpuadvise profiles`.
namespace gpuadvise::profiles {

struct Schema;

struct Card {
    std::string_view kind; ///< gpu, cpu, link, storage or runtime
    std::shared_ptr<const Profile> profile;
    const Schema* schema = nullptr; ///< null for a runtime
    std::string vendor = {};
    std::string category = {};
    std::string architecture = {};
    std::string detected = {};

    /// A figure in base units, if it is a number.
    [[nodiscard]] std::optional<double> value_of(std::string_view key) const;
};

using Cards = std::vector<Card>;

Card card_of(const std::shared_ptr<const Cpu>& cpu);
Card card_of(const std::shared_ptr<const Gpu>& gpu);

struct Selection {
    Cards named;  ///< the words are the name of each, or fit only this one
    Cards others; ///< the rest of those that have every word
};

/// A word such as "gpu" or "links" chooses a kind. The others are a name, a path or "local", or
/// else filter by name, vendor, class and architecture. Without any, or "all",
/// it gives only the common parts. Throws InputError if nothing fits.
Selection select_profiles(const Catalog& catalog, const std::vector<std::string>& words);

/// The ids of the profiles that the words select. For a kind alone, it parses none.
std::vector<std::string> select_ids(const Catalog& catalog, const std::vector<std::string>& words);

} // namespace gpuadvise::profiles
