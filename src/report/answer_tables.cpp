#include "gpuadvise/advice/cost.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/values.hpp"
#include "report/answer_sections.hpp"
#include "report/market.hpp"
#include "report/parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace gpuadvise::report {

std::string_view limit_name(study::Bound bound) {
    // By Bound.
    constexpr std::array names{"arithmetic", "memory", "launches", "copies", "host", "I/O"};
    return names.at(static_cast<std::size_t>(bound));
}

std::string list_title(const std::string& title, std::size_t shown, std::size_t count) {
    if (shown == count) {
        return title;
    }
    return fmt::format("{} ({} of {}: --full)", title, shown,
                       format_count(static_cast<double>(count)));
}

namespace {

/// On a screen the table's own header is heading enough.
Document titled(const std::string& title, Table table, bool with_heading = true) {
    Document section;
    if (!table.rows.empty()) {
        if (with_heading) {
            section.add(Heading{title});
        }
        section.add(std::move(table));
    }
    return section;
}

Cell short_verdict(const study::Result& result) {
    if (result.impossible || !result.cannot_tell.empty()) {
        return muted(result.impossible ? "no such machine" : "cannot tell");
    }
    // By Verdict.
    constexpr std::array words{"GPU", "CPU-only", "too close", "VRAM exceeded"};
    return Text(words.at(static_cast<std::size_t>(result.verdict)), tone_of(result.verdict));
}

std::optional<double> gpu_cost(const workload::Workload& workload, const study::Result& result) {
    const auto economics = study::economics_of(workload, result);
    return economics && economics->gpu ? std::optional(economics->gpu->cost.mid) : std::nullopt;
}

Cell ratio_cell(double above, double below) {
    return above > 0 && below > 0 ? format_number(above / below, 2) : "–";
}

std::string stage_limit(const study::StageResult& stage) {
    std::string limit(limit_name(stage.gpu.bound));
    if (stage.on_host && stage.gpu.bound != study::Bound::io) {
        limit = "on the host";
    }
    if (stage.assumed) {
        return "assumed gain";
    }
    return stage.measured ? limit + ", timed" : limit;
}

} // namespace

Document ranking_section(const Findings& findings, const Allowance& allowance) {
    const std::vector<study::Result>& results = findings.answer.results;
    if (results.size() < 2) {
        return {};
    }
    if (const auto& market = findings.answer.market) {
        Document section =
            titled("Machines with a GPU", market_ranking(*market, results, allowance.gpus),
                   allowance.is_full());
        return allowance.is_full()
                   ? section.add(Paragraph{muted("Prices: " + market_sources(*market) + ".")})
                   : section;
    }
    const auto priced = std::ranges::find_if(results, [&](const study::Result& result) {
        return gpu_cost(findings.workload, result).has_value();
    });
    const bool prices = priced != results.end();
    const bool with_remedies = allowance.is_full() && findings.advice.size() == results.size();
    const std::size_t shown = std::min(results.size(), allowance.gpus);
    const Unit time = time_unit(results.front().gpu_seconds.mid);
    Table table{{{"gpu", list_title("GPU", shown, results.size())},
                 {"verdict", "Verdict"},
                 number_column("speedup", "Speed-up"),
                 number_column("gpu_seconds", "Time", time.name),
                 number_column("vram", "VRAM used"),
                 {"bound", "Limited by"}}};
    if (prices) {
        table.columns.push_back(number_column(
            "cost", "Cost a job", study::economics_of(findings.workload, *priced)->currency));
    }
    if (allowance.is_full()) {
        table.columns.push_back(number_column("energy", "Energy at most", "J"));
    }
    if (with_remedies) {
        table.columns.push_back({"remedy", "Best remedy"});
    }
    for (std::size_t i = 0; i < shown; ++i) {
        const study::Result& result = results[i];
        const study::Vram& vram = result.vram;
        std::vector<Cell> row{
            shorten(result.gpu->name, allowance.name_width),
            short_verdict(result),
            format_speedup(result.speedup),
            time.cell(result.gpu_seconds),
            vram.usable_bytes > 0 ? format_percent(vram.needed_bytes / vram.usable_bytes) : "–",
            std::string(limit_name(result.bound))};
        if (prices) {
            const std::optional<double> cost = gpu_cost(findings.workload, result);
            row.emplace_back(cost ? format_number(*cost, 2) : "–");
        }
        if (allowance.is_full()) {
            const std::optional<advice::Energy> energy = advice::energy_of(result);
            row.emplace_back(energy ? format_number(energy->gpu, 2) : "–");
        }
        if (with_remedies && !findings.advice[i].remedies.empty()) {
            const advice::Remedy& remedy = findings.advice[i].remedies.front();
            row.emplace_back(remedy.name + ": " + format_speedup(remedy.result.speedup));
        }
        table.rows.push_back(std::move(row));
    }
    return titled("GPUs", std::move(table), allowance.is_full());
}

