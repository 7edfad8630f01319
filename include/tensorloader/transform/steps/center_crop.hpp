// The step that cuts out the middle of an image.
#pragma once

#include <tensorloader/transform/image_edit.hpp>

namespace tensorloader {

/// Cuts out the middle. An odd margin leaves the extra pixel below or to the right.
inline Step center_crop(Index height, Index width) {
    detail::check_crop_size("center_crop", height, width);
    return Step(new detail::CropStep("center_crop", {.size = {height, width}}));
}

} // namespace tensorloader
