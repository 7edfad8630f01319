// What the decoder of each format offers.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/io/image/orientation.hpp>

#include <cstdint>
#include <optional>

namespace tensorloader::detail::image {

/// Decodes one image. It reads the header when it is made, and then gives the pixels once, through `rgb` or `stored`.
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

    Index height = 0;
    Index width = 0;
    Index channels = 3;
    Index value_bytes = 1;
    Index most_shrink = 1; ///< `shrink` is a power of two up to this.
    Orientation orientation;
};

} // namespace tensorloader::detail::image
