// AveragePool: the mean value of each window.
#pragma once

#include <tensorloader/nn/families/pooling.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_average_pool() { return define_pooling("AveragePool", false, "count_include_pad"); }

} // namespace detail

/// Windows of `size` x `size`, as far apart unless `attributes` has strides.
inline std::string average_pool(Graph& graph, const std::string& x, Index size, const Attributes& attributes = {}) {
    return detail::add_node(graph, detail::define_average_pool(), {x}, detail::square_pooling(size, attributes));
}

} // namespace tensorloader::nn
