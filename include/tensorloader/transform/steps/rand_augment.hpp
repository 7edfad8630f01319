// The step that makes several random changes at one strength.
#pragma once

#include <tensorloader/transform/pixels/policy.hpp>

namespace tensorloader {

/// It is torchvision's RandAugment: `count` changes, each at `magnitude`, which is from 0 to 30.
inline Step rand_augment(Index count = 2, Index magnitude = 9) {
    namespace pixels = detail::pixels;
    constexpr Index most_changes = 100;
    if (count < 0 || count > most_changes)
        detail::fail({"rand_augment: the count is ", count, ". It must be from 0 to ", most_changes, "."});
    if (magnitude < 0 || magnitude > pixels::strongest)
        detail::fail({"rand_augment: the magnitude is ", magnitude, ". It must be from 0 to ", pixels::strongest, "."});
    return pixels::geometry_step("rand_augment", [count, magnitude](const pixels::Edit& edit) {
        const pixels::Policy policy(edit, {.percent_of_shear = 30,
                                           .degrees = 30,
                                           .percent_of_factor = 90,
                                           .dropped_bits = 4,
                                           .shift_numerator = 150,
                                           .shift_denominator = 331,
                                           .shift_is_relative = true});
        const std::uint32_t draw = edit.builder.draws.next(detail::DrawKind::rand_augment);
        edit.add([=](pixels::Canvas& canvas) {
            const detail::Key key = detail::derive(canvas.context.sample, draw);
            for (Index change = 0; change < count; ++change)
                policy.apply(canvas, detail::derive(key, change), magnitude);
        });
    });
}

} // namespace tensorloader
