// The optimizers. They are plain settings that may change between steps; the model keeps their moments.
#pragma once

#include <tensorloader/nn/math/math.hpp>

#include <cmath>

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

namespace detail {

/// What the optimizers remember between steps.
struct Moments {
    void update(Math& math, const Sgd& sgd, const float* gradient, float* values, Index count) {
        check("learning_rate", sgd.learning_rate, false), check("weight_decay", sgd.weight_decay, false);
        check("momentum", sgd.momentum, true);
        if (sgd_steps++ == 0) velocity.zeroed(math, count);
        math.run(SgdStep{static_cast<float>(sgd.learning_rate), static_cast<float>(sgd.momentum),
                         static_cast<float>(sgd.weight_decay), gradient, velocity.data(), values, count});
    }

    void update(Math& math, const Adam& adam, const float* gradient, float* values, Index count) {
        check("learning_rate", adam.learning_rate, false), check("weight_decay", adam.weight_decay, false);
        check("beta1", adam.beta1, true), check("beta2", adam.beta2, true);
        if (!(adam.epsilon >= 1e-30))
            fail({"the optimizer's epsilon is ", adam.epsilon, ". It must be at least 1e-30."});
        if (adam_steps++ == 0) mean.zeroed(math, count), square.zeroed(math, count);
        const double first = 1 - std::pow(adam.beta1, adam_steps),
                     second = std::sqrt(1 - std::pow(adam.beta2, adam_steps));
        math.run(AdamStep{static_cast<float>(adam.learning_rate * second / first), static_cast<float>(adam.beta1),
                          static_cast<float>(adam.beta2), static_cast<float>(adam.epsilon * second),
                          static_cast<float>(1 - adam.learning_rate * adam.weight_decay), gradient, mean.data(),
                          square.data(), values, count});
    }

    static void check(const char* name, double value, bool below_one) {
        if (!std::isfinite(value) || value < 0 || (below_one && value >= 1))
            fail({"the optimizer's ", name, " is ", value, ". It must be at least 0 and ",
                  below_one ? "below 1." : "finite."});
    }

    Array<float> velocity{}, mean{}, square{};
    Index sgd_steps = 0, adam_steps = 0;
};

} // namespace detail
} // namespace tensorloader::nn
