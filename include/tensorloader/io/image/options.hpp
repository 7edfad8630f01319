// What open_images is told.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

namespace tensorloader {

/// Resizes, keeping the proportions, and takes the middle.
struct CenterCrop {
    Index resize = 0; ///< The shorter side after resizing, such as 256 for a crop of 224. 0 just covers the crop.
};

/// A random rectangle, resized. It is new in each epoch, and drawn as torchvision's is.
struct RandomResizedCrop {
    double min_area = 0.08, max_area = 1;          ///< As shares of the image's.
    double min_ratio = 3. / 4, max_ratio = 4. / 3; ///< Of width to height.
};

/// The order of the members is part of the interface: new ones go last.
struct ImageOptions {
    Index height = 224, width = 224;
    std::variant<CenterCrop, RandomResizedCrop> crop{};
    int channels = 3; ///< 3 for RGB, or 1 for grey.
    /// Decodes every file on opening, and leaves out those that fail.
    bool check = false;
    /// Another folder's classes, so that the labels agree. By default, the subfolders in sorted order.
    std::vector<std::string> classes{};
    /// The grey level that shows through transparent pixels. Without one, their own colour is used, as in Pillow.
    std::optional<std::uint8_t> background{};
};

namespace detail::image {

inline void check_options(const ImageOptions& options) {
    const Index longest = std::max(options.height, options.width), most = 16384;
    if (options.height < 1 || options.width < 1 || longest > most)
        fail({"height is ", options.height, " and width ", options.width, ". Each must be from 1 to ", most, "."});
    if (options.channels != 1 && options.channels != 3)
        fail({"channels is ", options.channels, ". It must be 3 or 1."});
    if (const auto* crop = std::get_if<CenterCrop>(&options.crop);
        crop != nullptr && crop->resize != 0 &&
        (crop->resize < std::min(options.height, options.width) || crop->resize > most))
        fail({"resize is ", crop->resize, ". It must be 0, or from the crop's shorter side to ", most, "."});
    if (const auto* crop = std::get_if<RandomResizedCrop>(&options.crop);
        crop != nullptr && !(0 < crop->min_area && crop->min_area <= crop->max_area && crop->max_area <= 1 &&
                             1e-6 <= crop->min_ratio && crop->min_ratio <= crop->max_ratio && crop->max_ratio <= 1e6))
        fail({"RandomResizedCrop needs 0 < min_area <= max_area <= 1, and min_ratio <= max_ratio between 1e-6 and "
              "1e6."});
}

} // namespace detail::image
} // namespace tensorloader
