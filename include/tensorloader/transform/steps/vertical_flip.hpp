// The step that turns an image upside down.
#pragma once

#include <tensorloader/transform/pixels/edit.hpp>
#include <tensorloader/transform/pixels/moves.hpp>

namespace tensorloader {

/// Mirrors top and bottom, always. `maybe` makes it random.
inline Step vertical_flip() {
    return detail::pixels::geometry_step(
        "vertical_flip", [](const detail::pixels::Edit& edit) { edit.add(detail::pixels::flip_vertically); });
}

} // namespace tensorloader
