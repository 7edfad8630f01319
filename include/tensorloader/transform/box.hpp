// Rectangles of pixels, and the drawing of random ones. Plain data, for kernels too.
#pragma once

#include <tensorloader/core/fixed.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/random.hpp>

namespace tensorloader::detail {

struct ImageSize {
    Index height;
    Index width;

    bool operator==(const ImageSize&) const = default;
};

struct Box {
    Index top;
    Index left;
    Index height;
    Index width;

    /// The part of it that lies in an image. The two must touch.
    TENSORLOADER_HOST_DEVICE Box within(ImageSize image) const {
        const Index first_row = top > 0 ? top : 0;
        const Index first_column = left > 0 ? left : 0;
        const Index bottom = top + height < image.height ? top + height : image.height;
        const Index right = left + width < image.width ? left + width : image.width;
        return {first_row, first_column, bottom - first_row, right - first_column};
    }
};

/// A random crop or erasure draws sizes this often, at most, until one fits.
inline constexpr int box_attempts = 10;

/// The sizes that a random box is drawn from.
struct BoxSizes {
    fixed::Interval area;      ///< As a share of the image's.
    fixed::Interval log_ratio; ///< The logarithm, to the base 2, of the width divided by the height.

    /// The result may be empty, or larger than the image.
    TENSORLOADER_HOST_DEVICE ImageSize draw(Key key, ImageSize image) const {
        const fixed::Fixed log_area =
            fixed::log2_of_whole(image.height * image.width) + fixed::log2(area.draw(derive(key, 0)));
        const fixed::Fixed ratio = log_ratio.draw(derive(key, 1));
        return {fixed::rounded(fixed::exp2((log_area - ratio) / 2)),
                fixed::rounded(fixed::exp2((log_area + ratio) / 2))};
    }
};

/// Draws a place for a box that fits in the image. `key` may be the one that drew its size.
TENSORLOADER_HOST_DEVICE inline Box place_at_random(Key key, ImageSize size, ImageSize image) {
    return {below(derive(key, 2), image.height - size.height + 1), below(derive(key, 3), image.width - size.width + 1),
            size.height, size.width};
}

} // namespace tensorloader::detail
