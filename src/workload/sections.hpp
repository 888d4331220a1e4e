#pragma once

#include "workload/paths.hpp"
#include "workload/values.hpp"

/// The parts of a workload file, in the order in which they are read. Each adds its faults to the
/// Reading and goes on, and throws only if nothing of its part can be read. A reader that
/// fills a Workload, an Array or a Stage replaces the members whose keys it finds, and leaves the
/// others: settings are read that way.
namespace gpuadvise::workload {

/// A param with a fault is NaN, so that what uses it is not reported as well.
Scope read_params(const json::Value& value, Reading& reading);

/// Reads `cpu` and `gpu`, and works out the figures that are expressions.
void read_hardware(const ObjectReader& file, Workload& workload, Reading& reading);
/// A link's or a storage's rate, worked out if it is an expression. A name is returned as it is.
json::Value name_or_rate(const json::Value& value, const std::string& key, const Scope& params,
                         Reading& reading);

/// Every key that the arrays and stages may depend on, but for `params`.
void read_job(const ObjectReader& file, Workload& workload, Reading& reading);

/// The arrays and stages that `jacobian` stands for, as a file would write them.
struct ShortForm {
    json::Value arrays;
    json::Value stages;
};
ShortForm expand_short_form(const ObjectReader& file, const Workload& workload, Reading& reading);
void read_short_form(const ObjectReader& file, Workload& workload, Reading& reading);
void refuse_short_form_keys(const ObjectReader& file);

Array read_array(const json::Member& member, const Workload& workload, Reading& reading);
void read_array_keys(const json::Value& object, Array& array, const Workload& workload,
                     Reading& reading);
std::vector<Array> read_arrays(const json::Value& value, const Workload& workload,
                               Reading& reading);

/// The name by which each of these stages is shown and addressed: "stage 2" where it has none, and
/// "blur (2)" for the second of two with one name.
std::vector<std::string> stage_names(std::span<const json::Value> stages);
/// `stage` has its name and place already.
void read_stage(const json::Value& value, Stage& stage, const Scope& params, Reading& reading);
std::vector<Stage> read_stages(const json::Value& value, const Scope& params, Reading& reading);

/// A price, a time or a rate that is known once the params are.
double read_amount(const json::Value& value, const std::string& key, Dimension dimension,
                   const Scope& params, Reading& reading);
/// Prices, use and limits on time.
void read_budget(const ObjectReader& file, Workload& workload, Reading& reading);
/// Notes each side of `price_per_hour` whose machine the settings at `paths` have changed.
void carry_prices(const Workload& before, const std::vector<Path>& paths, Workload& after);
void read_decision(const ObjectReader& file, Workload& workload, Reading& reading);

/// Evaluates every count once, and checks what one part says about another.
void check_workload(const Workload& workload, Faults& faults);

/// The keys that are left, and then check_workload. Throws InputError if there are any faults.
void read_goals_and_check(const ObjectReader& file, Workload& workload, Reading& reading);

} // namespace gpuadvise::workload
