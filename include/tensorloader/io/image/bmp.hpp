// Decodes BMP with stb_image.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/image/rgba_decoder.hpp>

#include <stb/stb_image.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

namespace tensorloader::detail::image {

class BmpDecoder final : public RgbaDecoder {
public:
    static bool matches(std::string_view bytes) { return bytes.starts_with("BM"); }

    /// stb makes up the pixels that a file lacks, so the header is checked here.
    explicit BmpDecoder(std::string_view bytes) : bytes_(bytes) {
        constexpr std::size_t pixels_at = 10;
        constexpr std::size_t header_size_at = 14;
        constexpr std::size_t width_at = 18;
        constexpr std::size_t height_at = 22;
        constexpr std::size_t bits_at = 28;
        constexpr std::size_t compression_at = 30;
        constexpr std::uint32_t least_header = 40;
        constexpr std::uint32_t with_masks = 3;
        if (bytes.size() < header_size_at + least_header) refuse("it is cut short");
        const auto word = [&](std::size_t at) { return load_little_endian<std::uint32_t>(&bytes[at]); };
        if (word(header_size_at) < least_header) refuse("it has the header of OS/2");
        if (word(compression_at) != 0 && word(compression_at) != with_masks) refuse("it is compressed");
        width = static_cast<std::int32_t>(word(width_at));
        height = std::abs(Index{static_cast<std::int32_t>(word(height_at))}); // It is negative if the top comes first.
        const Index bits = load_little_endian<std::uint16_t>(&bytes[bits_at]);
        if (width < 1 || height < 1 || bits < 1) refuse("its header is damaged");
        check_size(height, width);
        const Index row_bytes = divide_up(width * bits, 8);
        if (word(pixels_at) + (height - 1) * round_up(row_bytes, 4) + row_bytes > std::ssize(bytes))
            refuse("it is cut short");
    }

private:
    [[noreturn]] static void refuse(const char* cause) { fail({"the BMP cannot be decoded (", cause, ")."}); }

    void write_rgba(std::uint8_t* to) override {
        int columns = 0;
        int rows = 0;
        int stored_channels = 0;
        const std::unique_ptr<stbi_uc, void (*)(void*)> decoded(
            stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(bytes_.data()), static_cast<int>(bytes_.size()),
                                  &columns, &rows, &stored_channels, STBI_rgb_alpha),
            stbi_image_free);
        const char* cause =
            decoded || stbi_failure_reason() == nullptr ? "its header is damaged" : stbi_failure_reason();
        if (std::string_view(cause) == "outofmem") fail_in_machine({"out of memory for stb_image."});
        if (!decoded || rows != height || columns != width) refuse(cause);
        std::memcpy(to, decoded.get(), 4 * height * width);
    }

    std::string_view bytes_;
};

} // namespace tensorloader::detail::image
