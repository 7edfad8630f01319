// What a cropping step asks for, before the size of its image is known.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/transform/box.hpp>
#include <tensorloader/transform/draws.hpp>
#include <tensorloader/transform/geometry.hpp>
#include <tensorloader/transform/step.hpp>

#include <string>
#include <vector>

namespace tensorloader::detail {

struct Crop {
    ImageSize size{};
    bool is_random = false; ///< If not, it takes the middle.
    Index padding = 0;
    bool reflects = false;       ///< Whether the padding mirrors the image.
    std::vector<double> fill{0}; ///< The padding's value if it does not: one, or one a channel.

    DrawKind draw_kind() const { return is_random ? DrawKind::random_crop : DrawKind::none; }

    bool fits(ImageSize image) const {
        return size.height <= image.height + 2 * padding && size.width <= image.width + 2 * padding;
    }

    bool can_reflect(ImageSize image) const { return padding < image.height && padding < image.width; }

    TENSORLOADER_COLD std::string describe_wide_reflection(ImageSize image) const {
        return join({"the padding of ", padding, " cannot be reflected from an image of ", image.height, " x ",
                     image.width, ". It must be less than both sides: pad less, or use Fill."});
    }

    /// A random one draws its top and its left, each from all the places at which it fits.
    CropOrFlip of_image(ImageSize image) const {
        const auto spare_rows = static_cast<int>(image.height + 2 * padding - size.height);
        const auto spare_columns = static_cast<int>(image.width + 2 * padding - size.width);
        return {.height = static_cast<int>(size.height),
                .width = static_cast<int>(size.width),
                .top = is_random ? static_cast<int>(-padding) : spare_rows / 2,
                .left = is_random ? static_cast<int>(-padding) : spare_columns / 2,
                .top_choices = is_random ? spare_rows + 1 : 1,
                .left_choices = is_random ? spare_columns + 1 : 1};
    }
};

/// Checks the arguments of the function `name`, which makes a crop.
inline void check_crop_size(const char* name, Index height, Index width) {
    if (height < 1 || width < 1 || height > max_extent || width > max_extent)
        fail({name, ": the crop is ", height, " x ", width, ". Each side must be from 1 to 2^24."});
}

} // namespace tensorloader::detail
