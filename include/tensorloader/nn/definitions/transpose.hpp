// Transpose.
#pragma once

#include <tensorloader/nn/definition.hpp>

#include <algorithm>
#include <span>

namespace tensorloader::nn::detail {

/// The input's axis that becomes this axis of the output.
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

/// Reads the input in the output's order, or, with `backward`, the output's gradient in the input's order.
inline Reading transposed(const NodePass& pass, bool backward) {
    const Reading stored = backward ? pass.y().read_gradient() : pass.x().read_values();
    Reading result = stored;
    const std::size_t rank = pass.x().shape.rank();
    for (std::size_t axis = 0; axis < rank; ++axis) {
        // A Reading counts its axes from the last.
        const std::size_t in_y = rank - 1 - axis;
        const std::size_t in_x = rank - 1 - source_axis(pass, axis, rank);
        result.strides[backward ? in_x : in_y] = stored.strides[backward ? in_y : in_x];
    }
    return result;
}

inline void transpose_forward(const NodePass& pass) {
    pass.math.run(Zip(Term::x, pass.y().shape, {transposed(pass, false)}, {pass.y().data}));
}

inline void transpose_backward(const NodePass& pass) {
    pass.math.run(Zip(Term::x, pass.x().shape, {transposed(pass, true)}, pass.x().gradient_target()));
}

inline SharedDefinition define_transpose() {
    return define({.type = "Transpose",
                   .attributes = {"perm"},
                   .infer = infer_transpose,
                   .forward = transpose_forward,
                   .backward = transpose_backward});
}

} // namespace tensorloader::nn::detail
