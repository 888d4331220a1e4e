#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/plots.hpp"
#include "render/layout.hpp"
#include "report/panels.hpp"
#include "report/parts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuadvise::report {
namespace {

constexpr std::size_t numbered_stages = 12;
constexpr std::size_t plotted_stages = 500; ///< more would only darken the same spots
constexpr double roofline_left = svg::margin + 98;
constexpr double roofline_right = svg::page_width - svg::margin;
constexpr double roofline_height = 260;

struct Roof {
    double peak = 0;
    double bandwidth = 0;

    [[nodiscard]] double ridge() const { return peak / bandwidth; }
};

struct Dot {
    std::size_t rank = 0;
    double intensity = 0;
    double rate = 0;
    std::string tip;
};

struct MachineView {
    std::string name;
    bool is_gpu = false;
    Roof roof;    ///< over its longest stage
    Roof highest; ///< caches and tensor cores lift other stages above `roof`
    std::vector<Dot> dots;

    [[nodiscard]] std::string_view colour() const { return web_colour(is_gpu ? gpu_colour : 1); }
    [[nodiscard]] bool has_higher_roof() const {
        return highest.peak > 1.2 * roof.peak || highest.bandwidth > 1.2 * roof.bandwidth;
    }
};
using Machines = std::array<MachineView, 2>;

bool is_plottable(const study::StageSide& side) {
    return std::isnormal(side.flops / side.bytes) &&
           std::isnormal(side.flops * side.runs / side.seconds);
}

MachineView view_of(const study::Result& result, const std::vector<WeighedStage>& stages,
                    bool is_gpu) {
    MachineView view{is_gpu ? "GPU: " + result.gpu->name : "CPU: " + result.cpu->name, is_gpu};
    view.roof = is_gpu ? Roof{result.gpu->fp64 > 0 ? result.gpu->fp64 : result.gpu->fp32,
                              result.gpu->achieved_bandwidth}
                       : Roof{result.cpu->fp64_peak(),
                              result.cpu->sockets * result.cpu->achieved_bandwidth};
    // A stage's roof is one worker's. Workers add up on a CPU, and take turns on a GPU.
    const double at_once =
        is_gpu ? 1 : std::max(1.0, std::min(result.workers.cpu, result.batches.cpu));
    double longest = 0;
    for (std::size_t rank = 0; rank < std::min(stages.size(), plotted_stages); ++rank) {
        const study::StageResult& stage = *stages[rank].stage;
        const study::StageSide& side = is_gpu ? stage.gpu : stage.cpu;
        if ((is_gpu && stage.on_host) || !is_plottable(side)) {
            continue;
        }
        const double intensity = side.flops / side.bytes;
        const double rate = side.flops * side.runs / side.seconds;
        const Roof roof{side.peak_flops * at_once, side.bandwidth * at_once};
        view.dots.push_back({rank, intensity, rate,
                             fmt::format("{}: {} FLOP/byte, {}", shorten(stage.name, 80),
                                         format_number(intensity, 2), format_flops(rate, 2))});
        view.highest = {std::max(view.highest.peak, roof.peak),
                        std::max(view.highest.bandwidth, roof.bandwidth)};
        if (side.seconds > longest && side.peak_flops > 0 && side.bandwidth > 0) {
            longest = side.seconds;
            view.roof = roof;
        }
    }
    return view;
}

void draw_roof(svg::Canvas& canvas, const Roof& roof, const svg::Scale& x, const svg::Scale& y,
               const svg::Pen& pen) {
    const double start = std::max(x.low, y.low / roof.bandwidth);
    canvas.line({{x(start), y(start * roof.bandwidth)},
                 {x(roof.ridge()), y(roof.peak)},
                 {x.to, y(roof.peak)}},
                pen);
}

double draw_machine_legend(svg::Canvas& canvas, double top, const Machines& machines) {
    for (const MachineView& machine : machines) {
        const double middle = top + 10;
        const std::string figures = fmt::format(
            "{}, {}, ridge at {} FLOP/byte", format_flops(machine.roof.peak, 2),
            format_rate(machine.roof.bandwidth, 2), format_number(machine.roof.ridge(), 2));
        canvas.line({{svg::margin, middle}, {svg::margin + 30, middle}}, {machine.colour(), 2.5});
        canvas.mark({svg::margin + 15, middle}, 5.5, machine.is_gpu, machine.colour());
        canvas.text({svg::margin + 38, top + 14},
                    svg::fitted(machine.name, roofline_right - svg::margin - 38));
        canvas.text({svg::margin + 38, top + 30}, figures, {12, svg::faint_ink});
        top += svg::line_height + 16;
    }
    return top;
}

/// A few stages are named beside their marks. More are numbered, and need a legend.
bool are_named(const std::vector<WeighedStage>& stages) {
    return stages.size() <= 3 &&
           std::all_of(stages.begin(), stages.end(), [](const WeighedStage& weighed) {
               return is_plottable(weighed.stage->cpu);
           });
}

std::string dot_label(const std::vector<WeighedStage>& stages, std::size_t rank) {
    const study::StageResult& stage = *stages[rank].stage;
    return are_named(stages)
               ? svg::fitted(stage.name, 120) + (stage.on_host ? " (on the host)" : "")
               : std::to_string(rank + 1);
}

void draw_dots(svg::Canvas& canvas, const Machines& machines,
               const std::vector<WeighedStage>& stages, const svg::Scale& x, const svg::Scale& y) {
    svg::Labeller labeller({x.from, y.to, x.to, y.from});
    for (const MachineView& machine : machines) {
        // The heaviest last, and so on top.
        for (std::size_t i = machine.dots.size(); i-- > 0;) {
            const Dot& dot = machine.dots[i];
            const svg::Point centre{x(dot.intensity), y(dot.rate)};
            const double radius = dot.rank < numbered_stages ? 5.5 : 3.5;
            canvas.mark(centre, radius, machine.is_gpu, machine.colour(), dot.tip);
            labeller.avoid(centre, radius);
        }
    }
    for (const MachineView& machine : machines) {
        for (const Dot& dot : machine.dots) {
            if (dot.rank < numbered_stages) {
                labeller.label(canvas, {x(dot.intensity), y(dot.rate)}, dot_label(stages, dot.rank),
                               {.size = 12, .bold = true});
            }
        }
    }
}

double draw_stage_legend(svg::Canvas& canvas, double top, const std::vector<WeighedStage>& stages) {
    const std::size_t shown = std::min(stages.size(), numbered_stages);
    const std::size_t rows = (shown + 1) / 2;
    const double column_width = (roofline_right - svg::margin) / 2;
    for (std::size_t rank = 0; rank < shown; ++rank) {
        const study::StageResult& stage = *stages[rank].stage;
        const std::size_t column = rank / rows;
        const svg::Point at{svg::margin + column_width * static_cast<double>(column),
                            top + 14 + svg::line_height * static_cast<double>(rank % rows)};
        std::string remark = stage.on_host ? " (on the host)" : "";
        if (!is_plottable(stage.cpu) && !is_plottable(stage.gpu)) {
            remark = stage.cpu.flops > 0 ? " (no bytes counted)" : " (no FLOPs counted)";
        }
        canvas.text({at.x + 14, at.y}, std::to_string(rank + 1),
                    {12, svg::ink, svg::Anchor::end, true});
        canvas.text({at.x + 22, at.y},
                    svg::fitted(stage.name, column_width - 30 - svg::text_width(remark)) + remark);
    }
    return top + svg::line_height * static_cast<double>(rows);
}

double draw_roofline_notes(svg::Canvas& canvas, double top, const Machines& machines,
                           std::size_t stages) {
    std::string notes = "Solid: the roof over each machine's longest stage.";
    if (machines[0].has_higher_roof() || machines[1].has_higher_roof()) {
        notes += " Dashed: the highest over any stage.";
    }
    if (stages > plotted_stages) {
        notes += fmt::format(" The {} heaviest of {} are drawn.", plotted_stages,
                             count_of(stages, "stage"));
    } else if (stages > numbered_stages) {
        notes += " Small marks: " + count_of(stages - numbered_stages, "lighter stage") + ".";
    }
    return canvas.note(top, notes);
}

} // namespace

