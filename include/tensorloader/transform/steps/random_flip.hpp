// The step that mirrors an image at random.
#pragma once

#include <tensorloader/transform/image_edit.hpp>

namespace tensorloader {
namespace detail {

class RandomFlipStep final : public StepBody {
public:
    RandomFlipStep() : StepBody("random_flip") {}

    /// It draws one bit.
    void add_to(StageBuilder& builder) const override {
        ImageEdit image(builder);
        const CropOrFlip flip{
            .flips = true, .height = static_cast<int>(image.height()), .width = static_cast<int>(image.width())};
        image.add(flip, DrawKind::random_flip);
    }
};

} // namespace detail

/// Mirrors left and right, half of the time.
inline Step random_flip() { return Step(new detail::RandomFlipStep()); }

} // namespace tensorloader
