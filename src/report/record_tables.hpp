#pragma once

#include "gpuadvise/report/record.hpp"
#include "gpuadvise/report/values.hpp"

#include "gpuadvise/advice/remedies.hpp"
#include <algorithm>

/// The tables of a record that come from its own results.
namespace gpuadvise::report {

Table record_verdict_table(const Record& record);
/// In the job's precision. For programs, `with_fp64` keeps those columns in any case.
Table record_hardware_table(const Record& record, bool with_fp64);
Table record_transfer_table(const Record& record);
Table record_breakdown_table(const Record& record);
Table record_memory_table(const Record& record);
/// `advice` is that on `best`.
Table record_remedies_table(const study::Result& best, const advice::Advice& advice);

// Cells and columns that the tables of a record share.
Cell profile_cell(const profiles::Profile& part); ///< its name, with its id as data
Column ratio_column(std::string title = "Speed-up");
Cell ratio_cell(const Interval& speedup); ///< 1.5 (1.3–1.7)
Cell yes_no_cell(bool yes);
void add_cost_columns(Table& table, const std::string& currency);
void add_cost_cells(std::vector<Cell>& row, const workload::Prices& prices,
                    const study::Result& result);

/// The largest of `value(result)`, which chooses a column's unit.
template <typename Value>
double largest_among(const std::vector<study::Result>& results, const Value& value) {
    double largest = 0;
    for (const study::Result& result : results) {
        largest = std::max(largest, value(result));
    }
    return largest;
}

} // namespace gpuadvise::report
