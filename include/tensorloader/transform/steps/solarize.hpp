// The step that inverts the bright values.
#pragma once

#include <tensorloader/transform/pixels/colour.hpp>

#include <cstdint>

namespace tensorloader {
namespace detail::pixels {

inline void solarize(Canvas& canvas, fixed::Fixed threshold) {
    canvas.map_values(
        [&](int /*channel*/, int value) { return value * fixed::one >= threshold ? UINT8_MAX - value : value; });
}

} // namespace detail::pixels

/// Gives 255 - x for each value x that is at least `threshold`, which is from 0 to 255.
inline Step solarize(const Range& threshold) {
    const auto thresholds = detail::checked_interval("solarize", "the threshold", threshold, 0, UINT8_MAX);
    return detail::pixels::colour_step("solarize", detail::pixels::solarize, thresholds, detail::DrawKind::solarize);
}

} // namespace tensorloader
