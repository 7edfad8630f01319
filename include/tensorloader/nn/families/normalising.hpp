// What Softmax and LogSoftmax share. They have the meaning that ONNX gives them from opset 13 on.
#pragma once

#include <tensorloader/nn/graph.hpp>

namespace tensorloader::nn::detail {

inline Lines lines_of(const Step& step) {
    const Shape& shape = step.y().shape;
    const Index* axis = shape.begin() + axis_in(step.attr_int("axis", -1), shape.rank());
    return {*axis, Shape(std::span(axis + 1, shape.end())).elements()};
}

inline SharedDefinition define_softmax(const char* type, bool logarithm) {
    return define(
        {type,
         1,
         1,
         {"axis"},
         [](const ShapeInferContext& context) {
             axis_in(context.attr_int("axis", -1), context.input_shape(0).size());
             same_shape(context);
         },
         [logarithm](const Step& step) {
             const Lines lines = lines_of(step);
             step.math.run(Softmax{logarithm, lines, step.x().data, step.y().data, step.y().size() / lines.length});
         },
         [logarithm](const Step& step) {
             const Lines lines = lines_of(step);
             step.math.run(SoftmaxBack{logarithm, lines, step.y().data, step.y().gradient, step.x().target(),
                                       step.y().size() / lines.length});
         }});
}

} // namespace tensorloader::nn::detail
