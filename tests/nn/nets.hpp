// What the net's tests share. The CUDA tests include nn.cuh first, and name their own architectures.
#pragma once

#include "support/architectures.hpp"

#ifndef NET_ARCHITECTURES
#include <tensorloader/nn.hpp>
#define NET_ARCHITECTURES tl::Reference, tl::Cpu
#define FAST_NET_ARCHITECTURE tl::Cpu
#endif

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace nn = tl::nn;
using Floats = std::vector<float>;

/// From 0.5 to 1.5 in size, evenly spaced and in a seeded order, so no two are close and none is at a kink.
inline Floats spread_values(Index count, std::uint64_t seed, bool positive = false) {
    tl::Rng rng(seed);
    Floats values(count);
    for (Index i = 0; i < count; ++i) {
        values[i] = (0.5F + float(i) / float(count)) * (positive || rng.below(2) == 0 ? 1 : -1);
        std::swap(values[i], values[rng.below(i + 1)]);
    }
    return values;
}

/// The largest difference, as a share of the largest expected value or of `floor`.
inline double distance(const Floats& found, const Floats& expected, double floor = 1e-6) {
    REQUIRE(found.size() == expected.size());
    double difference = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
        floor = std::max<double>(floor, std::fabs(expected[i]));
        difference = std::isnan(found[i] - expected[i])
                         ? INFINITY
                         : std::max<double>(difference, std::fabs(found[i] - expected[i]));
    }
    return difference / floor;
}

/// Images of [1, 8, 8] with a bright patch in the quarter that is their "label".
inline tl::AnyDataset patches(Index size) {
    return tl::generate(size, {{"image", DType::f32, {1, 8, 8}}, {"label", DType::i32, {}}}, [](Index i, tl::Row row) {
        tl::Rng rng(i);
        for (float& pixel : row.get<float>(0)) pixel = float(rng.uniform()) / 2;
        row.get<float>(0)[(i % 4 / 2 * 4 + 1 + rng.below(2)) * 8 + i % 2 * 4 + 1 + rng.below(2)] += 2;
        row.get<int>(1)[0] = int(i % 4);
    });
}

inline nn::Graph small_cnn(Index filters = 4) {
    nn::Graph graph(1);
    const std::string x = nn::conv(graph, graph.input("image", {1, 8, 8}), filters, 3, {{"auto_pad", "SAME_UPPER"}});
    const std::string y = nn::conv(graph, nn::relu(graph, nn::max_pool(graph, x, 2)), filters, 2);
    graph.output(nn::dense(graph, nn::dropout(graph, nn::flatten(graph, y), 0.1), 4));
    return graph;
}

/// Every parameter's values, end to end.
inline Floats weights_of(const nn::Graph& graph) {
    Floats all;
    for (const std::string& name : graph.parameters())
        all.insert(all.end(), graph.values(name).begin(), graph.values(name).end());
    return all;
}
