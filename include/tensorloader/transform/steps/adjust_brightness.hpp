// The step that makes an image brighter or darker.
#pragma once

#include <tensorloader/transform/pixels/colour.hpp>

namespace tensorloader {
namespace detail::pixels {

/// A factor such as 0.7 is rounded down in fixed point. Adding this keeps 10 times that from becoming 6.
inline constexpr fixed::Fixed factor_slack = 1 << 12;

inline void adjust_brightness(Canvas& canvas, fixed::Fixed factor) {
    canvas.map_values(
        [&](int /*channel*/, int value) { return (value * factor + factor_slack) >> fixed::fraction_bits; });
}

} // namespace detail::pixels

/// Multiplies each value. A factor of 1 changes nothing, and 0 gives black.
inline Step adjust_brightness(const Range& factor) {
    const auto factors =
        detail::checked_interval("adjust_brightness", "the factor", factor, 0, detail::pixels::most_factor);
    return detail::pixels::colour_step("adjust_brightness", detail::pixels::adjust_brightness, factors,
                                       detail::DrawKind::brightness);
}

} // namespace tensorloader
