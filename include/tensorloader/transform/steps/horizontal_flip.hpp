// The step that mirrors an image.
#pragma once

#include <tensorloader/transform/pixels/edit.hpp>
#include <tensorloader/transform/pixels/moves.hpp>

namespace tensorloader {

/// Mirrors left and right, always. `random_flip` does so half of the time, and is faster.
inline Step horizontal_flip() {
    return detail::pixels::geometry_step(
        "horizontal_flip", [](const detail::pixels::Edit& edit) { edit.add(detail::pixels::flip_horizontally); });
}

} // namespace tensorloader
