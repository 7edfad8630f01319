// Convolution. Each architecture has its own way to do it.
#pragma once

#include <tensorloader/nn/jobs/window.hpp>

namespace tensorloader::nn::detail {

/// x is [samples, groups, channels, inputs], w is [groups, filters, channels, taps], and y is [samples, groups,
/// filters, outputs].
struct Convolution {
    SlidingWindow window;
    Index samples;
    Index groups;
    Index channels; ///< In each group.
    Index filters;  ///< In each group.
    const float* x;
    const float* w;

    /// How many weights one filter has.
    Index depth() const { return channels * window.taps(); }
    Index weights() const { return groups * filters * depth(); }
};

struct Convolve : Convolution {
    const float* bias; ///< May be null.
    float* y;
};

/// The gradients of x and w, given that of y.
struct ConvolveBack : Convolution {
    const float* dy;
    Target dx;
    Target dw;
};

} // namespace tensorloader::nn::detail
