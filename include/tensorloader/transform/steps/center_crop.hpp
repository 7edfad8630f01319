// The step that cuts out the middle of an image.
#pragma once

#include <tensorloader/transform/image_edit.hpp>

namespace tensorloader {
namespace detail {

class CenterCropStep final : public StepBody {
public:
    CenterCropStep(Index height, Index width)
        : StepBody("center_crop"), height_(static_cast<int>(height)), width_(static_cast<int>(width)) {}

    void add_to(StageBuilder& builder) const override {
        ImageEdit image(builder);
        image.check_crop(height_, width_, 0);
        const CropOrFlip crop{.height = height_,
                              .width = width_,
                              .top = static_cast<int>(image.height() - height_) / 2,
                              .left = static_cast<int>(image.width() - width_) / 2};
        image.add(crop, DrawKind::none);
    }

private:
    int height_;
    int width_;
};

} // namespace detail

/// Cuts out the middle. An odd margin leaves the extra pixel below or to the right.
inline Step center_crop(Index height, Index width) {
    detail::check_crop_size("center_crop", height, width);
    return Step(new detail::CenterCropStep(height, width));
}

} // namespace tensorloader
