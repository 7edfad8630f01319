// Defines the entry point of more_images.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/io/image/bmp.hpp>
#include <tensorloader/io/image/tiff.hpp>
#include <tensorloader/io/image/webp.hpp>
#include <tensorloader/io/more_images.hpp>

#include <memory>
#include <string>
#include <string_view>

namespace tensorloader {

TENSORLOADER_ENTRY ImageFormats more_image_formats() {
    using namespace detail::image;
    static constexpr MoreFormats formats{
        .has_ending =
            [](const std::string& ending) {
                return ending == ".webp" || ending == ".tif" || ending == ".tiff" || ending == ".bmp";
            },
        .matches =
            [](std::string_view start) {
                return WebpDecoder::matches(start) || TiffDecoder::matches(start) || BmpDecoder::matches(start);
            },
        .open = [](std::string_view bytes) -> std::unique_ptr<Decoder> {
            if (WebpDecoder::matches(bytes)) return std::make_unique<WebpDecoder>(bytes);
            if (TiffDecoder::matches(bytes)) return std::make_unique<TiffDecoder>(bytes);
            return std::make_unique<BmpDecoder>(bytes);
        }};
    return {&formats};
}

} // namespace tensorloader
