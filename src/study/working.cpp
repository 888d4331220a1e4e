#include "gpuadvise/core/format.hpp"
#include "study/capacity.hpp"
#include "study/details.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

// The lines of --explain.
namespace gpuadvise::study {
namespace {

using model::Sheet;
using model::Unit;

std::string amount_text(const model::Amount& amount) {
    switch (amount.unit) {
    case Unit::seconds:
        return format_seconds(amount.value);
    case Unit::bytes:
        return format_bytes(amount.value);
    case Unit::byte_rate:
        return format_rate(amount.value);
    case Unit::flop_rate:
        return format_flops(amount.value);
    case Unit::hertz:
        return format_number(amount.value / 1e9) + " GHz";
    case Unit::number:
        break;
    }
    return format_number(amount.value);
}

Working in_words(const Sheet::Line& line) {
    constexpr std::size_t longest_subject = 40;
    std::string subject = line.subject;
    if (subject.size() > longest_subject) {
        std::size_t end = longest_subject - 1;
        while ((static_cast<unsigned char>(subject[end]) & 0xC0U) ==
               0x80U) { // inside a UTF-8 character
            --end;
        }
        subject = subject.substr(0, end) + "…";
    }
    Working working{line.section,
                    (subject.empty() ? "" : subject + ": ") + std::string(line.term),
                    {},
                    {},
                    amount_text(line.result)};
    auto input = line.inputs.begin();
    bool in_name = false;
    for (const char letter : line.formula) {
        if (letter == '[' || letter == ']') {
            in_name = letter == '[';
            working.numbers += in_name ? amount_text(*input++) : "";
        } else {
            working.formula += letter;
            working.numbers += in_name ? "" : std::string(1, letter);
        }
    }
    return working;
}

/// Leaves out the terms of a run that are below a thousandth of its largest.
void drop_negligible(std::vector<Sheet::Line>& lines) {
    std::map<std::string, double> largest;
    for (const Sheet::Line& line : lines) {
        double& most = largest[line.section];
        most = std::max(most, line.result.value);
    }
    std::erase_if(lines, [&](const Sheet::Line& line) {
        return line.result.value < largest[line.section] / 1000;
    });
}

/// One copy of each array in each direction, and then all that the busiest worker makes.
void note_copies(const Version& gpu, const Sheet& sheet, const Sheet& totals) {
    const model::Host host = gpu.host();
    const model::Device device{host, *gpu.gpu, profiles::link_between(host.cpu, *gpu.gpu)};
    struct Sum {
        double count = 0;
        double seconds = 0;
    };
    std::map<std::pair<std::uint32_t, bool>, Sum> sums;
    model::for_each_step(gpu.plan(), [&](const plan::Step& step, const model::Times& times) {
        if (step.does != plan::Step::Does::run) {
            const bool up = step.does == plan::Step::Does::upload;
            Sum& sum = sums[{step.index, up}];
            const std::string subject =
                fmt::format("{} {}", gpu.plan().names[step.index], up ? "up" : "down");
            const Sheet lines = sum.count > 0 ? Sheet() : sheet.about(subject);
            sum.count += times.by_worker;
            sum.seconds += times.by_worker *
                           model::copy_cost(step, device, gpu.copy_manner(), lines).time.seconds();
        }
    });
    for (const auto& [copy, sum] : sums) {
        totals.about(gpu.plan().names[copy.first])
            .note(copy.second ? "all uploads" : "all downloads",
                  "[copies by a worker] × [mean copy]",
                  {{sum.count}, {sum.seconds / sum.count, Unit::seconds}}, sum.seconds);
    }
}

void note_stages(const Version& version, const Result& result, const Sheet& sheet) {
    std::vector<double> runs(result.stages.size());
    model::for_each_step(version.plan(), [&](const plan::Step& step, const model::Times& times) {
        if (step.does == plan::Step::Does::run) {
            runs[version.plan().calls[step.index].stage] += times.by_worker;
        }
    });
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const StageResult& stage = result.stages[index];
        const Sheet lines = sheet.about(stage.name);
        const model::CallCost& cost = version.cost_of(index);
        const double known = std::max(cost.host.seconds(), cost.device.seconds());
        const double modelled = version.modelled_seconds(index);
        if (stage.assumed && version.gpu != nullptr) {
            lines.note("one run", "[the CPU's time over the assumed speed-up]",
                       {{known, Unit::seconds}}, known);
        } else if (stage.measured && modelled > 0 && std::abs(known / modelled - 1) > 1e-9) {
            lines.note("one run", "[as modelled] × [known time over the model's]",
                       {{modelled, Unit::seconds}, {known / modelled}}, known);
        }
        const double mean = (version.gpu != nullptr ? stage.gpu : stage.cpu).run_seconds;
        lines.note("all runs", "[runs by a worker] × [mean run, with its reads]",
                   {{runs[index]}, {mean, Unit::seconds}}, runs[index] * mean);
    }
}

void note_totals(const Evaluation& evaluation, const Result& result, const Sheet& copies,
                 const Sheet& sheet) {
    const Sheet cpu = sheet.in_section("CPU version, the whole job");
    note_stages(evaluation.cpu, result, cpu);
    const double start_up =
        evaluation.cpu.setup.workload.cold_start ? result.start_up_seconds.cpu : 0;
    cpu.note("total", "[stages] + [start-up]",
             {{result.cpu_seconds.mid - start_up, Unit::seconds}, {start_up, Unit::seconds}},
             result.cpu_seconds.mid);

    const Sheet gpu = sheet.in_section("GPU version, the whole job");
    note_stages(evaluation.gpu, result, gpu);
    note_copies(evaluation.gpu, copies.in_section("GPU version, one copy"), gpu);
    static_cast<void>(evaluation.gpu.total(false, gpu));
    const model::Breakdown& parts = result.breakdown;
    const auto seconds = [](double value) { return model::Amount{value, Unit::seconds}; };
    gpu.note("total waited for",
             "[kernels] + [launches] + [copies] + [sync] + [host] + [I/O] + [start-up]",
             {seconds(parts.kernels()), seconds(parts.launch),
              seconds(parts.upload + parts.download), seconds(parts.sync), seconds(parts.host),
              seconds(parts.io), seconds(parts.start_up)},
             result.gpu_seconds.mid);

    const Sheet verdict = sheet.in_section("Verdict");
    verdict.note("speed-up", "[CPU time] / [GPU time]",
                 {seconds(result.cpu_seconds.mid), seconds(result.gpu_seconds.mid)},
                 result.speedup.mid, Unit::number);
    verdict.note("usable memory", "[memory that jobs can get] − [in use] − [contexts]",
                 {{memory_for_jobs(evaluation.gpu.setup, *result.gpu), Unit::bytes},
                  {result.gpu->memory_in_use, Unit::bytes},
                  {result.vram.context_bytes, Unit::bytes}},
                 result.vram.usable_bytes, Unit::bytes);
    const plan::Plan& plan = evaluation.sized;
    const double arrays = plan.peak_bytes - plan.temporaries - plan.workspace;
    const double workers = evaluation.gpu.setup.on_one_card(plan.workers);
    const double workspace = // with what the allocator rounds a tiny job up by
        std::round(result.vram.needed_bytes / workers - arrays - plan.temporaries);
    verdict.note("needed memory", "[workers] × ([arrays] + [temporaries] + [workspace])",
                 {{workers},
                  {arrays, Unit::bytes},
                  {plan.temporaries, Unit::bytes},
                  {workspace, Unit::bytes}},
                 result.vram.needed_bytes, Unit::bytes);
    for (const Doubt& doubt : result.doubts) {
        const Interval& of_cpu = result.cpu_time.shares()[static_cast<std::size_t>(doubt.factor)];
        const Interval& of_gpu = result.gpu_time.shares()[static_cast<std::size_t>(doubt.factor)];
        verdict.about(doubt.name)
            .note("share of the variance", "width of [CPU time] and of [GPU time]",
                  {seconds(of_cpu.high - of_cpu.low), seconds(of_gpu.high - of_gpu.low)},
                  doubt.share, Unit::number);
    }
}

} // namespace

void add_working(const Evaluation& evaluation, std::vector<Sheet::Line> lines, Result& result) {
    drop_negligible(lines);
    const Sheet sheet(lines);
    std::vector<Sheet::Line> totals;
    note_totals(evaluation, result, sheet, Sheet(totals));
    lines.insert(lines.end(), totals.begin(), totals.end());
    result.working.reserve(lines.size());
    for (const Sheet::Line& line : lines) {
        result.working.push_back(in_words(line));
    }
}

} // namespace gpuadvise::study
