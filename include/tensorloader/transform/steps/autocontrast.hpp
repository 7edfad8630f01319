// The step that stretches each channel over all values.
#pragma once

#include <tensorloader/transform/pixels/colour.hpp>

#include <cstdint>

namespace tensorloader {
namespace detail::pixels {

inline void autocontrast(Canvas& canvas) {
    const Histogram counts = canvas.histogram();
    int least[most_colours] = {};
    int largest[most_colours] = {UINT8_MAX, UINT8_MAX, UINT8_MAX};
    for (int channel = 0; channel < canvas.pixel_bytes(); ++channel) {
        while (counts[channel][least[channel]] == 0) ++least[channel];
        while (counts[channel][largest[channel]] == 0) --largest[channel];
    }
    canvas.map_values([&](int channel, int value) {
        const int spread = largest[channel] - least[channel];
        return spread == 0 ? value : (value - least[channel]) * UINT8_MAX / spread;
    });
}

} // namespace detail::pixels

/// Makes each channel's least value 0 and its largest 255. A channel of one value stays as it is.
inline Step autocontrast() { return detail::pixels::colour_step("autocontrast", detail::pixels::autocontrast); }

} // namespace tensorloader
