#pragma once

#include "profiles/sheet.hpp"

/// Parts of a card: MIG slices, and the shares of virtual GPUs.
namespace gpuadvise::profiles {

struct SlicedName {
    json::Value card;
    json::Value slice;
};

/// Takes "A100 SXM4 80GB MIG 1g.10gb" and "NVIDIA A10-4Q" apart. Empty for a whole card's name.
std::optional<SlicedName> slice_in_name(const json::Value& name);

/// Makes the sheet of a card, with every figure in place, that of a part of it. `slice` is a MIG
/// profile, a virtual GPU's size such as "4Q", or a share. Throws InputError.
void cut_slice(const json::Value& slice, FigureSheet& sheet);

} // namespace gpuadvise::profiles
