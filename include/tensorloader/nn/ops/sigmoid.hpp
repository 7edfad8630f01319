// Sigmoid: 1 / (1 + exp(-x)).
#pragma once

#include <tensorloader/nn/families/activation.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_sigmoid() { return define_activation("Sigmoid", Activation::sigmoid); }

} // namespace detail

inline std::string sigmoid(Graph& graph, const std::string& x) {
    return detail::add_node(graph, detail::define_sigmoid(), {x});
}

} // namespace tensorloader::nn
