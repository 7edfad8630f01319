// Draws the loss and the accuracy side by side as SVG, for --plot.
#pragma once

#include "curves.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

/// A range of values, widened so that it begins and ends on round ticks.
class PlotAxis {
public:
    PlotAxis(double least, double most)
        : spacing_(round_up(std::max(most - least, narrowest_range) / most_intervals)),
          first_(std::floor(least / spacing_)),
          intervals_(std::max(static_cast<int>(std::ceil(most / spacing_) - first_), 1)) {}

    /// The ticks have the indices from 0 to this one.
    int last_tick() const { return intervals_; }

    double tick(int index) const { return (first_ + index) * spacing_; }

    /// Returns how far along the axis a value lies, from 0 to 1.
    double share(double value) const { return (value / spacing_ - first_) / intervals_; }

private:
    static constexpr double narrowest_range = 0.01;
    static constexpr int most_intervals = 5; ///< Widening the range may add one more.

    /// Rounds up to 1, 2 or 5 times a power of ten.
    static double round_up(double value) {
        const double power = std::pow(10, std::floor(std::log10(value)));
        if (value > 5 * power) return 10 * power;
        if (value > 2 * power) return 5 * power;
        if (value > power) return 2 * power;
        return power;
    }

    double spacing_;
    double first_; ///< The first tick, in units of the spacing.
    int intervals_;
};

/// One of the two curves, with its place in the picture. All lengths are pixels, and y grows downwards.
struct PlotPanel {
    static constexpr double width = 340;
    static constexpr double height = 230;
    static constexpr double bottom = 270;
    static constexpr double title_y = 24;
    static constexpr double epoch_ticks_y = 288;
    static constexpr double caption_y = 308;
    static constexpr double label_gap = 6;  ///< A value's label ends this far left of its grid line.
    static constexpr double label_drop = 4; ///< Its baseline is this far below the line, which centres it.

    using Quantity = double Curves::Point::*;

    double left;
    const char* title;
    Quantity value;
    const char* colour;

    void draw(std::ostream& out, const std::vector<Curves::Point>& points) const {
        const PlotAxis across(0, points.empty() ? 1 : points.back().epoch);
        const PlotAxis up = value_axis(points);
        const auto x_of = [&](double epoch) { return left + width * across.share(epoch); };
        const auto y_of = [&](double level) { return bottom - height * up.share(level); };

        write_text(out, left + width / 2, title_y, "middle", title);
        write_text(out, left + width / 2, caption_y, "middle", "epochs");
        for (int i = 0; i <= across.last_tick(); ++i)
            write_text(out, x_of(across.tick(i)), epoch_ticks_y, "middle", across.tick(i));
        for (int i = 0; i <= up.last_tick(); ++i) {
            const double y = y_of(up.tick(i));
            out << "<path stroke='#ddd' d='M" << left << ' ' << y << 'h' << width << "'/>\n";
            write_text(out, left - label_gap, y + label_drop, "end", up.tick(i));
        }

        out << "<polyline fill='none' stroke-width='2' stroke='" << colour << "' points='";
        for (const Curves::Point& point : points) out << x_of(point.epoch) << ',' << y_of(point.*value) << ' ';
        out << "'/>\n";
    }

private:
    PlotAxis value_axis(const std::vector<Curves::Point>& points) const {
        double least = points.empty() ? 0 : points[0].*value;
        double most = least;
        for (const Curves::Point& point : points) {
            least = std::min(least, point.*value);
            most = std::max(most, point.*value);
        }
        return {least, most};
    }

    template <class Text>
    static void write_text(std::ostream& out, double x, double y, const char* anchor, const Text& text) {
        out << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'>" << text << "</text>\n";
    }
};

inline std::string plot_as_svg(const Curves& curves) {
    const PlotPanel loss{.left = 60, .title = "training loss", .value = &Curves::Point::loss, .colour = "#c0392b"};
    const PlotPanel accuracy{
        .left = 480, .title = "training accuracy", .value = &Curves::Point::accuracy, .colour = "#2471a3"};

    std::ostringstream out;
    out << R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 320" font-family="sans-serif" font-size="12">)"
        << R"(<rect width="840" height="320" fill="white"/>)" << '\n';
    loss.draw(out, curves.points);
    accuracy.draw(out, curves.points);
    out << "</svg>\n";
    return out.str();
}
