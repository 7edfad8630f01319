// Which box a resizing step takes, and what it makes of it. Plain data, for kernels too.
#pragma once

#include <tensorloader/core/fixed.hpp>
#include <tensorloader/transform/box.hpp>
#include <tensorloader/transform/interpolation.hpp>

#include <cstdint>

namespace tensorloader::detail {

struct Resizing {
    ImageSize output{};
    Interpolation interpolation = Interpolation::bilinear;
    bool crops = false; ///< Whether it takes a random box, with the two members below, or the whole image.
    BoxSizes sizes{};
    std::uint32_t draw = 0;

    /// It draws boxes until one fits. If none does, it takes the middle at the nearest ratio that is allowed.
    TENSORLOADER_HOST_DEVICE Box box(Key sample, ImageSize image) const {
        if (!crops) return {0, 0, image.height, image.width};
        for (int attempt = 0; attempt < box_attempts; ++attempt) {
            const Key key = derive(derive(sample, draw), attempt);
            const ImageSize size = sizes.draw(key, image);
            if (size.height > 0 && size.height <= image.height && size.width > 0 && size.width <= image.width)
                return place_at_random(key, size, image);
        }
        const Index height = side_of(fixed::log2_of_whole(image.width) - sizes.log_ratio.low, image.height);
        const Index width = side_of(fixed::log2_of_whole(image.height) + sizes.log_ratio.high, image.width);
        return {(image.height - height) / 2, (image.width - width) / 2, height, width};
    }

private:
    TENSORLOADER_HOST_DEVICE static Index side_of(fixed::Fixed logarithm, Index most) {
        const Index side = fixed::rounded(fixed::exp2(logarithm));
        if (side < 1) return 1;
        return side < most ? side : most;
    }
};

} // namespace tensorloader::detail
