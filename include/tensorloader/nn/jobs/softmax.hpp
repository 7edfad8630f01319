// Softmax and its logarithm along one axis. An element of these jobs is a whole line along that axis.
#pragma once

#include <tensorloader/nn/jobs/target.hpp>

#include <cmath>

namespace tensorloader::nn::detail {

/// The lines along one axis of a tensor.
struct AxisLines {
    Index length;
    Index stride; ///< From one element of a line to the next.

    /// Where a line starts.
    TENSORLOADER_HOST_DEVICE Index first(Index line) const {
        const Index inner = peel(line, stride);
        return line * length * stride + inner;
    }
};

/// Gives log(softmax(x)[k]) for the elements of one line. It subtracts their maximum first, so that no exp overflows.
struct Normaliser {
    TENSORLOADER_HOST_DEVICE Normaliser(const float* x, Index length, Index stride) : top(x[0]) {
        for (Index k = 1; k < length; ++k)
            if (x[k * stride] > top) {
                top = x[k * stride];
                best = k;
            }
        double sum = 0;
        for (Index k = 0; k < length; ++k) sum += expf(x[k * stride] - top);
        log_sum = logf(static_cast<float>(sum));
    }

    TENSORLOADER_HOST_DEVICE float operator()(float x) const { return (x - top) - log_sum; }

    float top; ///< The largest element.
    float log_sum;
    Index best = 0; ///< The place of the first largest element.
};

struct Softmax {
    bool logarithm;
    AxisLines lines;
    const float* x;
    float* y;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index line) const {
        const Index first = lines.first(line);
        const Normaliser log_of(x + first, lines.length, lines.stride);
        for (Index k = 0; k < lines.length; ++k) {
            const Index at = first + k * lines.stride;
            y[at] = logarithm ? log_of(x[at]) : expf(log_of(x[at]));
        }
    }
};

struct SoftmaxBack {
    bool logarithm;
    AxisLines lines;
    const float* y;
    const float* dy;
    Target dx;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index line) const {
        const Index first = lines.first(line);
        float sum = 0;
        for (Index k = 0; k < lines.length; ++k) {
            const Index at = first + k * lines.stride;
            sum += logarithm ? dy[at] : dy[at] * y[at];
        }
        for (Index k = 0; k < lines.length; ++k) {
            const Index at = first + k * lines.stride;
            dx.put(at, logarithm ? dy[at] - expf(y[at]) * sum : y[at] * (dy[at] - sum));
        }
    }
};

} // namespace tensorloader::nn::detail
