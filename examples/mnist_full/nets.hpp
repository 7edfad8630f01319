// The two nets that --model chooses between.
#pragma once

#include <tensorloader/nn/operators.hpp>
#include <tensorloader/tensorloader.hpp>

#include <cstdint>
#include <initializer_list>
#include <string>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

/// Takes images of [N, H, W] through one hidden layer.
inline nn::Graph make_mlp(const tl::Shape& image, tl::Index classes, std::uint64_t seed) {
    constexpr tl::Index hidden_units = 256;
    nn::Graph graph(seed);
    const std::string pixels = nn::flatten(graph, graph.input("image", image));
    const std::string hidden = nn::relu(graph, nn::dense(graph, pixels, hidden_units));
    graph.output(nn::dense(graph, hidden, classes));
    return graph;
}

/// Takes images of [N, 1, H, W] through 16 and then 32 filters.
inline nn::Graph make_cnn(const tl::Shape& image, tl::Index classes, std::uint64_t seed) {
    constexpr int filter_side = 5;
    constexpr int pool_side = 2;
    constexpr double dropout_ratio = 0.2;
    nn::Graph graph(seed);
    std::string maps = graph.input("image", image);
    for (const int filters : {16, 32}) {
        maps = nn::conv(graph, maps, filters, filter_side);
        // Pooling before the ReLU gives the same values as pooling after it, and leaves the ReLU a quarter of the work.
        maps = nn::max_pool(graph, maps, pool_side);
        maps = nn::relu(graph, maps);
    }
    const std::string features = nn::dropout(graph, nn::flatten(graph, maps), dropout_ratio);
    graph.output(nn::dense(graph, features, classes));
    return graph;
}
