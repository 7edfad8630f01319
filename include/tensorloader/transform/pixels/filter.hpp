// The weights of an antialiased resize along one axis. They are worked out in whole numbers, so every compiler and
// device gets the same. Plain data, for kernels too.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/transform/interpolation.hpp>

#include <cstdint>

namespace tensorloader::detail::pixels {

/// Part of one axis.
struct Span {
    Index first = 0;
    Index size = 0;

    TENSORLOADER_HOST_DEVICE Index end() const { return first + size; }
};

/// The stretch of one axis that an output shows.
struct Stretch {
    static constexpr Index one = 1 << 12; ///< The length of a pixel in the fixed point of `first` and `size`.

    Index first;
    Index size;
    Span readable; ///< Pixels outside it are not read.

    TENSORLOADER_HOST_DEVICE static Stretch of(Span pixels) { return {pixels.first * one, pixels.size * one, pixels}; }

    /// Returns the same stretch, counted from the other end of an axis of `extent` pixels.
    Stretch reversed(Index extent) const {
        return {extent * one - first - size, size, {extent - readable.end(), readable.size}};
    }

    /// Returns the same stretch in an image that is `by` times smaller.
    Stretch shrunk(Index by) const {
        return {first / by, size / by, {readable.first / by, divide_up(readable.end(), by) - readable.first / by}};
    }
};

inline constexpr int weight_bits = 14; ///< The weights of one output add up to 2^weight_bits.

/// Past this factor of shrinking, the sums of the weights would overflow.
inline constexpr Index most_shrinking = 65536;

/// Makes `outputs` pixels of a stretch. Each is a weighted sum of some pixels in a row, which are called its taps.
struct ResizedAxis {
    Stretch stretch;
    Index outputs;
    Interpolation interpolation = Interpolation::bilinear;

    Index most_taps() const {
        if (interpolation == Interpolation::nearest) return 1;
        const Index taps = divide_up(2 * radius(), Stretch::one);
        return taps < stretch.readable.size ? taps : stretch.readable.size;
    }

    /// Writes the weights of one output, and returns the pixels that they are for.
    TENSORLOADER_HOST_DEVICE Span weights_of(Index output, std::int16_t* weights) const {
        constexpr Index one = Stretch::one;
        const Index place = stretch.first + (2 * output + 1) * stretch.size / (2 * outputs);
        if (interpolation == Interpolation::nearest) {
            weights[0] = 1 << weight_bits;
            return {place / one, 1};
        }
        // Here pixel p stands at p * one.
        const Index low = stretch.readable.first;
        const Index high = stretch.readable.end();
        Index centre = place - one / 2;
        if (interpolation == Interpolation::bilinear) centre = smaller(larger(centre, low * one), (high - 1) * one);
        const Index first = larger(low, (centre - radius() + one) / one);
        const Index end = smaller(high, (centre + radius() + one - 1) / one);
        Index total = 0;
        for (Index pixel = first; pixel < end; ++pixel) total += weight(pixel * one - centre);
        // Rounding the running sum makes the weights add up exactly.
        Index sum = 0;
        Index given = 0;
        for (Index pixel = first; pixel < end; ++pixel) {
            sum += weight(pixel * one - centre);
            const Index due = (sum * (1 << weight_bits) + total / 2) / total;
            weights[pixel - first] = static_cast<std::int16_t>(due - given);
            given = due;
        }
        return {first, end - first};
    }

private:
    TENSORLOADER_HOST_DEVICE static Index smaller(Index a, Index b) { return a < b ? a : b; }
    TENSORLOADER_HOST_DEVICE static Index larger(Index a, Index b) { return a > b ? a : b; }

    /// The length of a stored pixel or of an output pixel, whichever is larger.
    TENSORLOADER_HOST_DEVICE Index unit() const { return larger(Stretch::one, stretch.size / outputs); }

    TENSORLOADER_HOST_DEVICE Index radius() const {
        return interpolation == Interpolation::bicubic ? 2 * unit() : unit();
    }

    /// The cubic is Keys's, with a = -1/2, and is doubled here so that its coefficients are whole.
    TENSORLOADER_HOST_DEVICE Index weight(Index offset) const {
        const Index distance = offset < 0 ? -offset : offset;
        if (interpolation == Interpolation::bilinear) return unit() - distance;
        constexpr int bits = 16;
        constexpr Index whole = Index{1} << bits;
        const Index t = distance * whole / unit();
        if (t < whole) return ((3 * t - 5 * whole) * t * t >> 2 * bits) + 2 * whole;
        return (((5 * whole - t) * t - 8 * whole * whole) * t >> 2 * bits) + 4 * whole;
    }
};

/// Returns how much a decoder may scale an image down before these two axes are resized. Its scaling is a coarser
/// filter than ours, so it must leave us enough of the work to stay close to Pillow. Thumbnails have more detail a
/// pixel, and need more.
inline Index choose_shrink(const ResizedAxis& down, const ResizedAxis& across, Index most_shrink) {
    constexpr Index thumbnail_side = 64;
    const Index margin = down.outputs < thumbnail_side || across.outputs < thumbnail_side ? 4 : 2;
    const auto leaves_enough = [&](const ResizedAxis& axis, Index shrink) {
        return axis.stretch.size / axis.outputs >= shrink * Stretch::one * margin;
    };
    Index shrink = down.interpolation == Interpolation::nearest ? 1 : most_shrink;
    while (shrink > 1 && !(leaves_enough(down, shrink) && leaves_enough(across, shrink))) shrink /= 2;
    return shrink;
}

} // namespace tensorloader::detail::pixels
