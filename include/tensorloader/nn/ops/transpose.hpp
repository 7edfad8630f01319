// Transpose: the axes in another order, by default reversed.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>
#include <vector>

namespace tensorloader::nn {

/// Axis k of the result is axis `order[k]` of `x`.
inline std::string transpose(Graph& graph, const std::string& x, const std::vector<Index>& order) {
    return detail::add_node(graph, "Transpose", {x}, {{"perm", order}});
}

} // namespace tensorloader::nn
