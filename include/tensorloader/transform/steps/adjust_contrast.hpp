// The step that moves an image towards its mean grey, or away from it.
#pragma once

#include <tensorloader/transform/pixels/colour.hpp>
#include <tensorloader/transform/pixels/line_terms.hpp>

namespace tensorloader {
namespace detail::pixels {

inline fixed::Fixed mean_grey(Canvas& canvas) {
    const Histogram counts = canvas.histogram();
    const bool is_grey = canvas.pixel_bytes() == 1;
    __int128_t sum = 0;
    for (int channel = 0; channel < canvas.pixel_bytes(); ++channel) {
        const Index weight = is_grey ? 1 << grey_bits : grey_weights[channel];
        for (int value = 0; value < byte_values; ++value) sum += __int128_t{counts[channel][value]} * value * weight;
    }
    const auto mean = static_cast<fixed::Fixed>((sum << (fixed::fraction_bits - grey_bits)) /
                                                (canvas.size().height * canvas.size().width));
    // torchvision rounds each pixel's grey down first, which lowers the mean by a half.
    return is_grey ? mean : mean - fixed::half;
}

inline void adjust_contrast(Canvas& canvas, fixed::Fixed factor) {
    const fixed::Fixed offset = fixed::times(mean_grey(canvas), fixed::one - factor);
    canvas.map_values([&](int /*channel*/, int value) { return (value * factor + offset) >> fixed::fraction_bits; });
}

} // namespace detail::pixels

/// A factor of 1 changes nothing, and 0 gives the image's mean grey.
inline Step adjust_contrast(const Range& factor) {
    const auto factors =
        detail::checked_interval("adjust_contrast", "the factor", factor, 0, detail::pixels::most_factor);
    return detail::pixels::colour_step("adjust_contrast", detail::pixels::adjust_contrast, factors,
                                       detail::DrawKind::contrast);
}

} // namespace tensorloader
