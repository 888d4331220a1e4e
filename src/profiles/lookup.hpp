#pragma once

#include "profiles/index.hpp"

namespace gpuadvise::profiles {

struct NamedPart {
    const Listing* listing;
    PartName asked;
    /// Sentences on how the name may mean another part.
    std::vector<std::string> cautions = {};
};

/// The parts with just this id, name or alias. Common ones hide the others.
Listings exact_parts(const Index& index, std::string_view name);

/// The exact match, or else the part that the name fits best. Throws InputError where it fits none
/// or several. `skipped` is as for Index::all.
NamedPart find_part(const Index& index, const json::Value& name, const Listings& skipped = {});

/// Whether a card's memory is what a name calls so many GB.
bool is_same_memory(double bytes, double gigabytes);

} // namespace gpuadvise::profiles
