// The coordinate map of a plan: which stored element each output element comes from. Plain data, for kernels too.
#pragma once

#include <tensorloader/core/random.hpp>

namespace tensorloader::detail {

/// A crop or a flip.
struct CropOrFlip {
    bool flips = false;
    int height = 0, width = 0; ///< Of the image after the move.
    int top = 0, left = 0;     ///< The least offset of a crop. It is negative with padding.
    int tops = 1, lefts = 1;   ///< The offsets to choose from.
    std::uint32_t draw = 0;    ///< The step's kind and its occurrence in the field's list.

    // `sample` is derived from the epoch's transform key and the position.
    TENSORLOADER_HOST_DEVICE int drawn_top(Key sample) const {
        return top + static_cast<int>(below(derive(derive(sample, draw), 0), tops));
    }
    TENSORLOADER_HOST_DEVICE int drawn_left(Key sample) const {
        return left + static_cast<int>(below(derive(derive(sample, draw), 1), lefts));
    }
    TENSORLOADER_HOST_DEVICE bool drawn_flip(Key sample) const { return derive(sample, draw) >> 63 != 0; }
};

/// All the moves of one sample, composed. Output pixel (y, x) is stored pixel (top + y, left + direction * x) if y is
/// in [y_begin, y_end) and x is in [x_begin, x_end), and is padding otherwise.
struct Window {
    Index top, left, direction;
    Index y_begin, y_end, x_begin, x_end;
};

/// Every field is seen as an image. One without image steps is a single row of pixels, with one channel or, after
/// `one_hot`, one a class.
struct Geometry {
    static constexpr int max_crops_and_flips = 8;

    Index source_height = 1, source_width = 0;
    Index row_stride = 0, pixel_stride = 1, channel_stride = 0; ///< In stored elements.
    Index height = 1, width = 0, channels = 1;                  ///< Of the output.
    bool planar = false;                                        ///< Whether the output is CHW, not HWC.
    int crop_or_flip_count = 0;
    CropOrFlip crops_and_flips[max_crops_and_flips] = {};

    TENSORLOADER_HOST_DEVICE Window window(Key sample) const {
        Window result{0, 0, 1, 0, source_height, 0, source_width};
        for (int i = 0; i < crop_or_flip_count; ++i) {
            const CropOrFlip& move = crops_and_flips[i];
            if (!move.flips) {
                const int down = move.drawn_top(sample), right = move.drawn_left(sample);
                result = {result.top + down,
                          result.left + result.direction * right,
                          result.direction,
                          clamped(result.y_begin - down, move.height),
                          clamped(result.y_end - down, move.height),
                          clamped(result.x_begin - right, move.width),
                          clamped(result.x_end - right, move.width)};
            } else if (move.drawn_flip(sample)) {
                result = {result.top,
                          result.left + result.direction * (move.width - 1),
                          -result.direction,
                          result.y_begin,
                          result.y_end,
                          move.width - result.x_end,
                          move.width - result.x_begin};
            }
        }
        return result;
    }

private:
    TENSORLOADER_HOST_DEVICE static Index clamped(Index value, Index most) {
        return value < 0 ? 0 : value > most ? most : value;
    }
};

} // namespace tensorloader::detail
