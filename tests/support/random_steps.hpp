// Seeded random lists of steps that the library accepts today.
#pragma once

#include "released/inputs.hpp"

/// Up to seven steps that fold. `outputs` gets the field after each.
inline tl::Transform random_transform(tl::Rng& rng, const tl::Field& field, bool labels,
                                      tl::Schema* outputs = nullptr) {
    const auto folds = [&](const tl::Transform& transform) {
        try {
            tl::detail::fold({field}, {transform});
            return true;
        } catch (const tl::Error&) {
            return false;
        }
    };
    return draw_transform(rng, field, labels, folds, outputs);
}
