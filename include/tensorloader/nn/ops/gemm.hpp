// Gemm: alpha * a * b + beta * c, and the dense layer that is made of it.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <string>

namespace tensorloader::nn {

/// `x` is [N, K], `weight` is [K, M] and `bias` is [M].
inline std::string gemm(Graph& graph, const std::string& x, const std::string& weight, const std::string& bias) {
    return detail::add_node(graph, "Gemm", {x, weight, bias});
}

/// A gemm with new parameters: weights uniform within sqrt(6 / (K + units)) of zero, and a bias of zeros.
inline std::string dense(Graph& graph, const std::string& x, Index units) {
    const SymbolicShape shape = graph.shape(x);
    if (shape.size() != 2 || !shape[1].is_number())
        detail::fail(
            {"dense on \"", x, "\": the shape is ", to_string(shape), ", not [N, a number]. Flatten it first."});
    if (units < 1 || units > detail::max_elements)
        detail::fail({"dense on \"", x, "\": ", units, " units are not from 1 to 2^31 - 1."});
    const Index inputs = shape[1].number();
    const detail::NewLayer layer{
        .name = "dense", .type = "Gemm", .weight_shape = {inputs, units}, .fans = inputs + units, .units = units};
    return detail::add_layer(graph, layer, x);
}

} // namespace tensorloader::nn
