// Defines the entry point of warp.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/transform/pixels/warp.hpp>

namespace tensorloader::detail::pixels {

/// One row of the output: where its first pixel is in the image, and how far each further one is from the last.
struct WarpedRow {
    fixed::Fixed x;
    fixed::Fixed y;
    fixed::Fixed x_step;
    fixed::Fixed y_step;
};

/// A negative coordinate is a huge unsigned one, so one comparison checks both ends.
TENSORLOADER_INLINE const std::uint8_t* pixel_or_fill(const Image& image, Index y, Index x, const std::uint8_t* fill) {
    const bool is_inside = static_cast<std::uint64_t>(y) < static_cast<std::uint64_t>(image.height) &&
                           static_cast<std::uint64_t>(x) < static_cast<std::uint64_t>(image.width);
    return is_inside ? image.at(y, x) : fill;
}

TENSORLOADER_INLINE void warp_nearest(const Image image, WarpedRow row, const std::uint8_t* fill, std::uint8_t* to) {
    row.x += fixed::half;
    row.y += fixed::half;
    for (const std::uint8_t* end = to + image.row_bytes(); to != end; to += image.pixel_bytes) {
        copy_pixel(pixel_or_fill(image, row.y >> fixed::fraction_bits, row.x >> fixed::fraction_bits, fill),
                   image.pixel_bytes, to);
        row.x += row.x_step;
        row.y += row.y_step;
    }
}

TENSORLOADER_INLINE void warp_bilinear(const Image image, WarpedRow row, const std::uint8_t* fill, std::uint8_t* to) {
    constexpr int share_bits = 10;
    constexpr int whole = 1 << share_bits;
    for (const std::uint8_t* end = to + image.row_bytes(); to != end; to += image.pixel_bytes) {
        const Index x = row.x >> fixed::fraction_bits;
        const Index y = row.y >> fixed::fraction_bits;
        const auto right = static_cast<int>(row.x >> (fixed::fraction_bits - share_bits) & (whole - 1));
        const auto down = static_cast<int>(row.y >> (fixed::fraction_bits - share_bits) & (whole - 1));
        const std::uint8_t* upper_left = pixel_or_fill(image, y, x, fill);
        const std::uint8_t* upper_right = pixel_or_fill(image, y, x + 1, fill);
        const std::uint8_t* lower_left = pixel_or_fill(image, y + 1, x, fill);
        const std::uint8_t* lower_right = pixel_or_fill(image, y + 1, x + 1, fill);
#pragma GCC unroll 3
        for (Index channel = 0; channel < image.pixel_bytes; ++channel) {
            const int upper = upper_left[channel] * whole + (upper_right[channel] - upper_left[channel]) * right;
            const int lower = lower_left[channel] * whole + (lower_right[channel] - lower_left[channel]) * right;
            const int sum = upper * whole + (lower - upper) * down + whole * whole / 2;
            to[channel] = static_cast<std::uint8_t>(sum >> 2 * share_bits);
        }
        row.x += row.x_step;
        row.y += row.y_step;
    }
}

/// Where `pixel_bytes` is a constant, the loops are compiled for it.
TENSORLOADER_INLINE void warp_rows(Image image, Index pixel_bytes, const Warp& map, Interpolation interpolation,
                                   const std::uint8_t* fill, std::uint8_t* to) {
    image.pixel_bytes = pixel_bytes;
    // The centre of pixel i is at i, so the corner is at -1/2.
    const fixed::Fixed centre_x = (map.is_about_corner ? -1 : image.width - 1) * fixed::half;
    const fixed::Fixed centre_y = (map.is_about_corner ? -1 : image.height - 1) * fixed::half;
    for (Index y = 0; y < image.height; ++y) {
        const fixed::Fixed across = -centre_x - map.shift_x;
        const fixed::Fixed down = y * fixed::one - centre_y - map.shift_y;
        const WarpedRow row{.x = centre_x + fixed::times(map.xx, across) + fixed::times(map.xy, down),
                            .y = centre_y + fixed::times(map.yx, across) + fixed::times(map.yy, down),
                            .x_step = map.xx,
                            .y_step = map.yx};
        if (interpolation == Interpolation::nearest)
            warp_nearest(image, row, fill, to + y * image.row_bytes());
        else
            warp_bilinear(image, row, fill, to + y * image.row_bytes());
    }
}

TENSORLOADER_ENTRY void warp(Canvas& canvas, const Warp& map, Interpolation interpolation,
                             std::span<const std::uint8_t> fill) {
    const Image image = canvas.pixels();
    std::uint8_t* to = canvas.replace();
    if (image.pixel_bytes == 3)
        warp_rows(image, 3, map, interpolation, fill.data(), to);
    else if (image.pixel_bytes == 1)
        warp_rows(image, 1, map, interpolation, fill.data(), to);
    else
        warp_rows(image, image.pixel_bytes, map, interpolation, fill.data(), to);
}

} // namespace tensorloader::detail::pixels
