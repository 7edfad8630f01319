// Netpbm's grey and colour images: P2, P3, P5 and P6.
#pragma once

#include <tensorloader/core/shape.hpp>

#include <cstdint>
#include <filesystem>
#include <vector>

namespace tensorloader {

struct PnmImage {
    Shape shape{};                       ///< [height, width], with a last axis of 3 for colour.
    int max_value = 255;                 ///< The value of white, from 1 to 65535.
    std::vector<std::uint16_t> values{}; ///< Row-major, as stored.
};

/// Reads a file of one image.
PnmImage read_pnm(const std::filesystem::path& path);

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/pnm.ipp>
#endif
