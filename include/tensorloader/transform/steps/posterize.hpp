// The step that drops the low bits of each value.
#pragma once

#include <tensorloader/transform/pixels/colour.hpp>

#include <cstdint>

namespace tensorloader {
namespace detail::pixels {

inline void posterize(Canvas& canvas, Index bits) {
    canvas.map_values([&](int /*channel*/, int value) { return value & ~(UINT8_MAX >> bits); });
}

} // namespace detail::pixels

/// Keeps the highest `bits` of each value, from 0 to 8. A range gives each whole number in it the same chance.
inline Step posterize(const Range& bits) {
    namespace fixed = detail::fixed;
    fixed::Interval counts = detail::checked_interval("posterize", "bits", bits, 0, 8);
    if (counts.low % fixed::one != 0 || counts.high % fixed::one != 0)
        detail::fail({"posterize: bits must be whole numbers."});
    counts.high += fixed::one - 1;
    const auto action = [](detail::pixels::Canvas& canvas, fixed::Fixed count) {
        detail::pixels::posterize(canvas, count / fixed::one);
    };
    return detail::pixels::colour_step("posterize", action, counts, detail::DrawKind::posterize);
}

} // namespace tensorloader
