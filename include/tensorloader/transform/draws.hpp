// How each random step gets draws of its own.
#pragma once

#include <tensorloader/core/random.hpp>

#include <cstdint>

namespace tensorloader::detail {

/// The kinds of step that key random draws. Users' seeds depend on these values, so new ones go before `count`.
enum class DrawKind : std::uint32_t {
    none,
    random_crop,
    random_flip,
    random_resized_crop,
    affine,
    brightness,
    contrast,
    saturation,
    hue,
    sharpness,
    color_jitter,
    gaussian_blur,
    posterize,
    solarize,
    cutout,
    random_erase,
    choice,
    choice_of_geometry, ///< These count apart, because `follow` leaves the other choices out.
    trivial_augment,
    rand_augment,
    count
};

/// Numbers the random steps of one field. `derive(sample, number)` keys a step's draws for one sample.
class DrawCounter {
public:
    /// The number is made of the kind, and of how many steps of that kind came before, so no other step can shift it.
    std::uint32_t next(DrawKind kind) {
        constexpr int kind_shift = 16;
        constexpr std::uint32_t salted_bit = std::uint32_t{1} << 31;
        const auto index = static_cast<std::uint32_t>(kind);
        const std::uint32_t number = (index << kind_shift) + steps_of_kind_[index];
        ++steps_of_kind_[index];
        if (kind != DrawKind::none) has_drawn = true;
        return salt == 0 ? number : static_cast<std::uint32_t>(derive(salt, number)) | salted_bit;
    }

    Key salt = 0; ///< It is 0 for all stored fields, which therefore draw alike. Each copy has its own.
    bool has_drawn = false;

private:
    std::uint32_t steps_of_kind_[static_cast<int>(DrawKind::count)] = {};
};

} // namespace tensorloader::detail
