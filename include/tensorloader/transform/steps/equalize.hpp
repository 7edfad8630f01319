// The step that makes all values of a channel about equally common.
#pragma once

#include <tensorloader/transform/pixels/colour.hpp>

#include <cstdint>

namespace tensorloader {
namespace detail::pixels {

/// A value becomes the number of pixels that are darker, in units of which those below the largest value make 255.
inline void equalize(Canvas& canvas) {
    const Histogram counts = canvas.histogram();
    Histogram darker{};
    Index unit[most_colours] = {};
    for (int channel = 0; channel < canvas.pixel_bytes(); ++channel) {
        for (int value = 1; value < byte_values; ++value) {
            darker[channel][value] = darker[channel][value - 1] + counts[channel][value - 1];
            if (counts[channel][value] > 0) unit[channel] = darker[channel][value] / UINT8_MAX;
        }
    }
    canvas.map_values([&](int channel, int value) -> Index {
        return unit[channel] == 0 ? value : (darker[channel][value] + unit[channel] / 2) / unit[channel];
    });
}

} // namespace detail::pixels

/// Equalises each channel's histogram.
inline Step equalize() { return detail::pixels::colour_step("equalize", detail::pixels::equalize); }

} // namespace tensorloader
