#include "gpuadvise/core/format.hpp"
#include "render/layout.hpp"
#include "report/market.hpp"
#include "report/money.hpp"
#include "report/panels.hpp"

#include <algorithm>

namespace gpuadvise::report {
namespace {

struct MarketAxes {
    svg::Scale x;
    svg::Scale y;
    CostUnit unit;

    [[nodiscard]] svg::Point at(double seconds, double cost) const {
        return {x(seconds), y(cost * unit.jobs)};
    }
    [[nodiscard]] svg::Point at(const study::Contender& one) const {
        return at(one.seconds.mid, one.bill.cost.mid);
    }
};

MarketAxes market_axes(const study::Market& market, double top) {
    constexpr double height = 320;
    const CostUnit unit(market.fields.gpu.candidates.front().bill.cost.mid, market.currency);
    std::vector<double> times;
    std::vector<double> costs;
    for (const study::Lineup* field : {&market.fields.gpu, &market.fields.cpu}) {
        for (const study::Contender& one : field->candidates) {
            if (one.fits || &one == field->candidates.data()) {
                times.insert(times.end(), {one.seconds.low, one.seconds.high});
                costs.insert(costs.end(),
                             {one.bill.cost.low * unit.jobs, one.bill.cost.mid * unit.jobs});
            }
        }
    }
    if (market.deadline) {
        times.push_back(*market.deadline);
    }
    return {svg::scale_over(times, 1.3, svg::margin + 62, svg::page_width - svg::margin - 10),
            svg::scale_over(costs, 1.5, top + height, top), unit};
}

} // namespace

std::string market_svg(const study::Market& market, const std::string& title) {
    svg::Canvas canvas;
    double top = canvas.heading(svg::margin, title.empty() ? "Cost against time" : title, 17);
    top = canvas.note(top, market_heading(market));
    const MarketAxes axes = market_axes(market, top + 10);
    top = svg::draw_axes(
        canvas, axes.x,
        {"Time of one job",
         +[](double tick) {
             return tick < 1 ? format_seconds(tick, 2) : format_number(tick, 6) + " s";
         }},
        axes.y,
        {"Cost, " + axes.unit.column().name, +[](double tick) { return format_number(tick, 2); }});
    if (market.deadline) {
        const double x = axes.x(*market.deadline);
        canvas.box({x, axes.y.to, axes.x.to, axes.y.from}, svg::faint_ink, 0.1);
        canvas.line({{x, axes.y.from}, {x, axes.y.to}}, {svg::faint_ink, 1, true});
    }

    svg::Labeller labeller({axes.x.from, axes.y.to, axes.x.to, axes.y.from});
    std::vector<const study::Contender*> best;
    double legend = svg::margin;
    for (const study::Lineup* field : {&market.fields.cpu, &market.fields.gpu}) {
        const bool square = field == &market.fields.cpu;
        const std::string_view colour = web_colour(square ? 1 : gpu_colour);
        for (const study::Contender& one : field->candidates) {
            if (one.fits) {
                canvas.mark(axes.at(one), square ? 2 : 3, square, colour, one.bill.machine);
            }
        }
        for (const study::Pick* pick : {&field->cheapest, &field->quickest}) {
            const study::Contender* one =
                pick->empty() ? nullptr : &field->candidates[pick->front()];
            if (one != nullptr && std::ranges::find(best, one) == best.end()) {
                best.push_back(one);
            }
        }
        if (!field->candidates.empty()) {
            canvas.mark({legend + 5, top + 10}, 4.5, square, colour);
            canvas.text({legend + 16, top + 14}, square ? "without a GPU" : "with a GPU");
            legend += 150;
        }
    }
    for (const study::Contender* one : best) {
        canvas.line({axes.at(one->seconds.low, one->bill.cost.low),
                     axes.at(one->seconds.high, one->bill.cost.high)},
                    {svg::ink, 1.2});
        canvas.mark(axes.at(*one), 6, !one->gpu, web_colour(one->gpu ? gpu_colour : 1),
                    one->bill.machine);
        labeller.avoid(axes.at(*one), 6);
    }
    for (const study::Contender* one : best) {
        labeller.label(canvas, axes.at(*one), svg::fitted(one->bill.machine, 200),
                       {.size = 12, .bold = true, .halo = true});
    }
    const std::string notes =
        std::string(
            "Each mark is a machine that holds the job. The cheapest and the quickest of each "
            "kind are named, with their 80% intervals.") +
        (market.deadline ? " The shaded side is past the deadline." : "") +
        " Prices: " + market_sources(market) + ".";
    return canvas.finish(canvas.note(top + svg::line_height, notes), "Cost against time");
}

} // namespace gpuadvise::report
