#include "report/record_tables.hpp"

#include "gpuadvise/advice/cost.hpp"
#include "gpuadvise/advice/remedies.hpp"
#include "gpuadvise/core/format.hpp"
#include "report/answer_sections.hpp"

#include <array>

namespace gpuadvise::report {
namespace {

const Unit gigabytes_a_second{"GB/s", 1e9};

Cell record_bound_cell(const study::Result& result) {
    return {std::string(limit_name(result.bound)),
            json::string(std::string(study::name_of(result.bound)))};
}

Unit gpu_time_unit(const std::vector<study::Result>& results) {
    return time_unit(largest_among(results, [](const auto& one) { return one.gpu_seconds.mid; }));
}

Cell fp64_ratio_cell(double ratio) {
    return {ratio > 0 ? "1:" + format_number(1 / ratio) : "none", ratio};
}

/// One column of the breakdown. Those that few jobs have are left out where they are all zero.
struct TimePart {
    const char* key;
    const char* title;
    double (*seconds)(const model::Breakdown&);
    bool always;
};

using Parts = const model::Breakdown&;
constexpr std::array<TimePart, 8> time_parts{{
    {"kernel_seconds", "Kernels", [](Parts parts) { return parts.kernels(); }, true},
    {"launch_seconds", "Launches", [](Parts parts) { return parts.launch; }, true},
    {"upload_seconds", "Upload", [](Parts parts) { return parts.upload; }, true},
    {"download_seconds", "Download", [](Parts parts) { return parts.download; }, true},
    {"sync_seconds", "Synchronisation", [](Parts parts) { return parts.sync; }, false},
    {"host_seconds", "Host stages", [](Parts parts) { return parts.host; }, false},
    {"io_seconds", "I/O", [](Parts parts) { return parts.io; }, false},
    {"start_up_seconds", "Start-up", [](Parts parts) { return parts.start_up; }, false},
}};

Cell fits_cell(const study::Result& result) {
    if (result.fits() && result.batch_capped) {
        return {"in batches of " + format_count(result.batch_size.gpu), json::boolean(true)};
    }
    return yes_no_cell(result.fits());
}

} // namespace

Cell profile_cell(const profiles::Profile& part) {
    return {part.name, json::string(part.id)};
}

Column ratio_column(std::string title) {
    return number_column("speedup", std::move(title), "x");
}

Cell ratio_cell(const Interval& speedup) {
    const std::string best = format_number(speedup.mid, 2);
    std::string range = format_speedup(speedup);
    range.pop_back(); // the "x" is in the header
    return {best == range ? best : best + " (" + range + ")", speedup};
}

Cell yes_no_cell(bool yes) {
    return {yes ? "yes" : "no", json::boolean(yes)};
}

void add_cost_columns(Table& table, const workload::Decision& decision) {
    if (decision.price_per_hour) {
        table.columns.push_back(number_column("cpu_cost", "CPU cost", "per job"));
        table.columns.push_back(number_column("gpu_cost", "GPU cost", "per job"));
    }
}

void add_cost_cells(std::vector<Cell>& row, const workload::Decision& decision,
                    const study::Result& result) {
    if (decision.price_per_hour) {
        const advice::Cost cost = advice::cost_of(result, *decision.price_per_hour);
        row.push_back(Unit{}.cell(cost.cpu));
        row.push_back(Unit{}.cell(cost.gpu));
    }
}

Table record_verdict_table(const Record& record) {
    const std::vector<study::Result>& results = record.answer.results;
    const Unit unit = gpu_time_unit(results);
    Table table{{{"gpu", "GPU"},
                 {"verdict", "Verdict"},
                 ratio_column(),
                 number_column("cpu_seconds", "CPU time", unit.name),
                 number_column("gpu_seconds", "GPU time", unit.name),
                 {"bound", "Limited by"}}};
    add_cost_columns(table, record.workload.decision);
    for (const study::Result& result : results) {
        table.rows.push_back({profile_cell(*result.gpu), verdict_cell(result),
                              ratio_cell(result.speedup), unit.cell(result.cpu_seconds),
                              unit.cell(result.gpu_seconds), record_bound_cell(result)});
        add_cost_cells(table.rows.back(), record.workload.decision, result);
    }
    return table;
}

Table record_hardware_table(const Record& record) {
    const Unit teraflops{"TFLOP/s", 1e12};
    const Unit gibibytes{"GiB", 1U << 30U}; // as cards are sold
    Table table{{{"device", "Device"},
                 number_column("fp64_flops", "FP64", teraflops.name),
                 number_column("fp64_multiple_of_cpu", "FP64 against the CPU", "x"),
                 number_column("fp64_ratio", "FP64:FP32"),
                 number_column("bandwidth", "Bandwidth", gigabytes_a_second.name),
                 number_column("memory_bytes", "VRAM", gibibytes.name),
                 {"link", "Link"}}};
    const profiles::Cpu& cpu = *record.answer.results.front().cpu;
    Cell cpu_name = profile_cell(cpu);
    cpu_name.text += cpu.sockets > 1 ? " (" + format_count(cpu.sockets) + " CPUs)" : " (CPU)";
    // A vector register holds twice as many singles as doubles.
    table.rows.push_back({cpu_name, teraflops.cell(cpu.fp64_peak(), 2), Unit{}.cell(1.0),
                          fp64_ratio_cell(0.5),
                          gigabytes_a_second.cell(cpu.sockets * cpu.bandwidth)});
    for (const study::Result& result : record.answer.results) {
        const profiles::Gpu& gpu = *result.gpu;
        table.rows.push_back({profile_cell(gpu), teraflops.cell(gpu.fp64),
                              Unit{}.cell(gpu.fp64 / cpu.fp64_peak(), 2),
                              fp64_ratio_cell(gpu.fp64_ratio),
                              gigabytes_a_second.cell(gpu.bandwidth, 4), gibibytes.cell(gpu.memory),
                              result.link().name});
    }
    return table;
}

Table record_breakdown_table(const Record& record) {
    const std::vector<study::Result>& results = record.answer.results;
    const Unit unit = gpu_time_unit(results);
    const bool overlaps = record.workload.transfer.overlap || results.front().workers.gpu > 1;
    Table table{{{"gpu", overlaps ? "GPU (time not hidden by other work)" : "GPU"}}};
    std::vector<TimePart> shown;
    for (const TimePart& part : time_parts) {
        if (part.always || largest_among(results, [&](const auto& one) {
                               return part.seconds(one.breakdown);
                           }) > 0) {
            shown.push_back(part);
            table.columns.push_back(number_column(part.key, part.title, unit.name));
        }
    }
    table.columns.push_back(number_column("gpu_seconds", "Total", unit.name));
    table.columns.push_back({"bound", "Limited by"});
    for (const study::Result& result : results) {
        std::vector<Cell> row{profile_cell(*result.gpu)};
        for (const TimePart& part : shown) {
            row.push_back(unit.cell(part.seconds(result.breakdown), 2));
        }
        row.push_back(unit.cell(result.gpu_seconds));
        row.push_back(record_bound_cell(result));
        table.rows.push_back(std::move(row));
    }
    return table;
}

Table record_memory_table(const Record& record) {
    const std::vector<study::Result>& results = record.answer.results;
    const Unit unit =
        byte_unit(largest_among(results, [](const auto& one) { return one.gpu->memory; }));
    Table table{{{"gpu", "GPU"},
                 number_column("memory_bytes", "VRAM", unit.name),
                 number_column("workers", "Workers"),
                 number_column("context_bytes", "Contexts", unit.name),
                 number_column("usable_bytes", "Usable", unit.name),
                 number_column("needed_bytes", "Needed", unit.name),
                 {"fits", "Fits"}}};
    for (const study::Result& result : results) {
        table.rows.push_back({profile_cell(*result.gpu), unit.cell(result.gpu->memory),
                              Cell(format_count(result.workers.gpu), result.workers.gpu),
                              unit.cell(result.vram.context_bytes, 2),
                              unit.cell(result.vram.usable_bytes),
                              unit.cell(result.vram.needed_bytes, 2), fits_cell(result)});
    }
    return table;
}

Table record_remedies_table(const study::Result& best, const advice::Advice& advice) {
    const Unit unit = time_unit(best.gpu_seconds.mid);
    Table table{{{"remedy", "Change, on " + best.gpu->name},
                 ratio_column(),
                 {"verdict", "Verdict"},
                 number_column("seconds_saved", "Time saved", unit.name),
                 {"set", "To try it"},
                 {"note", "Note"}}};
    const auto add = [&](const std::string& lead, const advice::Remedy& remedy) {
        table.rows.push_back({lead + remedy.name, ratio_cell(remedy.result.speedup),
                              verdict_cell(remedy.result), unit.cell(remedy.seconds_saved, 2),
                              Cell(code(format_settings(remedy.set)), to_json(remedy.set)),
                              remedy.note});
    };
    table.rows.push_back({"none", ratio_cell(best.speedup), verdict_cell(best), unit.cell(0.0)});
    for (const advice::Remedy& remedy : advice.remedies) {
        add("", remedy);
    }
    if (advice.combination) {
        add("together: ", *advice.combination);
    }
    if (advice.rival) {
        add("on the CPU: ", advice.rival->remedy);
    }
    return table;
}

} // namespace gpuadvise::report
