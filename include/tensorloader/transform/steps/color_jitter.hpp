// The step that changes brightness, contrast, saturation and hue at random.
#pragma once

#include <tensorloader/transform/steps/adjust_brightness.hpp>
#include <tensorloader/transform/steps/adjust_contrast.hpp>
#include <tensorloader/transform/steps/adjust_hue.hpp>
#include <tensorloader/transform/steps/adjust_saturation.hpp>

#include <algorithm>
#include <utility>
#include <vector>

namespace tensorloader {

/// Each is `{low, high}`, or a number r. That stands for factors from 1 - r, but at least 0, to 1 + r, and for turns of
/// hue from -r to r. The order of the members is part of the interface: new ones go last.
struct ColorJitterOptions {
    Range brightness = 0;
    Range contrast = 0;
    Range saturation = 0;
    Range hue = 0;
};

namespace detail::pixels {

struct Jitter {
    void (*action)(Canvas&, fixed::Fixed);
    fixed::Interval amounts;
    fixed::Fixed unchanged; ///< The amount that does nothing.
};

inline fixed::Interval jitter_factors(const char* what, const Range& range) {
    if (!range.detail_is_number) return checked_interval("color_jitter", what, range, 0, most_factor);
    const fixed::Fixed reach = checked_number("color_jitter", what, range.high, 0, most_factor - 1);
    return {std::max<fixed::Fixed>(fixed::one - reach, 0), fixed::one + reach};
}

inline void jitter(Canvas& canvas, const std::vector<Jitter>& changes, Key key) {
    constexpr Index count = 4;
    Index order[count] = {0, 1, 2, 3};
    for (Index turn = 0; turn < count; ++turn) {
        std::swap(order[turn], order[turn + below(derive(key, count + turn), count - turn)]);
        const Jitter& change = changes[order[turn]];
        const fixed::Fixed amount = change.amounts.draw(derive(key, order[turn]));
        if (amount != change.unchanged) change.action(canvas, amount);
    }
}

} // namespace detail::pixels

/// Draws each amount, and an order in which to apply the four.
inline Step color_jitter(const ColorJitterOptions& options) {
    namespace pixels = detail::pixels;
    const Range hue = options.hue.detail_is_number ? Range(-options.hue.high, options.hue.high) : options.hue;
    if (options.hue.detail_is_number) detail::checked_number("color_jitter", "hue", options.hue.high, 0, 0.5);
    std::vector<pixels::Jitter> changes{
        {pixels::adjust_brightness, pixels::jitter_factors("brightness", options.brightness), detail::fixed::one},
        {pixels::adjust_contrast, pixels::jitter_factors("contrast", options.contrast), detail::fixed::one},
        {pixels::adjust_saturation, pixels::jitter_factors("saturation", options.saturation), detail::fixed::one},
        {pixels::adjust_hue, detail::checked_interval("color_jitter", "hue", hue, -0.5, 0.5), 0}};
    return pixels::value_step("color_jitter", [changes = std::move(changes)](const pixels::Edit& edit) {
        edit.require_colours();
        edit.add([changes, draw = edit.builder.draws.next(detail::DrawKind::color_jitter)](pixels::Canvas& canvas) {
            pixels::jitter(canvas, changes, detail::derive(canvas.context.sample, draw));
        });
    });
}

} // namespace tensorloader
