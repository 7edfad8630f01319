// The step that sharpens or softens an image.
#pragma once

#include <tensorloader/transform/pixels/colour.hpp>
#include <tensorloader/transform/pixels/lines.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace tensorloader {
namespace detail::pixels {

/// The softened image weighs a pixel 5 and each of its neighbours 1. Blending with that is one sum of nine pixels.
inline void adjust_sharpness(Canvas& canvas, fixed::Fixed factor) {
    constexpr int neighbours = 8;
    constexpr int softening_total = 13;
    constexpr int centre = 4;
    if (canvas.size().height < 3 || canvas.size().width < 3) return;
    const BlendWeights blend(factor);
    std::int16_t weights[neighbours + 2] = {};
    std::fill_n(weights, neighbours + 1, blend.of((fixed::one - factor) / softening_total));
    weights[centre] = static_cast<std::int16_t>(blend.whole() - neighbours * weights[0]);

    const Image from = canvas.pixels();
    std::uint8_t* to = canvas.replace();
    for (Index y = 0; y < from.height; ++y) {
        std::uint8_t* row = to + y * from.row_bytes();
        std::memcpy(row, from.row(y), from.row_bytes());
        if (y == 0 || y == from.height - 1) continue;
        const std::uint8_t* lines[neighbours + 1];
        for (int k = 0; k <= neighbours; ++k) lines[k] = from.at(y - 1 + k / 3, k % 3);
        add_lines({.lines = lines, .weights = weights, .count = neighbours + 1, .bits = blend.bits, .rounding = 0},
                  (from.width - 2) * from.pixel_bytes, row + from.pixel_bytes, canvas.context.isa);
    }
}

} // namespace detail::pixels

/// A factor of 1 changes nothing, 0 softens and 2 sharpens. The outermost pixels stay as they are.
inline Step adjust_sharpness(const Range& factor) {
    const auto factors =
        detail::checked_interval("adjust_sharpness", "the factor", factor, 0, detail::pixels::most_factor);
    return detail::pixels::colour_step("adjust_sharpness", detail::pixels::adjust_sharpness, factors,
                                       detail::DrawKind::sharpness);
}

} // namespace tensorloader
