// What MaxPool and AveragePool share.
#pragma once

#include <tensorloader/nn/families/sliding.hpp>

namespace tensorloader::nn::detail {

inline void infer_pooling(const ShapeInferContext& context) {
    SymbolicShape shape = images(context);
    context.attr_ints("kernel_shape"), context.attr_int("count_include_pad", 0);
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const Index kernel = window_number(context, "kernel_shape", 2, axis, 1);
        const Slide slide = slide_along(context, axis, std::nullopt, kernel);
        if (std::max(slide.before, slide.after) > (kernel - 1) * slide.dilation)
            fail({"the pads must be smaller than the window."});
        shape[2 + axis] = slid_extent(context, axis, kernel);
    }
    context.set_output_shape(0, shape);
}

inline Pooling pooling_of(const Step& step, bool max) {
    const std::span<const Index> kernel = step.attr_ints("kernel_shape");
    const Window window = window_over(step, step.x().shape, kernel[0], kernel[1]);
    if (max)
        return {Pooling::Kind::max, window, reinterpret_cast<int*>(step.scratch.reserve(step.math, step.y().size()))};
    return {step.attr_int("count_include_pad", 0) != 0 ? Pooling::Kind::average_with_padding : Pooling::Kind::average,
            window, nullptr};
}

inline SharedDefinition define_pooling(const char* type, bool max, const char* own_attribute) {
    return define(
        {type,
         1,
         1,
         {"auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads", "strides", own_attribute},
         infer_pooling,
         [max](const Step& step) {
             step.math.run(Pool{pooling_of(step, max), step.x().data, step.y().data, step.y().size()});
         },
         [max](const Step& step) {
             step.math.run(PoolBack{pooling_of(step, max), step.y().gradient, step.x().target(), step.x().size()});
         }});
}

/// Square windows that do not overlap, unless `more` has strides.
inline Attributes square_pooling(Index size, Attributes more) {
    if (!AttributeReader(more).has_attr("strides")) more.push_back({"strides", {size, size}});
    more.push_back({"kernel_shape", {size, size}});
    return more;
}

} // namespace tensorloader::nn::detail
