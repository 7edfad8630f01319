// The step that takes the colour out of an image.
#pragma once

#include <tensorloader/transform/pixels/colour.hpp>
#include <tensorloader/transform/pixels/lines.hpp>

#include <cstdint>

namespace tensorloader {
namespace detail::pixels {

inline void grayscale(Canvas& canvas) {
    if (canvas.pixel_bytes() == 1) return;
    const Image from = canvas.pixels();
    std::uint8_t* to = canvas.replace();
    for (Index y = 0; y < from.height; ++y)
        make_grey(from.row(y), from.width, to + y * from.row_bytes(), canvas.context.isa);
}

} // namespace detail::pixels

/// Gives each channel the pixel's grey. The image keeps its channels, so `maybe` can take this step.
inline Step grayscale() { return detail::pixels::colour_step("grayscale", detail::pixels::grayscale); }

} // namespace tensorloader
