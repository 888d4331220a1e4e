#pragma once

#include "gpuadvise/report/answer.hpp"

#include <array>
#include <cstddef>
#include <limits>

/// The sections of the main report.
namespace gpuadvise::report {

inline constexpr std::size_t fact_width = 88; ///< what a screen leaves beside the labels

/// How much of each list is shown.
struct Allowance {
    static constexpr std::size_t all = std::numeric_limits<std::size_t>::max();

    std::size_t gpus = all;
    std::size_t stages = all;
    std::size_t remedies = all;
    std::size_t warnings = all;
    std::size_t assumption_width = all; ///< in columns, over all its lines
    std::size_t name_width = all;       ///< of a stage, a GPU or the job
    std::size_t setting_lines = all;    ///< for the `--set` options of one change
    bool notes = true;                  ///< on how to carry out a remedy
    bool extras = true;                 ///< start-up times that are slight
    bool outlook = true;                ///< the combination of remedies, and the ceilings

    [[nodiscard]] bool is_full() const { return gpus == all; }
};

/// "Stage (3 of 6: --full)" for a list that was cut, which takes no line of its own.
std::string list_title(const std::string& title, std::size_t shown, std::size_t count);
/// Which lines of the summary a screen has no room for: "start-up".
std::vector<std::string> cut_from_summary(const study::Result& result, const Allowance& allowance);

/// The job, both times, the bar, memory and cost.
Document summary_section(const Findings& findings, const Allowance& allowance);
/// Empty for one GPU.
Document ranking_section(const Findings& findings, const Allowance& allowance);
Document stages_section(const study::Result& result, const Allowance& allowance);
Document copies_section(const study::Result& result);
Document doubts_section(const study::Result& result);
Document help_section(const advice::Advice& advice, const Allowance& allowance);
/// Empty without a measurement, which the two after it need.
Document measured_section(const Findings& findings, const Allowance& allowance);
json::Value measured_json(const Findings& findings);
void add_measured_columns(Table& table, const Findings& findings);
/// What was detected, defaulted and assumed, and the warnings.
Facts caveats(const Findings& findings, const Allowance& allowance);

/// The ten lines of code, or else stages, that take longest. Empty without the working.
Document costliest_section(const Findings& findings);
/// Each formula with its numbers, then the figures behind them with their sources.
Document working_section(const Findings& findings);
Table working_table(const Findings& findings);

struct NamedProfile {
    std::string_view key;  ///< "cpu_runtime"
    std::string_view part; ///< "CPU runtime"
    const profiles::Profile* profile = nullptr;
};
std::array<NamedProfile, 5> profiles_of(const Findings& findings, const study::Result& result);

/// What limits a job, in words for people: "copies".
std::string_view limit_name(study::Bound bound);

} // namespace gpuadvise::report
