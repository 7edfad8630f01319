// Resizes pixels: down the columns into one line of bytes, then along that line.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/dataset/scratch_stack.hpp>
#include <tensorloader/transform/pixels/avx2_across.hpp>
#include <tensorloader/transform/pixels/filter.hpp>
#include <tensorloader/transform/pixels/image.hpp>
#include <tensorloader/transform/pixels/lines.hpp>

#include <algorithm>
#include <cstdint>

namespace tensorloader::detail::pixels {

/// The weights of some outputs of an axis. Each output has room for `taps` of them, and the unused ones are zeros.
class Filter {
public:
    /// The vector loops take this many taps at a time.
    static constexpr Index taps_at_once = 4;

    Filter(const ResizedAxis& axis, Span outputs, ScratchStack& scratch)
        : taps(round_up(axis.most_taps(), taps_at_once)), spans_(scratch, outputs.size),
          weights_(scratch, outputs.size * taps) {
        std::fill(weights_.values.begin(), weights_.values.end(), 0);
        for (Index i = 0; i < outputs.size; ++i)
            spans_.values[i] = axis.weights_of(outputs.first + i, &weights_.values[i * taps]);
    }

    Index size() const { return std::ssize(spans_.values); }
    /// The pixels that an output is made of.
    Span span(Index output) const { return spans_.values[output]; }
    const std::int16_t* weights(Index output) const { return &weights_.values[output * taps]; }
    /// The pixels that all of them are made of.
    Span reach() const { return {span(0).first, span(size() - 1).end() - span(0).first}; }

    const Index taps;

private:
    Borrowed<Span> spans_;
    Borrowed<std::int16_t> weights_;
};

class Resizer {
public:
    /// It makes only `window` of the resized image.
    Resizer(const ResizedAxis& down, const ResizedAxis& across, const Box& window, ScratchStack& scratch)
        : down_(down, {window.top, window.height}, scratch), across_(across, {window.left, window.width}, scratch),
          is_nearest_(down.interpolation == Interpolation::nearest), scratch_(scratch) {}

    /// The part of the image that `run` must be given.
    Box reach() const { return {down_.reach().first, across_.reach().first, down_.reach().size, across_.reach().size}; }

    /// `to` gets packed rows.
    void run(const Image& from, std::uint8_t* to, Isa isa) const {
        const Index width = across_.size();
        const Borrowed<std::int32_t> offsets(scratch_, width);
        for (Index x = 0; x < width; ++x)
            offsets.values[x] = static_cast<std::int32_t>((across_.span(x).first - reach().left) * from.pixel_bytes);
        if (is_nearest_)
            pick_pixels(from, offsets.values.data(), to);
        else
            filter_pixels(from, offsets.values.data(), to, isa);
    }

private:
    static constexpr int half = 1 << (weight_bits - 1); ///< Adding it makes the final shift round to the nearest.

    void pick_pixels(const Image from, const std::int32_t* offsets, std::uint8_t* to) const {
        const Index width = across_.size();
        for (Index y = 0; y < down_.size(); ++y) {
            const std::uint8_t* row = from.row(down_.span(y).first - reach().top);
            for (Index x = 0; x < width; ++x) {
                copy_pixel(row + offsets[x], from.pixel_bytes, to);
                to += from.pixel_bytes;
            }
        }
    }

    void filter_pixels(const Image& from, const std::int32_t* offsets, std::uint8_t* to, Isa isa) const {
        constexpr Index load_bytes = 16; // The vector loops may load this far past a tap, with weights of zero.
        const Index channels = from.pixel_bytes;
        const Index top = reach().top;
        const Borrowed<std::uint8_t> line(scratch_, from.row_bytes() + across_.taps * channels + load_bytes);
        const Borrowed<const std::uint8_t*> rows(scratch_, down_.taps);
        const Borrowed<std::int16_t> grouped(scratch_, across_.size() * across_.taps);
        [[maybe_unused]] const Across across{line.values.data(), offsets, grouped.values.data(), across_.taps,
                                             across_.size()};
        group_weights(grouped.values.data());
        for (Index y = 0; y < down_.size(); ++y) {
            const Span span = down_.span(y);
            for (Index k = 0; k < span.size; ++k) rows.values[k] = from.row(span.first - top + k);
            add_lines({rows.values.data(), down_.weights(y), span.size, weight_bits, half}, from.row_bytes(),
                      line.values.data(), isa);
            Index x = 0;
#ifdef TENSORLOADER_AVX2
            if (isa == Isa::avx2 && channels == 3) x = avx2::resize_rgb_line(across, to);
            if (isa == Isa::avx2 && channels == 1) x = avx2::resize_grey_line(across, to);
#endif
            for (; x < across_.size(); ++x) filter_pixel(&line.values[offsets[x]], x, channels, to + x * channels);
            to += across_.size() * channels;
        }
    }

    void filter_pixel(const std::uint8_t* first, Index x, Index channels, std::uint8_t* to) const {
        const std::int16_t* weights = across_.weights(x);
        const Index count = across_.span(x).size;
        for (Index channel = 0; channel < channels; ++channel) {
            int sum = half;
            for (Index k = 0; k < count; ++k) sum += first[k * channels + channel] * weights[k];
            to[channel] = clamp_to_byte(sum >> weight_bits);
        }
    }

    /// Puts the weights in the order that `Across` describes.
    void group_weights(std::int16_t* grouped) const {
        for (Index x = 0; x + Across::group <= across_.size(); x += Across::group)
            for (Index k = 0; k < across_.taps; k += Filter::taps_at_once)
                for (Index i = 0; i < Across::group; ++i)
                    grouped = std::copy_n(across_.weights(x + i) + k, Filter::taps_at_once, grouped);
    }

    Filter down_;
    Filter across_;
    bool is_nearest_;
    ScratchStack& scratch_;
};

} // namespace tensorloader::detail::pixels
