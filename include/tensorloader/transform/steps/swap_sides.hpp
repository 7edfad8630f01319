// The step that transposes an image.
#pragma once

#include <tensorloader/transform/pixels/edit.hpp>
#include <tensorloader/transform/pixels/moves.hpp>

namespace tensorloader {

/// Makes the rows columns, always. With the two flips, each at random, it gives all eight turns and mirrorings.
inline Step swap_sides() {
    return detail::pixels::geometry_step("swap_sides", [](const detail::pixels::Edit& edit) {
        edit.add(detail::pixels::transpose);
        const detail::ImageSize size = detail::size_of_image(edit.builder.field());
        if (!edit.builder.is_unsized) edit.fix_size({size.width, size.height});
    });
}

} // namespace tensorloader
