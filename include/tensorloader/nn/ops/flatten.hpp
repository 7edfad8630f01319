// Flatten: a matrix of the axes before one, by the rest.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

/// [N, ...] to [N, the rest].
inline std::string flatten(Graph& graph, const std::string& x) { return detail::add_node(graph, "Flatten", {x}); }

} // namespace tensorloader::nn
