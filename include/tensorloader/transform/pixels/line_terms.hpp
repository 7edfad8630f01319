// What the loops of lines.hpp are given.
#pragma once

#include <tensorloader/core/index.hpp>

#include <cstdint>

namespace tensorloader::detail::pixels {

/// Byte i of the result is the sum of byte i of each line times its weight, and of `rounding`, divided by 2^bits. It is
/// rounded down, and clamped to a byte.
struct LineSum {
    const std::uint8_t* const* lines;
    const std::int16_t* weights; ///< If `count` is odd, a zero follows them.
    Index count;
    int bits;
    int rounding;
};

/// The weights of red, green and blue in grey, from ITU-R BT.601. They add up to 2^grey_bits.
inline constexpr int grey_bits = 14;
inline constexpr int grey_weights[3] = {4899, 9617, 1868};

/// A turn of hue counts sixths of the colour circle, in fixed point with this many bits.
inline constexpr int hue_bits = 12;

} // namespace tensorloader::detail::pixels
