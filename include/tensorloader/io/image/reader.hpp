// Turns image files into samples, one after another.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/scratch_stack.hpp>
#include <tensorloader/io/image/open_decoder.hpp>
#include <tensorloader/io/image/view.hpp>
#include <tensorloader/transform/pixels/resizer.hpp>

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

namespace tensorloader::detail::image {

/// Reads, decodes, crops and resizes images, and keeps its buffers from one to the next. It serves one thread. Its
/// errors leave it to the caller to name the file.
class Reader {
public:
    explicit Reader(Isa isa = best_isa()) : isa_(isa) {}

    /// The content tells the format. The decoder lasts until the next file is opened.
    std::unique_ptr<Decoder> open(const char* path, const ImageFormats& formats) {
        // The file is copied and not mapped, because unmapping each image would interrupt every other thread.
        const OpenFile file(path);
        if (file.size() > max_file_bytes) fail({"it has ", file.size(), " bytes, over the limit of 2 GiB."});
        if (file.size() > max_unexamined_bytes) require_image(file.read_part(0, format_probe_bytes), formats);
        char* start = reinterpret_cast<char*>(file_.reserve(file.size()));
        file.read_exactly(start, 0, file.size());
        return open_decoder(std::string_view(start, file.size()), formats);
    }

    /// Decodes the whole image as coarsely as it can. It throws if reading any crop of the file could.
    void check(const char* path, const ImageFormats& formats) {
        const std::unique_ptr<Decoder> image = open(path, formats);
        const Index shrink = image->most_shrink;
        image->rgb({0, divide_up(image->height, shrink)}, {0, divide_up(image->width, shrink)}, shrink, {}, pixels_);
    }

    /// Writes one upright sample to `to`. The image is resized as it is stored, and only the small result is made
    /// upright.
    void read(const char* path, const ImageOptions& options, Rng rng, std::uint8_t* to) {
        const std::unique_ptr<Decoder> image = open(path, options.formats);
        if (!options.exif) image->orientation = {};
        const Orientation orientation = image->orientation;
        const View view = stored_view(*image, options, rng);
        const Index height = orientation.swap ? options.width : options.height;
        const Index width = orientation.swap ? options.height : options.width;

        const Index shrink = pixels::choose_shrink({view.rows, height}, {view.columns, width}, image->most_shrink);
        const pixels::Resizer resizer({view.rows.shrunk(shrink), height}, {view.columns.shrunk(shrink), width},
                                      {0, 0, height, width}, filters_);
        const Box reach = resizer.reach();
        const pixels::Image decoded =
            image->rgb({reach.top, reach.height}, {reach.left, reach.width}, shrink, options.background, pixels_)
                .part(reach, 3);

        if (orientation.is_upright() && options.channels == 3) {
            resizer.run(decoded, to, isa_);
            return;
        }
        std::uint8_t* resized = resized_.reserve(3 * height * width);
        resizer.run(decoded, resized, isa_);
        if (options.channels == 1) to_grey(resized, height * width);
        copy_upright(pixels::Image::packed(resized, {height, width}, options.channels), orientation, to);
    }

private:
    static constexpr Index max_file_bytes = Index{2} << 30;
    /// A larger file is read only if it starts as an image.
    static constexpr Index max_unexamined_bytes = 4 << 20;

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

    Isa isa_;
    ScratchStack filters_{0};
    Scratch file_;
    Scratch pixels_;
    Scratch resized_;
};

} // namespace tensorloader::detail::image
