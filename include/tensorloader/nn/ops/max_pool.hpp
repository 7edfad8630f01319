// MaxPool: the largest value of each window.
#pragma once

#include <tensorloader/nn/families/pooling.hpp>

namespace tensorloader::nn {
namespace detail {

/// storage_order is only about the second output, which is not made.
inline SharedDefinition define_max_pool() { return define_pooling("MaxPool", true, "storage_order"); }

} // namespace detail

/// Windows of `size` x `size`, as far apart unless `attributes` has strides.
inline std::string max_pool(Graph& graph, const std::string& x, Index size, const Attributes& attributes = {}) {
    return detail::add_node(graph, detail::define_max_pool(), {x}, detail::square_pooling(size, attributes));
}

} // namespace tensorloader::nn
