// How a step makes pixels that lie between those of its image.
#pragma once

namespace tensorloader {

enum class Interpolation {
    bilinear, ///< A resize that shrinks takes in every pixel, as torchvision's does with `antialias`.
    bicubic,  ///< The same, with Pillow's cubic filter.
    nearest   ///< The pixel under the centre, so no new value appears.
};

} // namespace tensorloader
