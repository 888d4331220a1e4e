#pragma once

#include "gpuadvise/core/interval.hpp"
#include "gpuadvise/study/answer.hpp"

#include <optional>
#include <string>
#include <vector>

/// Self-contained SVG pictures, the same on every machine and readable on light and dark pages.
/// Results need their details (study::Options).
namespace gpuadvise::report {

/// Both machines' roofs, with each stage under them.
std::string roofline_svg(const study::Result& result);
/// The CPU's time beside the GPU's, which is split by cause.
std::string breakdown_svg(const study::Result& result);
/// The verdict, the breakdown and the roofline in one picture. `title` may be empty.
std::string overview_svg(const study::Result& result, const std::string& title);

struct CurvePoint {
    double x = 0;
    Interval y;
};

struct Curve {
    std::string name;
    std::vector<CurvePoint> points;
    std::optional<double> break_even;  ///< marked on the curve
    std::optional<double> largest_fit; ///< the memory wall; the curve is dashed beyond it
};

/// Bands over a swept value, on logarithmic axes (x is linear where it is short or reaches zero).
struct SweepPlot {
    std::string title;
    std::string x_label;
    std::vector<Curve> curves; ///< of more than six, the first, the last and four between stand out
    double min_speedup = 0;    ///< drawn as a line where it is above 1
    bool seconds = false;      ///< y is a time, not a speed-up, and `break_even` is a crossing
};

std::string sweep_svg(const SweepPlot& plot);

} // namespace gpuadvise::report
