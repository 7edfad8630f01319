// How both image kernels divide an output image.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/transform/geometry.hpp>

namespace tensorloader::detail::cpu {

/// An output image is a list of planes, and a plane has one line of adjacent elements for each row of pixels. A CHW
/// image has one plane a channel. An HWC image is a single plane, whose lines have the channels interleaved.
struct OutputLines {
    explicit OutputLines(const Geometry& geometry)
        : planes(geometry.planar ? geometry.channels : 1), depth(geometry.planar ? 1 : geometry.channels),
          length(geometry.width * depth) {}

    Index planes;
    Index depth;  ///< The elements that one pixel has in a line.
    Index length; ///< The elements of a line.
};

} // namespace tensorloader::detail::cpu