Document stages_section(const study::Result& result, const Allowance& allowance) {
    constexpr double slight = 0.01;
    const std::vector<WeighedStage> stages = stages_by_weight(result);
    std::size_t shown = std::min(stages.size(), allowance.stages);
    while (!allowance.is_full() && shown > 2 && stages[shown - 1].weight < slight) {
        --shown;
    }
    const Unit cpu_time = time_unit(result.cpu_seconds.mid);
    const Unit gpu_time = time_unit(std::min(result.cpu_seconds.mid, result.gpu_seconds.mid));
    // One unit makes the columns comparable, unless the CPU's figures would then run to millions.
    const Unit& shared_time = result.cpu_seconds.mid < 1e5 * gpu_time.size ? gpu_time : cpu_time;
    Table table{{{"stage", list_title("Stage", shown, stages.size())},
                 number_column("cpu_seconds", "CPU", shared_time.name),
                 number_column("gpu_seconds", "GPU", gpu_time.name),
                 number_column("intensity", "FLOP/byte"),
                 number_column("ridge", "GPU ridge"),
                 {"bound", "Limited by"}}};
    for (std::size_t i = 0; i < shown; ++i) {
        const study::StageResult& stage = *stages[i].stage;
        table.rows.push_back(
            {shorten(stage.name, allowance.name_width), shared_time.cell(stage.cpu.seconds, 2),
             gpu_time.cell(stage.gpu.seconds, 2), ratio_cell(stage.gpu.flops, stage.gpu.bytes),
             ratio_cell(stage.on_host ? 0 : stage.gpu.peak_flops, stage.gpu.bandwidth),
             stage_limit(stage)});
    }
    Document section = titled("Stages", std::move(table), allowance.is_full());
    if (allowance.is_full() && shown > 0) {
        section.add(
            Paragraph{muted("Times leave out copies and overlap. A stage whose FLOP/byte is "
                            "below the ridge cannot reach the GPU's peak arithmetic rate.")});
    }
    return section;
}

Document copies_section(const study::Result& result) {
    std::vector<study::CopyResult> copies = result.copies;
    std::stable_sort(copies.begin(), copies.end(),
                     [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
    // Sizes run from a scalar to gigabytes, so each cell has its own unit.
    Table table{{{"array", "Array"},
                 {"direction", "Direction"},
                 number_column("bytes", "Size"),
                 number_column("count", "Copies"),
                 number_column("seconds", "Time")}};
    for (const study::CopyResult& copy : copies) {
        table.rows.push_back({copy.array,
                              std::string(copy.upload ? "upload" : "download") +
                                  (copy.in_loop ? ", every iteration" : ""),
                              format_bytes(copy.bytes), format_count(copy.count),
                              format_seconds(copy.seconds, 2)});
    }
    return titled("Copies", std::move(table));
}

Document doubts_section(const study::Result& result) {
    constexpr double slight = 0.05;
    Table table{{{"name", "Unsure of"},
                 number_column("share", "Share"),
                 {"measurement", "What would settle it"}}};
    for (const study::Doubt& doubt : result.doubts) {
        if (doubt.share >= slight) {
            table.rows.push_back(
                {doubt.name, format_percent(doubt.share), sentence(doubt.measurement)});
        }
    }
    return titled("What widens the interval", std::move(table));
}

} // namespace gpuadvise::report
