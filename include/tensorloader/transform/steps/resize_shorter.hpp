// The step that resizes an image and keeps its proportions.
#pragma once

#include <tensorloader/transform/pixels/resize_step.hpp>

namespace tensorloader {
namespace detail::pixels {

inline ImageSize with_shorter_side(ImageSize image, Index side) {
    if (image.height <= image.width) return {side, side * image.width / image.height};
    return {side * image.height / image.width, side};
}

inline void add_resize_shorter(const Edit& edit, Index side, Interpolation asked) {
    const Field& field = edit.builder.field();
    if (!edit.builder.is_unsized) {
        add_resizing(edit, {.output = with_shorter_side(size_of_image(field), side), .interpolation = asked});
        return;
    }
    edit.check_size([side, pixel_bytes = pixel_bytes_of(field)](ImageSize image) {
        return resizing_fault(image, with_shorter_side(image, side), pixel_bytes);
    });
    edit.add([side, interpolation = edit.checked(asked)](Canvas& canvas) {
        const ImageSize image = canvas.size();
        canvas.resize({0, 0, image.height, image.width}, with_shorter_side(image, side), interpolation);
    });
}

} // namespace detail::pixels

/// Makes the shorter side `side` pixels long. The longer is rounded down.
inline Step resize_shorter(Index side, Interpolation interpolation = Interpolation::bilinear) {
    detail::pixels::check_resized_side("resize_shorter", "side", side);
    return detail::pixels::resizing_step("resize_shorter", [=](const detail::pixels::Edit& edit) {
        detail::pixels::add_resize_shorter(edit, side, interpolation);
    });
}

} // namespace tensorloader
