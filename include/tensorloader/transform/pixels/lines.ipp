// Defines the entry points of lines.hpp. These plain loops say what each means, and make what the vector loops leave.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/transform/pixels/avx2_lines.hpp>
#include <tensorloader/transform/pixels/image.hpp>
#include <tensorloader/transform/pixels/lines.hpp>

#include <algorithm>

namespace tensorloader::detail::pixels {

/// Makes `Count` bytes from `at` on. Compilers vectorise loops of a fixed length even at -O2.
template <Index Count> void add_run(const LineSum& sum, Index at, std::uint8_t* to) {
    int sums[Count] = {};
    for (Index k = 0; k < sum.count; ++k)
        for (Index i = 0; i < Count; ++i) sums[i] += sum.lines[k][at + i] * sum.weights[k];
    const int rounding = sum.rounding;
    const int bits = sum.bits;
    for (Index i = 0; i < Count; ++i)
        to[at + i] = static_cast<std::uint8_t>(std::clamp((sums[i] + rounding) >> bits, 0, int{UINT8_MAX}));
}

TENSORLOADER_ENTRY void add_lines(const LineSum& sum, Index bytes, std::uint8_t* to, [[maybe_unused]] Isa isa) {
    constexpr Index run_bytes = 16;
    Index at = 0;
#ifdef TENSORLOADER_AVX2
    if (isa == Isa::avx2) at = avx2::add_lines(sum, bytes, to);
#endif
    for (; at + run_bytes <= bytes; at += run_bytes) add_run<run_bytes>(sum, at, to);
    for (; at < bytes; ++at) add_run<1>(sum, at, to);
}

TENSORLOADER_ENTRY void make_grey(const std::uint8_t* from, Index pixels, std::uint8_t* to, [[maybe_unused]] Isa isa) {
    Index x = 0;
#ifdef TENSORLOADER_AVX2
    if (isa == Isa::avx2) x = avx2::make_grey(from, pixels, to);
#endif
    for (; x < pixels; ++x) {
        int sum = 0;
        for (Index channel = 0; channel < 3; ++channel) sum += from[3 * x + channel] * grey_weights[channel];
        std::fill_n(to + 3 * x, 3, static_cast<std::uint8_t>(sum >> grey_bits));
    }
}

/// The hue is kept as a multiple of the pixel's chroma, which is its largest value less its least. So nothing is
/// divided.
TENSORLOADER_ENTRY void turn_hue(const std::uint8_t* from, Index pixels, int turn, std::uint8_t* to,
                                 [[maybe_unused]] Isa isa) {
    Index x = 0;
#ifdef TENSORLOADER_AVX2
    if (isa == Isa::avx2) x = avx2::turn_hue(from, pixels, turn, to);
#endif
    for (; x < pixels; ++x) {
        const int red = from[3 * x];
        const int green = from[3 * x + 1];
        const int blue = from[3 * x + 2];
        const int largest = std::max({red, green, blue});
        const int chroma = largest - std::min({red, green, blue});
        int hue = 4 * chroma + red - green;
        if (largest == green) hue = 2 * chroma + blue - red;
        if (largest == red) hue = 6 * chroma + green - blue;
        const int turned = (hue << hue_bits) + turn * chroma;

        // Around the circle, a channel falls for one sixth, is least for two, rises for one and is largest for two.
        const int sixth = chroma << hue_bits;
        for (int channel = 0; channel < 3; ++channel) {
            const int since_fall = chroma == 0 ? 0 : (turned + (5 - 2 * channel) * sixth) % (6 * sixth);
            const int drop = std::clamp(std::min(since_fall, 4 * sixth - since_fall), 0, sixth);
            to[3 * x + channel] = static_cast<std::uint8_t>(((largest << hue_bits) - drop) >> hue_bits);
        }
    }
}

} // namespace tensorloader::detail::pixels
