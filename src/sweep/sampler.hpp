#pragma once

#include "gpuadvise/advice/sweep.hpp"
#include "gpuadvise/core/error.hpp"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// Evaluating a workload along an axis, at whose values it may be invalid.
namespace gpuadvise::advice {

using GpuList = std::vector<std::shared_ptr<const profiles::Gpu>>;

/// One workload with one key changed. It keeps each changed workload, since every GPU's search for
/// a threshold tries much the same values. It refers to `workload` and `catalog`.
class Sampler {
public:
    Sampler(const workload::Workload& workload, const Axis& axis, const profiles::Catalog& catalog);

    /// Without details, on `gpus` or else the workload's own. Throws InputError.
    study::Answer at(double value, const GpuList& gpus);

private:
    const workload::Workload* workload_;
    const profiles::Catalog* catalog_;
    std::string key_;
    Place place_;
    std::map<double, workload::Workload> kept_;
};

/// Calls `attempt(value)`. Where that throws InputError, as for a size that a dimension divides,
/// it tries whole values and multiples nearby. Returns the value that worked, or throws the first
/// error.
double try_near(double value, const std::function<void(double)>& attempt);

/// Calls `try_near` for each value of the axis, leaving out repeats; `attempt` keeps what it finds.
/// Adds a warning for values that were moved or skipped. Throws InputError if none has an answer.
void try_along(const Axis& axis, const std::function<void(double)>& attempt,
               std::vector<std::string>& warnings);

/// Adds the warnings that could overturn a result with details, each after `lead`.
void warn_of_doubts(const study::Result& result, const std::string& lead,
                    std::vector<std::string>& warnings);

/// Adds a warning unless it is there already, or there are too many to read.
void warn_once(std::vector<std::string>& warnings, const std::string& warning);

} // namespace gpuadvise::advice
