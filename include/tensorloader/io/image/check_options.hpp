// Refuses ImageOptions that cannot be met.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/image/options.hpp>

#include <algorithm>
#include <variant>

namespace tensorloader::detail::image {

inline constexpr Index max_side = 16384;

inline void check_crop(const CenterCrop& crop, Index shorter_side) {
    if (crop.resize != 0 && (crop.resize < shorter_side || crop.resize > max_side))
        fail({"resize is ", crop.resize, ". It must be 0, or from the crop's shorter side to ", max_side, "."});
}

inline void check_crop(const RandomResizedCrop& crop) {
    constexpr double least_ratio = 1e-6;
    constexpr double greatest_ratio = 1e6;
    for (const double value : {crop.min_area, crop.max_area, crop.min_ratio, crop.max_ratio})
        if (!is_finite(value)) fail({"RandomResizedCrop needs finite areas and ratios, not ", value, "."});
    const bool good_areas = 0 < crop.min_area && crop.min_area <= crop.max_area && crop.max_area <= 1;
    const bool good_ratios =
        least_ratio <= crop.min_ratio && crop.min_ratio <= crop.max_ratio && crop.max_ratio <= greatest_ratio;
    if (!good_areas || !good_ratios)
        fail({"RandomResizedCrop needs 0 < min_area <= max_area <= 1, and min_ratio <= max_ratio between 1e-6 and "
              "1e6."});
}

inline void refuse_options_about_pixels(const ImageOptions& options) {
    const ImageOptions unset;
    const auto* centre = std::get_if<CenterCrop>(&options.crop);
    const bool has_size =
        options.height != unset.height || options.width != unset.width || centre == nullptr || centre->resize != 0;
    if (has_size || options.channels != unset.channels || options.background || !options.exif)
        fail({"decode is off, so height, width, crop, channels, background and exif would do nothing. Give them to "
              "decode_image and the steps after it."});
}

inline void check_options(const ImageOptions& options) {
    if (!options.decode) refuse_options_about_pixels(options);
    if (options.height < 1 || options.width < 1 || std::max(options.height, options.width) > max_side)
        fail({"height is ", options.height, " and width ", options.width, ". Each must be from 1 to ", max_side, "."});
    if (options.channels != 1 && options.channels != 3)
        fail({"channels is ", options.channels, ". It must be 3 or 1."});
    if (const auto* crop = std::get_if<CenterCrop>(&options.crop))
        check_crop(*crop, std::min(options.height, options.width));
    if (const auto* crop = std::get_if<RandomResizedCrop>(&options.crop)) check_crop(*crop);
}

} // namespace tensorloader::detail::image
