// Softmax: exp(x) over its sum along one axis.
#pragma once

#include <tensorloader/nn/families/normalising.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_softmax() { return define_softmax("Softmax", false); }

} // namespace detail

inline std::string softmax(Graph& graph, const std::string& x, Index axis = -1) {
    return detail::add_node(graph, detail::define_softmax(), {x}, {{"axis", axis}});
}

} // namespace tensorloader::nn
