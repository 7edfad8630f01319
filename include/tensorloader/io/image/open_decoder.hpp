// Finds the decoder for the bytes of a file.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/io/image/jpeg.hpp>
#include <tensorloader/io/image/options.hpp>
#include <tensorloader/io/image/png.hpp>
#include <tensorloader/io/other_format.hpp>

#include <memory>
#include <string_view>

namespace tensorloader::detail::image {

/// `start` is at least the first `format_probe_bytes` of a file, if it has so many.
inline void require_image(std::string_view start, const ImageFormats& formats) {
    if (JpegDecoder::matches(start) || PngDecoder::matches(start)) return;
    if (formats.detail_more != nullptr && formats.detail_more->matches(start)) return;
    const char* names = formats.detail_more != nullptr ? "JPEG, PNG, WebP, TIFF or BMP" : "JPEG or PNG";
    const char* unknown = formats.detail_more != nullptr ? "it starts as none does." : "it starts as neither does.";
    for (const char* mark : {"RIFF", "II", "MM", "BM"})
        if (formats.detail_more == nullptr && start.starts_with(mark))
            unknown =
                "it may be WebP, TIFF or BMP. For those, give whatever decodes it formats = more_image_formats().";
    fail({"this is not a ", names, " image: ", other_format(start.substr(0, format_probe_bytes), unknown)});
}

/// The content tells the format. The bytes must outlive the decoder.
inline std::unique_ptr<Decoder> open_decoder(std::string_view bytes, const ImageFormats& formats) {
    require_image(bytes, formats);
    if (JpegDecoder::matches(bytes)) return std::make_unique<JpegDecoder>(bytes);
    if (PngDecoder::matches(bytes)) return std::make_unique<PngDecoder>(bytes);
    return formats.detail_more->open(bytes);
}

} // namespace tensorloader::detail::image
