// MaxPool: the largest value of each window.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

/// Windows of `size` x `size`, as far apart unless `attributes` has strides.
inline std::string max_pool(Graph& graph, const std::string& x, Index size, const Attributes& attributes = {}) {
    return detail::add_pooling(graph, "MaxPool", x, size, attributes);
}

} // namespace tensorloader::nn
