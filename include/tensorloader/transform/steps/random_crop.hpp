// The step that pads an image and cuts it at a random place.
#pragma once

#include <tensorloader/transform/image_edit.hpp>

namespace tensorloader {
namespace detail {

class RandomCropStep final : public StepBody {
public:
    RandomCropStep(Index height, Index width, Index padding)
        : StepBody("random_crop"), height_(static_cast<int>(height)), width_(static_cast<int>(width)),
          padding_(static_cast<int>(padding)) {}

    /// It draws the top and the left of the window, each from all the places at which it fits.
    void add_to(StageBuilder& builder) const override {
        ImageEdit image(builder);
        image.check_crop(height_, width_, padding_);
        const CropOrFlip crop{.height = height_,
                              .width = width_,
                              .top = -padding_,
                              .left = -padding_,
                              .top_choices = static_cast<int>(image.height()) + 2 * padding_ - height_ + 1,
                              .left_choices = static_cast<int>(image.width()) + 2 * padding_ - width_ + 1};
        image.add(crop, DrawKind::random_crop);
    }

private:
    int height_;
    int width_;
    int padding_;
};

} // namespace detail

/// Adds `padding` zeros on each side of the image, then cuts out a window at a random place.
inline Step random_crop(Index height, Index width, Index padding = 0) {
    detail::check_crop_size("random_crop", height, width);
    if (padding < 0 || padding > detail::max_extent)
        detail::fail({"random_crop: the padding is ", padding, ". It must be from 0 to 2^24."});
    return Step(new detail::RandomCropStep(height, width, padding));
}

} // namespace tensorloader
