#pragma once

#include "gpuadvise/core/interval.hpp"
#include "gpuadvise/core/json.hpp"
#include "gpuadvise/expr/expression.hpp"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gpuadvise::workload {

/// One `--set KEY=VALUE`, or one member of a `set` object.
struct Setting {
    std::string key; ///< a top-level key, a param's name, or a dotted path
    json::Value value;
    Place place;
};
using Settings = std::vector<Setting>;

/// Another workload file that this one names.
struct FileReference {
    std::string path; ///< ready to open: already joined to the naming file's folder
    Place place;
};

struct Scenario {
    std::string name;
    std::string note;
    std::optional<FileReference> workload;
    Settings set;
    std::vector<std::size_t> sum; ///< positions of earlier scenarios
    Place place;
};

struct Baseline {
    std::string name;
    std::optional<double> seconds;
    std::optional<double> items_per_second;
    std::optional<FileReference> workload;
    Place place;
    Settings set; ///< changes to `workload`
};

struct Condition {
    std::string name; ///< the text of `when` where the file gives none
    std::optional<FileReference> workload;
    expr::Expression when;
    Place place; ///< of `when`
};

struct Prices {
    double cpu = 0; ///< for an hour
    double gpu = 0;
    bool has_cpu = true; ///< false where that side keeps its own price
    bool has_gpu = true;
    /// It was given for another machine, so it holds only for one that has no price of its own.
    bool cpu_is_carried = false;
    bool gpu_is_carried = false;
};

/// One entry of a user's price list.
struct ListedPrice {
    json::Value name; ///< of an instance, a CPU or a GPU
    double per_hour = 0;
    std::string currency;
    std::string region;
    std::string date;
};

/// What turns the time of a job into money, and the limits on that time.
struct Budget {
    std::shared_ptr<const std::vector<ListedPrice>> price_list; ///< or null
    std::optional<double> runs_per_month;
    std::optional<Interval> port_cost;
    double service_months = 36; ///< over which a purchase is written off
    double price_per_kwh = 0;
    std::optional<double> deadline; ///< seconds, for the whole job
    std::optional<double> latency;  ///< seconds, for one batch
};

enum class Choice : std::uint8_t { cpu_only, gpu };

/// A source file whose change makes the workload stale.
struct WatchedFile {
    std::string name; ///< as the workload spells it
    FileReference file;
    std::string fingerprint; ///< empty until `check --accept` has recorded it
};

/// What a team decided, what else it weighed, and when it will think again.
struct Decision {
    std::optional<Choice> choice;
    Place choice_place;
    std::vector<Scenario> scenarios;
    std::vector<Baseline> baselines;
    std::vector<Condition> revisit;
    bool revisit_on_any = false;
    std::optional<Prices> price_per_hour;

    std::string currency;            ///< of the prices; may be empty
    std::optional<json::Value> card; ///< the GPU that the choice is about
    std::string reason;
    std::optional<Condition> until; ///< the choice stands, whatever the verdict, until this holds
    std::vector<WatchedFile> watched;
    Budget budget;
};

} // namespace gpuadvise::workload
