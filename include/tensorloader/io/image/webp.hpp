// Decodes WebP with libwebp.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/io/image/rgba_decoder.hpp>

#include <webp/decode.h>
#include <webp/demux.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace tensorloader::detail::image {

class WebpDecoder final : public RgbaDecoder {
public:
    static bool matches(std::string_view bytes) {
        constexpr std::size_t name_at = 8;
        return bytes.starts_with("RIFF") && bytes.size() > name_at && bytes.substr(name_at).starts_with("WEBP");
    }

    explicit WebpDecoder(std::string_view bytes)
        : file_{reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()} {
        if (WebPInitDecoderConfig(&config_) == 0) fail_in_machine({"libwebp is not the version of its headers."});
        check(WebPGetFeatures(file_.bytes, file_.size, &config_.input));
        if (config_.input.has_animation != 0) fail({"the WebP is an animation. Save one of its frames."});
        height = config_.input.height;
        width = config_.input.width;
        check_size(height, width);
        orientation = find_orientation();
    }

private:
    static void check(VP8StatusCode status) {
        if (status == VP8_STATUS_OUT_OF_MEMORY) fail_in_machine({"out of memory for libwebp."});
        if (status == VP8_STATUS_NOT_ENOUGH_DATA) fail({"the WebP cannot be decoded (it is cut short)."});
        if (status != VP8_STATUS_OK) fail({"the WebP cannot be decoded (it is damaged)."});
    }

    Orientation find_orientation() const {
        const std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> chunks(WebPDemux(&file_), WebPDemuxDelete);
        WebPChunkIterator found;
        if (!chunks || WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &found) == 0) return {};
        std::string_view exif(reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size);
        WebPDemuxReleaseChunkIterator(&found);
        // Some programs keep the name and the two zero bytes that the block has in a JPEG.
        constexpr std::size_t name_bytes = 6;
        if (exif.size() > name_bytes && exif.starts_with("Exif")) exif.remove_prefix(name_bytes);
        return read_orientation(exif);
    }

    void write_rgba(std::uint8_t* to) override {
        config_.output.colorspace = MODE_RGBA;
        config_.output.is_external_memory = 1;
        config_.output.u.RGBA = {to, static_cast<int>(4 * width), static_cast<std::size_t>(4 * width * height)};
        check(WebPDecode(file_.bytes, file_.size, &config_));
    }

    WebPData file_;
    WebPDecoderConfig config_{};
};

} // namespace tensorloader::detail::image
