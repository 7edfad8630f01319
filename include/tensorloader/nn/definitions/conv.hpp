// Conv, in two dimensions. Its inputs are the images x, the weights w and perhaps a bias.
#pragma once

#include <tensorloader/nn/definitions/sliding.hpp>

namespace tensorloader::nn::detail {

inline void infer_conv(const ShapeInferContext& context) {
    const SymbolicShape& x = image_shape(context);
    const SymbolicShape& w = context.input_shape(1);
    const Index groups = context.attr_int("group", 1);
    if (groups < 1 || groups > max_elements) fail({"there are ", groups, " groups. Give at least 1."});
    if (w.size() != 4 || product(w) == 0 || !x[1].may_equal(w[1] * groups) ||
        (w[0].is_number() && w[0].number() % groups != 0))
        fail({"with ", groups, " group", groups == 1 ? "" : "s",
              ", they must be [N, groups * C, H, W] and [groups * M, C, height, width]."});
    if (context.input_count() > 2 && !may_equal(context.input_shape(2), {w[0]}))
        fail({"the bias must be [", to_string(w[0]), "]."});
    for (std::size_t axis = 0; axis < 2 && context.has_attr("kernel_shape"); ++axis)
        if (!w[2 + axis].may_equal(window_setting(context, "kernel_shape", 2, axis, 1)))
            fail({"\"kernel_shape\" differs from the weights'."});
    context.set_output_shape(0, {x[0], w[0], output_extent(context, 0, w[2]), output_extent(context, 1, w[3])});
}

inline Convolution convolution_of(const NodePass& pass) {
    const Shape& x = pass.x(0).shape;
    const Shape& w = pass.x(1).shape;
    const Index groups = pass.attr_int("group", 1);
    return {.window = window_over(pass, x, w[2], w[3]),
            .samples = x[0],
            .groups = groups,
            .channels = w[1],
            .filters = w[0] / groups,
            .x = pass.x(0).data,
            .w = pass.x(1).data};
}

inline void conv_forward(const NodePass& pass) {
    pass.math.run(Convolve{convolution_of(pass), pass.inputs.size() > 2 ? pass.x(2).data : nullptr, pass.y().data});
}

inline void conv_backward(const NodePass& pass) {
    // If x and w are one value, the job writes its gradient twice, so both writes must add.
    if (&pass.x(0) == &pass.x(1)) pass.x().gradient_accumulator(pass.math);
    pass.math.run(ConvolveBack{convolution_of(pass), pass.y().gradient, pass.x(0).gradient_target(),
                               pass.x(1).gradient_target()});
    if (pass.inputs.size() > 2 && pass.x(2).gradient != nullptr)
        pass.math.run(Zip(Term::x, pass.y().shape, {pass.y().read_gradient()}, {pass.y().shape[1], 1, 1},
                          pass.x(2).gradient_target()));
}

inline SharedDefinition define_conv() {
    return define({.type = "Conv",
                   .min_inputs = 2,
                   .max_inputs = 3,
                   .attributes = {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"},
                   .infer = infer_conv,
                   .forward = conv_forward,
                   .backward = conv_backward});
}

} // namespace tensorloader::nn::detail
