// Identity: a copy.
#pragma once

#include <tensorloader/nn/families/reshaping.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_identity() {
    return define({"Identity", 1, 1, {}, same_shape, copy_forward, copy_backward});
}

} // namespace detail

inline std::string identity(Graph& graph, const std::string& x) {
    return detail::add_node(graph, detail::define_identity(), {x});
}

} // namespace tensorloader::nn
