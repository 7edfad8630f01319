// A window that slides over an image, for convolution and pooling.
#pragma once

#include <tensorloader/nn/jobs/target.hpp>

namespace tensorloader::nn::detail {

/// The whole numbers from `first` up to, and without, `end`.
struct Range {
    Index first;
    Index end;

    /// Those k in [0, count) for which start + k * stride is in [0, size).
    TENSORLOADER_HOST_DEVICE static Range within(Index start, Index stride, Index count, Index size) {
        const Index low = start >= 0 ? 0 : (stride - 1 - start) / stride;
        Index high = count;
        if (start + (count - 1) * stride >= size) high = start >= size ? 0 : (size - 1 - start) / stride + 1;
        return {low < high ? low : high, high};
    }

    TENSORLOADER_HOST_DEVICE Index size() const { return end - first; }
};

/// The window along one axis. It has a place for each output, and at each place its taps read `kernel` inputs.
struct Slide {
    Index in = 1;  ///< The input's extent.
    Index out = 1; ///< The output's extent.
    Index kernel = 1;
    Index stride = 1;   ///< From one place to the next.
    Index dilation = 1; ///< From one tap to the next.
    Index before = 0;   ///< The padding before the input.
    Index after = 0;    ///< The padding after it.

    /// How many inputs lie from the first tap to the last, with both.
    TENSORLOADER_HOST_DEVICE Index span() const { return (kernel - 1) * dilation + 1; }

    /// The input under a tap of the window at a place. It may be in the padding.
    TENSORLOADER_HOST_DEVICE Index source(Index place, Index tap) const {
        return place * stride + tap * dilation - before;
    }
    TENSORLOADER_HOST_DEVICE bool holds(Index input) const { return input >= 0 && input < in; }
    /// The taps at a place that are not in the padding.
    TENSORLOADER_HOST_DEVICE Range taps(Index place) const {
        return Range::within(source(place, 0), dilation, kernel, in);
    }
    /// The places whose window spans an input.
    TENSORLOADER_HOST_DEVICE Range over(Index input) const {
        const Index reach = (kernel - 1) * dilation;
        return Range::within(reach - before - input, stride, out, reach + 1);
    }
    /// The tap of such a place that is on the input, or -1 if it falls between two.
    TENSORLOADER_HOST_DEVICE Index tap_on(Index input, Index place) const {
        Index tap = input - source(place, 0);
        return peel(tap, dilation) == 0 ? tap : -1;
    }
};

struct SlidingWindow {
    Slide rows;
    Slide columns;

    TENSORLOADER_HOST_DEVICE Index inputs() const { return rows.in * columns.in; }
    TENSORLOADER_HOST_DEVICE Index outputs() const { return rows.out * columns.out; }
    TENSORLOADER_HOST_DEVICE Index taps() const { return rows.kernel * columns.kernel; }
};

} // namespace tensorloader::nn::detail
