// The loss and the accuracy during training, and their form as lines of text in a checkpoint.
#pragma once

#include <istream>
#include <limits>
#include <ostream>
#include <vector>

struct Curves {
    struct Point {
        double epoch = 0; ///< The epochs trained so far, with a fraction.
        double loss = 0;
        double accuracy = 0;
    };
    std::vector<Point> points;

    friend std::ostream& operator<<(std::ostream& out, const Curves& curves) {
        out.precision(std::numeric_limits<double>::max_digits10);
        for (const Point& point : curves.points)
            out << point.epoch << ' ' << point.loss << ' ' << point.accuracy << '\n';
        return out;
    }

    /// Reads points to the end of the stream.
    friend std::istream& operator>>(std::istream& in, Curves& curves) {
        Point point;
        while (in >> point.epoch >> point.loss >> point.accuracy) curves.points.push_back(point);
        return in;
    }
};
