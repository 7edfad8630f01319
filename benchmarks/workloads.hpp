// The three workloads: their data, their loader options, and the loop that one would write first for each.
#pragma once

#include <tensorloader/tensorloader.hpp>

#include <cstdint>
#include <functional>
#include <random>
#include <span>
#include <utility>
#include <vector>

namespace tl = tensorloader;

struct Workload {
    tl::AnyDataset data;
    tl::LoaderOptions options;
    /// Writes one batch's field "x" and its labels.
    std::function<void(std::span<const tl::Index> indices, float* x, std::int64_t* y)> naive;

    /// Of one sample of "x".
    tl::Index elements() const { return data.schema()[0].shape.elements(); }
};

template <class T> std::span<const T> noise(std::vector<T>& values, tl::Index count) {
    tl::Rng rng(count);
    values.resize(count);
    for (T& value : values) value = static_cast<T>(rng() & 255);
    return values;
}

/// Returns the shape of an array of `size` samples.
inline tl::Shape with_first_axis(tl::Index size, const tl::Shape& sample) {
    std::vector<tl::Index> extents(sample.begin(), sample.end());
    extents.insert(extents.begin(), size);
    return tl::Shape(extents);
}

inline tl::LoaderOptions shuffled(tl::Index batch_size, std::vector<tl::Transform> transforms) {
    return {.batch_size = batch_size,
            .sampler = tl::Shuffle{},
            .transforms = std::move(transforms),
            .tail = tl::Tail::drop};
}

inline const Workload& mnist() {
    static std::vector<std::uint8_t> x;
    static std::vector<std::uint8_t> y;
    static const Workload workload{
        tl::zip(tl::array(noise(x, 60000 * 784), {60000, 784}, "x"), tl::array(noise(y, 60000), {60000}, "y")),
        shuffled(256, {tl::on("x", tl::scale(1 / 255.f)), tl::on("y", tl::cast(tl::DType::i64))}),
        [](std::span<const tl::Index> indices, float* images, std::int64_t* labels) {
            for (const tl::Index index : indices) {
                for (int i = 0; i < 784; ++i) *images++ = x[index * 784 + i] / 255.f;
                *labels++ = y[index];
            }
        }};
    return workload;
}

inline const Workload& tabular() {
    constexpr tl::Index size = 4000000;
    static std::vector<float> x;
    static std::vector<float> y;
    static const Workload workload{
        tl::zip(tl::array(noise(x, size * 28), {size, 28}, "x"), tl::array(noise(y, size), {size}, "y")),
        shuffled(1024, {}), [](std::span<const tl::Index> indices, float* rows, std::int64_t* labels) {
            for (const tl::Index index : indices) {
                for (int i = 0; i < 28; ++i) *rows++ = x[index * 28 + i];
                *labels++ = static_cast<std::int64_t>(y[index]);
            }
        }};
    return workload;
}

inline const Workload& cifar() {
    static const std::vector<float> means{.4914f, .4822f, .4465f};
    static const std::vector<float> deviations{.247f, .2435f, .2616f};
    static std::vector<std::uint8_t> x;
    static std::vector<std::uint8_t> y;
    static const Workload workload{
        tl::zip(tl::array(noise(x, 50000 * 3072), {50000, 32, 32, 3}, "x"), tl::array(noise(y, 50000), {50000}, "y")),
        shuffled(256, {tl::on("x", tl::random_crop(32, 32, 4), tl::random_flip(), tl::scale(1 / 255.f),
                              tl::normalize(means, deviations), tl::channels_first()),
                       tl::on("y", tl::cast(tl::DType::i64))}),
        [rng = std::minstd_rand()](std::span<const tl::Index> indices, float* images, std::int64_t* labels) mutable {
            for (const tl::Index index : indices) {
                const int down = static_cast<int>(rng() % 9) - 4;
                const int right = static_cast<int>(rng() % 9) - 4;
                const bool flip = rng() % 2 == 0;
                for (int c = 0; c < 3; ++c)
                    for (int row = down; row < down + 32; ++row)
                        for (int i = 0; i < 32; ++i) {
                            const int column = (flip ? 31 - i : i) + right;
                            const bool inside = row >= 0 && row < 32 && column >= 0 && column < 32;
                            const float pixel = inside ? x[index * 3072 + (row * 32 + column) * 3 + c] : 0;
                            *images++ = (pixel / 255 - means[c]) / deviations[c];
                        }
                *labels++ = y[index];
            }
        }};
    return workload;
}
