// What the decoders share whose libraries give a whole image as RGBA.
#pragma once

#include <tensorloader/io/image/decoder.hpp>

#include <cstdint>
#include <optional>

namespace tensorloader::detail::image {

class RgbaDecoder : public Decoder {
public:
    Pixels rgb(Span /*rows*/, Span /*columns*/, Index /*shrink*/, std::optional<std::uint8_t> background,
               Scratch& scratch) final {
        const Pixels whole = stored(scratch);
        for (Index y = 0; y < height; ++y) drop_alpha(whole.data + y * whole.stride, width, background);
        return whole;
    }

    Pixels stored(Scratch& scratch) final {
        channels = 4;
        std::uint8_t* data = scratch.reserve(height * width * channels);
        write_rgba(data);
        return {.data = data, .rows = {0, height}, .columns = {0, width}, .stride = width * channels};
    }

private:
    /// Writes packed rows, whose colours are not multiplied by their alpha.
    virtual void write_rgba(std::uint8_t* to) = 0;
};

} // namespace tensorloader::detail::image
