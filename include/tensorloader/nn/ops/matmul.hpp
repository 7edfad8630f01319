// MatMul: NumPy's matmul. The last two axes are matrices, the others broadcast, and a vector is a row or a column.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

inline std::string matmul(Graph& graph, const std::string& a, const std::string& b) {
    return detail::add_node(graph, "MatMul", {a, b});
}

} // namespace tensorloader::nn
