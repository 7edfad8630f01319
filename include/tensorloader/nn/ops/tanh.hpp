// Tanh: the hyperbolic tangent.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

inline std::string tanh(Graph& graph, const std::string& x) { return detail::add_node(graph, "Tanh", {x}); }

} // namespace tensorloader::nn
