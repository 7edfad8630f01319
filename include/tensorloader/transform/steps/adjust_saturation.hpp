// The step that makes colours stronger or weaker.
#pragma once

#include <tensorloader/transform/pixels/colour.hpp>
#include <tensorloader/transform/pixels/lines.hpp>

#include <cstdint>

namespace tensorloader {
namespace detail::pixels {

inline void adjust_saturation(Canvas& canvas, fixed::Fixed factor) {
    if (canvas.pixel_bytes() == 1) return;
    const BlendWeights blend(factor);
    const std::int16_t weights[] = {static_cast<std::int16_t>(blend.of(factor)),
                                    static_cast<std::int16_t>(blend.whole() - blend.of(factor))};
    const Image from = canvas.pixels();
    std::uint8_t* to = canvas.replace();
    const Borrowed<std::uint8_t> grey(canvas.context.scratch, from.row_bytes());
    for (Index y = 0; y < from.height; ++y) {
        make_grey(from.row(y), from.width, grey.values.data(), canvas.context.isa);
        const std::uint8_t* lines[] = {from.row(y), grey.values.data()};
        add_lines({.lines = lines, .weights = weights, .count = 2, .bits = blend.bits, .rounding = 0}, from.row_bytes(),
                  to + y * from.row_bytes(), canvas.context.isa);
    }
}

} // namespace detail::pixels

/// A factor of 1 changes nothing, and 0 gives grey.
inline Step adjust_saturation(const Range& factor) {
    const auto factors =
        detail::checked_interval("adjust_saturation", "the factor", factor, 0, detail::pixels::most_factor);
    return detail::pixels::colour_step("adjust_saturation", detail::pixels::adjust_saturation, factors,
                                       detail::DrawKind::saturation);
}

} // namespace tensorloader
