#include "render/svg.hpp"

#include "core/text.hpp"
#include "gpuadvise/report/escape.hpp"

#include <fmt/core.h>

#include "core/files.hpp"
#include <algorithm>
#include <array>
#include <cmath>

namespace gpuadvise::report::svg {
namespace {

// Colours are attributes, so that viewers without CSS draw the light picture. The selectors start
// from our own class, because a page that embeds the picture shares its styles.
constexpr std::string_view dark_style = R"(<style>@media (prefers-color-scheme: dark) {
.gpuadvise [fill="#ffffff"] { fill: #0d1117 } .gpuadvise [stroke="#ffffff"] { stroke: #0d1117 }
.gpuadvise [fill="#1f2328"] { fill: #e6edf3 } .gpuadvise [stroke="#1f2328"] { stroke: #e6edf3 }
.gpuadvise [fill="#59636e"] { fill: #9ba5b0 } .gpuadvise [stroke="#59636e"] { stroke: #9ba5b0 }
.gpuadvise [stroke="#e1e5ea"] { stroke: #2a313c } }</style>
)";

constexpr double most_intervals = 6;

std::string point_list(const std::vector<Point>& points) {
    std::string list;
    for (const Point& point : points) {
        list += fmt::format("{}{:.1f},{:.1f}", list.empty() ? "" : " ", point.x, point.y);
    }
    return list;
}

/// In ems, a little over Helvetica's.
double character_width(std::string_view character) {
    if (character.size() > 1) {
        return display_width(character) == 2 ? 1.1 : 0.7;
    }
    if (character.find_first_of(" ijltfI.,:;'()/") == 0) {
        return 0.31;
    }
    if (character.find_first_of("mwMW@%") == 0) {
        return 0.95;
    }
    return character.front() == to_lower(character.front()) ? 0.57 : 0.74;
}

/// The bytes of `text` that fit in `room`, which is reduced by what they take.
std::size_t take_width(std::string_view text, double& room, const Font& font) {
    std::size_t taken = 0;
    while (taken < text.size()) {
        const std::size_t bytes =
            std::max<std::size_t>(first_character(text.substr(taken)).bytes, 1);
        const double width =
            character_width(text.substr(taken, bytes)) * font.size * (font.bold ? 1.08 : 1);
        if (width > room) {
            break;
        }
        room -= width;
        taken += bytes;
    }
    return taken;
}

std::vector<double> linear_ticks(double low, double high) {
    const double least = (high - low) / most_intervals;
    const double decade = std::pow(10, std::floor(std::log10(least)));
    double step = 10 * decade;
    for (const double multiple : {5, 2, 1}) {
        step = multiple * decade >= least ? multiple * decade : step;
    }
    std::vector<double> ticks;
    const double first = std::ceil(low / step);
    for (int i = 0; i <= most_intervals && (first + i) * step <= high + step * 1e-6; ++i) {
        ticks.push_back((first + i) * step);
    }
    return ticks;
}

} // namespace

bool Box::overlaps(const Box& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
}

bool Box::holds(const Box& other) const {
    return left <= other.left && other.right <= right && top <= other.top && other.bottom <= bottom;
}

double text_width(std::string_view text, const Font& font) {
    double room = 2 * page_width;
    take_width(text, room, font);
    return 2 * page_width - room;
}

std::string fitted(std::string_view text, double width, const Font& font) {
    std::string line = printable(text);
    if (double room = width; take_width(line, room, font) == line.size()) {
        return line;
    }
    double room = width - font.size;
    return line.substr(0, take_width(line, room, font)) + "…";
}

void Canvas::line(const std::vector<Point>& points, const Pen& pen) {
    body_ += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{}"{}/>)",
                         point_list(points), pen.colour, pen.width,
                         pen.dashed ? R"( stroke-dasharray="5 4")" : "");
    body_ += '\n';
}

void Canvas::area(const std::vector<Point>& points, std::string_view colour, double opacity) {
    body_ += fmt::format(R"(<polygon points="{}" fill="{}"{}/>)", point_list(points), colour,
                         opacity < 1 ? fmt::format(R"( fill-opacity="{}")", opacity) : "");
    body_ += '\n';
}

void Canvas::box(const Box& box, std::string_view colour, double opacity) {
    area({{box.left, box.top},
          {box.right, box.top},
          {box.right, box.bottom},
          {box.left, box.bottom}},
         colour, opacity);
}

void Canvas::mark(Point centre, double radius, bool square, std::string_view colour,
                  std::string_view tip) {
    body_ +=
        fmt::format(R"(<rect x="{0:.1f}" y="{1:.1f}" width="{2}" height="{2}" rx="{3}" )"
                    R"(fill="{4}" stroke="{5}">{6}</rect>)",
                    centre.x - radius, centre.y - radius, 2 * radius, square ? 1 : radius, colour,
                    paper, tip.empty() ? "" : "<title>" + escape_xml(tip) + "</title>");
    body_ += '\n';
}

void Canvas::text(Point baseline, std::string_view text, const Font& font) {
    constexpr std::array anchors{"", R"( text-anchor="middle")", R"( text-anchor="end")"};
    std::string place =
        fmt::format(R"(x="{:.1f}" y="{:.1f}" font-size="{}"{}{})", baseline.x, baseline.y,
                    font.size, font.bold ? R"( font-weight="bold")" : "",
                    anchors.at(static_cast<std::size_t>(font.anchor)));
    if (font.upright) {
        place +=
            fmt::format(R"svg( transform="rotate(-90 {:.1f} {:.1f})")svg", baseline.x, baseline.y);
    }
    // A copy underneath, as not every viewer knows paint-order.
    if (font.halo) {
        body_ += fmt::format(R"(<text {} fill="none" stroke="{}" stroke-width="4" )"
                             R"(stroke-linejoin="round" aria-hidden="true">{}</text>)",
                             place, paper, escape_xml(text));
    }
    body_ += fmt::format("<text {} fill=\"{}\">{}</text>\n", place, font.colour, escape_xml(text));
}

double Canvas::heading(double top, std::string_view text, double size) {
    const Font font{.size = size, .bold = true};
    this->text({margin, top + size}, fitted(text, page_width - 2 * margin, font), font);
    return top + size + 8;
}

double Canvas::note(double top, std::string_view text) {
    const Font font{12, faint_ink};
    for (; !text.empty(); top += line_height - 4) {
        double room = page_width - 2 * margin;
        std::size_t length = take_width(text, room, font);
        if (length <
            text.size()) { // after a sentence that half fills the line, or else after a word
            const std::size_t stop = text.rfind(". ", length);
            length = stop < length && 2 * stop > length ? stop + 1
                                                        : std::min(length, text.rfind(' ', length));
        }
        this->text({margin, top + 16}, text.substr(0, length), font);
        text = trim(text.substr(length));
    }
    return top + 4;
}

std::string Canvas::finish(double bottom, std::string_view description) const {
    return sealed(fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" class="gpuadvise" role="img" width="{0}" )"
        R"(height="{1}" viewBox="0 0 {0} {1}" font-family="Helvetica, Arial, sans-serif">)"
        "\n<title>{2}</title>\n{3}"
        R"(<rect width="{0}" height="{1}" rx="8" fill="{4}"/>)"
        "\n{5}<!-- {6} -->\n</svg>\n",
        page_width, std::ceil(bottom + margin), escape_xml(description), dark_style, paper, body_,
        blank_seal));
}

double Scale::operator()(double value) const {
    const double inside = value > low ? std::min(value, high) : low;
    const double part = logarithmic
                            ? (std::log(inside) - std::log(low)) / (std::log(high) - std::log(low))
                            : (inside - low) / (high - low);
    return from + (std::isfinite(part) ? part : 0.5) * (to - from);
}

std::vector<double> Scale::ticks() const {
    if (!(high > low)) {
        return {low};
    }
    if (!logarithmic || high < 5 * low) {
        return linear_ticks(low, high);
    }
    constexpr double slack = 1e-9;
    const double decades = std::log10(high) - std::log10(low);
    const int stride = static_cast<int>(std::ceil(decades / most_intervals - slack));
    const std::vector<double> multiples =
        decades < 2.2 ? std::vector{1.0, 2.0, 5.0} : std::vector{1.0};
    std::vector<double> ticks;
    for (int power = static_cast<int>(std::floor(std::log10(low)));
         power <= std::log10(high) + slack; ++power) {
        for (const double multiple : multiples) {
            const double tick = multiple * std::pow(10, power);
            if (power % stride == 0 && tick >= low * (1 - slack) && tick <= high * (1 + slack)) {
                ticks.push_back(tick);
            }
        }
    }
    return ticks;
}

Scale scale_over(const std::vector<double>& values, double room, double from, double to) {
    constexpr double extreme = 1e300;
    double low = extreme;
    double high = 1 / extreme;
    for (const double value : values) {
        if (value > 0) {
            low = std::clamp(value, 1 / extreme, low);
            high = std::clamp(value, high, extreme);
        }
    }
    return low > high ? Scale{.from = from, .to = to}
                      : Scale{low / room, high * room, true, from, to};
}

double draw_axes(Canvas& canvas, const Scale& x, const AxisLabels& x_labels, const Scale& y,
                 const AxisLabels& y_labels) {
    for (const double tick : x.ticks()) {
        canvas.line({{x(tick), y.from}, {x(tick), y.to}}, {rule});
        canvas.text({x(tick), y.from + 17}, x_labels.tick(tick), {12, faint_ink, Anchor::middle});
    }
    for (const double tick : y.ticks()) {
        canvas.line({{x.from, y(tick)}, {x.to, y(tick)}}, {rule});
        canvas.text({x.from - 8, y(tick) + 4}, y_labels.tick(tick), {12, faint_ink, Anchor::end});
    }
    canvas.line({{x.from, y.to}, {x.from, y.from}, {x.to, y.from}}, {faint_ink});
    canvas.text({(x.from + x.to) / 2, y.from + 38}, fitted(x_labels.title, x.to - x.from),
                {.anchor = Anchor::middle});
    canvas.text({margin + 10, (y.from + y.to) / 2}, y_labels.title,
                {.anchor = Anchor::middle, .upright = true});
    return y.from + 48;
}

void Labeller::avoid(Point centre, double radius) {
    taken_.push_back({centre.x - radius, centre.y - radius, centre.x + radius, centre.y + radius});
}

void Labeller::label(Canvas& canvas, Point point, std::string_view text, Font font) {
    constexpr auto directions = std::to_array<Point>(
        {{1, 0}, {-1, 0}, {0, -1}, {0, 1}, {1, -1}, {-1, -1}, {1, 1}, {-1, 1}});
    constexpr double beside = 7;
    const Point half{text_width(text, font) / 2 + 1, font.size / 2 + 1};
    font.anchor = Anchor::middle;
    font.halo = true;
    for (const double gap : {beside, 18.0, 32.0, 48.0, 66.0}) {
        for (const Point& way : directions) {
            const Point edge{point.x + way.x * gap, point.y + way.y * gap};
            const Point centre{edge.x + way.x * half.x, edge.y + way.y * half.y};
            const Box box{centre.x - half.x, centre.y - half.y, centre.x + half.x,
                          centre.y + half.y};
            if (!bounds_.holds(box) ||
                std::any_of(taken_.begin(), taken_.end(),
                            [&box](const Box& other) { return box.overlaps(other); })) {
                continue;
            }
            if (gap > beside) {
                canvas.line({point, edge}, {faint_ink, 0.6});
            }
            canvas.text({centre.x, centre.y + font.size * 0.36}, text, font);
            taken_.push_back(box);
            return;
        }
    }
}

} // namespace gpuadvise::report::svg
