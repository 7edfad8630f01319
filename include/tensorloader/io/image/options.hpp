// What open_images is told.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tensorloader {

/// Resizes, keeping the proportions, and takes the middle.
struct CenterCrop {
    Index resize = 0; ///< The shorter side after resizing, such as 256 for a crop of 224. 0 just covers the crop.
};

/// A random rectangle, resized. It is new in each epoch, and drawn as torchvision's is.
struct RandomResizedCrop {
    // The rectangle's area, as a share of the image's.
    double min_area = 0.08;
    double max_area = 1;
    // The ratio of its width to its height.
    double min_ratio = 3. / 4;
    double max_ratio = 4. / 3;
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
};

} // namespace tensorloader
