// The coordinate map of a plan: which stored element each output element comes from. Plain data, for kernels too.
#pragma once

#include <tensorloader/core/random.hpp>

#include <concepts>

namespace tensorloader::detail {

/// One crop or one flip. In its members, `sample` is the key of one sample's draws.
struct CropOrFlip {
    bool flips = false;
    int height = 0; ///< Of the image that results.
    int width = 0;
    int top = 0; ///< The least offset of a crop. It is negative if there is padding.
    int left = 0;
    int top_choices = 1; ///< How many offsets there are to draw from, counting up from the least.
    int left_choices = 1;
    std::uint32_t draw = 0; ///< Keeps this one's draws apart from the others'. See `StageBuilder::next_draw`.

    TENSORLOADER_HOST_DEVICE int drawn_top(Key sample) const {
        return top + static_cast<int>(below(derive(derive(sample, draw), 0), top_choices));
    }
    TENSORLOADER_HOST_DEVICE int drawn_left(Key sample) const {
        return left + static_cast<int>(below(derive(derive(sample, draw), 1), left_choices));
    }
    TENSORLOADER_HOST_DEVICE bool drawn_flip(Key sample) const { return derive(sample, draw) >> 63 != 0; }
};

/// All the crops and flips of one sample, composed. Output pixel (y, x) is stored pixel (top + y, left + direction * x)
/// if y is in [y_begin, y_end) and x is in [x_begin, x_end), and is padding otherwise.
struct Window {
    Index top;
    Index left;
    Index direction; ///< It is -1 if the image is mirrored, and 1 if not.
    Index y_begin;
    Index y_end;
    Index x_begin;
    Index x_end;
};

/// The pixel that a mirror at each end of an axis shows at `place`. The pixels at the ends are not repeated.
template <std::signed_integral T> TENSORLOADER_HOST_DEVICE T reflected(T place, T extent) {
    const T distance = place < 0 ? -place : place;
    return distance < extent ? distance : 2 * (extent - 1) - distance;
}

/// Every field is seen as an image. One without image steps is a single row of pixels, with one channel or, after
/// `one_hot`, one a class.
struct Geometry {
    static constexpr int max_crops_and_flips = 8;

    // The stored image. Its strides count elements.
    Index source_height = 1;
    Index source_width = 0;
    Index row_stride = 0;
    Index pixel_stride = 1;
    Index channel_stride = 0;

    // The output image.
    Index height = 1;
    Index width = 0;
    Index channels = 1;
    bool planar = false; ///< Whether it is CHW, not HWC.

    /// Whether what a Window calls padding is the stored image, `reflected`. Only a plan's first crop can ask for that.
    bool reflects = false;
    int crop_or_flip_count = 0;
    CropOrFlip crops_and_flips[max_crops_and_flips] = {};

    /// Makes one sample's draws, and composes the crops and flips that they give.
    TENSORLOADER_HOST_DEVICE Window window(Key sample) const {
        Window result{0, 0, 1, 0, source_height, 0, source_width};
        for (int i = 0; i < crop_or_flip_count; ++i) {
            const CropOrFlip& next = crops_and_flips[i];
            if (!next.flips) {
                const int down = next.drawn_top(sample);
                const int right = next.drawn_left(sample);
                result.top += down;
                result.left += result.direction * right;
                result.y_begin = clamped(result.y_begin - down, next.height);
                result.y_end = clamped(result.y_end - down, next.height);
                result.x_begin = clamped(result.x_begin - right, next.width);
                result.x_end = clamped(result.x_end - right, next.width);
            } else if (next.drawn_flip(sample)) {
                const Index old_begin = result.x_begin;
                result.left += result.direction * (next.width - 1);
                result.direction = -result.direction;
                result.x_begin = next.width - result.x_end;
                result.x_end = next.width - old_begin;
            }
        }
        return result;
    }

private:
    TENSORLOADER_HOST_DEVICE static Index clamped(Index value, Index most) {
        if (value < 0) return 0;
        return value > most ? most : value;
    }
};

} // namespace tensorloader::detail
