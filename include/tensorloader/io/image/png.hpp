// Decodes PNG with libpng, as far down as is asked for.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/io/image/decoder.hpp>
#include <tensorloader/io/image/png_chunks.hpp>
#include <tensorloader/io/inflated.hpp>

#include <png.h>

#include <algorithm>
#include <bit>
#include <concepts>
#include <csetjmp>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace tensorloader::detail::image {

/// libpng reports an error by calling `stop`, which jumps back into `run`. Gamma and colour profiles are not applied.
class PngDecoder final : public Decoder {
public:
    static bool matches(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

    explicit PngDecoder(std::string_view bytes) : PngDecoder() {
        if (info_ == nullptr) fail_in_machine({"out of memory for libpng."});
        rest_ = bytes;
        run([&] {
            png_set_read_fn(png_, this, read);
            // Colour profiles and texts are not used, so they are not inflated.
            constexpr int unused_chunks = 4;
            png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER,
                                        reinterpret_cast<png_const_bytep>("iCCP\0iTXt\0tEXt\0zTXt"), unused_chunks);
            png_read_info(png_, info_);
        });
        height = png_get_image_height(png_, info_);
        width = png_get_image_width(png_, info_);
        check_size(height, width);
        if (height * static_cast<Index>(png_get_rowbytes(png_, info_)) / max_deflate_ratio > std::ssize(bytes))
            fail({"the PNG is too short for its ", width, " x ", height, " pixels."});
        const int type = png_get_color_type(png_, info_);
        has_alpha_ = (type & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
        channels = ((type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) + (has_alpha_ ? 1 : 0);
        value_bytes = png_get_bit_depth(png_, info_) == 16 ? 2 : 1;
        const PngChunks chunks = walk_png(bytes);
        reaches_end_ = chunks.reaches_end;
        png_bytep early_exif = nullptr;
        png_uint_32 length = 0;
        if (png_get_eXIf_1(png_, info_, &length, &early_exif) != 0)
            orientation = read_orientation({reinterpret_cast<const char*>(early_exif), length});
        else
            orientation = read_orientation(chunks.late_exif);
    }

    ~PngDecoder() override { png_destroy_read_struct(&png_, &info_, nullptr); }

    Pixels rgb(Span rows, Span /*columns*/, Index /*shrink*/, std::optional<std::uint8_t> background,
               Scratch& scratch) override {
        run([&] {
            png_set_scale_16(png_);
            png_set_gray_to_rgb(png_);
            if (!background) png_set_strip_alpha(png_);
        });
        const Pixels pixels = decode(rows, scratch);
        if (background && has_alpha_)
            for (Index y = 0; y < pixels.rows.size; ++y) drop_alpha(pixels.data + y * pixels.stride, width, background);
        return pixels;
    }

    Pixels stored(Scratch& scratch) override {
        if (std::endian::native == std::endian::little) png_set_swap(png_);
        return decode({0, height}, scratch);
    }

    Pixels labels(Scratch& scratch) override {
        channels = png_get_channels(png_, info_);
        expands_ = false;
        return stored(scratch);
    }

private:
    // Delegating to this makes the destructor run if the header is bad.
    PngDecoder()
        : png_(png_create_read_struct_2(PNG_LIBPNG_VER_STRING, this, stop, ignore_warning, this, allocate, release)),
          info_(png_create_info_struct(png_)) {}

    [[noreturn]] static void stop(png_structp png, png_const_charp message) {
        auto& self = *static_cast<PngDecoder*>(png_get_error_ptr(png));
        std::snprintf(self.message_, sizeof self.message_, "%s", message);
        std::longjmp(self.escape_, 1);
    }

    static void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

    /// libpng goes on without some chunks if it lacks the memory for them, so each failure is noted here.
    static png_voidp allocate(png_structp png, png_alloc_size_t bytes) {
        void* memory = std::malloc(bytes);
        if (memory == nullptr) static_cast<PngDecoder*>(png_get_mem_ptr(png))->lacked_memory_ = true;
        return memory;
    }

    static void release(png_structp /*png*/, png_voidp memory) { std::free(memory); }

    static void read(png_structp png, png_bytep to, std::size_t count) {
        std::string_view& rest = static_cast<PngDecoder*>(png_get_io_ptr(png))->rest_;
        if (count > rest.size()) png_error(png, "it is cut short");
        std::copy_n(rest.data(), count, reinterpret_cast<char*>(to));
        rest.remove_prefix(count);
    }

    template <std::invocable Function> void run(const Function& function) {
        const bool succeeded = succeeds(escape_, function);
        if (lacked_memory_) fail_in_machine({"out of memory for libpng."});
        if (!succeeded) fail({"the PNG cannot be decoded (", message_, ")."});
    }

    Pixels decode(Span rows, Scratch& scratch) {
        int passes = 1;
        run([&] {
            if (expands_)
                png_set_expand(png_);
            else
                png_set_packing(png_);
            passes = png_set_interlace_handling(png_);
            png_read_update_info(png_, info_);
        });
        if (passes > 1) rows = {0, height}; // An interlaced image is decoded whole.
        const auto stride = static_cast<Index>(png_get_rowbytes(png_, info_));
        std::uint8_t* data = scratch.reserve(rows.size * stride);
        // A file that may be cut short is read to its last row, so that it fails for every crop or for none.
        const Index rows_to_read = reaches_end_ ? rows.end() : height;
        run([&] {
            for (int pass = 0; pass < passes; ++pass) {
                for (Index y = 0; y < rows_to_read; ++y) {
                    const bool is_wanted = y >= rows.first && y < rows.end();
                    png_read_row(png_, is_wanted ? data + (y - rows.first) * stride : nullptr, nullptr);
                }
            }
        });
        return {.data = data, .rows = rows, .columns = {0, width}, .stride = stride};
    }

    std::jmp_buf escape_{};
    char message_[128] = "";
    bool lacked_memory_ = false;
    png_structp png_;
    png_infop info_;
    std::string_view rest_;
    bool has_alpha_ = false;
    bool expands_ = true; ///< Whether palettes, transparent colours and values of under 8 bits become whole pixels.
    bool reaches_end_ = false;
};

} // namespace tensorloader::detail::image
