// Turns, shifts, scales and shears a canvas, which keeps its size.
#pragma once

#include <tensorloader/core/fixed.hpp>
#include <tensorloader/transform/interpolation.hpp>
#include <tensorloader/transform/pixels/canvas.hpp>

#include <cstdint>
#include <span>

namespace tensorloader::detail::pixels {

/// With larger images or shifts, the coordinates could overflow.
inline constexpr Index most_warped_side = 65536;

/// It says where each output pixel comes from. Counted from the centre and less the shift, the output's (x, y) is the
/// image's (xx x + xy y, yx x + yy y).
struct Warp {
    fixed::Fixed xx = fixed::one;
    fixed::Fixed xy = 0;
    fixed::Fixed yx = 0;
    fixed::Fixed yy = fixed::one;
    fixed::Fixed shift_x = 0;
    fixed::Fixed shift_y = 0;
    bool is_about_corner = false; ///< Whether the top left corner takes the place of the centre.
};

/// `fill` is the pixel outside the image. Bilinear interpolation needs channels of one byte.
void warp(Canvas& canvas, const Warp& map, Interpolation interpolation, std::span<const std::uint8_t> fill);

} // namespace tensorloader::detail::pixels

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/transform/pixels/warp.ipp>
#endif