double draw_roofline(svg::Canvas& canvas, double top, const study::Result& result) {
    const std::vector<WeighedStage> stages = stages_by_weight(result);
    const Machines machines{view_of(result, stages, true), view_of(result, stages, false)};
    top = draw_machine_legend(canvas, canvas.heading(top, "Roofline"), machines) + 12;

    std::vector<double> intensities;
    std::vector<double> rates;
    for (const MachineView& machine : machines) {
        intensities.insert(intensities.end(), {machine.roof.ridge() / 4, machine.roof.ridge(),
                                               machine.highest.ridge()});
        rates.insert(rates.end(),
                     {machine.roof.peak / 10, machine.roof.peak, machine.highest.peak});
        for (const Dot& dot : machine.dots) {
            intensities.push_back(dot.intensity);
            rates.push_back(dot.rate);
        }
    }
    const svg::Scale x = svg::scale_over(intensities, 4, roofline_left, roofline_right - 12);
    const svg::Scale y = svg::scale_over(rates, 2.5, top + roofline_height, top);
    top = svg::draw_axes(
        canvas, x,
        {"Arithmetic intensity (FLOP/byte)", [](double tick) { return format_number(tick, 2); }}, y,
        {"Rate achieved", [](double tick) { return format_flops(tick, 2); }});
    for (const MachineView& machine : machines) {
        if (machine.has_higher_roof()) {
            draw_roof(canvas, machine.highest, x, y, {machine.colour(), 1.2, true});
        }
        draw_roof(canvas, machine.roof, x, y, {machine.colour(), 2.5});
    }
    draw_dots(canvas, machines, stages, x, y);
    if (!are_named(stages)) {
        top = draw_stage_legend(canvas, top, stages);
    }
    return draw_roofline_notes(canvas, top, machines, stages.size());
}

std::string roofline_svg(const study::Result& result) {
    svg::Canvas canvas;
    const double bottom = draw_roofline(canvas, svg::margin, result);
    return canvas.finish(bottom, "The rooflines of the CPU and the GPU, with each stage");
}

} // namespace gpuadvise::report
