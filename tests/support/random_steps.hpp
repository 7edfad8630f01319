// Seeded random lists of steps that the library accepts today, whether or not they fold.
#pragma once

#include "released/inputs.hpp"

/// Up to seven steps. With `labels`, a `one_hot` may come after arithmetic, and then fail on a batch.
inline tl::Transform random_transform(tl::Rng& rng, const tl::Field& field, bool labels) {
    const auto is_accepted = [&](const tl::Transform& transform) {
        constexpr Index most_elements = 40000; // Each `one_hot` multiplies them.
        try {
            return tl::detail::fold({field}, {transform})[0].output().shape.elements() <= most_elements;
        } catch (const tl::Error&) {
            return false;
        }
    };
    return draw_transform(rng, field, labels, is_accepted);
}
