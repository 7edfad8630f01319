// BatchNormalization with stored statistics: (x - mean) / sqrt(variance + epsilon) * scale + bias.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

/// `mean` and `variance` are constants, which training does not update.
inline std::string batch_normalization(Graph& graph, const std::string& x, const std::string& scale,
                                       const std::string& bias, const std::string& mean, const std::string& variance,
                                       double epsilon = 1e-5) {
    return detail::add_node(graph, "BatchNormalization", {x, scale, bias, mean, variance}, {{"epsilon", epsilon}});
}

} // namespace tensorloader::nn
