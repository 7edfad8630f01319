// Relu, Sigmoid and Tanh.
#pragma once

#include <tensorloader/nn/definition.hpp>

namespace tensorloader::nn::detail {

inline SharedDefinition define_activation(const char* type, Activation kind) {
    const auto forward = [kind](const NodePass& pass) {
        pass.math.run(Activate{.kind = kind, .x = pass.x().data, .y = pass.y().data, .count = pass.y().size()});
    };
    const auto backward = [kind](const NodePass& pass) {
        const PassTensor& y = pass.y();
        pass.math.run(ActivateBack{
            .kind = kind, .y = y.data, .dy = y.gradient, .dx = pass.x().gradient_target(), .count = y.size()});
    };
    return define({.type = type, .infer = same_shape, .forward = forward, .backward = backward});
}

inline SharedDefinition define_relu() { return define_activation("Relu", Activation::relu); }
inline SharedDefinition define_sigmoid() { return define_activation("Sigmoid", Activation::sigmoid); }
inline SharedDefinition define_tanh() { return define_activation("Tanh", Activation::tanh); }

} // namespace tensorloader::nn::detail
