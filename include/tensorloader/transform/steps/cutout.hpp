// The step that blanks a square of an image.
#pragma once

#include <tensorloader/transform/erasing.hpp>

namespace tensorloader {

/// Writes what is zero at this step to a square. Its middle is at any pixel, so part of it may lie outside the image.
inline Step cutout(Index side) {
    if (side < 1 || side > detail::max_extent) detail::fail({"cutout(", side, "): the side must be from 1 to 2^24."});
    return Step(new detail::EraseStep("cutout", {.side = side}, {0}, detail::DrawKind::cutout));
}

} // namespace tensorloader
