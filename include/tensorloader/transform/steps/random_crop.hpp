// The step that pads an image and cuts it at a random place.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/transform/image_edit.hpp>

#include <utility>

namespace tensorloader {

/// Padding that mirrors the image, without repeating the pixels at its edge.
struct Reflect {};

/// Padding of one value, or of one a channel. The field's type must hold it, and later steps change it as they do the
/// pixels.
struct Fill {
    NumberList value = 0;
};

namespace detail {

inline Step random_crop_step(Crop crop) {
    check_crop_size("random_crop", crop.size.height, crop.size.width);
    if (crop.padding < 0 || crop.padding > max_extent)
        fail({"random_crop: the padding is ", crop.padding, ". It must be from 0 to 2^24."});
    crop.is_random = true;
    return Step(new CropStep("random_crop", std::move(crop)));
}

} // namespace detail

/// Adds `padding` zeros on each side of the image, then cuts out a window at a random place.
inline Step random_crop(Index height, Index width, Index padding = 0) {
    return detail::random_crop_step({.size = {height, width}, .padding = padding});
}

/// The same, with another value in the padding.
inline Step random_crop(Index height, Index width, Index padding, const Fill& fill) {
    return detail::random_crop_step({.size = {height, width}, .padding = padding, .fill = fill.value.values});
}

/// The same, with mirrored pixels in the padding, which must be narrower than the image.
inline Step random_crop(Index height, Index width, Index padding, Reflect /*mirrored*/) {
    return detail::random_crop_step({.size = {height, width}, .padding = padding, .reflects = true});
}

} // namespace tensorloader
