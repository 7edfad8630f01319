// One image after each of the vision steps, for `inspect --steps`.
#pragma once

#include <tensorloader/tensorloader.hpp>

#include <vector>

namespace tl = tensorloader;

/// Returns a sample for each step, made from the first of `data`. `field` is the image, with its layout.
inline tl::AnyDataset after_each_step(const tl::AnyDataset& data, const tl::Field& field) {
    constexpr tl::Index side = 128;
    const tl::AnyDataset first = tl::subset(tl::select(data, {field.name}), {0});
    const tl::AnyDataset square =
        tl::pack(tl::transformed(first, tl::on(field.name, tl::reshape(field.shape, field.layout), tl::channels_last(),
                                               tl::resize_shorter(side), tl::center_crop(side, side))));
    const std::vector<tl::Step> steps{
        tl::random_resized_crop(side, side, {.max_area = 0.4}),
        tl::random_crop(side, side, side / 2, tl::Reflect{}),
        tl::random_crop(side, side, side / 2, tl::Fill{255}),
        tl::horizontal_flip(),
        tl::vertical_flip(),
        tl::swap_sides(),
        tl::affine({.degrees = 20, .scale = 0.8, .shear_x = 10, .interpolation = tl::Interpolation::bilinear}),
        tl::adjust_brightness(1.4),
        tl::adjust_contrast(0.4),
        tl::adjust_saturation(2),
        tl::adjust_hue(0.3),
        tl::adjust_sharpness(8),
        tl::color_jitter({.brightness = 0.4, .contrast = 0.4, .saturation = 0.4, .hue = 0.1}),
        tl::gaussian_blur(13, 2),
        tl::grayscale(),
        tl::posterize(2),
        tl::solarize(128),
        tl::autocontrast(),
        tl::equalize(),
        tl::cutout(side / 3),
        tl::random_erase({.probability = 1, .value = 128}),
        tl::trivial_augment(),
        tl::rand_augment(3, 15),
        tl::maybe(1, tl::resize(side / 6, side / 6), tl::resize(side, side, tl::Interpolation::nearest))};
    std::vector<tl::AnyDataset> samples{square};
    for (const tl::Step& step : steps) samples.push_back(tl::transformed(square, tl::on(field.name, step)));
    return tl::concat(samples);
}
