// Decodes the first image of a TIFF file with libtiff.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/io/image/rgba_decoder.hpp>

#include <tiffio.h>

#include <algorithm>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace tensorloader::detail::image {

class TiffDecoder final : public RgbaDecoder {
public:
    static bool matches(std::string_view bytes) {
        using namespace std::string_view_literals;
        for (const std::string_view mark : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})
            if (bytes.starts_with(mark)) return true;
        return false;
    }

    explicit TiffDecoder(std::string_view bytes) : bytes_(bytes) {
        const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
        if (!options) fail_in_machine({"out of memory for libtiff."});
        TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, this);
        TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note_warning, this);
        TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), most_block_bytes);
        file_.reset(
            TIFFClientOpenExt("the file", "rm", this, read, read, seek, close, size, nullptr, nullptr, options.get()));
        require(file_ != nullptr);
        height = tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
        width = tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
        require(height > 0 && width > 0);
        check_size(height, width);
        if (tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) != SAMPLEFORMAT_UINT)
            fail({"the TIFF has signed or floating-point values. Save it as a .npy file."});
        orientation = orientation_of(tag<std::uint16_t>(TIFFTAG_ORIENTATION));
    }

    /// A file of one channel is read as it is stored, a strip or a tile at a time.
    Pixels labels(Scratch& scratch) override {
        if (tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1) {
            if (tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) != 8)
                fail({"the TIFF has several channels that are not of 8 bits. Save the mask as one."});
            return stored(scratch);
        }
        const int bits = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
        if (bits < 1 || 16 % bits != 0) fail({"the TIFF has values of ", bits, " bits. Save the mask with 8 or 16."});
        const bool is_tiled = TIFFIsTiled(file_.get()) != 0;
        const Index block_width = is_tiled ? tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
        const Index block_height = is_tiled ? tag<std::uint32_t>(TIFFTAG_TILELENGTH)
                                            : std::min<Index>(tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height);
        const Index block_stride = divide_up(block_width * bits, 8);
        require(block_width > 0 && block_height > 0 && block_stride <= most_block_bytes / block_height);

        channels = 1;
        value_bytes = 2;
        auto* values = reinterpret_cast<std::uint16_t*>(scratch.reserve(height * width * value_bytes));
        Scratch block_memory;
        std::uint8_t* block = block_memory.reserve(block_height * block_stride);
        std::uint32_t number = 0;
        for (Index top = 0; top < height; top += block_height) {
            for (Index left = 0; left < width; left += block_width) {
                const Index rows = std::min(block_height, height - top);
                const auto read_block = is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
                require(read_block(file_.get(), number, block, block_height * block_stride) >= rows * block_stride);
                ++number;
                for (Index y = 0; y < rows; ++y)
                    unpack(block + y * block_stride, bits, std::min(block_width, width - left),
                           values + (top + y) * width + left);
            }
        }
        std::uint16_t meaning = PHOTOMETRIC_MINISBLACK;
        TIFFGetField(file_.get(), TIFFTAG_PHOTOMETRIC, &meaning);
        if (meaning == PHOTOMETRIC_MINISWHITE)
            for (Index i = 0; i < height * width; ++i)
                values[i] = static_cast<std::uint16_t>((1 << bits) - 1 - values[i]);
        return {reinterpret_cast<std::uint8_t*>(values), {0, height}, {0, width}, width * value_bytes};
    }

private:
    static constexpr Index most_block_bytes = Index{1} << 31;

    static TiffDecoder& self(thandle_t handle) { return *static_cast<TiffDecoder*>(handle); }

    static tmsize_t read(thandle_t handle, void* to, tmsize_t most) {
        TiffDecoder& decoder = self(handle);
        if (decoder.place_ >= decoder.bytes_.size()) return 0;
        const std::size_t count = decoder.bytes_.copy(static_cast<char*>(to), most, decoder.place_);
        decoder.place_ += count;
        return static_cast<tmsize_t>(count);
    }

    static toff_t seek(thandle_t handle, toff_t offset, int from) {
        if (from == SEEK_CUR) offset += self(handle).place_;
        if (from == SEEK_END) offset += size(handle);
        self(handle).place_ = offset;
        return offset;
    }

    static int close(thandle_t /*handle*/) { return 0; }
    static toff_t size(thandle_t handle) { return self(handle).bytes_.size(); }

    /// It keeps the first error. Returning 1 keeps libtiff from printing it.
    static int note_error(TIFF* /*file*/, void* handle, const char* /*module*/, const char* format,
                          std::va_list values) {
        if (self(handle).message_[0] == '\0') std::vsnprintf(self(handle).message_, sizeof message_, format, values);
        return 1;
    }

    /// libjpeg only warns when it makes up pixels. Other warnings are harmless, such as those of unknown tags.
    static int note_warning(TIFF* file, void* handle, const char* module, const char* format, std::va_list values) {
        if (module == nullptr || std::string_view(module) != "JPEGLib") return 1;
        self(handle).has_made_up_pixels_ = true;
        return note_error(file, handle, module, format, values);
    }

    void require(bool has_succeeded) const {
        if (!has_succeeded || has_made_up_pixels_)
            fail({"the TIFF cannot be decoded (", message_[0] != '\0' ? message_ : "it is damaged", ")."});
    }

    template <std::unsigned_integral T> T tag(std::uint32_t name) const {
        T value = 0;
        TIFFGetFieldDefaulted(file_.get(), name, &value);
        return value;
    }

    /// Values of under 8 bits lie in a byte from its top down.
    static void unpack(const std::uint8_t* row, int bits, Index count, std::uint16_t* to) {
        if (bits == 16) {
            std::memcpy(to, row, 2 * count);
            return;
        }
        for (Index x = 0; x < count; ++x) to[x] = row[x * bits / 8] >> (8 - bits - x * bits % 8) & ((1 << bits) - 1);
    }

    void write_rgba(std::uint8_t* to) override {
        // libtiff would multiply the colours by their alpha, unless it is told that they have been.
        std::uint16_t extra_count = 0;
        const std::uint16_t* extras = nullptr;
        TIFFGetFieldDefaulted(file_.get(), TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
        if (extra_count > 0 && extras[0] == EXTRASAMPLE_UNASSALPHA) {
            std::vector<std::uint16_t> changed(extras, extras + extra_count);
            changed[0] = EXTRASAMPLE_ASSOCALPHA;
            TIFFSetField(file_.get(), TIFFTAG_EXTRASAMPLES, extra_count, changed.data());
        }
        // Asking for the file's own orientation leaves the pixels as they are stored.
        auto* words = reinterpret_cast<std::uint32_t*>(to);
        require(TIFFReadRGBAImageOriented(file_.get(), width, height, words, tag<std::uint16_t>(TIFFTAG_ORIENTATION),
                                          /*stop_on_error=*/1) != 0);
        for (Index i = 0; i < height * width; ++i) {
            const std::uint32_t word = words[i];
            for (int channel = 0; channel < 4; ++channel)
                to[4 * i + channel] = static_cast<std::uint8_t>(word >> 8 * channel);
        }
    }

    std::string_view bytes_;
    toff_t place_ = 0;
    bool has_made_up_pixels_ = false;
    char message_[128] = "";
    std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

} // namespace tensorloader::detail::image
