#include "gpuadvise/core/format.hpp"
#include "gpuadvise/report/plots.hpp"
#include "gpuadvise/report/values.hpp"
#include "render/layout.hpp"
#include "report/panels.hpp"
#include "report/parts.hpp"

#include "gpuadvise/report/escape.hpp"
#include "study/alternatives.hpp"
#include <algorithm>

namespace gpuadvise::report {
namespace {

constexpr double bars_left = svg::margin + 44;
constexpr double bars_right = svg::page_width - svg::margin;
constexpr double bar_height = 22;

/// The segments side by side, with their names inside where there is room and `named` asks.
void draw_segments(svg::Canvas& canvas, const svg::Box& box, const Bar& bar, bool named) {

    double left = box.left;
    for (const Share& share : shares_of(bar, 0)) {
        const svg::Font font{12, web_colour_of_text_on(share.colour), svg::Anchor::middle};
        const double right = left + share.share * (box.right - box.left);
        canvas.box({left, box.top, right, box.bottom}, web_colour(share.colour));
        if (named && svg::text_width(share.legend, font) + 8 < right - left) {
            canvas.text({(left + right) / 2, box.bottom - 7}, share.legend, font);
        }
        left = right;
    }
}

/// One version's time, with a whisker for its interval, under a line of words.
svg::Box draw_total(svg::Canvas& canvas, double top, const svg::Scale& scale, const Bar& bar,
                    const Interval& seconds, const std::string& machine) {
    const std::string time = format_time(seconds);
    canvas.text({bars_left, top + 14}, time, {.bold = true});
    const double name_left = bars_left + std::max(150.0, svg::text_width(time) + 24);
    canvas.text({name_left, top + 14}, svg::fitted(machine, bars_right - name_left),
                {.colour = svg::faint_ink});
    const svg::Box box{bars_left, top + svg::line_height,
                       std::max(scale(seconds.mid), bars_left + 1),
                       top + svg::line_height + bar_height};
    canvas.text({svg::margin, box.bottom - 6}, bar.label, {.bold = true});
    draw_segments(canvas, box, bar, false);
    const double middle = (box.top + box.bottom) / 2;
    if (scale(seconds.high) - scale(seconds.low) > 3) {
        canvas.line({{scale(seconds.low), middle}, {scale(seconds.high), middle}}, {svg::ink, 1.5});
        for (const double end : {scale(seconds.low), scale(seconds.high)}) {
            canvas.line({{end, middle - 5}, {end, middle + 5}}, {svg::ink, 1.5});
        }
    }
    return box;
}

double draw_time_legend(svg::Canvas& canvas, double top, const Bar& bar, double seconds) {
    double left = bars_left;
    for (const Share& share : shares_of(bar, 0)) {
        const std::string words =
            share.legend + " (" + format_seconds(share.share * seconds, 2) + ")";
        const double width = 16 + svg::text_width(words);
        if (left + width > bars_right) {
            left = bars_left;
            top += svg::line_height;
        }
        canvas.mark({left + 5, top + 10}, 6, true, web_colour(share.colour));
        canvas.text({left + 16, top + 14}, words);
        left += width + 14;
    }
    return top + svg::line_height;
}

} // namespace

double draw_breakdown(svg::Canvas& canvas, double top, const study::Result& result) {
    top = canvas.heading(top, "Where the time goes");
    canvas.text({bars_right, top - 8}, "whiskers are 80% intervals",
                {12, svg::faint_ink, svg::Anchor::end});
    const svg::Scale scale{0, std::max(result.cpu_seconds.high, result.gpu_seconds.high), false,
                           bars_left, bars_right};
    Bar parts = time_bar(result);
    parts.label = "GPU";
    const svg::Box cpu = draw_total(canvas, top, scale, {"CPU", {{"all", 1, cpu_colour}}},
                                    result.cpu_seconds, result.cpu->name);
    const svg::Box gpu =
        draw_total(canvas, cpu.bottom + 8, scale, parts, result.gpu_seconds, result.gpu->name);

    // At 100x the GPU's bar is a sliver, so it is drawn again across the page.
    const svg::Box zoom{bars_left, gpu.bottom + 22, bars_right, gpu.bottom + 22 + bar_height};
    canvas.area({{gpu.left, gpu.bottom},
                 {gpu.right, gpu.bottom},
                 {zoom.right, zoom.top},
                 {zoom.left, zoom.top}},
                svg::faint_ink, 0.15);
    draw_segments(canvas, zoom, parts, true);
    return draw_time_legend(canvas, zoom.bottom + 8, parts, result.gpu_seconds.mid);
}

std::string breakdown_svg(const study::Result& result) {
    svg::Canvas canvas;
    const double bottom = draw_breakdown(canvas, svg::margin, result);
    return canvas.finish(bottom, "The CPU's time beside the GPU's, which is split by cause");
}

std::string overview_svg(const study::Result& result, const std::string& title) {
    svg::Canvas canvas;
    double top = title.empty() ? svg::margin : canvas.heading(svg::margin, title, 15);
    top = canvas.heading(top, result.text(), 20);
    if (!result.cannot_tell.empty()) {
        return canvas.finish(canvas.note(top, result.cannot_tell), result.text());
    }
    canvas.text({svg::margin, top + 13},
                "Speed-up " + speedup_cell(result.speedup).text.plain() +
                    (result.fits() ? "" : " if streamed"),
                {.colour = svg::faint_ink});
    for (const std::string& warning : study::leading_warnings(result)) {
        top = canvas.note(top + svg::line_height, printable("Warning: " + warning)) -
              svg::line_height;
    }
    top = draw_breakdown(canvas, top + svg::line_height + 14, result);
    top = draw_roofline(canvas, top + 22, result);
    return canvas.finish(top, result.text() + ": the time breakdown and the roofline");
}

} // namespace gpuadvise::report
