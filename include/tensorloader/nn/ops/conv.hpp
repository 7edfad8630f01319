// Conv, in two dimensions, and the layer that is made of it.
#pragma once

#include <tensorloader/nn/built_in.hpp>

#include <algorithm>
#include <string>

namespace tensorloader::nn {

/// A Conv on [N, C, H, W] with new parameters: `filters` Glorot-uniform kernels of `size` x `size`, and a bias of
/// zeros.
inline std::string conv(Graph& graph, const std::string& x, Index filters, Index size,
                        const Attributes& attributes = {}) {
    constexpr Index max_kernel_size = 32768;
    const SymbolicShape shape = graph.shape(x);
    const Index groups = std::max<Index>(detail::AttributeReader(attributes).attr_int("group", 1), 1);
    if (shape.size() != 4 || !shape[1].is_number())
        detail::fail(
            {"conv on \"", x, "\": the shape is ", to_string(shape), ", not [N, a number, H, W]. Reshape it first."});
    if (filters < 1 || filters > detail::max_elements || size < 1 || size > max_kernel_size)
        detail::fail({"conv on \"", x, "\": there cannot be ", filters, " filters of size ", size, "."});
    const Index channels = shape[1].number() / groups;
    const detail::NewLayer layer{.name = "conv",
                                 .type = "Conv",
                                 .weight_shape = {filters, channels, size, size},
                                 .fans = (channels + filters / groups) * size * size,
                                 .units = filters};
    return detail::add_layer(graph, layer, x, attributes);
}

} // namespace tensorloader::nn
