// Jobs that make each element from those at the same place.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/nn/jobs/target.hpp>

#include <cmath>
#include <cstdint>

namespace tensorloader::nn::detail {

struct Zero {
    float* to;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const { to[i] = 0; }
};

enum class Activation { relu, sigmoid, tanh };

struct Activate {
    Activation kind;
    const float* x;
    float* y;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        if (kind == Activation::relu) y[i] = !is_nan(x[i]) && x[i] < 0 ? 0 : x[i];
        if (kind == Activation::sigmoid) y[i] = 1 / (1 + expf(-x[i]));
        if (kind == Activation::tanh) y[i] = tanhf(x[i]);
    }
};

/// dy * f'(x), worked out from y = f(x).
struct ActivateBack {
    Activation kind;
    const float* y;
    const float* dy;
    Target dx;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        if (kind == Activation::relu) dx.put(i, y[i] > 0 ? dy[i] : 0);
        if (kind == Activation::sigmoid) dx.put(i, dy[i] * y[i] * (1 - y[i]));
        if (kind == Activation::tanh) dx.put(i, dy[i] * (1 - y[i] * y[i]));
    }
};

/// The mask is a function of the key, so the backward pass is the same job.
struct Drop {
    Key key;
    float ratio;
    const float* from;
    Target to;
    Index count;
    Index first_draw; ///< Which of the key's draws decides the first element.

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        // The draw's top 24 bits, as a share of 2^24, are compared with the ratio.
        const int kept = static_cast<int>(derive(key, first_draw + i) >> 40) >= static_cast<int>(ratio * 0x1p24F);
        // Multiplying the factor's bits by 0 or 1 selects it with no branch to mispredict.
        to.put(i, from[i] * bits_as<float>(bits_as<std::uint32_t>(1 / (1 - ratio)) * kept));
    }
};

struct SgdUpdate {
    float rate;
    float momentum;
    float decay;
    const float* gradient;
    float* velocity;
    float* values;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        velocity[i] = momentum * velocity[i] + gradient[i] + decay * values[i];
        values[i] -= rate * velocity[i];
    }
};

/// `rate` and `epsilon` have the bias corrections folded in.
struct AdamUpdate {
    float rate;
    float beta1;
    float beta2;
    float epsilon;
    float shrink; ///< The factor by which the weight decay multiplies each value.
    const float* gradient;
    float* mean;
    float* square;
    float* values;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        mean[i] = beta1 * mean[i] + (1 - beta1) * gradient[i];
        square[i] = beta2 * square[i] + (1 - beta2) * gradient[i] * gradient[i];
        values[i] = shrink * values[i] - rate * mean[i] / (sqrtf(square[i]) + epsilon);
    }
};

} // namespace tensorloader::nn::detail
