// LogSoftmax: the logarithm of Softmax, without its underflow.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

inline std::string log_softmax(Graph& graph, const std::string& x, Index axis = -1) {
    return detail::add_node(graph, "LogSoftmax", {x}, {{"axis", axis}});
}

} // namespace tensorloader::nn
