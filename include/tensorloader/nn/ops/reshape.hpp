// Reshape. Its target is the attribute "shape", which ONNX files hold as a second input.
#pragma once

#include <tensorloader/nn/families/reshaping.hpp>

namespace tensorloader::nn {
namespace detail {

/// In the target, 0 keeps the input's extent at that place, unless `allow_zero`, and one -1 stands for what is left.
inline SymbolicShape reshaped(const SymbolicShape& x, std::span<const Index> target, bool allow_zero) {
    if (target.size() > Shape::max_rank) refuse({"a shape has at most 8 axes, not ", target.size(), "."});
    SymbolicShape result, rest = x;
    Extent stated = 1;
    std::optional<std::size_t> open;
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        if (target[axis] == 0 && !allow_zero) {
            // Kept extents are left out of both counts, so that a batch of no rows works.
            result.push_back(std::exchange(rest[axis_in(static_cast<Index>(axis), x.size())], 1));
        } else if (target[axis] == -1 && !open) {
            open = axis, result.emplace_back(1);
        } else {
            if (target[axis] < 0) fail({"the target has ", target[axis], ". Only one extent may be negative, as -1."});
            stated = stated * result.emplace_back(target[axis]);
        }
    }
    const Extent left = product(rest);
    if (open) result[*open] = left / stated;
    if (left.is_number() && (open ? !result[*open].is_number() : left != stated))
        fail({to_string(left), " elements cannot be ", open ? "divided by " : "made into ", to_string(stated),
              ", for the shape ", to_string(result), "."});
    return result;
}

inline void infer_reshape(const ShapeInferContext& context) {
    context.set_output_shape(
        0, reshaped(context.input_shape(0), context.attr_ints("shape"), context.attr_int("allowzero", 0) != 0));
}

inline SharedDefinition define_reshape() {
    return define({"Reshape", 1, 1, {"allowzero", "shape"}, infer_reshape, copy_forward, copy_backward});
}

} // namespace detail

/// `shape` includes the rows. 0 keeps an extent, and one -1 stands for what is left: {0, 1, 28, 28}.
inline std::string reshape(Graph& graph, const std::string& x, const std::vector<Index>& shape) {
    return detail::add_node(graph, detail::define_reshape(), {x}, {{"shape", shape}});
}

} // namespace tensorloader::nn
