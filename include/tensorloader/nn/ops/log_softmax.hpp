// LogSoftmax: the logarithm of Softmax, without its underflow.
#pragma once

#include <tensorloader/nn/families/normalising.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_log_softmax() { return define_softmax("LogSoftmax", true); }

} // namespace detail

inline std::string log_softmax(Graph& graph, const std::string& x, Index axis = -1) {
    return detail::add_node(graph, detail::define_log_softmax(), {x}, {{"axis", axis}});
}

} // namespace tensorloader::nn
