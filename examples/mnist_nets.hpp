// The two nets that the mnist example trains.
#pragma once

#include <tensorloader/nn/operators.hpp>

/// Images of [N, H, W], through 256 hidden units.
inline tensorloader::nn::Graph make_mlp(const tensorloader::Shape& image, tensorloader::Index classes,
                                        std::uint64_t seed) {
    namespace nn = tensorloader::nn;
    nn::Graph graph(seed);
    const std::string pixels = nn::flatten(graph, graph.input("image", image));
    const std::string hidden = nn::relu(graph, nn::dense(graph, pixels, 256));
    graph.output(nn::dense(graph, hidden, classes));
    return graph;
}

/// Images of [N, 1, H, W], through 16 and then 32 filters of 5 x 5. Pooling before the ReLU gives the same values as
/// after it, for a quarter of the work.
inline tensorloader::nn::Graph make_cnn(const tensorloader::Shape& image, tensorloader::Index classes,
                                        std::uint64_t seed) {
    namespace nn = tensorloader::nn;
    nn::Graph graph(seed);
    std::string x = graph.input("image", image);
    for (const int filters : {16, 32}) x = nn::relu(graph, nn::max_pool(graph, nn::conv(graph, x, filters, 5), 2));
    graph.output(nn::dense(graph, nn::dropout(graph, nn::flatten(graph, x), 0.2), classes));
    return graph;
}
