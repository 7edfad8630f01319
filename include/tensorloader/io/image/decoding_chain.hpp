// The stage that decodes each sample's file, and takes it through the colour and geometry steps after that.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/dataset/sequence.hpp>
#include <tensorloader/io/image/open_decoder.hpp>
#include <tensorloader/transform/pixels/chain.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace tensorloader::detail::image {

/// A file as a canvas sees it: upright, and with the channels that are asked for.
class EncodedFile final : public pixels::EncodedImage {
public:
    EncodedFile(const Sequence& file, const DecodeOptions& options, bool is_mask)
        : decoder_(open_decoder({reinterpret_cast<const char*>(file.data), static_cast<std::size_t>(file.length)},
                                options.formats)),
          orientation_(options.exif ? decoder_->orientation : Orientation{}), options_(options), is_mask_(is_mask) {
        size = swapped({decoder_->height, decoder_->width});
        pixel_bytes = is_mask ? Index{sizeof(std::uint16_t)} : options.channels;
        most_shrink = is_mask ? 1 : decoder_->most_shrink;
    }

    pixels::Image decode(const Box& box, Index shrink) override {
        Span rows{box.top, box.height};
        Span columns{box.left, box.width};
        if (orientation_.swap) std::swap(rows, columns);
        if (orientation_.reverse_rows) rows.first = divide_up(decoder_->height, shrink) - rows.end();
        if (orientation_.reverse_columns) columns.first = divide_up(decoder_->width, shrink) - columns.end();

        const pixels::Image stored = is_mask_ ? decode_mask(rows, columns) : decode_colours(rows, columns, shrink);
        if (orientation_.is_upright()) return stored;
        std::uint8_t* upright = upright_.reserve(stored.height * stored.row_bytes());
        copy_upright(stored, orientation_, upright);
        return pixels::Image::packed(upright, swapped(stored.size()), pixel_bytes);
    }

    ImageSize missing_at_start(Index shrink) const override {
        const auto missing = [shrink](Index side, bool is_reversed) {
            return is_reversed ? round_up(side, shrink) - side : 0;
        };
        return swapped({missing(decoder_->height, orientation_.reverse_rows),
                        missing(decoder_->width, orientation_.reverse_columns)});
    }

private:
    ImageSize swapped(ImageSize sides) const {
        return orientation_.swap ? ImageSize{sides.width, sides.height} : sides;
    }

    pixels::Image decode_colours(Span rows, Span columns, Index shrink) {
        const Pixels rgb = decoder_->rgb(rows, columns, shrink, options_.background, decoded_);
        if (pixel_bytes == 1)
            for (Index y = 0; y < rgb.rows.size; ++y) to_grey(rgb.data + y * rgb.stride, rgb.columns.size);
        return rgb.part({rows.first, columns.first, rows.size, columns.size}, pixel_bytes);
    }

    /// It looks at every pixel, so that a file is rejected for every crop or for none.
    pixels::Image decode_mask(Span rows, Span columns) {
        const Pixels stored = decoder_->labels(decoded_);
        const Index channels = decoder_->channels;
        const auto value_at = [has_two_bytes = decoder_->value_bytes == 2](const std::uint8_t* row, Index i) {
            return has_two_bytes ? load<std::uint16_t>(reinterpret_cast<const std::byte*>(row), i)
                                 : std::uint16_t{row[i]};
        };
        for (Index y = 0; channels >= 3 && y < decoder_->height; ++y) {
            const std::uint8_t* row = stored.data + y * stored.stride;
            for (Index i = 0; i < decoder_->width * channels; i += channels)
                if (value_at(row, i) != value_at(row, i + 1) || value_at(row, i) != value_at(row, i + 2))
                    fail({"the mask has colours in place of numbers. Save it as a PNG, with a palette or in grey."});
        }
        std::uint8_t* values = widened_.reserve(rows.size * columns.size * pixel_bytes);
        for (Index y = 0; y < rows.size; ++y) {
            const std::uint8_t* row = stored.data + (rows.first + y) * stored.stride;
            for (Index x = 0; x < columns.size; ++x)
                store(reinterpret_cast<std::byte*>(values), y * columns.size + x,
                      value_at(row, (columns.first + x) * channels));
        }
        return pixels::Image::packed(values, {rows.size, columns.size}, pixel_bytes);
    }

    std::unique_ptr<Decoder> decoder_;
    Orientation orientation_;
    const DecodeOptions& options_;
    bool is_mask_;
    Scratch decoded_;
    Scratch widened_;
    Scratch upright_;
};

class DecodingChain final : public pixels::Chain {
public:
    /// `subject` starts the reason of a rejection.
    DecodingChain(const Field& source, std::string subject, DecodeOptions options, bool is_mask)
        : Chain(source), subject_(std::move(subject)), options_(options), is_mask_(is_mask) {}

    void run(const std::byte* source, std::byte* output, const SampleContext& context) const override try {
        EncodedFile file(load<Sequence>(source), options_, is_mask_);
        pixels::Canvas canvas(file, context);
        finish(canvas, output);
    } catch (const Error&) {
        rethrow_as_rejection();
    }

    const Resizing* resizing() const override { return nullptr; }

    ImageSize decoded_size(const std::byte* source) const override try {
        return EncodedFile(load<Sequence>(source), options_, is_mask_).size;
    } catch (const Error&) {
        rethrow_as_rejection();
    }

private:
    /// A decoder's error is about the file, unless it is about the machine.
    [[noreturn]] void rethrow_as_rejection() const {
        try {
            throw;
        } catch (const MachineError&) {
            throw;
        } catch (const BadSample&) {
            throw;
        } catch (const Error& error) {
            reject_sample({subject_, error.what()});
        }
    }

    std::string subject_;
    DecodeOptions options_;
    bool is_mask_;
};

} // namespace tensorloader::detail::image
