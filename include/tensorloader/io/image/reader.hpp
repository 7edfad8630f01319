// Turns image files into samples, one after another.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/image/jpeg.hpp>
#include <tensorloader/io/image/png.hpp>
#include <tensorloader/io/image/resizer.hpp>
#include <tensorloader/io/image/view.hpp>
#include <tensorloader/io/other_format.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

namespace tensorloader::detail::image {

/// Reads, decodes, crops and resizes images, and keeps its buffers from one to the next. It serves one thread. Its
/// errors leave it to the caller to name the file.
class Reader {
public:
    explicit Reader(Isa isa = best_isa()) : resizer_(isa) {}

    /// The content tells the format. The decoder lasts until the next file is opened.
    std::unique_ptr<Decoder> open(const char* path) {
        // The file is copied and not mapped, because unmapping each image would interrupt every other thread.
        const OpenFile file(path);
        if (file.size() > max_file_bytes) fail({"it has ", file.size(), " bytes, over the limit of 2 GiB."});
        if (file.size() > max_unexamined_bytes) require_image(file.read_part(0, format_probe_bytes));
        char* start = reinterpret_cast<char*>(file_.reserve(file.size()));
        file.read_exactly(start, 0, file.size());
        const std::string_view bytes(start, file.size());
        require_image(bytes.substr(0, format_probe_bytes));
        if (JpegDecoder::matches(bytes)) return std::make_unique<JpegDecoder>(bytes);
        return std::make_unique<PngDecoder>(bytes);
    }

    /// Decodes the whole image as coarsely as it can. It throws if reading any crop of the file could.
    void check(const char* path) {
        const std::unique_ptr<Decoder> image = open(path);
        const Index shrink = image->most_shrink;
        image->rgb({0, divide_up(image->height, shrink)}, {0, divide_up(image->width, shrink)}, shrink, {}, pixels_);
    }

    /// Writes one upright sample to `to`. The image is resized as it is stored, and only the small result is made
    /// upright.
    void read(const char* path, const ImageOptions& options, Rng rng, std::uint8_t* to) {
        const std::unique_ptr<Decoder> image = open(path);
        if (!options.exif) image->orientation = {};
        const Orientation orientation = image->orientation;
        const View view = stored_view(*image, options, rng);
        const Index height = orientation.swap ? options.width : options.height;
        const Index width = orientation.swap ? options.height : options.width;

        const Index shrink = choose_shrink(view, height, width, image->most_shrink);
        resizer_.set(view.rows.shrunk(shrink), height, view.columns.shrunk(shrink), width);
        const Pixels pixels =
            image->rgb(resizer_.down.reach(), resizer_.across.reach(), shrink, options.background, pixels_);

        if (orientation.is_upright() && options.channels == 3) {
            resizer_.run(pixels, to);
            return;
        }
        std::uint8_t* resized = resized_.reserve(3 * height * width);
        resizer_.run(pixels, resized);
        if (options.channels == 1) to_grey(resized, height * width);
        copy_upright(resized, height, width, options.channels, orientation, to);
    }

private:
    static constexpr Index max_file_bytes = Index{2} << 30;
    /// A larger file is read only if it starts as an image.
    static constexpr Index max_unexamined_bytes = 4 << 20;

    static void require_image(std::string_view start) {
        if (JpegDecoder::matches(start) || PngDecoder::matches(start)) return;
        fail({"this is not a JPEG or PNG image: ", other_format(start, "it starts as neither does.")});
    }

    /// Chooses a view of the upright image, and returns it in the stored image's rows and columns.
    static View stored_view(const Decoder& image, const ImageOptions& options, Rng rng) {
        const Orientation orientation = image.orientation;
        View view = orientation.swap ? choose_view(image.width, image.height, options, rng)
                                     : choose_view(image.height, image.width, options, rng);
        if (orientation.swap) std::swap(view.rows, view.columns);
        if (orientation.reverse_rows) view.rows = view.rows.reversed(image.height);
        if (orientation.reverse_columns) view.columns = view.columns.reversed(image.width);
        return view;
    }

    /// Returns how much the decoder may scale down. Its scaling is a coarser filter than ours, so it must leave us
    /// enough of the work to stay within 2 of 255 of Pillow. Thumbnails have more detail a pixel, and need more.
    static Index choose_shrink(const View& view, Index height, Index width, Index most_shrink) {
        constexpr Index thumbnail_side = 64;
        const Index margin = std::min(height, width) < thumbnail_side ? 4 : 2;
        const Index factor = std::min(view.rows.size / height, view.columns.size / width);
        Index shrink = most_shrink;
        while (shrink > 1 && factor < shrink * Stretch::one * margin) shrink /= 2;
        return shrink;
    }

    /// Converts RGB to grey in place, with the weights of ITU-R BT.601.
    static void to_grey(std::uint8_t* pixels, Index count) {
        for (Index i = 0; i < count; ++i)
            pixels[i] = static_cast<std::uint8_t>(
                (299 * pixels[3 * i] + 587 * pixels[3 * i + 1] + 114 * pixels[3 * i + 2] + 500) / 1000);
    }

    Resizer resizer_;
    Scratch file_;
    Scratch pixels_;
    Scratch resized_;
};

} // namespace tensorloader::detail::image
