// What the steps that change colours share.
#pragma once

#include <tensorloader/core/fixed.hpp>
#include <tensorloader/transform/pixels/edit.hpp>
#include <tensorloader/transform/range.hpp>

#include <cstdint>

namespace tensorloader::detail::pixels {

/// The largest factor of brightness, contrast, saturation or sharpness.
inline constexpr double most_factor = 100;

/// Makes a step for grey and RGB images that has no parameter.
inline Step colour_step(const char* name, void (*action)(Canvas&)) {
    return value_step(name, [action](const Edit& edit) {
        edit.require_colours();
        edit.add(action);
    });
}

/// Makes such a step that draws one parameter.
inline Step colour_step(const char* name, void (*action)(Canvas&, fixed::Fixed), fixed::Interval interval,
                        DrawKind kind) {
    return value_step(name, [=](const Edit& edit) {
        edit.require_colours();
        edit.add([action, interval, draw = edit.builder.draws.next(kind)](Canvas& canvas) {
            action(canvas, interval.draw(derive(canvas.context.sample, draw)));
        });
    });
}

/// Weights for a LineSum, with as many bits as fit if none is larger than `factor`, or than 1.
struct BlendWeights {
    explicit BlendWeights(fixed::Fixed factor) {
        while (of(factor) > INT16_MAX - slack) --bits;
    }

    int of(fixed::Fixed weight) const { return static_cast<int>(fixed::rounded(weight * whole())); }
    int whole() const { return 1 << bits; }

    static constexpr int slack = 8; ///< A weight that makes up the others' rounding may be this much larger.
    int bits = 14;
};

} // namespace tensorloader::detail::pixels
