// Defines the entry points of canvas.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/transform/pixels/canvas.hpp>
#include <tensorloader/transform/pixels/filter.hpp>
#include <tensorloader/transform/pixels/resizer.hpp>

#include <cstring>

namespace tensorloader::detail::pixels {

TENSORLOADER_ENTRY void Canvas::resize(const Box& box, ImageSize output, Interpolation interpolation) {
    crop(box);
    if (size() == output) return;
    if (resize_ || has_tables_) pixels();
    resize_ = {.output = output, .window = {0, 0, output.height, output.width}, .interpolation = interpolation};
}

TENSORLOADER_ENTRY Histogram Canvas::histogram() {
    const Image image = unmapped_pixels();
    // A grey image is counted in three parts too, because a count that has just been raised is slow to raise again.
    Histogram counts{};
    for (Index y = 0; y < image.height; ++y) {
        const std::uint8_t* row = image.row(y);
        Index at = 0;
        for (; at + most_colours <= image.row_bytes(); at += most_colours) {
            ++counts[0][row[at]];
            ++counts[1][row[at + 1]];
            ++counts[2][row[at + 2]];
        }
        for (; at < image.row_bytes(); ++at) ++counts[0][row[at]];
    }
    Histogram mapped{};
    for (int part = 0; part < most_colours; ++part) {
        const int channel = image.pixel_bytes == 1 ? 0 : part;
        for (int value = 0; value < byte_values; ++value)
            mapped[channel][has_tables_ ? tables_[channel][value] : value] += counts[part][value];
    }
    return mapped;
}

TENSORLOADER_ENTRY Image Canvas::pixels() {
    const Image unmapped = unmapped_pixels();
    if (!has_tables_) return unmapped;
    write_rows(unmapped, replace());
    has_tables_ = false;
    return image_;
}

TENSORLOADER_ENTRY Image Canvas::packed_pixels() {
    const Image image = pixels();
    if (image.stride == image.row_bytes()) return image;
    write_rows(image, replace());
    return image_;
}

TENSORLOADER_ENTRY std::uint8_t* Canvas::replace(ImageSize size, Index bytes_of_pixel) {
    std::uint8_t* room = next_buffer(size.height * size.width * bytes_of_pixel);
    show(Image::packed(room, size, bytes_of_pixel));
    return room;
}

TENSORLOADER_ENTRY void Canvas::reshape(ImageSize new_size, Index bytes_of_pixel) {
    if (new_size != size()) show(Image::packed(packed_pixels().data, new_size, bytes_of_pixel));
}

TENSORLOADER_ENTRY void Canvas::finish(std::uint8_t* output) {
    if (resize_ && !has_tables_)
        write_resized(output);
    else
        write_rows(unmapped_pixels(), output);
}

TENSORLOADER_ENTRY std::uint8_t* Canvas::next_buffer(Index bytes) {
    last_buffer_ = 1 - last_buffer_;
    return reinterpret_cast<std::uint8_t*>(buffers_[last_buffer_].reserve(bytes));
}

TENSORLOADER_ENTRY void Canvas::show(const Image& image) {
    encoded_ = nullptr;
    image_ = image;
    box_ = {0, 0, image.height, image.width};
    resize_.reset();
}

TENSORLOADER_ENTRY Image Canvas::unmapped_pixels() {
    if (resize_) {
        std::uint8_t* room = next_buffer(size().height * size().width * pixel_bytes());
        write_resized(room);
        show(Image::packed(room, size(), pixel_bytes()));
    } else {
        show(encoded_ != nullptr ? encoded_->decode(box_, /*shrink=*/1) : image_.part(box_));
    }
    return image_;
}

TENSORLOADER_ENTRY void Canvas::write_resized(std::uint8_t* to) {
    ResizedAxis down{Stretch::of({box_.top, box_.height}), resize_->output.height, resize_->interpolation};
    ResizedAxis across{Stretch::of({box_.left, box_.width}), resize_->output.width, resize_->interpolation};
    const Index shrink = encoded_ != nullptr ? choose_shrink(down, across, encoded_->most_shrink) : 1;
    if (shrink > 1) {
        const ImageSize missing = encoded_->missing_at_start(shrink);
        down.stretch = Stretch::of({box_.top + missing.height, box_.height}).shrunk(shrink);
        across.stretch = Stretch::of({box_.left + missing.width, box_.width}).shrunk(shrink);
    }
    const Resizer resizer(down, across, resize_->window, context.scratch);
    const Box reach = resizer.reach();
    resizer.run(encoded_ != nullptr ? encoded_->decode(reach, shrink) : image_.part(reach), to, context.isa);
}

/// Copies the rows through the tables, if there are any.
TENSORLOADER_ENTRY void Canvas::write_rows(const Image& from, std::uint8_t* to) const {
    const Index bytes = from.row_bytes();
    for (Index y = 0; y < from.height; ++y) {
        const std::uint8_t* row = from.row(y);
        if (!has_tables_) {
            std::memcpy(to, row, bytes);
        } else if (from.pixel_bytes == 1) {
#pragma GCC unroll 4
            for (Index at = 0; at < bytes; ++at) to[at] = tables_[0][row[at]];
        } else {
            for (Index at = 0; at < bytes; at += most_colours) {
                to[at] = tables_[0][row[at]];
                to[at + 1] = tables_[1][row[at + 1]];
                to[at + 2] = tables_[2][row[at + 2]];
            }
        }
        to += bytes;
    }
}

} // namespace tensorloader::detail::pixels
