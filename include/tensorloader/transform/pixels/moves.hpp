// Padding, mirroring and transposing a canvas. These only move pixels, so they take any type.
#pragma once

#include <tensorloader/transform/geometry.hpp>
#include <tensorloader/transform/pixels/canvas.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>

namespace tensorloader::detail::pixels {

/// Keeps a box that may reach outside the image. There it has the pixel `fill` or, if that is empty, a reflection.
inline void crop_with_padding(Canvas& canvas, const Box& box, std::span<const std::uint8_t> fill) {
    const ImageSize size = canvas.size();
    if (box.top >= 0 && box.left >= 0 && box.top + box.height <= size.height && box.left + box.width <= size.width) {
        canvas.crop(box);
        return;
    }
    const Image from = canvas.pixels();
    const Index bytes = from.pixel_bytes;
    std::uint8_t* to = canvas.replace({box.height, box.width}, bytes);
    for (Index y = box.top; y < box.top + box.height; ++y) {
        const bool has_row = fill.empty() || (y >= 0 && y < size.height);
        Index x = box.left;
        while (x < box.left + box.width) {
            const bool is_inside = has_row && x >= 0 && x < size.width;
            const Index count = is_inside ? std::min(size.width, box.left + box.width) - x : 1;
            const bool is_fill = !is_inside && !fill.empty();
            copy_pixel(is_fill ? fill.data() : from.at(reflected(y, size.height), reflected(x, size.width)),
                       count * bytes, to);
            to += count * bytes;
            x += count;
        }
    }
}

inline void flip_horizontally(Canvas& canvas) {
    const Image from = canvas.pixels();
    std::uint8_t* to = canvas.replace();
    for (Index y = 0; y < from.height; ++y) {
        for (Index x = from.width - 1; x >= 0; --x) {
            copy_pixel(from.at(y, x), from.pixel_bytes, to);
            to += from.pixel_bytes;
        }
    }
}

inline void flip_vertically(Canvas& canvas) {
    const Image from = canvas.pixels();
    std::uint8_t* to = canvas.replace();
    for (Index y = 0; y < from.height; ++y)
        std::memcpy(to + y * from.row_bytes(), from.row(from.height - 1 - y), from.row_bytes());
}

/// It goes down a band of rows at a time, whose cache lines serve several columns.
inline void transpose(Canvas& canvas) {
    constexpr Index band_rows = 16;
    const Image from = canvas.pixels();
    std::uint8_t* to = canvas.replace({from.width, from.height}, from.pixel_bytes);
    for (Index top = 0; top < from.height; top += band_rows) {
        const Index bottom = std::min(top + band_rows, from.height);
        for (Index x = 0; x < from.width; ++x)
            for (Index y = top; y < bottom; ++y)
                copy_pixel(from.at(y, x), from.pixel_bytes, to + (x * from.height + y) * from.pixel_bytes);
    }
}

} // namespace tensorloader::detail::pixels
