// The step that mirrors an image at random.
#pragma once

#include <tensorloader/transform/image_edit.hpp>

namespace tensorloader {
namespace detail {

class RandomFlipStep final : public StepBody {
public:
    RandomFlipStep() : StepBody("random_flip", Takes::fixed_shapes, {.moves_pixels = true, .takes_any_size = true}) {}

    /// It draws one bit.
    void add_to(StageBuilder& builder) const override {
        if (builder.is_unsized)
            builder.open_operation->add_flip(builder);
        else
            ImageEdit(builder).add_flip();
    }
};

} // namespace detail

/// Mirrors left and right, half of the time.
inline Step random_flip() { return Step(new detail::RandomFlipStep()); }

} // namespace tensorloader
