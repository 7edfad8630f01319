// Softmax: exp(x) over its sum along one axis.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

inline std::string softmax(Graph& graph, const std::string& x, Index axis = -1) {
    return detail::add_node(graph, "Softmax", {x}, {{"axis", axis}});
}

} // namespace tensorloader::nn
