// Random images, and random lists of the vision steps for them.
#pragma once

#include "support/loading.hpp"

/// The u8 field "image", of noise, and the field "label", which is the index modulo 5.
inline tl::AnyDataset noisy_images(tl::Rng& rng, Index count, Index height, Index width, Index channels,
                                   const std::string& layout) {
    std::vector<std::uint8_t> pixels(count * height * width * channels);
    for (std::uint8_t& value : pixels) value = static_cast<std::uint8_t>(rng());
    List labels(count);
    for (Index i = 0; i < count; ++i) labels[i] = i % 5;
    tl::Shape shape{count, height, width, channels};
    if (layout == "CHW") shape = {count, channels, height, width};
    if (layout == "HW") shape = {count, height, width};
    return tl::zip(tl::array(std::move(pixels), shape, "image", layout),
                   tl::array(std::move(labels), {count}, "label"));
}

/// The golden digests depend on every draw here, and on their order.
class RandomRecipe {
public:
    /// With `has_only_kernels`, Cuda has a kernel for every step.
    RandomRecipe(std::uint64_t seed, bool has_only_kernels) : rng_(seed), has_only_kernels_(has_only_kernels) {
        const char* layouts[] = {"HWC", "HWC", "CHW", "HW"};
        const std::string layout = layouts[rng_.below(4)];
        channels_ = layout == "HW" || rng_.below(4) == 0 ? 1 : 3;
        height_ = side();
        width_ = side();
        data = noisy_images(rng_, 7, height_, width_, channels_, layout);

        std::vector<tl::Step> steps;
        for (Index left = rng_.below(4); left > 0; --left)
            steps.push_back(rng_.below(2) == 0 ? sizing() : keeping_size());
        if (rng_.below(3) != 0) steps.push_back(tl::normalize(120, 50));
        for (Index left = rng_.below(3); left > 0; --left) steps.push_back(for_any_type());
        const DType types[] = {DType::u8, DType::f16, DType::bf16, DType::f32, DType::f64, DType::i16, DType::i64};
        if (rng_.below(2) == 0) steps.push_back(tl::cast(types[rng_.below(7)]));
        options.transforms = {{"image", steps}, tl::on("label", tl::one_hot(5), tl::smooth_labels(0.125))};
        if (rng_.below(2) == 0) options.mixing.mixup = 0.4;
        if (rng_.below(2) == 0) options.mixing.cutmix = 1;
        options.sampler = tl::Shuffle{};
        options.seed = seed;
    }

    tl::AnyDataset data = counting(0);
    tl::LoaderOptions options;

private:
    /// Lines of 16 bytes or more take the vector loops, and those of over 64 elements the ones for wide images.
    Index side() { return 3 + rng_.below(rng_.below(6) == 0 ? 70 : 18); }

    tl::Step sizing() {
        const auto interpolation = static_cast<tl::Interpolation>(rng_.below(3));
        const Index kind = rng_.below(has_only_kernels_ ? 3 : 4);
        if (kind == 0) return padded_crop();
        if (kind == 3) {
            std::swap(height_, width_);
            return tl::swap_sides();
        }
        height_ = side();
        width_ = side();
        return kind == 1 ? tl::resize(height_, width_, interpolation)
                         : tl::random_resized_crop(height_, width_, {}, interpolation);
    }

    tl::Step padded_crop() {
        const Index padding = rng_.below(std::min(height_, width_));
        height_ = 3 + rng_.below(height_ + 2 * padding - 2);
        width_ = 3 + rng_.below(width_ + 2 * padding - 2);
        if (rng_.below(3) != 0) return tl::random_crop(height_, width_, padding, tl::Reflect{});
        return tl::random_crop(height_, width_, padding, tl::Fill{pixel()});
    }

    std::vector<double> pixel() {
        return channels_ == 3 && rng_.below(2) == 0 ? std::vector{1., 20., 250.} : std::vector{77.};
    }

    tl::Step for_any_type() {
        switch (rng_.below(has_only_kernels_ ? 6 : 8)) {
        case 0: return tl::cutout(1 + rng_.below(12));
        case 1: return tl::random_erase({.probability = 0.8, .value = pixel()});
        case 2: return padded_crop();
        case 3: return tl::random_flip();
        case 4: return tl::channels_first();
        case 5: return tl::channels_last();
        case 6: return tl::maybe(0.5, tl::vertical_flip(), tl::cutout(3));
        default: return tl::one_of(tl::horizontal_flip(), tl::random_crop(height_, width_, 2, tl::Reflect{}));
        }
    }

    tl::Step keeping_size() {
        if (has_only_kernels_) return for_any_type();
        switch (rng_.below(16)) {
        case 0: return tl::adjust_brightness({0, 3});
        case 1: return tl::adjust_contrast({0, 3});
        case 2: return tl::adjust_saturation({0, 5});
        case 3: return tl::adjust_hue({-0.5, 0.5});
        case 4: return tl::adjust_sharpness({0, 5});
        case 5: return tl::color_jitter({0.4, 0.4, 0.4, 0.1});
        case 6: return tl::gaussian_blur(5, {0.1, 2});
        case 7: return tl::maybe(0.5, tl::grayscale());
        case 8: return tl::one_of(tl::posterize({1, 7}), tl::solarize({0, 255}));
        case 9: return tl::maybe(0.7, tl::adjust_brightness(0.5), tl::autocontrast());
        case 10: return tl::equalize();
        case 11: return tl::trivial_augment();
        case 12: return tl::rand_augment();
        case 13:
            return tl::affine(
                {.degrees = {-180, 180}, .shift_x = {-3, 3}, .scale = {0.5, 2}, .shear_y = {-20, 20}, .fill = pixel()});
        case 14:
            return tl::affine({.degrees = {-30, 30},
                               .shift_y = {-3, 3},
                               .shear_x = {-20, 20},
                               .interpolation = tl::Interpolation::bilinear});
        default: return for_any_type();
        }
    }

    tl::Rng rng_;
    bool has_only_kernels_;
    Index height_;
    Index width_;
    Index channels_;
};

/// The bytes of each field of each sample of an epoch, in the order of their positions, from every rank.
template <class Arch>
std::vector<std::vector<std::uint8_t>> rows_of_epoch(const tl::AnyDataset& data, tl::LoaderOptions options,
                                                     int world = 1) {
    std::vector<DataLoader<tl::AnyDataset, Arch>> ranks;
    for (int rank = 0; rank < world; ++rank) {
        options.shard = {rank, world};
        ranks.emplace_back(data, options);
    }
    std::vector<std::vector<std::uint8_t>> rows;
    for (Index left = ranks[0].size(); left > 0; --left) {
        for (auto& loader : ranks) {
            const tl::Batch<Arch> batch = loader.next();
            const std::vector<std::uint8_t> all = bytes(batch);
            for (Index row = 0; row < batch.size(); ++row) {
                std::vector<std::uint8_t> sample;
                auto field_start = all.begin();
                for (const tl::Field& field : batch.schema()) {
                    const Index size = tl::detail::bytes_of(field);
                    sample.insert(sample.end(), field_start + row * size, field_start + (row + 1) * size);
                    field_start += batch.size() * size;
                }
                if (row < batch.valid())
                    rows.push_back(sample);
                else
                    CHECK(sample == std::vector<std::uint8_t>(sample.size()));
            }
        }
    }
    return rows;
}
