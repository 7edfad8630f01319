// What follows a PNG's pixels. libpng gets there only by decoding them all, which a crop does not need.
#pragma once

#include <cstddef>
#include <string_view>

namespace tensorloader::detail::image {

struct PngChunks {
    bool reaches_end = false;     ///< Whether the chunks lead to the last one, IEND.
    std::string_view late_exif{}; ///< The data of an eXIf chunk that comes after the pixels.
};

/// After the signature, each chunk has its data's length in big-endian order, a type, the data and a checksum.
inline PngChunks walk_png(std::string_view bytes) {
    constexpr std::size_t signature_bytes = 8;
    constexpr std::size_t part_bytes = 4; // The length, the type and the checksum each take this many.
    PngChunks chunks;
    bool after_pixels = false;
    std::size_t at = signature_bytes;
    while (!chunks.reaches_end && at + 3 * part_bytes <= bytes.size()) {
        std::size_t length = 0;
        for (const char byte : bytes.substr(at, part_bytes)) length = length << 8 | static_cast<unsigned char>(byte);
        const std::string_view type = bytes.substr(at + part_bytes, part_bytes);
        if (type == "IDAT") after_pixels = true;
        if (type == "eXIf" && after_pixels) chunks.late_exif = bytes.substr(at + 2 * part_bytes, length);
        chunks.reaches_end = type == "IEND";
        at += 3 * part_bytes + length;
    }
    return chunks;
}

} // namespace tensorloader::detail::image
