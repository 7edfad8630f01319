// The step that blanks a rectangle of random size.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/transform/erasing.hpp>
#include <tensorloader/transform/range.hpp>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct RandomEraseOptions {
    detail::Number probability = 0.5;
    Range area{0.02, 0.33}; ///< As a share of the image's.
    Range ratio{0.3, 3.3};  ///< Of the height to the width. Its logarithm is drawn uniformly.
    NumberList value = 0;   ///< One, or one a channel. Later steps change it as they do the pixels.
};

/// Draws as torchvision's RandomErasing does.
inline Step random_erase(const RandomEraseOptions& options = {}) {
    constexpr const char* name = "random_erase";
    // This ratio is of the height to the width, and that of BoxSizes is the inverse.
    const detail::fixed::Interval log_ratio = detail::checked_log_ratios(name, options.ratio);
    const detail::Erasure erasure{.probability =
                                      detail::checked_number(name, "the probability", options.probability, 0, 1),
                                  .sizes = {.area = detail::checked_interval(name, "the area", options.area, 0, 1),
                                            .log_ratio = {-log_ratio.high, -log_ratio.low}}};
    return Step(new detail::EraseStep(name, erasure, options.value.values, detail::DrawKind::random_erase));
}

} // namespace tensorloader
