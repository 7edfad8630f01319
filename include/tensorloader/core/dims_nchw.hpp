// A rank-4 shape with named axes.
#pragma once

#include <tensorloader/core/shape.hpp>

namespace tensorloader {

/// Samples, channels, height and width. Converts to and from a Shape of rank 4.
class DimsNCHW {
public:
    constexpr DimsNCHW() = default;

    template <std::integral N, std::integral C, std::integral H, std::integral W>
    constexpr DimsNCHW(N n, C c, H h, W w) : DimsNCHW(Shape(n, c, h, w)) {}

    constexpr DimsNCHW(const Shape& shape) {
        if (shape.rank() != 4)
            detail::fail({"DimsNCHW needs a shape of rank 4, but this has rank ", shape.rank(), "."});
        n_ = shape[0];
        c_ = shape[1];
        h_ = shape[2];
        w_ = shape[3];
    }

    constexpr Index& n() { return n_; }
    constexpr Index& c() { return c_; }
    constexpr Index& h() { return h_; }
    constexpr Index& w() { return w_; }
    constexpr Index n() const { return n_; }
    constexpr Index c() const { return c_; }
    constexpr Index h() const { return h_; }
    constexpr Index w() const { return w_; }

    constexpr operator Shape() const { return {n_, c_, h_, w_}; }

    constexpr bool operator==(const DimsNCHW&) const = default;
    constexpr bool operator==(const Shape& shape) const { return shape == Shape(n_, c_, h_, w_); }

private:
    Index n_ = 0;
    Index c_ = 0;
    Index h_ = 0;
    Index w_ = 0;
};

} // namespace tensorloader
