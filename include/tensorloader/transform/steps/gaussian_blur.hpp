// The step that blurs an image.
#pragma once

#include <tensorloader/core/fixed.hpp>
#include <tensorloader/transform/pixels/edit.hpp>
#include <tensorloader/transform/pixels/lines.hpp>
#include <tensorloader/transform/range.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

namespace tensorloader {
namespace detail::pixels {

inline constexpr Index most_blur_side = 255;

/// The weights along one axis. Those at the ends that round to zero are left out.
struct Gaussian {
    static constexpr int bits = 14;

    Gaussian(Index most_reach, fixed::Fixed sigma) {
        fixed::Fixed heights[most_blur_side / 2 + 1];
        fixed::Fixed total = 0;
        for (Index distance = 0; distance <= most_reach; ++distance) {
            const fixed::Fixed deviations = distance * fixed::over(fixed::one, sigma);
            heights[distance] = fixed::exp2(-fixed::times(fixed::times(deviations, deviations), fixed::log2_e) / 2);
            total += heights[distance] * (distance == 0 ? 1 : 2);
        }
        const auto weight = [&](Index distance) {
            return static_cast<std::int16_t>(((heights[distance] << bits) + total / 2) / total);
        };
        reach = most_reach;
        while (reach > 0 && weight(reach) == 0) --reach;
        // The middle makes up the rounding of the others.
        int middle = 1 << bits;
        for (Index distance = 1; distance <= reach; ++distance) {
            weights[reach - distance] = weight(distance);
            weights[reach + distance] = weight(distance);
            middle -= 2 * weight(distance);
        }
        weights[reach] = static_cast<std::int16_t>(middle);
    }

    Index reach; ///< There are this many weights on each side of the middle one.
    std::int16_t weights[most_blur_side + 1] = {};
};

/// Each row is blurred down the columns into a line with reflected ends, and then along that.
inline void blur(Canvas& canvas, const Gaussian& gaussian) {
    const Index reach = gaussian.reach;
    if (reach == 0) return;
    const Image from = canvas.pixels();
    std::uint8_t* to = canvas.replace();
    const Index bytes = from.pixel_bytes;
    const Borrowed<std::uint8_t> padded(canvas.context.scratch, (from.width + 2 * reach) * bytes);
    std::uint8_t* line = &padded.values[reach * bytes];
    const std::uint8_t* lines[most_blur_side];
    const LineSum sum{lines, gaussian.weights, 2 * reach + 1, Gaussian::bits, 1 << (Gaussian::bits - 1)};
    for (Index y = 0; y < from.height; ++y) {
        for (Index k = 0; k < sum.count; ++k) lines[k] = from.row(reflected(y - reach + k, from.height));
        add_lines(sum, from.row_bytes(), line, canvas.context.isa);
        for (Index k = 1; k <= reach; ++k) {
            copy_pixel(line + k * bytes, bytes, line - k * bytes);
            copy_pixel(line + (from.width - 1 - k) * bytes, bytes, line + (from.width - 1 + k) * bytes);
        }
        for (Index k = 0; k < sum.count; ++k) lines[k] = &padded.values[k * bytes];
        add_lines(sum, from.row_bytes(), to + y * from.row_bytes(), canvas.context.isa);
    }
}

} // namespace detail::pixels

/// `side` is that of the square of pixels that each is made from, and is odd. `sigma` is the Gaussian's deviation in
/// pixels. Outside the image, the square takes reflected pixels.
inline Step gaussian_blur(Index side, const Range& sigma) {
    namespace pixels = detail::pixels;
    if (side < 1 || side > pixels::most_blur_side || side % 2 == 0)
        detail::fail(
            {"gaussian_blur: the side is ", side, ". It must be odd, and from 1 to ", pixels::most_blur_side, "."});
    const auto sigmas = detail::checked_interval("gaussian_blur", "sigma", sigma, 0.01, 1000);
    return pixels::value_step("gaussian_blur", [side, sigmas](const pixels::Edit& edit) {
        edit.require_bytes();
        edit.check_size([side](detail::ImageSize image) -> std::string {
            if (side / 2 < std::min(image.height, image.width)) return "";
            return detail::join({"a side of ", side, " reaches further than an image of ", image.height, " x ",
                                 image.width, " can be reflected. Give a smaller one."});
        });
        edit.add(
            [side, sigmas, draw = edit.builder.draws.next(detail::DrawKind::gaussian_blur)](pixels::Canvas& canvas) {
                pixels::blur(canvas, {side / 2, sigmas.draw(detail::derive(canvas.context.sample, draw))});
            });
    });
}

} // namespace tensorloader
