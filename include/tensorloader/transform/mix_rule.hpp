// How mixup and cutmix combine a row with its neighbour. Plain data, for kernels too.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/fixed.hpp>
#include <tensorloader/transform/box.hpp>

#include <cmath>
#include <concepts>

namespace tensorloader::detail {

/// What one row has drawn.
struct MixDraw {
    /// How much of the result is the row's own. It has 24 binary places, so a float holds 1 minus it too.
    float share;
    bool cuts; ///< Whether the image takes `box` from the neighbour, and is not blended.
    Box box;
};

struct MixRule {
    /// These are 1 / alpha, or 0 if that kind is off.
    fixed::Fixed inverse_mixup = 0;
    fixed::Fixed inverse_cutmix = 0;
    /// These three are set only for cutmix.
    ImageSize image{};
    Index planes = 1;         ///< The channels of a CHW image.
    Index pixel_elements = 1; ///< The channels of an HWC image.

    TENSORLOADER_HOST_DEVICE MixDraw draw(Key key) const {
        const bool cuts = inverse_mixup == 0 || (inverse_cutmix != 0 && below(derive(key, 0), 2) == 1);
        const fixed::Fixed share = fixed::symmetric_beta(derive(key, 1), cuts ? inverse_cutmix : inverse_mixup);
        if (!cuts) return {to_float(share), false, {}};

        // The box has the neighbour's share of the area, until the image's edges cut it.
        const fixed::Fixed reach = fixed::square_root(fixed::one - share) / 2;
        const Index down = reach * image.height >> fixed::fraction_bits;
        const Index across = reach * image.width >> fixed::fraction_bits;
        const Index top = below(derive(key, 2), image.height) - down;
        const Index left = below(derive(key, 3), image.width) - across;
        const Box box = Box{top, left, 2 * down, 2 * across}.within(image);
        const fixed::Fixed taken =
            fixed::times(box.height * fixed::one / image.height, box.width * fixed::one / image.width);
        return {to_float(fixed::one - taken), true, box};
    }

private:
    TENSORLOADER_HOST_DEVICE static float to_float(fixed::Fixed share) {
        constexpr int places = 24;
        constexpr int dropped = fixed::fraction_bits - places;
        return static_cast<float>((share + (1 << (dropped - 1))) >> dropped) * (1.F / (1 << places));
    }
};

/// Gives own * share + other * (1 - share). It is worked out in f32 if that holds every value of the type, and else in
/// f64. An integer is rounded to the nearest.
template <Element T> TENSORLOADER_HOST_DEVICE T blended(T own, T other, float share) {
    if constexpr (sizeof(T) <= 2 || std::same_as<T, float>) {
        const float value = fmaf(static_cast<float>(own), share, static_cast<float>(other) * (1 - share));
        return convert<T>(std::integral<T> ? rintf(value) : value);
    } else {
        const double value = fma(static_cast<double>(own), double{share}, static_cast<double>(other) * (1 - share));
        return convert<T>(std::integral<T> ? rint(value) : value);
    }
}

} // namespace tensorloader::detail
