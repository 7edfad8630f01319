// The optimizers. They are plain settings that may change between updates; the model keeps their moments.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/nn/common.hpp>

namespace tensorloader::nn {

/// velocity = momentum * velocity + gradient + weight_decay * value; value -= learning_rate * velocity
struct Sgd {
    double learning_rate = 0.01;
    double momentum = 0;
    double weight_decay = 0;
};

/// Adam with bias correction. The weight decay is decoupled, as in AdamW.
struct Adam {
    double learning_rate = 0.001;
    double beta1 = 0.9;
    double beta2 = 0.999;
    double epsilon = 1e-8;
    double weight_decay = 0;
};

template <class T>
concept Optimizer = detail::OneOf<T, Sgd, Adam>;

} // namespace tensorloader::nn
