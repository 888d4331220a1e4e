#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/plots.hpp"
#include "gpuadvise/report/values.hpp"
#include "render/layout.hpp"
#include "render/svg.hpp"
#include "report/parts.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace gpuadvise::report {
namespace {

constexpr double sweep_left = svg::margin + 72;
constexpr double sweep_right = svg::page_width - svg::margin - 16;
constexpr double sweep_height = 300;
constexpr std::size_t most_named_curves = 6;
constexpr std::size_t most_faint_curves = 250;

struct SweepAxes {
    svg::Scale x;
    svg::Scale y;
};

SweepAxes sweep_axes(const SweepPlot& plot, std::span<const Curve> curves, double top) {
    std::vector<double> xs;
    std::vector<double> ys;
    if (!plot.seconds) {
        ys = {1, plot.min_speedup};
    }
    for (const Curve& curve : curves) {
        for (const CurvePoint& point : curve.points) {
            xs.push_back(point.x);
            ys.insert(ys.end(), {point.y.low, point.y.high});
        }
    }
    svg::Scale x{.from = sweep_left, .to = sweep_right};
    if (!xs.empty()) {
        x.low = *std::min_element(xs.begin(), xs.end());
        x.high = *std::max_element(xs.begin(), xs.end());
        x.logarithmic = x.low > 0 && x.high >= 10 * x.low;
    }
    return {x, svg::scale_over(ys, 1.4, top + sweep_height, top)};
}

/// Where the drawn line passes `value`.
svg::Point point_on(const Curve& curve, double value, const SweepAxes& axes) {
    const double x = axes.x(value);
    svg::Point before{x, axes.y(curve.points.front().y.mid)};
    for (const CurvePoint& point : curve.points) {
        const svg::Point next{axes.x(point.x), axes.y(point.y.mid)};
        if (next.x >= x) {
            const double part = next.x > before.x ? (x - before.x) / (next.x - before.x) : 1;
            return {x, before.y + part * (next.y - before.y)};
        }
        before = next;
    }
    return {x, before.y};
}

bool meets_wall(const Curve& curve) {
    return curve.largest_fit && !curve.points.empty() && *curve.largest_fit < curve.points.back().x;
}

bool crosses(const Curve& curve) {
    return curve.break_even && !curve.points.empty() && *curve.break_even > curve.points.front().x;
}

void draw_band(svg::Canvas& canvas, const Curve& curve, const SweepAxes& axes,
               std::string_view colour, double opacity) {
    std::vector<svg::Point> outline;
    outline.reserve(2 * curve.points.size());
    for (const CurvePoint& point : curve.points) {
        outline.push_back({axes.x(point.x), axes.y(point.y.high)});
    }
    for (std::size_t i = curve.points.size(); i-- > 0;) {
        outline.push_back({axes.x(curve.points[i].x), axes.y(curve.points[i].y.low)});
    }
    canvas.area(outline, colour, opacity);
}

void draw_curve(svg::Canvas& canvas, const Curve& curve, const SweepAxes& axes,
                std::string_view colour) {
    std::vector<svg::Point> fitting;
    std::vector<svg::Point> beyond;
    for (const CurvePoint& point : curve.points) {
        const bool fits = !meets_wall(curve) || point.x <= *curve.largest_fit;
        (fits ? fitting : beyond).push_back({axes.x(point.x), axes.y(point.y.mid)});
    }
    if (meets_wall(curve)) {
        const svg::Point wall = point_on(curve, *curve.largest_fit, axes);
        fitting.push_back(wall);
        beyond.insert(beyond.begin(), wall);
        canvas.line(beyond, {colour, 2, true});
    }
    canvas.line(fitting, {colour, 2.5});
    if (meets_wall(curve)) {
        canvas.mark(beyond.front(), 5.5, true, colour);
    }
    if (crosses(curve)) {
        canvas.mark(point_on(curve, *curve.break_even, axes), 6, false, colour);
    } else if (curve.points.size() == 1) {
        canvas.mark(fitting.front(), 3, false, colour);
    }
}

/// A labelled upright line. The label takes the side that has room.
void draw_threshold(svg::Canvas& canvas, const SweepAxes& axes, double value, double baseline,
                    const std::string& name) {
    const std::string label = name + " " + format_number(value, 2);
    const double x = axes.x(value);
    const bool to_the_right = x + 6 + svg::text_width(label) < axes.x.to;
    canvas.line({{x, axes.y.from}, {x, axes.y.to}}, {svg::faint_ink, 1, true});
    canvas.text({to_the_right ? x + 6 : x - 6, baseline}, label,
                {.anchor = to_the_right ? svg::Anchor::start : svg::Anchor::end, .halo = true});
}

void draw_speedup_lines(svg::Canvas& canvas, const SweepAxes& axes, double min_speedup) {
    // Curves cross these lines on the left, so the words stand on the right.
    const svg::Font font{
        .size = 12, .colour = svg::faint_ink, .anchor = svg::Anchor::end, .halo = true};
    canvas.line({{axes.x.from, axes.y(1)}, {axes.x.to, axes.y(1)}}, {svg::ink, 1.2});
    canvas.text({axes.x.to - 6, axes.y(1) + 15}, "as fast as the CPU", font);
    if (min_speedup > 1) {
        const double y = axes.y(min_speedup);
        canvas.line({{axes.x.from, y}, {axes.x.to, y}}, {svg::faint_ink, 1, true});
        canvas.text({axes.x.to - 6, y - 6}, "worth having: " + format_speedup(min_speedup), font);
    }
}

double draw_curve_legend(svg::Canvas& canvas, double top, const Curve& curve,
                         std::string_view colour, const std::string& crossing) {
    constexpr double left = svg::margin + 38;
    canvas.line({{svg::margin, top + 10}, {svg::margin + 30, top + 10}}, {colour, 2.5});
    canvas.text({left, top + 14}, svg::fitted(curve.name, svg::page_width - svg::margin - left));
    double x = left;
    const auto remark = [&](bool square, const std::string& text) {
        canvas.mark({x + 5, top + 26}, 4.5, square, colour);
        canvas.text({x + 14, top + 30}, text, {12, svg::faint_ink});
        x += 200;
    };
    if (crosses(curve)) {
        remark(false, crossing + " " + format_number(*curve.break_even, 2));
    }
    if (meets_wall(curve)) {
        remark(true, "fits up to " + format_number(*curve.largest_fit, 2));
    }
    return top + svg::line_height + (x > left ? 16 : 0);
}

/// The curves that get a colour and a name. Neighbours in a ranking lie on top of each other, so
/// these are spread over all of it.
std::vector<Curve> named_curves(const std::vector<Curve>& all) {
    const std::size_t count = std::min(all.size(), most_named_curves);
    std::vector<Curve> named;
    named.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        named.push_back(all[i * (all.size() - 1) / std::max<std::size_t>(1, count - 1)]);
    }
    return named;
}

