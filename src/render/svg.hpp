#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// The little of SVG that the plots need. Lengths are in pixels, and y grows downwards.
namespace gpuadvise::report::svg {

inline constexpr double page_width = 500; ///< so that its text stays legible on a narrow page
inline constexpr double margin = 14;
inline constexpr double line_height = 20;

struct Point {
    double x = 0;
    double y = 0;
};

struct Box {
    double left = 0;
    double top = 0;
    double right = 0;
    double bottom = 0;

    [[nodiscard]] bool overlaps(const Box& other) const;
    [[nodiscard]] bool holds(const Box& other) const;
};

/// Neutral colours, which turn round on a dark page. Others come from web_colour.
inline constexpr std::string_view ink = "#1f2328";
inline constexpr std::string_view faint_ink = "#59636e";
inline constexpr std::string_view rule = "#e1e5ea";
inline constexpr std::string_view paper = "#ffffff";

enum class Anchor : std::uint8_t { start, middle, end };

struct Pen {
    std::string_view colour = ink;
    double width = 1;
    bool dashed = false;
};

struct Font {
    double size = 13;
    std::string_view colour = ink;
    Anchor anchor = Anchor::start;
    bool bold = false;
    bool upright = false; ///< turned to read upwards
    bool halo = false;    ///< stays legible over lines
};

/// About how wide text is drawn: the viewer's font is unknown, so this errs on the wide side.
double text_width(std::string_view text, const Font& font = {});
/// `text`, cut with an ellipsis to fit.
std::string fitted(std::string_view text, double width, const Font& font = {});

class Canvas {
public:
    void line(const std::vector<Point>& points, const Pen& pen);
    void area(const std::vector<Point>& points, std::string_view colour, double opacity = 1);
    void box(const Box& box, std::string_view colour, double opacity = 1);
    /// A disc or a square. `tip` shows where the pointer rests on it.
    void mark(Point centre, double radius, bool square, std::string_view colour,
              std::string_view tip = {});
    void text(Point baseline, std::string_view text, const Font& font = {});
    /// A heading at the left margin, in the line below `top`. Returns the next free y.
    double heading(double top, std::string_view text, double size = 15);

    /// Small print across the page below `top`, in as many lines as it takes. Returns the next free
    /// y.
    double note(double top, std::string_view text);

    /// The whole picture, on its own background so that any page can hold it.
    [[nodiscard]] std::string finish(double bottom, std::string_view description) const;

private:
    std::string body_;
};

/// One axis: its values and the pixels that they take.
struct Scale {
    double low = 1;
    double high = 10;
    bool logarithmic = true;
    double from = 0;
    double to = 1;

    [[nodiscard]] double operator()(double value) const; ///< values outside land on an end
    [[nodiscard]] std::vector<double> ticks() const;     ///< a few round values
};

/// A logarithmic scale over the positive `values`, with a factor of `room` to spare at each end.
Scale scale_over(const std::vector<double>& values, double room, double from, double to);

struct AxisLabels {
    std::string title;
    std::string (*tick)(double value);
};

/// The grid, the ticks' labels and both titles. Returns the next free y.
double draw_axes(Canvas& canvas, const Scale& x, const AxisLabels& x_labels, const Scale& y,
                 const AxisLabels& y_labels);

/// Finds each label a place beside its point that no other label or mark has.
class Labeller {
public:
    explicit Labeller(const Box& bounds) : bounds_(bounds) {}

    void avoid(Point centre, double radius);
    /// Draws nothing where no place is free.
    void label(Canvas& canvas, Point point, std::string_view text, Font font);

private:
    Box bounds_;
    std::vector<Box> taken_;
};

} // namespace gpuadvise::report::svg
