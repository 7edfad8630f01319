// What the decoder of each format offers.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/io/image/orientation.hpp>

#include <cstdint>
#include <optional>

namespace tensorloader::detail::image {

/// Decodes one image. It reads the header when it is made, and then gives the pixels once, through one of its
/// functions.
class Decoder {
public:
    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    /// Returns 8-bit RGB that covers these rows and columns of the image at `1 / shrink` of its size. Without a
    /// `background`, transparency is ignored.
    virtual Pixels rgb(Span rows, Span columns, Index shrink, std::optional<std::uint8_t> background,
                       Scratch& scratch) = 0;

    /// Returns the whole image, packed, with `channels` values of `value_bytes` a pixel.
    virtual Pixels stored(Scratch& scratch) = 0;

    /// The same, but a pixel of a palette is its number there, and values of under 8 bits are not scaled. It sets
    /// `channels` and `value_bytes` for its result.
    virtual Pixels labels(Scratch& scratch) { return stored(scratch); }

    Index height = 0;
    Index width = 0;
    Index channels = 3;
    Index value_bytes = 1;
    Index most_shrink = 1; ///< `shrink` is a power of two up to this.
    Orientation orientation;
};

} // namespace tensorloader::detail::image
