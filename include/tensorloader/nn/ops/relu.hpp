// Relu: max(x, 0).
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

inline std::string relu(Graph& graph, const std::string& x) { return detail::add_node(graph, "Relu", {x}); }

} // namespace tensorloader::nn
