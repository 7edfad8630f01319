// The weights of an antialiased bilinear resize along one axis. They are worked out in whole numbers, so every compiler
// and processor gets the same.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/io/image/pixels.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace tensorloader::detail::image {

/// The stretch of one axis that an output shows.
struct Stretch {
    static constexpr Index one = 1 << 12; ///< The length of a pixel in the fixed point of `first` and `size`.

    Index first;
    Index size;
    Span readable; ///< Pixels outside it are not read.

    static Stretch of(Span pixels) { return {pixels.first * one, pixels.size * one, pixels}; }

    /// Returns the same stretch, counted from the other end of an axis of `extent` pixels.
    Stretch reversed(Index extent) const {
        return {extent * one - first - size, size, {extent - readable.end(), readable.size}};
    }

    /// Returns the same stretch in an image that is `by` times smaller.
    Stretch shrunk(Index by) const {
        return {first / by, size / by, {readable.first / by, divide_up(readable.end(), by) - readable.first / by}};
    }
};

/// Output i is the sum of `taps` pixels from `starts[i]` on, each times its weight.
class Filter {
public:
    static constexpr int bits = 14; ///< The weights of one output add up to 2^bits.

    /// Makes `taps` a multiple of `multiple` with weights of zero, which may lie past what is readable.
    void set(const Stretch& stretch, Index outputs, Index multiple) {
        constexpr Index one = Stretch::one;
        const Index radius = std::max(one, stretch.size / outputs);
        const Index low = stretch.readable.first;
        const Index high = stretch.readable.end();
        taps = round_up(std::min(divide_up(2 * radius, one), stretch.readable.size), multiple);
        starts.resize(outputs);
        counts.resize(outputs);
        weights.assign(outputs * taps, 0);
        for (Index i = 0; i < outputs; ++i) {
            // Here pixel p stands at p * one, and weighs less the further that is from the centre.
            const Index centre = std::clamp(stretch.first + (2 * i + 1) * stretch.size / (2 * outputs) - one / 2,
                                            low * one, (high - 1) * one);
            const Index first = std::max(low, (centre - radius + one) / one);
            const Index end = std::min(high, divide_up(centre + radius, one));
            const auto weight = [&](Index pixel) { return radius - std::abs(pixel * one - centre); };
            Index total = 0;
            for (Index pixel = first; pixel < end; ++pixel) total += weight(pixel);
            // Rounding the running sum makes the weights add up exactly.
            Index sum = 0;
            Index given = 0;
            for (Index pixel = first; pixel < end; ++pixel) {
                sum += weight(pixel);
                const Index due = ((sum << bits) + total / 2) / total;
                weights[i * taps + pixel - first] = static_cast<std::int16_t>(due - given);
                given = due;
            }
            starts[i] = first;
            counts[i] = end - first;
        }
    }

    Index size() const { return std::ssize(starts); }
    /// Returns the pixels that have weights.
    Span reach() const { return {starts.front(), starts.back() + counts.back() - starts.front()}; }

    Index taps = 0;
    std::vector<Index> starts;
    std::vector<Index> counts; ///< How many of each output's taps are real, and not padding.
    std::vector<std::int16_t> weights;
};

} // namespace tensorloader::detail::image
