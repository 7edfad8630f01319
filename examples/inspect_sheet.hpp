// Draws samples side by side, as a PNG file's bytes.
#pragma once

#include <tensorloader/tensorloader.hpp>

#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

namespace tl = tensorloader;

/// Returns the first field that is an image, with its layout as HW, HWC or CHW. A row whose length is a square counts
/// as one too.
inline tl::Field find_image(const tl::Schema& schema) {
    constexpr tl::Index least_square_side = 8;
    constexpr tl::Index most_channels = 4;
    for (const tl::Field& field : schema) {
        if (field.shape.is_variable()) continue;
        const auto seen_as = [&](const tl::Shape& shape, const char* layout) {
            return tl::Field{.name = field.name, .dtype = field.dtype, .shape = shape, .layout = layout};
        };
        const tl::Shape& shape = field.shape;
        const tl::Index count = shape.elements();
        if (count == 0) continue;
        const tl::Index side = std::llround(std::sqrt(count));
        if (side >= least_square_side && side * side == count && shape[0] == count) return seen_as({side, side}, "HW");
        if (shape.rank() == 2) return seen_as(shape, "HW");
        if (shape.rank() == 3 && field.layout != "CHW" && shape[2] <= most_channels) return seen_as(shape, "HWC");
        if (shape.rank() == 3 && shape[0] <= most_channels) return seen_as(shape, "CHW");
    }
    throw tl::Error("--sheet: no field is an image. That takes two axes, three with up to four channels, or a square "
                    "number of values.");
}

/// The indices are spread evenly over the dataset, so that every class of a sorted one shows. Augmenting a small
/// dataset repeats its samples until the sheet is full.
inline std::vector<tl::Index> choose_samples(tl::Index samples, tl::Index pixels_in_an_image, bool augment) {
    constexpr tl::Index most_images = 64;
    constexpr tl::Index pixel_budget = 1 << 24;
    const tl::Index wanted = augment ? most_images : std::min(samples, most_images);
    const tl::Index count = std::min(wanted, 1 + pixel_budget / pixels_in_an_image);
    std::vector<tl::Index> indices;
    for (tl::Index i = 0; i < count; ++i) indices.push_back(i * samples / count);
    return indices;
}

/// Returns one batch of the chosen images, as floats of [N, H, W, C].
inline tl::Batch<> load_images(const tl::AnyDataset& data, const tl::Field& field, bool augment, bool is_cropped) {
    const int height_axis = field.layout == "CHW" ? 1 : 0;
    const tl::Index height = field.shape[height_axis];
    const tl::Index width = field.shape[height_axis + 1];
    const std::vector<tl::Index> chosen = choose_samples(data.size(), height * width, augment);

    tl::Transform transform = tl::on(field.name, tl::reshape(field.shape, field.layout));
    if (augment && !is_cropped) {
        const tl::Index padding = std::max<tl::Index>(height / 8, 1);
        transform.steps.push_back(tl::random_crop(height, width, padding));
    }
    if (augment) transform.steps.push_back(tl::random_flip());
    transform.steps.push_back(tl::channels_last());
    transform.steps.push_back(tl::cast(tl::DType::f32));

    tl::DataLoader loader(tl::subset(data, chosen),
                          {.batch_size = std::ssize(chosen), .transforms = {transform}, .workers = 0, .slots = 1});
    return loader.next(); // A batch may outlive its loader.
}

/// The values that are drawn as black and as white.
struct Contrast {
    static constexpr int brightest = 255;

    double black = INFINITY;
    double white = -INFINITY;

    std::uint8_t brightness(double value) const {
        const double level = (value - black) / (white - black);
        if (std::isnan(level) || level <= 0) return 0;
        return static_cast<std::uint8_t>(std::lround(brightest * std::min(level, 1.)));
    }
};

/// Bytes are drawn as they are, unless all are 0 or 1. Other values are stretched from the least to the greatest.
inline Contrast find_contrast(const tl::TensorView<float>& images, tl::DType stored_as) {
    Contrast contrast;
    for (const double value : images) {
        if (!std::isfinite(value)) continue;
        contrast.black = std::min(contrast.black, value);
        contrast.white = std::max(contrast.white, value);
    }
    if (stored_as == tl::DType::u8 && contrast.white > 1) return {.black = 0, .white = Contrast::brightest};
    return contrast;
}

struct RgbPicture {
    static constexpr tl::Index channels = 3;

    tl::Index height = 0;
    tl::Index width = 0;
    std::vector<std::uint8_t> bytes{};

    std::uint8_t& at(tl::Index y, tl::Index x, tl::Index channel) {
        return bytes[(y * width + x) * channels + channel];
    }
};

/// Lays images of [N, H, W, C] out in a square grid on grey, and enlarges small ones. Transparency is not shown.
inline RgbPicture draw_grid(const tl::TensorView<float>& images, const Contrast& contrast) {
    constexpr tl::Index gap = 2;
    constexpr tl::Index enlarged_side = 96;
    constexpr std::uint8_t grey = 128;

    const tl::Index count = images.shape()[0];
    const tl::Index zoom = std::max<tl::Index>(enlarged_side / std::max(images.shape()[1], images.shape()[2]), 1);
    const tl::Index height = images.shape()[1] * zoom;
    const tl::Index width = images.shape()[2] * zoom;
    const bool has_colour = images.shape()[3] >= RgbPicture::channels;
    const auto columns = static_cast<tl::Index>(std::ceil(std::sqrt(count)));
    const tl::Index rows = (count + columns - 1) / columns;

    RgbPicture picture{.height = gap + rows * (height + gap), .width = gap + columns * (width + gap)};
    picture.bytes.assign(picture.height * picture.width * RgbPicture::channels, grey);
    for (tl::Index i = 0; i < count; ++i) {
        const tl::Index top = gap + i / columns * (height + gap);
        const tl::Index left = gap + i % columns * (width + gap);
        for (tl::Index y = 0; y < height; ++y)
            for (tl::Index x = 0; x < width; ++x)
                for (tl::Index channel = 0; channel < RgbPicture::channels; ++channel) {
                    const float value = images(i, y / zoom, x / zoom, has_colour ? channel : 0);
                    picture.at(top + y, left + x, channel) = contrast.brightness(value);
                }
    }
    return picture;
}

inline std::string encode_png(const RgbPicture& picture) {
    png_image png{};
    png.version = PNG_IMAGE_VERSION;
    png.format = PNG_FORMAT_RGB;
    png.width = picture.width;
    png.height = picture.height;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&png, bytes.data(), &size, 0, picture.bytes.data(), 0, nullptr) == 0)
        throw tl::Error(std::string("--sheet: ") + png.message);
    bytes.resize(size);
    return bytes;
}

/// `is_cropped` tells that the dataset already crops at random, so that augmenting only adds the flips.
inline std::string draw_sheet(const tl::AnyDataset& data, bool augment, bool is_cropped) {
    const tl::Field field = find_image(data.schema());
    if (data.size() == 0) throw tl::Error("--sheet: there are no samples to draw.");
    const tl::Batch<> batch = load_images(data, field, augment, is_cropped);
    const tl::TensorView<float> images = batch.get<float>(field.name);
    return encode_png(draw_grid(images, find_contrast(images, field.dtype)));
}
