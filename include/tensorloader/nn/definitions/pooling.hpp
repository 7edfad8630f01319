// MaxPool, AveragePool and GlobalAveragePool.
#pragma once

#include <tensorloader/nn/definitions/sliding.hpp>

#include <algorithm>
#include <optional>
#include <span>

namespace tensorloader::nn::detail {

inline void infer_pooling(const ShapeInferContext& context) {
    SymbolicShape shape = image_shape(context);
    // Reading these throws if the first is missing, or if either is of another kind.
    context.attr_ints("kernel_shape");
    context.attr_int("count_include_pad", 0);
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const Index kernel = window_setting(context, "kernel_shape", 2, axis, 1);
        const Slide slide = slide_along(context, axis, std::nullopt, kernel);
        if (std::max(slide.before, slide.after) > (kernel - 1) * slide.dilation)
            fail({"the pads must be smaller than the window."});
        shape[2 + axis] = output_extent(context, axis, kernel);
    }
    context.set_output_shape(0, shape);
}

inline Pooling pooling_of(const NodePass& pass, bool is_max) {
    const std::span<const Index> kernel = pass.attr_ints("kernel_shape");
    const SlidingWindow window = window_over(pass, pass.x().shape, kernel[0], kernel[1]);
    if (is_max) {
        int* winners = reinterpret_cast<int*>(pass.scratch.reserve(pass.math, pass.y().size()));
        return {Pooling::Kind::max, window, winners};
    }
    const bool counts_padding = pass.attr_int("count_include_pad", 0) != 0;
    return {counts_padding ? Pooling::Kind::average_with_padding : Pooling::Kind::average, window, nullptr};
}

inline SharedDefinition define_pooling(const char* type, bool is_max, const char* own_attribute) {
    const auto forward = [is_max](const NodePass& pass) {
        pass.math.run(Pool{pooling_of(pass, is_max), pass.x().data, pass.y().data, pass.y().size()});
    };
    const auto backward = [is_max](const NodePass& pass) {
        pass.math.run(
            PoolBack{pooling_of(pass, is_max), pass.y().gradient, pass.x().gradient_target(), pass.x().size()});
    };
    return define(
        {.type = type,
         .attributes = {"auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads", "strides", own_attribute},
         .infer = infer_pooling,
         .forward = forward,
         .backward = backward});
}

/// storage_order is only about the second output, which is not made.
inline SharedDefinition define_max_pool() { return define_pooling("MaxPool", true, "storage_order"); }
inline SharedDefinition define_average_pool() { return define_pooling("AveragePool", false, "count_include_pad"); }

inline void infer_global_average_pool(const ShapeInferContext& context) {
    SymbolicShape shape = context.input_shape(0);
    if (shape.size() < 3 || product(std::span(shape).subspan(2)) == 0)
        fail({"it needs [N, C, ...], with something to average."});
    std::fill(shape.begin() + 2, shape.end(), 1);
    context.set_output_shape(0, shape);
}

/// Divides by the area of a channel. Forwards it sums over that area, and backwards it broadcasts to it.
inline void average_globally(const NodePass& pass, const Reading& from, const Shape& result, Target to) {
    const Index area = pass.x().size() / pass.y().size();
    pass.math.run(Zip(Term::x, pass.x().shape, {from}, result, to, 1 / static_cast<float>(area)));
}

inline void global_average_forward(const NodePass& pass) {
    average_globally(pass, pass.x().read_values(), pass.y().shape, {pass.y().data});
}

inline void global_average_backward(const NodePass& pass) {
    average_globally(pass, pass.y().read_gradient(), pass.x().shape, pass.x().gradient_target());
}

inline SharedDefinition define_global_average_pool() {
    return define({.type = "GlobalAveragePool",
                   .infer = infer_global_average_pool,
                   .forward = global_average_forward,
                   .backward = global_average_backward});
}

} // namespace tensorloader::nn::detail
