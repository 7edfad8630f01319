// Which part of an upright image a sample shows.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/io/image/options.hpp>
#include <tensorloader/io/image/pixels.hpp>

#include <algorithm>
#include <cmath>
#include <variant>

namespace tensorloader::detail::image {

struct View {
    Stretch rows;
    Stretch columns;
};

/// Rounds as torchvision's Resize and CenterCrop do, so that models trained with those see the same pixels.
inline View center_view(Index height, Index width, const ImageOptions& options, Index resize) {
    Index new_height = resize * height / std::min(height, width);
    Index new_width = resize * width / std::min(height, width);
    if (new_height < options.height || new_width < options.width) {
        new_height = std::max(options.height, options.width * height / width);
        new_width = std::max(options.width, options.height * width / height);
    }
    const auto middle = [](Index extent, Index resized, Index kept) -> Stretch {
        const Index spare = resized - kept;
        const Index offset = spare / 2 + (spare % 4 == 3 ? 1 : 0); // A half rounds to the even side, as in Python.
        const auto to_source = [&](Index at) {
            return static_cast<Index>(static_cast<__uint128_t>(at) * extent * Stretch::one / resized);
        };
        return {.first = to_source(offset), .size = to_source(kept), .readable = {0, extent}};
    };
    return {middle(height, new_height, options.height), middle(width, new_width, options.width)};
}

/// Draws rectangles until one fits. If none does, it takes the middle at the nearest ratio that is allowed.
inline View random_view(Index height, Index width, const RandomResizedCrop& crop, Rng rng) {
    constexpr int max_attempts = 10;
    const auto rounded = [](double value) -> Index { return std::llround(value); };
    const double rows = static_cast<double>(height);
    const double columns = static_cast<double>(width);
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
        const double area = rows * columns * std::fma(rng.uniform(), crop.max_area - crop.min_area, crop.min_area);
        const double ratio = crop.min_ratio * std::pow(crop.max_ratio / crop.min_ratio, rng.uniform());
        const Index crop_height = rounded(std::sqrt(area / ratio));
        const Index crop_width = rounded(std::sqrt(area * ratio));
        if (crop_height < 1 || crop_width < 1 || crop_height > height || crop_width > width) continue;
        const Index top = rng.below(height - crop_height + 1);
        const Index left = rng.below(width - crop_width + 1);
        return {Stretch::of({top, crop_height}), Stretch::of({left, crop_width})};
    }
    const Index crop_height = std::clamp<Index>(rounded(columns / crop.min_ratio), 1, height);
    const Index crop_width = std::clamp<Index>(rounded(rows * crop.max_ratio), 1, width);
    return {Stretch::of({(height - crop_height) / 2, crop_height}),
            Stretch::of({(width - crop_width) / 2, crop_width})};
}

inline View choose_view(Index height, Index width, const ImageOptions& options, Rng rng) {
    if (const auto* crop = std::get_if<RandomResizedCrop>(&options.crop)) return random_view(height, width, *crop, rng);
    return center_view(height, width, options, std::get<CenterCrop>(options.crop).resize);
}

} // namespace tensorloader::detail::image
