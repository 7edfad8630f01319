// Identity: a copy.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

inline std::string identity(Graph& graph, const std::string& x) { return detail::add_node(graph, "Identity", {x}); }

} // namespace tensorloader::nn
