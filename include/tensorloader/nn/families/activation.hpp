// What Relu, Sigmoid and Tanh share.
#pragma once

#include <tensorloader/nn/graph.hpp>

namespace tensorloader::nn::detail {

inline SharedDefinition define_activation(const char* type, Activation kind) {
    return define(
        {type,
         1,
         1,
         {},
         same_shape,
         [kind](const Step& step) {
             step.math.run(Activate{kind, step.x().data, step.y().data, step.y().size()});
         },
         [kind](const Step& step) {
             step.math.run(ActivateBack{kind, step.y().data, step.y().gradient, step.x().target(), step.y().size()});
         }});
}

} // namespace tensorloader::nn::detail
