// A view of pixels, as the colour and geometry steps see them.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/transform/box.hpp>

#include <cstdint>

namespace tensorloader::detail::pixels {

/// A pixel has its channels side by side. Code that only moves pixels sees those of any type as so many bytes.
struct Image {
    const std::uint8_t* data;
    Index height;
    Index width;
    Index pixel_bytes;
    Index stride; ///< The bytes from one row to the next.

    static Image packed(const std::uint8_t* first, ImageSize size, Index bytes_of_pixel) {
        return {first, size.height, size.width, bytes_of_pixel, size.width * bytes_of_pixel};
    }

    ImageSize size() const { return {height, width}; }
    Index row_bytes() const { return width * pixel_bytes; }
    const std::uint8_t* row(Index y) const { return data + y * stride; }
    const std::uint8_t* at(Index y, Index x) const { return row(y) + x * pixel_bytes; }
    Image part(const Box& box) const { return {at(box.top, box.left), box.height, box.width, pixel_bytes, stride}; }
};

/// Copies a pixel. The usual sizes need no call of memcpy.
inline void copy_pixel(const std::uint8_t* from, Index bytes, std::uint8_t* to) {
    if (bytes == 3)
        __builtin_memcpy(to, from, 3);
    else if (bytes == 1)
        *to = *from;
    else if (bytes == 2)
        __builtin_memcpy(to, from, 2);
    else
        __builtin_memcpy(to, from, bytes);
}

inline std::uint8_t clamp_to_byte(Index value) {
    if (value < 0) return 0;
    return value > UINT8_MAX ? UINT8_MAX : static_cast<std::uint8_t>(value);
}

} // namespace tensorloader::detail::pixels
