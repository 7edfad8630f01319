// Transpose: the axes in another order, by default reversed.
#pragma once

#include <tensorloader/nn/graph.hpp>

namespace tensorloader::nn {
namespace detail {

inline std::size_t source_axis(const AttributeReader& node, std::size_t axis, std::size_t rank) {
    return node.has_attr("perm") ? static_cast<std::size_t>(node.attr_ints("perm")[axis]) : rank - 1 - axis;
}

inline void infer_transpose(const ShapeInferContext& context) {
    const SymbolicShape& x = context.input_shape(0);
    constexpr Index axes[] = {0, 1, 2, 3, 4, 5, 6, 7};
    const std::span<const Index> order =
        context.has_attr("perm") ? context.attr_ints("perm") : std::span(axes, x.size());
    if (!std::is_permutation(order.begin(), order.end(), axes, axes + x.size()))
        fail({"\"perm\" must have each of the ", x.size(), " axes once."});
    SymbolicShape y = x;
    for (std::size_t axis = 0; axis < x.size(); ++axis) y[axis] = x[source_axis(context, axis, x.size())];
    context.set_output_shape(0, y);
}

/// Reads the input in the output's order, or, going back, the output's gradient in the input's.
inline Reading transposed(const Step& step, bool back) {
    const Reading stored = back ? step.y().slopes() : step.x().values();
    Reading result = stored;
    const std::size_t rank = step.x().shape.rank();
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const std::size_t in_y = rank - 1 - axis, in_x = rank - 1 - source_axis(step, axis, rank);
        result.strides[back ? in_x : in_y] = stored.strides[back ? in_y : in_x];
    }
    return result;
}

inline SharedDefinition define_transpose() {
    return define({"Transpose",
                   1,
                   1,
                   {"perm"},
                   infer_transpose,
                   [](const Step& step) {
                       step.math.run(Zip(Term::x, step.y().shape, {transposed(step, false)}, {step.y().data}));
                   },
                   [](const Step& step) {
                       step.math.run(Zip(Term::x, step.x().shape, {transposed(step, true)}, step.x().target()));
                   }});
}

} // namespace detail

/// Axis k of the result is axis `order[k]` of `x`.
inline std::string transpose(Graph& graph, const std::string& x, const std::vector<Index>& order) {
    return detail::add_node(graph, detail::define_transpose(), {x}, {{"perm", order}});
}

} // namespace tensorloader::nn
