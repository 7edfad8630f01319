// The step that turns, shifts, scales and shears an image.
#pragma once

#include <tensorloader/core/fixed.hpp>
#include <tensorloader/core/number_list.hpp>
#include <tensorloader/transform/pixels/edit.hpp>
#include <tensorloader/transform/pixels/warp.hpp>
#include <tensorloader/transform/range.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct AffineOptions {
    Range degrees = 0; ///< Clockwise, about the centre.
    Range shift_x = 0; ///< In pixels, to the right.
    Range shift_y = 0; ///< In pixels, down.
    Range scale = 1;
    Range shear_x = 0; ///< In degrees.
    Range shear_y = 0;
    Interpolation interpolation = Interpolation::nearest; ///< It cannot be bicubic.
    NumberList fill = 0;                                  ///< The pixel outside the image: one value, or one a channel.
};

namespace detail::pixels {

struct AffineAmounts {
    fixed::Fixed degrees = 0;
    fixed::Fixed shift_x = 0;
    fixed::Fixed shift_y = 0;
    fixed::Fixed scale = fixed::one;
    fixed::Fixed shear_x = 0;
    fixed::Fixed shear_y = 0;
};

class AffineRanges {
public:
    explicit AffineRanges(const AffineOptions& options)
        : degrees_(checked_interval("affine", "degrees", options.degrees, -360, 360)),
          shift_x_(checked_interval("affine", "shift_x", options.shift_x, -most_warped_side, most_warped_side)),
          shift_y_(checked_interval("affine", "shift_y", options.shift_y, -most_warped_side, most_warped_side)),
          scale_(checked_interval("affine", "scale", options.scale, 1 / most_scale, most_scale)),
          shear_x_(checked_interval("affine", "shear_x", options.shear_x, -most_shear, most_shear)),
          shear_y_(checked_interval("affine", "shear_y", options.shear_y, -most_shear, most_shear)) {}

    AffineAmounts draw(Key key) const {
        return {degrees_.draw(derive(key, 0)), shift_x_.draw(derive(key, 1)), shift_y_.draw(derive(key, 2)),
                scale_.draw(derive(key, 3)),   shear_x_.draw(derive(key, 4)), shear_y_.draw(derive(key, 5))};
    }

private:
    static constexpr double most_scale = 100;
    static constexpr double most_shear = 80;

    fixed::Interval degrees_;
    fixed::Interval shift_x_;
    fixed::Interval shift_y_;
    fixed::Interval scale_;
    fixed::Interval shear_x_;
    fixed::Interval shear_y_;
};

/// The image is sheared along x, sheared along y, turned, scaled and shifted. A Warp undoes those.
inline Warp affine_warp(const AffineAmounts& amounts) {
    using namespace fixed;
    constexpr Index full_turn = 360;
    const auto tangent = [](Fixed degrees) { return over(sine(degrees / full_turn), cosine(degrees / full_turn)); };
    const Fixed shrink = over(one, amounts.scale);
    const Fixed cos = times(cosine(amounts.degrees / full_turn), shrink);
    const Fixed sin = times(sine(amounts.degrees / full_turn), shrink);
    Warp map{.xx = cos, .xy = sin, .yx = -sin, .yy = cos, .shift_x = amounts.shift_x, .shift_y = amounts.shift_y};
    map.yx += times(tangent(amounts.shear_y), map.xx);
    map.yy += times(tangent(amounts.shear_y), map.xy);
    map.xx += times(tangent(amounts.shear_x), map.yx);
    map.xy += times(tangent(amounts.shear_x), map.yy);
    return map;
}

inline std::string warping_fault(ImageSize image) {
    if (image.height <= most_warped_side && image.width <= most_warped_side) return "";
    return join({"the image of ", image.height, " x ", image.width, " is over the limit of ", most_warped_side,
                 " pixels a side. Crop it first."});
}

} // namespace detail::pixels

/// The image keeps its size. Each of the six amounts is drawn by itself.
inline Step affine(const AffineOptions& options) {
    namespace pixels = detail::pixels;
    if (options.interpolation == Interpolation::bicubic)
        detail::fail({"affine: the interpolation is bicubic. Give nearest or bilinear."});
    return pixels::geometry_step("affine", [options, ranges = pixels::AffineRanges(options)](const pixels::Edit& edit) {
        const Interpolation interpolation = edit.checked(options.interpolation);
        const std::vector<std::uint8_t> fill = edit.fill_pixel(options.fill.values);
        const std::uint32_t draw = edit.builder.draws.next(detail::DrawKind::affine);
        edit.check_size(pixels::warping_fault);
        edit.add([=](pixels::Canvas& canvas) {
            const pixels::AffineAmounts amounts = ranges.draw(detail::derive(canvas.context.sample, draw));
            pixels::warp(canvas, pixels::affine_warp(amounts), interpolation, fill);
        });
    });
}

} // namespace tensorloader