/// As far as each fits, since hundreds of cliffs would hide the rest.
void draw_faint_curves(svg::Canvas& canvas, const std::vector<Curve>& all, const SweepAxes& axes) {
    for (std::size_t i = 0; i < all.size(); i += 1 + all.size() / most_faint_curves) {
        std::vector<svg::Point> line;
        for (const CurvePoint& point : all[i].points) {
            if (!meets_wall(all[i]) || point.x <= *all[i].largest_fit) {
                line.push_back({axes.x(point.x), axes.y(point.y.mid)});
            }
        }
        canvas.line(line, {svg::rule, 0.8});
    }
}

/// Millions as people type them after --over: 1e6, 2.5e7.
std::string size_tick(double tick) {
    if (tick < 1e6) {
        return format_number(tick, 6);
    }
    const double power = std::floor(std::log10(tick) + 1e-9);
    return format_number(tick / std::pow(10, power), 5) + "e" + format_count(power);
}

std::string_view curve_colour(std::size_t position) {
    return web_colour(static_cast<int>(position));
}

} // namespace

std::string sweep_svg(const SweepPlot& plot) {
    const std::vector<Curve> curves = named_curves(plot.curves);
    const std::string subject = plot.seconds ? "Time" : "Speed-up";
    const std::string crossing = plot.seconds ? "crosses at" : "break-even at";
    const std::string description = subject + " over " + shorten(plot.x_label, 80);
    svg::Canvas canvas;
    double top = canvas.heading(svg::margin, plot.title.empty() ? description : plot.title, 17);
    const SweepAxes axes = sweep_axes(plot, plot.curves, top + 10);
    const auto time_tick =
        +[](double tick) { return tick < 1 ? format_seconds(tick, 2) : size_tick(tick) + " s"; };
    const auto speedup_tick = +[](double tick) { return format_speedup(tick); };
    top = svg::draw_axes(canvas, axes.x, {plot.x_label, size_tick}, axes.y,
                         {subject, plot.seconds ? time_tick : speedup_tick});

    const bool alone = curves.size() == 1;
    if (alone && meets_wall(curves[0])) {
        canvas.box({axes.x(*curves[0].largest_fit), axes.y.to, axes.x.to, axes.y.from},
                   svg::faint_ink, 0.1);
    }
    if (plot.curves.size() > curves.size()) {
        draw_faint_curves(canvas, plot.curves, axes);
    }
    const std::size_t bands = curves.size() > 3 ? 1 : curves.size();
    for (std::size_t i = 0; i < bands; ++i) {
        draw_band(canvas, curves[i], axes, curve_colour(i), 0.2);
    }

    if (alone && meets_wall(curves[0])) {
        draw_threshold(canvas, axes, *curves[0].largest_fit, axes.y.to + 14, "memory wall at");
    }
    if (alone && crosses(curves[0])) {
        draw_threshold(canvas, axes, *curves[0].break_even, axes.y.from - 8, crossing);
    }
    for (std::size_t i = 0; i < curves.size(); ++i) {
        draw_curve(canvas, curves[i], axes, curve_colour(i));
        top = draw_curve_legend(canvas, top, curves[i], curve_colour(i), crossing);
    }

    if (!plot.seconds) {
        draw_speedup_lines(canvas, axes, plot.min_speedup);
    }

    std::string notes = bands < curves.size() ? "The band is the first curve's 80% interval."
                                              : "Bands are 80% intervals.";
    if (std::any_of(curves.begin(), curves.end(), meets_wall)) {
        notes += " Past the memory wall (dashed) the job is streamed through the GPU.";
    }
    if (plot.curves.size() > curves.size()) {
        notes += " In grey: " + count_of(plot.curves.size() - curves.size(), "more curve") + ".";
    }
    return canvas.finish(canvas.note(top, notes), description);
}

} // namespace gpuadvise::report
