// Relu: max(x, 0).
#pragma once

#include <tensorloader/nn/families/activation.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_relu() { return define_activation("Relu", Activation::relu); }

} // namespace detail

inline std::string relu(Graph& graph, const std::string& x) {
    return detail::add_node(graph, detail::define_relu(), {x});
}

} // namespace tensorloader::nn
