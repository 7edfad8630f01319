// Pooling, over planes that lie one after another.
#pragma once

#include <tensorloader/nn/jobs/window.hpp>

#include <cmath>

namespace tensorloader::nn::detail {

struct Pooling {
    enum class Kind { max, average, average_with_padding };

    Kind kind;
    SlidingWindow window;
    int* winners; ///< For max: each output's place in its input plane, or -1.

    /// What the sum of the window at this place is divided by, for an average.
    TENSORLOADER_HOST_DEVICE float divisor(Index row, Index column) const {
        const Index taps = counted(window.rows, row) * counted(window.columns, column);
        return taps > 0 ? static_cast<float>(taps) : 1;
    }

    /// The taps along one axis that count in an average.
    /// Under ceil_mode a window can reach past the padding, and that part never counts.
    TENSORLOADER_HOST_DEVICE Index counted(const Slide& slide, Index place) const {
        if (kind == Kind::average) return slide.taps(place).size();
        return Range::within(place * slide.stride, slide.dilation, slide.kernel, slide.before + slide.in + slide.after)
            .size();
    }
};

/// The first of equal maxima wins, and NaN wins over numbers.
struct Pool : Pooling {
    const float* x;
    float* y;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        Index plane = i;
        const Index column = peel(plane, window.columns.out);
        const Index row = peel(plane, window.rows.out);
        const Range down = window.rows.taps(row);
        const Range across = window.columns.taps(column);
        float best = -INFINITY;
        float sum = 0;
        Index winner = -1;
        for (Index r = down.first; r < down.end; ++r)
            for (Index c = across.first; c < across.end; ++c) {
                const Index at = window.rows.source(row, r) * window.columns.in + window.columns.source(column, c);
                const float value = x[plane * window.inputs() + at];
                if (winner < 0 || is_nan(value) || (!is_nan(best) && value > best)) {
                    best = value;
                    winner = at;
                }
                sum += value;
            }
        y[i] = kind == Kind::max ? best : sum / divisor(row, column);
        if (kind == Kind::max) winners[i] = static_cast<int>(winner);
    }
};

/// Each input gathers from the windows over it, so no two elements write to one place.
struct PoolBack : Pooling {
    const float* dy;
    Target dx;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        Index plane = i;
        const Index column = peel(plane, window.columns.in);
        const Index row = peel(plane, window.rows.in);
        const Range down = window.rows.over(row);
        const Range across = window.columns.over(column);
        float sum = 0;
        for (Index r = down.first; r < down.end; ++r)
            for (Index c = across.first; c < across.end; ++c) {
                const Index at = plane * window.outputs() + r * window.columns.out + c;
                if (kind == Kind::max)
                    sum += winners[at] == row * window.columns.in + column ? dy[at] : 0;
                else if (window.rows.tap_on(row, r) >= 0 && window.columns.tap_on(column, c) >= 0)
                    sum += dy[at] / divisor(r, c);
            }
        dx.put(i, sum);
    }
};

} // namespace tensorloader::nn::detail
