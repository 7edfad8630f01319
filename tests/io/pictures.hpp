// Images in memory, their files, and a plain resize to compare with.
#pragma once

#include "support/files.hpp"

#include <tensorloader/io/images.hpp>

#include <cmath>
#include <cstdio>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>
#include <png.h>

struct Picture {
    Index height;
    Index width;
    Index channels;
    std::vector<std::uint8_t> bytes;

    template <class Function> static Picture of(Index height, Index width, Index channels, Function value) {
        Picture picture{height, width, channels, {}};
        for (Index i = 0; i < height * width * channels; ++i)
            picture.bytes.push_back(
                static_cast<std::uint8_t>(value(i / channels / width, i / channels % width, i % channels)));
        return picture;
    }

    Doubles doubles() const { return {bytes.begin(), bytes.end()}; }

    /// An EXIF block with only an orientation.
    static std::string exif(int orientation) {
        using namespace std::string_literals;
        return "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s + static_cast<char>(orientation) + std::string(6, '\0');
    }

    std::string png(int orientation = 0) const {
        png_image image{};
        image.version = PNG_IMAGE_VERSION;
        image.width = width;
        image.height = height;
        image.format = channels == 1 ? PNG_FORMAT_GRAY : channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA;
        png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
        std::string file(size, '\0');
        png_image_write_to_memory(&image, file.data(), &size, 0, bytes.data(), 0, nullptr);
        file.resize(size);
        return orientation == 0 ? file : file.insert(33, chunk("eXIf", exif(orientation)));
    }

    static std::string big_endian(std::size_t value) {
        return {static_cast<char>(value >> 24), static_cast<char>(value >> 16), static_cast<char>(value >> 8),
                static_cast<char>(value)};
    }

    static std::string chunk(const std::string& type, const std::string& data) {
        const std::string body = type + data;
        return big_endian(data.size()) + body +
               big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
    }

    std::string jpeg(int orientation = 1, bool progressive = false, bool arithmetic = false) const {
        jpeg_compress_struct info{};
        jpeg_error_mgr errors{};
        info.err = jpeg_std_error(&errors);
        jpeg_create_compress(&info);
        unsigned char* out = nullptr;
        unsigned long size = 0;
        jpeg_mem_dest(&info, &out, &size);
        info.image_height = height;
        info.image_width = width;
        info.input_components = static_cast<int>(channels);
        info.in_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
        jpeg_set_defaults(&info);
        jpeg_set_quality(&info, 95, TRUE);
        if (progressive) jpeg_simple_progression(&info);
        info.arith_code = arithmetic ? TRUE : FALSE;
        jpeg_start_compress(&info, TRUE);
        const std::string marker = std::string("Exif\0\0", 6) + exif(orientation);
        jpeg_write_marker(&info, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(marker.data()), marker.size());
        for (Index y = 0; y < height; ++y) {
            auto* row = const_cast<JSAMPLE*>(&bytes[y * width * channels]);
            jpeg_write_scanlines(&info, &row, 1);
        }
        jpeg_finish_compress(&info);
        jpeg_destroy_compress(&info);
        std::string file(out, out + size);
        std::free(out);
        return file;
    }

    /// By a triangle filter that widens with the scale, in double.
    Doubles resized(Index new_height, Index new_width) const {
        const auto weight = [](Index pixel, Index output, Index extent, Index outputs) {
            const double scale = static_cast<double>(extent) / static_cast<double>(outputs);
            return std::max(
                0., 1 - std::fabs(static_cast<double>(pixel) + .5 - (static_cast<double>(output) + .5) * scale) /
                            std::max(scale, 1.));
        };
        Doubles result;
        for (Index i = 0; i < new_height * new_width * channels; ++i) {
            double sum = 0;
            double total = 0;
            for (Index y = 0; y < height; ++y) {
                const double down = weight(y, i / channels / new_width, height, new_height);
                for (Index x = 0; down > 0 && x < width; ++x) {
                    const double both = down * weight(x, i / channels % new_width, width, new_width);
                    sum += both * bytes[(y * width + x) * channels + i % channels];
                    total += both;
                }
            }
            result.push_back(sum / total);
        }
        return result;
    }
};

/// It is infinite if the lengths differ, or if either list has a NaN.
inline double largest_difference(const Doubles& a, const Doubles& b) {
    if (a.size() != b.size()) return INFINITY;
    double largest = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const double difference = std::fabs(a[i] - b[i]);
        if (std::isnan(difference)) return INFINITY;
        largest = std::max(largest, difference);
    }
    return largest;
}

/// The one sample of a folder with this file.
inline Doubles load_picture(const std::string& file, const tl::ImageOptions& options) {
    const ScratchFolder folder;
    folder.write("a.JPEG", file);
    return as_doubles(tl::open_images(folder.path, options), "image");
}
