#include "report/record_tables.hpp"

#include "gpuadvise/advice/cost.hpp"
#include "gpuadvise/advice/remedies.hpp"
#include "gpuadvise/core/format.hpp"
#include "report/answer_sections.hpp"
#include "study/economics.hpp"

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

/// Of a type narrower than fp64. 16-bit work is mostly matrix products, which tensor cores run.
double rated_flops(const profiles::Gpu& gpu, DType precision) {
    if (precision == DType::fp16) {
        return std::max(gpu.fp16, gpu.fp16_tensor);
    }
    return precision == DType::bf16 ? std::max(gpu.fp32, gpu.bf16_tensor) : gpu.fp32;
}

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

void add_cost_columns(Table& table, const std::string& currency) {
    const std::string unit = currency.empty() ? "per job" : currency + " per job";
    table.columns.push_back(number_column("cpu_cost", "CPU cost", unit));
    table.columns.push_back(number_column("gpu_cost", "GPU cost", unit));
}

void add_cost_cells(std::vector<Cell>& row, const workload::Prices& prices,
                    const study::Result& result) {
    const advice::Cost cost = advice::cost_of(result, prices);
    row.push_back(prices.has_cpu ? Unit{}.cell(cost.cpu) : Cell("–", json::Value()));
    row.push_back(prices.has_gpu ? Unit{}.cell(cost.gpu) : Cell("–", json::Value()));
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
    const auto first = study::economics_of(record.workload, results.front());
    if (first) {
        add_cost_columns(table, first->currency);
    }
    for (const study::Result& result : results) {
        table.rows.push_back({profile_cell(*result.gpu), verdict_cell(result),
                              ratio_cell(result.speedup), unit.cell(result.cpu_seconds),
                              unit.cell(result.gpu_seconds), record_bound_cell(result)});
        if (const auto economics = study::economics_of(record.workload, result);
            economics && first) {
            for (const auto* bill :
                 {economics->stand_in ? nullptr : &economics->cpu, &economics->gpu}) {
                table.rows.back().push_back(bill != nullptr && *bill ? Unit{}.cell((*bill)->cost)
                                                                     : Cell("–", json::Value()));
            }
        }
    }
    return table;
}

Table record_hardware_table(const Record& record, bool with_fp64) {
    const Unit teraflops{"TFLOP/s", 1e12};
    const Unit gigabytes{"GB", 1e9};
    const profiles::Cpu& cpu = *record.answer.results.front().cpu;
    const bool doubles = record.answer.results.front().uses_fp64;
    const DType precision =
        record.workload.precision == DType::fp64 ? DType::fp32 : record.workload.precision;
    // A vector register holds twice as many singles as doubles, and 16-bit types are widened.
    const double cpu_peak = 2 * cpu.fp64_peak();

    Table table{{{"device", "Device"}}};
    Cell cpu_name = profile_cell(cpu);
    cpu_name.text += cpu.sockets > 1 && cpu.offer.provider.empty()
                         ? " (" + format_count(cpu.sockets) + " CPUs)"
                         : " (CPU)";
    table.rows.push_back({cpu_name});
    for (const study::Result& result : record.answer.results) {
        Cell name = profile_cell(*result.gpu);
        name.text += result.gpu->card.empty() ? "" : ", " + result.gpu->card;
        name.text += result.gpu->count > 1 ? " (one card)" : "";
        table.rows.push_back({std::move(name)});
    }
    const auto add = [&](Column column, Cell of_cpu, const auto& of_gpu) {
        table.columns.push_back(std::move(column));
        table.rows.front().push_back(std::move(of_cpu));
        for (std::size_t at = 1; at < table.rows.size(); ++at) {
            table.rows[at].push_back(of_gpu(record.answer.results[at - 1]));
        }
    };
    using Of = const study::Result&;
    if (!doubles) {
        const std::string name =
            precision == DType::fp32 ? "FP32" : (precision == DType::fp16 ? "FP16" : "BF16");
        add(number_column("flops", "Rated " + name, teraflops.name), teraflops.cell(cpu_peak, 2),
            [&](Of one) { return teraflops.cell(rated_flops(*one.gpu, precision)); });
        add(number_column("multiple_of_cpu", name + " against the CPU", "x"), Unit{}.cell(1.0),
            [&](Of one) { return Unit{}.cell(rated_flops(*one.gpu, precision) / cpu_peak, 2); });
    }
    if (doubles || with_fp64) {
        add(number_column("fp64_flops", "Rated FP64", teraflops.name),
            teraflops.cell(cpu.fp64_peak(), 2),
            [&](Of one) { return teraflops.cell(one.gpu->fp64); });
        add(number_column("fp64_multiple_of_cpu", "FP64 against the CPU", "x"), Unit{}.cell(1.0),
            [&](Of one) { return Unit{}.cell(one.gpu->fp64 / cpu.fp64_peak(), 2); });
        add(number_column("fp64_ratio", "FP64:FP32"), fp64_ratio_cell(0.5),
            [](Of one) { return fp64_ratio_cell(one.gpu->fp64_ratio); });
    }
    add(number_column("bandwidth", "Rated bandwidth", gigabytes_a_second.name),
        gigabytes_a_second.cell(cpu.sockets * cpu.bandwidth),
        [](Of one) { return gigabytes_a_second.cell(one.gpu->bandwidth, 4); });
    add(number_column("memory_bytes", "VRAM", gigabytes.name), {},
        [&](Of one) { return gigabytes.cell(one.gpu->memory); });
    add({"link", "Link"}, {}, [](Of one) { return Cell(one.link().name); });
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
