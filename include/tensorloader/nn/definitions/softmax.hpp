// Softmax and LogSoftmax. They have the meaning that ONNX gives them from opset 13 on.
#pragma once

#include <tensorloader/nn/definition.hpp>

#include <span>

namespace tensorloader::nn::detail {

inline void infer_softmax(const ShapeInferContext& context) {
    axis_in(context.attr_int("axis", -1), context.input_shape(0).size()); // This throws if there is no such axis.
    same_shape(context);
}

inline AxisLines lines_of(const NodePass& pass) {
    const Shape& shape = pass.y().shape;
    const Index* axis = shape.begin() + axis_in(pass.attr_int("axis", -1), shape.rank());
    return {.length = *axis, .stride = Shape(std::span(axis + 1, shape.end())).elements()};
}

inline SharedDefinition define_softmax_kind(const char* type, bool logarithm) {
    const auto forward = [logarithm](const NodePass& pass) {
        const AxisLines lines = lines_of(pass);
        const PassTensor& y = pass.y();
        pass.math.run(Softmax{
            .logarithm = logarithm, .lines = lines, .x = pass.x().data, .y = y.data, .count = y.size() / lines.length});
    };
    const auto backward = [logarithm](const NodePass& pass) {
        const AxisLines lines = lines_of(pass);
        const PassTensor& y = pass.y();
        pass.math.run(SoftmaxBack{.logarithm = logarithm,
                                  .lines = lines,
                                  .y = y.data,
                                  .dy = y.gradient,
                                  .dx = pass.x().gradient_target(),
                                  .count = y.size() / lines.length});
    };
    return define(
        {.type = type, .attributes = {"axis"}, .infer = infer_softmax, .forward = forward, .backward = backward});
}

inline SharedDefinition define_softmax() { return define_softmax_kind("Softmax", false); }
inline SharedDefinition define_log_softmax() { return define_softmax_kind("LogSoftmax", true); }

} // namespace tensorloader::nn::detail
