// Convolution. Each architecture has its own way to do it.
#pragma once

#include <tensorloader/nn/jobs/window.hpp>

namespace tensorloader::nn::detail {

/// x is [samples, groups, channels, inputs], w is [groups, filters, channels, taps], and y is [samples, groups,
/// filters, outputs].
struct Convolution {
    Window window;
    Index samples, groups, channels, filters;
    const float *x, *w;

    /// The weights of one filter.
    Index depth() const { return channels * window.taps(); }
    Index weights() const { return groups * filters * depth(); }
};

struct Convolve : Convolution {
    const float* bias; ///< May be null.
    float* y;
};

struct ConvolveBack : Convolution {
    const float* dy;
    Target dx, dw;
};

} // namespace tensorloader::nn::detail
