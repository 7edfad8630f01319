// The step that makes one random change at a random strength.
#pragma once

#include <tensorloader/transform/pixels/policy.hpp>

namespace tensorloader {

/// It is torchvision's TrivialAugmentWide, with its defaults.
inline Step trivial_augment() {
    namespace pixels = detail::pixels;
    return pixels::geometry_step("trivial_augment", [](const pixels::Edit& edit) {
        const pixels::Policy policy(edit, {.percent_of_shear = 99,
                                           .degrees = 135,
                                           .percent_of_factor = 99,
                                           .dropped_bits = 6,
                                           .shift_numerator = 32,
                                           .shift_denominator = 1,
                                           .shift_is_relative = false});
        edit.add([policy, draw = edit.builder.draws.next(detail::DrawKind::trivial_augment)](pixels::Canvas& canvas) {
            const detail::Key key = detail::derive(canvas.context.sample, draw);
            policy.apply(canvas, detail::derive(key, 0), detail::below(detail::derive(key, 1), pixels::strongest + 1));
        });
    });
}

} // namespace tensorloader
