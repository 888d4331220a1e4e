#pragma once

#include "gpuadvise/profiles/catalog.hpp"
#include "gpuadvise/workload/workload.hpp"

#include "gpuadvise/core/error.hpp"
#include <string>

/// A workload together with the measurement that it is anchored on.
namespace gpuadvise::advice {

/// `file` with the settings applied, anchored on the measurement at `measured`, or else on the one
/// that it names. Throws InputError.
workload::Workload anchored(const workload::Workload& file, const workload::Settings& settings,
                            const profiles::Catalog& catalog, const std::string& measured = {});

/// Runs `action`. Its faults that point into no file, or at an option, are those of `place`.
template <typename Action> auto blaming(const Place& place, const Action& action) {
    try {
        return action();
    } catch (const InputError& error) {
        std::vector<Diagnostic> faults = error.diagnostics();
        for (Diagnostic& fault : faults) {
            if (!fault.place.source || fault.place.source->name == "--set") {
                fault.place = place;
            }
        }
        throw InputError(std::move(faults));
    }
}

} // namespace gpuadvise::advice
