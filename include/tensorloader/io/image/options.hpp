// What open_images and the decoding steps are told.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/transform/resized_crop_options.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tensorloader {
namespace detail::image {

class Decoder;

/// The formats beyond JPEG and PNG.
struct MoreFormats {
    bool (*has_ending)(const std::string& ending); ///< `ending` is in small letters, and has its dot.
    bool (*matches)(std::string_view start);
    std::unique_ptr<Decoder> (*open)(std::string_view bytes);
};

} // namespace detail::image

/// Which formats are read. By default those are JPEG and PNG. `more_image_formats()` gives others too.
struct ImageFormats {
    const detail::image::MoreFormats* detail_more = nullptr;
};

/// The members mean what those of ImageOptions do. Their order is part of the interface: new ones go last.
struct DecodeOptions {
    int channels = 3;
    bool exif = true;
    std::optional<std::uint8_t> background{};
    ImageFormats formats{};
};

/// The same, for masks.
struct DecodeMaskOptions {
    bool exif = true;
    ImageFormats formats{};
};

/// Resizes, keeping the proportions, and takes the middle.
struct CenterCrop {
    Index resize = 0; ///< The shorter side after resizing, such as 256 for a crop of 224. 0 just covers the crop.
};

/// The order of the members is part of the interface: new ones go last.
struct ImageOptions {
    Index height = 224;
    Index width = 224;
    std::variant<CenterCrop, RandomResizedCrop> crop{};
    int channels = 3; ///< 3 for RGB, or 1 for grey.
    /// Decodes every file on opening, and leaves out those that fail.
    bool check = false;
    /// Another folder's classes, so that the labels agree. By default, the subfolders in sorted order.
    std::vector<std::string> classes{};
    /// The grey level that shows through transparent pixels. Without one, their own colour is used, as in Pillow.
    std::optional<std::uint8_t> background{};
    /// Makes each image upright by its EXIF orientation. Without it, the pixels stay as stored, as in torchvision.
    bool exif = true;
    /// The subfolders to read, by default all. Unless `classes` is given, they are the classes, in this order.
    std::vector<std::string> only{};
    /// Gives no warning of images that are passed over, for their format or for lying in no class's folder.
    bool skip_other_images = false;
    /// Without it, "image" is each file's bytes, for the step `decode_image`. The options about pixels are then
    /// refused.
    bool decode = true;
    ImageFormats formats{};
};

} // namespace tensorloader
