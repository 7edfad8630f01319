// What `trivial_augment` and `rand_augment` share: torchvision's fourteen changes, each at 31 strengths.
#pragma once

#include <tensorloader/core/fixed.hpp>
#include <tensorloader/transform/pixels/warp.hpp>
#include <tensorloader/transform/steps/adjust_brightness.hpp>
#include <tensorloader/transform/steps/adjust_contrast.hpp>
#include <tensorloader/transform/steps/adjust_saturation.hpp>
#include <tensorloader/transform/steps/adjust_sharpness.hpp>
#include <tensorloader/transform/steps/affine.hpp>
#include <tensorloader/transform/steps/autocontrast.hpp>
#include <tensorloader/transform/steps/equalize.hpp>
#include <tensorloader/transform/steps/posterize.hpp>
#include <tensorloader/transform/steps/solarize.hpp>

#include <cstdint>
#include <vector>

namespace tensorloader::detail::pixels {

/// Strengths are from 0 to this.
inline constexpr Index strongest = 30;

/// Users' seeds depend on the order.
enum class Change {
    none,
    shear_x,
    shear_y,
    shift_x,
    shift_y,
    rotation,
    brightness,
    saturation,
    contrast,
    sharpness,
    posterize,
    solarize,
    autocontrast,
    equalize,
    count
};

/// How far each change goes at the greatest strength.
struct PolicyLimits {
    Index percent_of_shear;
    Index degrees;
    Index percent_of_factor;
    Index dropped_bits;
    /// The shift in pixels is this fraction. If `shift_is_relative`, it is also multiplied by the image's side.
    Index shift_numerator;
    Index shift_denominator;
    bool shift_is_relative;
};

class Policy {
public:
    Policy(const Edit& edit, const PolicyLimits& limits) : limits_(limits), is_mask_(edit.builder.mask_fill) {
        if (!is_mask_) edit.require_colours();
        edit.check_size(warping_fault);
        fill_ = edit.fill_pixel({0});
    }

    /// Draws a change and its sign, and makes it.
    void apply(Canvas& canvas, Key key, Index strength) const {
        const auto change = static_cast<Change>(below(derive(key, 0), static_cast<Index>(Change::count)));
        const Index signed_strength = below(derive(key, 1), 2) == 0 ? strength : -strength;
        if (change == Change::none) return;
        if (change <= Change::rotation)
            warp(canvas, warp_for(change, signed_strength, canvas.size()), Interpolation::nearest, fill_);
        else if (!is_mask_)
            change_colours(canvas, change, strength, fixed::one + percent(limits_.percent_of_factor, signed_strength));
    }

private:
    static fixed::Fixed percent(Index most, Index strength) { return fixed::one * most * strength / (100 * strongest); }

    /// It is a whole number of pixels, rounded towards zero.
    fixed::Fixed shift(Index side, Index strength) const {
        const Index numerator = limits_.shift_numerator * (limits_.shift_is_relative ? side : 1);
        return numerator * strength / (limits_.shift_denominator * strongest) * fixed::one;
    }

    Warp warp_for(Change change, Index strength, ImageSize size) const {
        const fixed::Fixed shear = percent(limits_.percent_of_shear, strength);
        if (change == Change::shear_x) return {.xy = shear, .is_about_corner = true};
        if (change == Change::shear_y) return {.yx = shear, .is_about_corner = true};
        if (change == Change::shift_x) return {.shift_x = shift(size.width, strength)};
        if (change == Change::shift_y) return {.shift_y = shift(size.height, strength)};
        return affine_warp({.degrees = fixed::one * limits_.degrees * strength / strongest});
    }

    void change_colours(Canvas& canvas, Change change, Index strength, fixed::Fixed factor) const {
        constexpr Index all_bits = 8;
        switch (change) {
        case Change::brightness: return adjust_brightness(canvas, factor);
        case Change::saturation: return adjust_saturation(canvas, factor);
        case Change::contrast: return adjust_contrast(canvas, factor);
        case Change::sharpness: return adjust_sharpness(canvas, factor);
        case Change::posterize:
            return posterize(canvas, all_bits - (limits_.dropped_bits * strength + strongest / 2) / strongest);
        case Change::solarize: return solarize(canvas, fixed::one * UINT8_MAX * (strongest - strength) / strongest);
        case Change::autocontrast: return autocontrast(canvas);
        default: return equalize(canvas);
        }
    }

    PolicyLimits limits_;
    bool is_mask_; ///< A mask takes only the changes that move pixels.
    std::vector<std::uint8_t> fill_;
};

} // namespace tensorloader::detail::pixels
