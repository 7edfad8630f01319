// One sample on its way through the colour and geometry steps.
#pragma once

#include <tensorloader/dataset/scratch_stack.hpp>
#include <tensorloader/transform/box.hpp>
#include <tensorloader/transform/interpolation.hpp>
#include <tensorloader/transform/operation.hpp>
#include <tensorloader/transform/pixels/image.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>

namespace tensorloader::detail::pixels {

/// An image that is still in its file.
class EncodedImage {
public:
    /// Decodes a box of the image at `1 / shrink` of its size. It is called once.
    virtual Image decode(const Box& box, Index shrink) = 0;

    /// A side that `shrink` does not divide has one short pixel. This is by how much the first row and column are
    /// short.
    virtual ImageSize missing_at_start(Index shrink) const = 0;

    ImageSize size{};
    Index pixel_bytes = 0;
    Index most_shrink = 1; ///< `shrink` is a power of two up to this.

protected:
    ~EncodedImage() = default;
};

inline constexpr int byte_values = 256;
inline constexpr int most_colours = 3;

/// How often each channel has each value.
using Histogram = std::array<std::array<Index, byte_values>, most_colours>;

/// It puts off decoding, cropping, resizing and tables of values until the pixels are needed. So only the pixels that
/// are kept are decoded and resized, and several steps that change each value by itself take one pass. It works in two
/// buffers in turn, which stay in the cache.
class Canvas {
public:
    Canvas(const Image& image, const SampleContext& sample_context)
        : context(sample_context), buffers_{BorrowedBlock(context.scratch), BorrowedBlock(context.scratch)},
          image_(image), box_{0, 0, image.height, image.width} {}

    Canvas(EncodedImage& encoded, const SampleContext& sample_context)
        : Canvas(Image::packed(nullptr, encoded.size, encoded.pixel_bytes), sample_context) {
        encoded_ = &encoded;
    }

    ImageSize size() const {
        const Box& kept = resize_ ? resize_->window : box_;
        return {kept.height, kept.width};
    }

    Index pixel_bytes() const { return image_.pixel_bytes; }

    /// The box must lie inside the image.
    void crop(const Box& box) {
        Box& kept = resize_ ? resize_->window : box_;
        kept = {kept.top + box.top, kept.left + box.left, box.height, box.width};
    }

    /// Resizes a box of the image. Pixels outside it take no part.
    void resize(const Box& box, ImageSize output, Interpolation interpolation);

    /// Replaces each value of an image of one or three bytes a pixel with `function(channel, value)`.
    template <std::invocable<int, int> Function> void map_values(Function function) {
        for (int channel = 0; channel < pixel_bytes(); ++channel) {
            for (int value = 0; value < byte_values; ++value) {
                std::uint8_t& entry = tables_[channel][value];
                entry = clamp_to_byte(function(channel, has_tables_ ? entry : value));
            }
        }
        has_tables_ = true;
    }

    /// Of an image of one or three bytes a pixel.
    Histogram histogram();

    /// The result is valid until the second call of `replace` after this one.
    Image pixels();
    /// The same, with no gaps between the rows.
    Image packed_pixels();

    /// Returns room for the packed rows of the next image, which the caller makes from what `pixels` has just given.
    std::uint8_t* replace(ImageSize size, Index bytes_of_pixel);
    std::uint8_t* replace() { return replace(size(), pixel_bytes()); }

    /// Sees the same bytes as an image of another shape.
    void reshape(ImageSize new_size, Index bytes_of_pixel);

    /// Writes packed rows. Nothing may follow.
    void finish(std::uint8_t* output);

    const SampleContext& context;

private:
    struct PendingResize {
        ImageSize output;
        Box window; ///< The part of the output that crops have kept.
        Interpolation interpolation;
    };

    std::uint8_t* next_buffer(Index bytes);
    void show(const Image& image);
    /// Does all that has been put off, apart from the tables.
    Image unmapped_pixels();
    void write_resized(std::uint8_t* to);
    void write_rows(const Image& from, std::uint8_t* to) const;

    BorrowedBlock buffers_[2];
    int last_buffer_ = 1;
    // The image is `box_` of `encoded_`, or else of `image_`. The resize applies to that, and the tables after it.
    EncodedImage* encoded_ = nullptr;
    Image image_;
    Box box_;
    std::optional<PendingResize> resize_;
    bool has_tables_ = false;
    std::uint8_t tables_[most_colours][byte_values];
};

} // namespace tensorloader::detail::pixels

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/transform/pixels/canvas.ipp>
#endif
