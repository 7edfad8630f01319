// GlobalAveragePool: the mean of each channel.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

/// [N, C, H, W] to [N, C, 1, 1].
inline std::string global_average_pool(Graph& graph, const std::string& x) {
    return detail::add_node(graph, "GlobalAveragePool", {x});
}

} // namespace tensorloader::nn
