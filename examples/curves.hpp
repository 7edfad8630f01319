// Loss and accuracy during training, as lines of text for a checkpoint and as a picture.
#pragma once

#include <algorithm>
#include <cmath>
#include <sstream>
#include <string>
#include <vector>

struct Curves {
    struct Point {
        double epoch, loss, accuracy;
    };
    std::vector<Point> points;

    friend std::ostream& operator<<(std::ostream& out, const Curves& curves) {
        out.precision(17);
        for (const Point& p : curves.points) out << p.epoch << ' ' << p.loss << ' ' << p.accuracy << '\n';
        return out;
    }

    friend std::istream& operator>>(std::istream& in, Curves& curves) {
        for (Point p{}; in >> p.epoch >> p.loss >> p.accuracy;) curves.points.push_back(p);
        return in;
    }

    std::string svg() const {
        std::ostringstream out;
        out << R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 320" font-family="sans-serif" font-size="12">)"
            << R"(<rect width="840" height="320" fill="white"/>)" << '\n';
        panel(out, 60, "training loss", &Point::loss, "#c0392b");
        panel(out, 480, "training accuracy", &Point::accuracy, "#2471a3");
        out << "</svg>\n";
        return out.str();
    }

private:
    /// Widened to round ticks, about five of them.
    struct Axis {
        Axis(double least, double most) {
            const double rough = std::max(most - least, 0.01) / 5, power = std::pow(10, std::floor(std::log10(rough)));
            step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
            first = std::floor(least / step), ticks = std::max(static_cast<int>(std::ceil(most / step) - first), 1);
        }
        double tick(int number) const { return (first + number) * step; }
        double share(double value) const { return (value / step - first) / ticks; }

        double step, first;
        int ticks;
    };

    void panel(std::ostream& out, double left, const char* title, double Point::*value, const char* colour) const {
        double least = points.empty() ? 0 : points[0].*value, most = least;
        for (const Point& p : points) least = std::min(least, p.*value), most = std::max(most, p.*value);
        const Axis across(0, points.empty() ? 1 : points.back().epoch), up(least, most);
        const auto x = [&](double epoch) { return left + 340 * across.share(epoch); };
        const auto y = [&](double height) { return 270 - 230 * up.share(height); };
        const auto label = [&](double at_x, double at_y, const char* anchor, const auto& text) {
            out << "<text x='" << at_x << "' y='" << at_y << "' text-anchor='" << anchor << "'>" << text << "</text>\n";
        };
        label(left + 170, 24, "middle", title), label(left + 170, 308, "middle", "epochs");
        for (int i = 0; i <= across.ticks; ++i) label(x(across.tick(i)), 288, "middle", across.tick(i));
        for (int i = 0; i <= up.ticks; ++i) {
            out << "<path stroke='#ddd' d='M" << left << ' ' << y(up.tick(i)) << "h340'/>\n";
            label(left - 6, y(up.tick(i)) + 4, "end", up.tick(i));
        }
        out << "<polyline fill='none' stroke-width='2' stroke='" << colour << "' points='";
        for (const Point& p : points) out << x(p.epoch) << ',' << y(p.*value) << ' ';
        out << "'/>\n";
    }
};
