// Dropout.
#pragma once

#include <tensorloader/nn/definitions/reshaping.hpp>

namespace tensorloader::nn::detail {

inline constexpr float default_dropout_ratio = 0.5F;

inline void infer_dropout(const ShapeInferContext& context) {
    const float ratio = context.attr_float("ratio", default_dropout_ratio);
    if (is_nan(ratio) || ratio < 0 || ratio >= 1)
        fail({"the ratio is ", ratio, ". It must be at least 0 and below 1."});
    same_shape(context);
}

/// The draws are counted through the global batch, so that the shards drop what the whole batch would.
inline void apply_dropout_mask(const NodePass& pass, const float* from, Target to) {
    const PassTensor& y = pass.y();
    const Index first_draw = y.shape.rank() == 0 ? 0 : pass.first_row * (y.size() / y.shape[0]);
    pass.math.run(Drop{.key = pass.key,
                       .ratio = pass.attr_float("ratio", default_dropout_ratio),
                       .from = from,
                       .to = to,
                       .count = y.size(),
                       .first_draw = first_draw});
}

inline void dropout_forward(const NodePass& pass) {
    if (pass.training)
        apply_dropout_mask(pass, pass.x().data, {pass.y().data});
    else
        copy_forward(pass);
}

inline void dropout_backward(const NodePass& pass) {
    apply_dropout_mask(pass, pass.y().gradient, pass.x().gradient_target());
}

inline SharedDefinition define_dropout() {
    return define({.type = "Dropout",
                   .attributes = {"ratio"},
                   .infer = infer_dropout,
                   .forward = dropout_forward,
                   .backward = dropout_backward});
}

} // namespace tensorloader::nn::detail
