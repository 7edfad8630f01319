// What goes into onnx_mnist's net and what comes out: a digit from an image file, and a probability for each class.
#pragma once

#include <tensorloader/io/pnm.hpp>
#include <tensorloader/nn/model.hpp>
#include <tensorloader/tensorloader.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

/// Returns [height, width] amounts of ink, from 0 to 1. A colour counts as the mean of its channels.
inline nn::HostTensor read_digit(const std::string& path, bool is_light_on_black) {
    const tl::PnmImage image = tl::read_pnm(path);
    const int channels = image.shape.rank() == 3 ? 3 : 1;
    const auto white = static_cast<float>(channels * image.max_value);
    nn::HostTensor digit{.shape = {image.shape[0], image.shape[1]}};
    for (auto pixel = image.values.begin(); pixel != image.values.end(); pixel += channels) {
        const float light = std::accumulate(pixel, pixel + channels, 0.F) / white;
        digit.values.push_back(is_light_on_black ? light : 1 - light);
    }
    return digit;
}

inline void print_digit(const nn::HostTensor& digit) {
    constexpr std::string_view shades = " .:-=+*#%@";
    constexpr auto darkest = static_cast<float>(shades.size() - 1);
    const tl::Index width = digit.shape[1];
    for (tl::Index i = 0; i < digit.shape.elements(); ++i) {
        std::putchar(shades[std::lround(digit.values[i] * darkest)]);
        if ((i + 1) % width == 0) std::putchar('\n');
    }
}

/// Applies the softmax, unless the scores already are probabilities.
inline std::vector<float> to_probabilities(std::vector<float> scores) {
    if (scores.empty() || !std::isfinite(std::accumulate(scores.begin(), scores.end(), 0.)))
        throw tl::Error("the model's output is empty or not finite.");

    constexpr float rounding = 1e-4F;
    const float least = *std::min_element(scores.begin(), scores.end());
    const float most = *std::max_element(scores.begin(), scores.end());
    const bool add_up_to_one = std::fabs(std::accumulate(scores.begin(), scores.end(), 0.F) - 1) < rounding;
    if (least >= 0 && add_up_to_one) return scores;

    float sum = 0;
    for (float& score : scores) {
        score = std::exp(score - most);
        sum += score;
    }
    for (float& score : scores) score /= sum;
    return scores;
}

inline void print_probabilities(const std::vector<float>& probabilities) {
    constexpr int longest_bar = 20;
    for (std::size_t i = 0; i < probabilities.size(); ++i) {
        const std::string bar(std::lround(probabilities[i] * longest_bar), '*');
        std::printf("%zu: %.4f %s\n", i, probabilities[i], bar.c_str());
    }
}
