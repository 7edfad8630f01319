// Sigmoid: 1 / (1 + exp(-x)).
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

inline std::string sigmoid(Graph& graph, const std::string& x) { return detail::add_node(graph, "Sigmoid", {x}); }

} // namespace tensorloader::nn
