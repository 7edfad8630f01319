// EXIF's orientation: how stored pixels are turned to be upright.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/io/image/pixels.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tensorloader::detail::image {

/// The stored axes are first reversed, then swapped.
struct Orientation {
    bool reverse_rows = false;
    bool reverse_columns = false;
    bool swap = false;

    bool is_upright() const { return !reverse_rows && !reverse_columns && !swap; }
};

/// EXIF's codes are from 1 to 8. Any other is taken as upright.
inline Orientation orientation_of(std::size_t code) {
    return {.reverse_rows = code == 3 || code == 4 || code == 6 || code == 7,
            .reverse_columns = code == 2 || code == 3 || code == 7 || code == 8,
            .swap = code >= 5 && code <= 8};
}

/// `tiff` is an EXIF block from its byte order mark on. Like viewers, this takes a damaged one as upright.
inline Orientation read_orientation(std::string_view tiff) {
    // The block has the offset of a directory, which is a count of two bytes and that many entries. An entry has a tag,
    // a type, a count and a value.
    constexpr std::size_t directory_offset_at = 4;
    constexpr std::size_t entry_bytes = 12;
    constexpr std::size_t type_at = 2;
    constexpr std::size_t value_at = 8;
    constexpr std::size_t orientation_tag = 0x112;
    constexpr std::size_t type_of_four_bytes = 4;

    // A number that lies past the end reads as 0. The mark "II" means little-endian.
    const auto number = [&](std::size_t at, std::size_t bytes) {
        std::size_t value = 0;
        for (std::size_t i = 0; i < bytes && at + bytes <= tiff.size(); ++i)
            value = value << 8 | static_cast<unsigned char>(tiff[at + (tiff[0] == 'I' ? bytes - 1 - i : i)]);
        return value;
    };
    const std::size_t directory = number(directory_offset_at, 4);
    const std::size_t entries = number(directory, 2);
    for (std::size_t i = 0; i < entries; ++i) {
        const std::size_t entry = directory + 2 + i * entry_bytes;
        if (entry >= tiff.size()) break;
        if (number(entry, 2) != orientation_tag) continue;
        const std::size_t value_bytes = number(entry + type_at, 2) == type_of_four_bytes ? 4 : 2;
        return orientation_of(number(entry + value_at, value_bytes));
    }
    return {};
}

/// Copies an image as it is stored to packed rows that are upright.
inline void copy_upright(const pixels::Image from, Orientation orientation, std::uint8_t* to) {
    for (Index y = 0; y < from.height; ++y) {
        for (Index x = 0; x < from.width; ++x) {
            const Index row = orientation.reverse_rows ? from.height - 1 - y : y;
            const Index column = orientation.reverse_columns ? from.width - 1 - x : x;
            const Index place = orientation.swap ? column * from.height + row : row * from.width + column;
            pixels::copy_pixel(from.at(y, x), from.pixel_bytes, to + place * from.pixel_bytes);
        }
    }
}

} // namespace tensorloader::detail::image
