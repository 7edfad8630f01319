// What the optimizers remember between updates, and the updates themselves.
#pragma once

#include <tensorloader/nn/math/math.hpp>
#include <tensorloader/nn/optimizer.hpp>

#include <cmath>

namespace tensorloader::nn::detail {

[[noreturn]] inline void fail_setting(const char* name, double value, const char* bound) {
    fail({"the optimizer's ", name, " is ", value, ". It must be at least 0 and ", bound, "."});
}

inline void check_rate(const char* name, double value) {
    if (!is_finite(value) || value < 0) fail_setting(name, value, "finite");
}

inline void check_share(const char* name, double value) {
    if (!is_finite(value) || value < 0 || value >= 1) fail_setting(name, value, "below 1");
}

/// Each array has an element for each parameter, and is allocated by its optimizer's first update. That is counted
/// only afterwards, so an update that runs out of memory can be tried again.
struct OptimizerMoments {
    void update(Math& math, const Sgd& sgd, const float* gradient, float* values, Index count) {
        check_rate("learning_rate", sgd.learning_rate);
        check_rate("weight_decay", sgd.weight_decay);
        check_share("momentum", sgd.momentum);
        if (sgd_updates == 0) velocity.zeroed(math, count);
        ++sgd_updates;
        math.run(SgdUpdate{.rate = static_cast<float>(sgd.learning_rate),
                           .momentum = static_cast<float>(sgd.momentum),
                           .decay = static_cast<float>(sgd.weight_decay),
                           .gradient = gradient,
                           .velocity = velocity.data(),
                           .values = values,
                           .count = count});
    }

    void update(Math& math, const Adam& adam, const float* gradient, float* values, Index count) {
        constexpr double least_epsilon = 1e-30;
        check_rate("learning_rate", adam.learning_rate);
        check_rate("weight_decay", adam.weight_decay);
        check_share("beta1", adam.beta1);
        check_share("beta2", adam.beta2);
        if (is_nan(adam.epsilon) || adam.epsilon < least_epsilon)
            fail({"the optimizer's epsilon is ", adam.epsilon, ". It must be at least 1e-30."});
        if (adam_updates == 0) {
            mean.zeroed(math, count);
            square.zeroed(math, count);
        }
        ++adam_updates;
        const double mean_correction = 1 - std::pow(adam.beta1, adam_updates);
        const double root_correction = std::sqrt(1 - std::pow(adam.beta2, adam_updates));
        math.run(AdamUpdate{.rate = static_cast<float>(adam.learning_rate * root_correction / mean_correction),
                            .beta1 = static_cast<float>(adam.beta1),
                            .beta2 = static_cast<float>(adam.beta2),
                            .epsilon = static_cast<float>(adam.epsilon * root_correction),
                            .shrink = static_cast<float>(1 - adam.learning_rate * adam.weight_decay),
                            .gradient = gradient,
                            .mean = mean.data(),
                            .square = square.data(),
                            .values = values,
                            .count = count});
    }

    MathArray<float> velocity{}; ///< SGD's.
    MathArray<float> mean{};     ///< Adam's running mean of the gradient.
    MathArray<float> square{};   ///< Adam's running mean of the gradient's square.
    Index sgd_updates = 0;
    Index adam_updates = 0;
};

} // namespace tensorloader::nn::detail
