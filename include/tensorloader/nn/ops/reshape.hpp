// Reshape. Its target is the attribute "shape", which ONNX files hold as a second input.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>
#include <vector>

namespace tensorloader::nn {

/// `shape` includes the rows. 0 keeps an extent, and one -1 stands for what is left: {0, 1, 28, 28}.
inline std::string reshape(Graph& graph, const std::string& x, const std::vector<Index>& shape) {
    return detail::add_node(graph, "Reshape", {x}, {{"shape", shape}});
}

} // namespace tensorloader::nn
