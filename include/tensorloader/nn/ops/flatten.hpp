// Flatten: a matrix of the axes before one, by the rest.
#pragma once

#include <tensorloader/nn/families/reshaping.hpp>

namespace tensorloader::nn {
namespace detail {

inline void infer_flatten(const ShapeInferContext& context) {
    const std::span<const Extent> x = context.input_shape(0);
    const std::size_t axis = axis_in(context.attr_int("axis", 1), x.size(), true);
    context.set_output_shape(0, {product(x.first(axis)), product(x.subspan(axis))});
}

inline SharedDefinition define_flatten() {
    return define({"Flatten", 1, 1, {"axis"}, infer_flatten, copy_forward, copy_backward});
}

} // namespace detail

/// [N, ...] to [N, the rest].
inline std::string flatten(Graph& graph, const std::string& x) {
    return detail::add_node(graph, detail::define_flatten(), {x});
}

} // namespace tensorloader::nn
