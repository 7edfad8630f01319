// Decodes JPEG with libjpeg-turbo, only as much and as finely as is asked for.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/io/image/decoder.hpp>

#include <algorithm>
#include <concepts>
#include <csetjmp>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string_view>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

namespace tensorloader::detail::image {

/// libjpeg reports an error by calling `stop`, which jumps back into `run`. So every call that can fail goes through
/// it.
class JpegDecoder final : public Decoder {
public:
    static bool matches(std::string_view bytes) { return bytes.starts_with("\xff\xd8"); }

    explicit JpegDecoder(std::string_view bytes) : JpegDecoder() {
        run([&] {
            jpeg_create_decompress(&info_);
            info_.progress = &progress_;
            jpeg_mem_src(&info_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
            jpeg_save_markers(&info_, exif_marker, max_marker_bytes);
            jpeg_read_header(&info_, TRUE);
        });
        height = info_.image_height;
        width = info_.image_width;
        channels = info_.num_components == 1 ? 1 : 3;
        most_shrink = 8;
        check_size(height, width);
        orientation = find_orientation();
        // A crop may need none of the last rows, so the end is checked here. Other data may follow the mark.
        const std::string_view scans = bytes.substr(bytes.size() - info_.src->bytes_in_buffer);
        if (scans.rfind(end_of_image) == std::string_view::npos)
            fail({"the JPEG cannot be decoded (it is cut short: the mark of its end is missing)."});
    }

    ~JpegDecoder() override { jpeg_destroy_decompress(&info_); }

    Pixels rgb(Span rows, Span columns, Index shrink, std::optional<std::uint8_t> /*background*/,
               Scratch& scratch) override {
        info_.scale_denom = static_cast<unsigned>(shrink);
        return decode(rows, columns, 3, scratch);
    }

    Pixels stored(Scratch& scratch) override { return decode({0, height}, {0, width}, channels, scratch); }

private:
    /// Each scan is a pass over the whole image, however few bytes it has. Encoders write about ten.
    static constexpr int max_scans = 500;
    static constexpr std::string_view end_of_image = "\xff\xd9";
    static constexpr int exif_marker = JPEG_APP0 + 1;
    static constexpr unsigned max_marker_bytes = 0xffff;

    JpegDecoder() { // Delegating to this makes the destructor run if the header is bad.
        info_.err = jpeg_std_error(&errors_);
        info_.client_data = this;
        errors_.error_exit = stop;
        errors_.emit_message = [](j_common_ptr info, int level) {
            if (level < 0 && makes_up_pixels(info->err->msg_code)) stop(info);
        };
        progress_.progress_monitor = [](j_common_ptr info) {
            if (reinterpret_cast<j_decompress_ptr>(info)->input_scan_number > max_scans) stop(info);
        };
    }

    /// Whether libjpeg would go on with made-up pixels after this warning. Its other warnings are harmless.
    static bool makes_up_pixels(int warning) {
#ifdef D_ARITH_CODING_SUPPORTED
        if (warning == JWRN_ARITH_BAD_CODE) return true;
#endif
        for (const int code :
             {JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_MUST_RESYNC, JWRN_BOGUS_PROGRESSION})
            if (warning == code) return true;
        return false;
    }

    [[noreturn]] static void stop(j_common_ptr info) {
        std::longjmp(static_cast<JpegDecoder*>(info->client_data)->escape_, 1);
    }

    template <std::invocable Function> void run(const Function& function) {
        if (succeeds(escape_, function)) return;
        if (info_.input_scan_number > max_scans) fail({"the JPEG has more than the limit of ", max_scans, " scans."});
        // libjpeg asks for a backing store when an image needs more memory than the variable JPEGMEM allows.
        if (errors_.msg_code == JERR_OUT_OF_MEMORY || errors_.msg_code == JERR_NO_BACKING_STORE)
            fail_in_machine({"out of memory for libjpeg."});
        char message[JMSG_LENGTH_MAX];
        errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message);
        fail({"the JPEG cannot be decoded (", message, ")."});
    }

    Orientation find_orientation() const {
        constexpr std::size_t name_bytes = 6; // The block opens with "Exif" and two zero bytes.
        for (jpeg_saved_marker_ptr marker = info_.marker_list; marker != nullptr; marker = marker->next) {
            const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
            if (data.size() > name_bytes && data.starts_with("Exif")) return read_orientation(data.substr(name_bytes));
        }
        return {};
    }

    Pixels decode(Span rows, Span columns, Index wanted_channels, Scratch& scratch) {
        const bool inks = info_.num_components == 4;
        info_.out_color_space = wanted_channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
        if (inks) info_.out_color_space = JCS_CMYK;
        // Colour is interpolated from neighbours, which a cut edge lacks, so a margin is decoded too.
        constexpr Index margin = 2;
        JDIMENSION left = std::max<Index>(columns.first - margin, 0);
        JDIMENSION count = 0;
        run([&] {
            jpeg_start_decompress(&info_);
            count = std::min<Index>(columns.end() + margin, info_.output_width) - left;
            jpeg_crop_scanline(&info_, &left, &count);
            if (rows.first > 0) jpeg_skip_scanlines(&info_, rows.first);
        });
        const Index stride = count * wanted_channels;
        // A row of inks has a fourth byte a pixel until it is converted, so the last row needs more room.
        std::uint8_t* data = scratch.reserve(rows.size * stride + count);
        run([&] {
            for (Index y = 0; y < rows.size; ++y) {
                JSAMPROW row = data + y * stride;
                jpeg_read_scanlines(&info_, &row, 1);
                if (inks) from_inks(row, count);
            }
        });
        return {.data = data, .rows = rows, .columns = {left, count}, .stride = stride};
    }

    /// Converts CMYK to RGB in place. The inks are stored inverted, as Adobe's programs write them. No colour profile
    /// is applied.
    static void from_inks(std::uint8_t* row, Index count) {
        for (Index x = 0; x < count; ++x) {
            const int light = row[4 * x + 3];
            for (Index channel = 0; channel < 3; ++channel)
                row[3 * x + channel] = static_cast<std::uint8_t>((row[4 * x + channel] * light + 127) / 255);
        }
    }

    jpeg_decompress_struct info_{};
    jpeg_error_mgr errors_{};
    jpeg_progress_mgr progress_{};
    std::jmp_buf escape_{};
};

} // namespace tensorloader::detail::image
