// The cifar workload: images of 32 x 32 x 3 bytes are cropped with padding, flipped and normalised into planes of
// floats. As in torchvision, the padding is zero before the normalisation.
#pragma once

#include "comparison.hpp"
#include "epoch_order.hpp"
#include "tuning.hpp"

#include <tensorloader/tensorloader.hpp>

#include <immintrin.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace yardstick::cifar {

constexpr std::size_t samples = 50000;
constexpr std::size_t batch_size = 256;
constexpr int side = 32;
constexpr int channels = 3;
constexpr int row_bytes = side * channels;
constexpr std::size_t image_bytes = side * row_bytes;
constexpr int padding = 4;
/// A crop has this many possible offsets along each axis, from -padding to padding.
constexpr int offsets = 2 * padding + 1;
constexpr float means[channels] = {.4914f, .4822f, .4465f};
constexpr float deviations[channels] = {.247f, .2435f, .2616f};
/// How many images before its use an image is prefetched.
constexpr std::size_t prefetch_images = 2;

constexpr int registers_in_a_row = side / lanes;
/// A byte shuffle works within each half of a register, so each half is loaded from its own run of this many pixels.
constexpr int run_pixels = lanes / 2;
constexpr int run_bytes = run_pixels * channels;

/// Where an image's crop starts, and whether it is flipped (1) or not (0).
struct Augmentation {
    int right;
    int down;
    int flip;
};

/// Each offset comes from 16 bits of a hash, and the flip from one more. The function is static, so that the
/// compiler knows which registers survive a call.
__attribute__((noinline)) static Augmentation draw_augmentation(std::uint64_t epoch, std::uint32_t index) {
    const std::uint64_t bits = mix(epoch << 32 | index);
    return {.right = static_cast<int>((bits & 0xffff) * offsets >> 16) - padding,
            .down = static_cast<int>((bits >> 16 & 0xffff) * offsets >> 16) - padding,
            .flip = static_cast<int>(bits >> 32 & 1)};
}

/// The controls of the byte shuffles, by flip, horizontal offset, channel and register. One shuffle picks a channel out
/// of eight pixels, widens it to 32 bits, reverses it for a flip, and writes zeros for the padding.
alignas(register_bytes) inline std::uint8_t shuffles[2][offsets][channels][registers_in_a_row][register_bytes];

inline void fill_shuffles() {
    constexpr int writes_zero = 0x80;
    std::memset(shuffles, writes_zero, sizeof shuffles);
    for (int flip = 0; flip < 2; ++flip)
        for (int offset = 0; offset < offsets; ++offset)
            for (int channel = 0; channel < channels; ++channel)
                for (int column = 0; column < side; ++column) {
                    const int source_column = (flip ? side - 1 - column : column) + offset - padding;
                    if (source_column < 0 || source_column >= side) continue;
                    const int pixel_in_run = flip ? run_pixels - 1 - column % run_pixels : column % run_pixels;
                    std::uint8_t* control = shuffles[flip][offset][channel][column / lanes];
                    control[column % lanes * sizeof(float)] = pixel_in_run * channels + channel;
                }
}

/// Writes one plane at a time, so that the stores are a single sequential stream. For each row of a plane it prefetches
/// 32 bytes of the image that is `ahead` places later, which covers that image over the three planes.
YARDSTICK_LOOP inline void make_batch(const std::uint8_t* pixels, const std::uint8_t* classes,
                                      const std::uint32_t* indices, std::size_t rows, float* out, std::int64_t* labels,
                                      std::uint64_t epoch, std::size_t ahead) {
    for (std::size_t i = 0; i < rows; ++i) {
        const Augmentation drawn = draw_augmentation(epoch, indices[i]);
        // A flipped row is read from its last run backwards.
        const std::uint8_t* first_run = pixels + indices[i] * image_bytes + drawn.down * row_bytes +
                                        drawn.right * channels + (drawn.flip ? row_bytes - run_bytes : 0);
        const std::uint8_t* later_image = pixels + indices[std::min(i + ahead, rows - 1)] * image_bytes;
        const std::ptrdiff_t run_stride = drawn.flip ? -run_bytes : run_bytes;

        for (int channel = 0; channel < channels; ++channel) {
            const __m256 scale = _mm256_set1_ps(1 / (255 * deviations[channel]));
            const __m256 bias = _mm256_set1_ps(-means[channel] / deviations[channel]);
            const auto* table = reinterpret_cast<const __m256i*>(shuffles[drawn.flip][drawn.right + padding][channel]);
            const __m256i controls[registers_in_a_row] = {table[0], table[1], table[2], table[3]};

            for (int y = 0; y < side; ++y) {
                __builtin_prefetch(later_image);
                const std::uint8_t* row = first_run + y * row_bytes;
                const bool is_padding = static_cast<unsigned>(y + drawn.down) >= side;
                if (is_padding) {
                    for (int k = 0; k < registers_in_a_row; ++k) _mm256_store_ps(out + k * lanes, bias);
                } else {
#pragma GCC unroll 4
                    for (int k = 0; k < registers_in_a_row; ++k) {
                        const auto* low_run = reinterpret_cast<const __m128i*>(row + 2 * k * run_stride);
                        const auto* high_run = reinterpret_cast<const __m128i*>(row + (2 * k + 1) * run_stride);
                        const __m256i values = _mm256_shuffle_epi8(_mm256_loadu2_m128i(high_run, low_run), controls[k]);
                        _mm256_store_ps(out + k * lanes, _mm256_fmadd_ps(_mm256_cvtepi32_ps(values), scale, bias));
                    }
                }
                out += side;
                later_image += side;
            }
        }
        labels[i] = classes[indices[i]];
    }
}

/// Returns the loader's speed as a fraction of make_batch's.
inline double compare(const std::uint8_t* pixels, const std::uint8_t* classes, const Outputs& outputs, int threads) {
    fill_shuffles();
    const auto data =
        tl::zip(field_over(pixels, {samples, side, side, channels}, "x"), field_over(classes, {samples}, "y"));
    const tl::Transform augment =
        tl::on("x", tl::random_crop(side, side, padding), tl::random_flip(), tl::scale(1 / 255.f),
               tl::normalize({means[0], means[1], means[2]}, {deviations[0], deviations[1], deviations[2]}),
               tl::channels_first());
    const tl::LoaderOptions options{.batch_size = batch_size,
                                    .transforms = {augment, tl::on("y", tl::cast(tl::DType::i64))}};

    return relative_speed(data, options, threads, [&](BatchRange range) {
        const EpochOrder order(samples, range.epoch);
        std::uint32_t indices[batch_size];
        for (std::size_t batch = range.first; batch < range.end; ++batch) {
            order.fill(batch * batch_size, batch_size, indices);
            make_batch(pixels, classes, indices, batch_size, outputs.samples[range.thread],
                       outputs.labels[range.thread], range.epoch, prefetch_images);
        }
    });
}

} // namespace yardstick::cifar
