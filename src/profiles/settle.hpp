#pragma once

#include "profiles/lookup.hpp"
#include "profiles/sheet.hpp"

/// Makes the figures of a processor agree with its name and with each other. Each throws
/// InputError.
namespace gpuadvise::profiles {

/// Gives the sheet the sockets and the memory that its name states, and the name's cautions.
void apply_name(const NamedPart& part, const json::Value& name, FigureSheet& sheet);

/// Before the defaults: what was stated or measured of a GPU needs no correction for its class.
void take_given_figures(FigureSheet& sheet);

/// After the defaults.
void settle_cpu(FigureSheet& sheet);
void settle_gpu(FigureSheet& sheet);

} // namespace gpuadvise::profiles
