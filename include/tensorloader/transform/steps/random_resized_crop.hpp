// The step that resizes a random rectangle of an image.
#pragma once

#include <tensorloader/transform/pixels/resize_step.hpp>
#include <tensorloader/transform/range.hpp>
#include <tensorloader/transform/resized_crop_options.hpp>

namespace tensorloader {

/// Draws a rectangle as torchvision's RandomResizedCrop does, and stretches it to this size.
inline Step random_resized_crop(Index height, Index width, const RandomResizedCrop& crop = {},
                                Interpolation interpolation = Interpolation::bilinear) {
    constexpr const char* name = "random_resized_crop";
    constexpr double least_area = 1e-6;
    detail::pixels::check_resized_side(name, "height", height);
    detail::pixels::check_resized_side(name, "width", width);
    const detail::BoxSizes sizes{
        .area = detail::checked_interval(name, "the area", {crop.min_area, crop.max_area}, least_area, 1),
        .log_ratio = detail::checked_log_ratios(name, {crop.min_ratio, crop.max_ratio})};
    const detail::Resizing resizing{
        .output = {height, width}, .interpolation = interpolation, .crops = true, .sizes = sizes};
    return detail::pixels::resizing_step(
        name, [=](const detail::pixels::Edit& edit) { detail::pixels::add_resizing(edit, resizing); });
}

} // namespace tensorloader
