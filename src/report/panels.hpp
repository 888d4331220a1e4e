#pragma once

#include "gpuadvise/study/answer.hpp"
#include "render/svg.hpp"

/// Parts of a picture. Each draws across the page below `top`, and returns the next free y.
namespace gpuadvise::report {

inline constexpr int gpu_colour = 0;
inline constexpr int cpu_colour = 7;

double draw_breakdown(svg::Canvas& canvas, double top, const study::Result& result);
double draw_roofline(svg::Canvas& canvas, double top, const study::Result& result);

} // namespace gpuadvise::report
