// Identity, Flatten and Reshape, which copy their input and change at most its shape.
#pragma once

#include <tensorloader/nn/definition.hpp>

#include <optional>
#include <span>

namespace tensorloader::nn::detail {

inline void copy_forward(const NodePass& pass) {
    pass.math.run(copy_job(pass.x().data, {pass.y().data}, pass.y().size()));
}

inline void copy_backward(const NodePass& pass) {
    pass.math.run(copy_job(pass.y().gradient, pass.x().gradient_target(), pass.y().size()));
}

inline SharedDefinition define_identity() {
    return define({.type = "Identity", .infer = same_shape, .forward = copy_forward, .backward = copy_backward});
}

inline void infer_flatten(const ShapeInferContext& context) {
    const std::span<const Extent> x = context.input_shape(0);
    const std::size_t axis = axis_in(context.attr_int("axis", 1), x.size(), true);
    context.set_output_shape(0, {product(x.first(axis)), product(x.subspan(axis))});
}

inline SharedDefinition define_flatten() {
    return define({.type = "Flatten",
                   .attributes = {"axis"},
                   .infer = infer_flatten,
                   .forward = copy_forward,
                   .backward = copy_backward});
}

/// In the target, 0 keeps the input's extent at that place, unless `allow_zero`, and one -1 stands for what is left.
inline SymbolicShape reshaped(const SymbolicShape& x, std::span<const Index> target, bool allow_zero) {
    if (target.size() > Shape::max_rank) refuse({"a shape has at most 8 axes, not ", target.size(), "."});
    SymbolicShape result;
    SymbolicShape rest = x;          // The input's extents that are not kept.
    Extent stated = 1;               // The product of the extents that the target gives as numbers.
    std::optional<std::size_t> open; // The place of the -1.
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        if (target[axis] == 0 && !allow_zero) {
            // Kept extents are left out of both counts, so that a batch of no rows works.
            Extent& kept = rest[axis_in(static_cast<Index>(axis), x.size())];
            result.push_back(kept);
            kept = 1;
        } else if (target[axis] == -1 && !open) {
            open = axis;
            result.emplace_back(1);
        } else {
            if (target[axis] < 0) fail({"the target has ", target[axis], ". Only one extent may be negative, as -1."});
            result.emplace_back(target[axis]);
            stated = stated * result.back();
        }
    }
    const Extent left = product(rest);
    if (open) result[*open] = left / stated;
    const bool elements_fit = open ? result[*open].is_number() : left == stated;
    if (left.is_number() && !elements_fit)
        fail({to_string(left), " elements cannot be ", open ? "divided by " : "made into ", to_string(stated),
              ", for the shape ", to_string(result), "."});
    return result;
}

inline void infer_reshape(const ShapeInferContext& context) {
    context.set_output_shape(
        0, reshaped(context.input_shape(0), context.attr_ints("shape"), context.attr_int("allowzero", 0) != 0));
}

inline SharedDefinition define_reshape() {
    return define({.type = "Reshape",
                   .attributes = {"allowzero", "shape"},
                   .infer = infer_reshape,
                   .forward = copy_forward,
                   .backward = copy_backward});
}

} // namespace tensorloader::nn::detail
