// The step that gives an image a size.
#pragma once

#include <tensorloader/transform/pixels/resize_step.hpp>

namespace tensorloader {

/// Stretches the whole image to this size.
inline Step resize(Index height, Index width, Interpolation interpolation = Interpolation::bilinear) {
    detail::pixels::check_resized_side("resize", "height", height);
    detail::pixels::check_resized_side("resize", "width", width);
    return detail::pixels::resizing_step("resize", [=](const detail::pixels::Edit& edit) {
        detail::pixels::add_resizing(edit, {.output = {height, width}, .interpolation = interpolation});
    });
}

} // namespace tensorloader
