// Tanh: the hyperbolic tangent.
#pragma once

#include <tensorloader/nn/families/activation.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_tanh() { return define_activation("Tanh", Activation::tanh); }

} // namespace detail

inline std::string tanh(Graph& graph, const std::string& x) {
    return detail::add_node(graph, detail::define_tanh(), {x});
}

} // namespace tensorloader::nn
