// Which box `cutout` or `random_erase` paints over. Plain data, for kernels too.
#pragma once

#include <tensorloader/core/fixed.hpp>
#include <tensorloader/transform/box.hpp>

#include <cstdint>

namespace tensorloader::detail {

struct Erasure {
    ImageSize image{};
    Index side = 0; ///< Of `cutout`'s square. If it is 0, the two members below apply.
    fixed::Fixed probability = 0;
    BoxSizes sizes{};
    std::uint32_t draw = 0;

    /// The box may be empty.
    TENSORLOADER_HOST_DEVICE Box box(Key sample) const {
        const Key key = derive(sample, draw);
        if (side > 0) {
            const Index top = below(derive(key, 0), image.height) - side / 2;
            const Index left = below(derive(key, 1), image.width) - side / 2;
            return Box{top, left, side, side}.within(image);
        }
        if (fixed::uniform(derive(key, box_attempts)) >= probability) return {};
        for (int attempt = 0; attempt < box_attempts; ++attempt) {
            const ImageSize size = sizes.draw(derive(key, attempt), image);
            if (size.height < image.height && size.width < image.width)
                return place_at_random(derive(key, attempt), size, image);
        }
        return {};
    }
};

} // namespace tensorloader::detail
