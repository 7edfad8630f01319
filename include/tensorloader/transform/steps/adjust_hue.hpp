// The step that turns each colour around the colour circle.
#pragma once

#include <tensorloader/transform/pixels/colour.hpp>
#include <tensorloader/transform/pixels/lines.hpp>

#include <cstdint>

namespace tensorloader {
namespace detail::pixels {

inline void adjust_hue(Canvas& canvas, fixed::Fixed turn) {
    if (canvas.pixel_bytes() == 1) return;
    constexpr Index circle = Index{6} << hue_bits;
    const auto forwards = static_cast<int>((fixed::rounded(turn * circle) + circle) % circle);
    const Image from = canvas.pixels();
    std::uint8_t* to = canvas.replace();
    for (Index y = 0; y < from.height; ++y)
        turn_hue(from.row(y), from.width, forwards, to + y * from.row_bytes(), canvas.context.isa);
}

} // namespace detail::pixels

/// `turn` is a share of the circle, from -0.5 to 0.5.
inline Step adjust_hue(const Range& turn) {
    const auto turns = detail::checked_interval("adjust_hue", "the turn", turn, -0.5, 0.5);
    return detail::pixels::colour_step("adjust_hue", detail::pixels::adjust_hue, turns, detail::DrawKind::hue);
}

} // namespace tensorloader
