// Activations and the optimizers' updates, as Eigen expressions.
#pragma once

#include <tensorloader/nn/math/eigen/arrays.hpp>

#include <algorithm>

namespace tensorloader::nn::detail::eigen {

inline void execute(Team& team, const Zero& job) {
    team.for_pieces(job.count, 4 * grain, [&](Index at, Index count) { std::fill_n(job.to + at, count, 0.F); });
}

inline void execute(Team& team, const Activate& job) {
    team.for_pieces(job.count, 2 * grain, [&](Index at, Index count) {
        if (may_lose_nan(job.x + at, count)) {
            for (Index i = at; i < at + count; ++i) job(i);
            return;
        }
        const In x(job.x + at, count);
        Out y(job.y + at, count);
        if (job.kind == Activation::relu) y = x.max(0.F);
        if (job.kind == Activation::sigmoid) y = x.logistic();
        if (job.kind == Activation::tanh) y = x.tanh();
    });
}

inline void execute(Team& team, const ActivateBack& job) {
    team.for_pieces(job.count, 2 * grain, [&](Index at, Index count) {
        const In y(job.y + at, count);
        const In dy(job.dy + at, count);
        const Target dx = job.dx.from(at);
        // For y >= 0, min(ceil(y), 1) is y > 0 as 0 or 1. Eigen vectorises that, and not a select.
        if (job.kind == Activation::relu) put(dx, count, dy * y.ceil().min(1.F));
        if (job.kind == Activation::sigmoid) put(dx, count, dy * y * (1 - y));
        if (job.kind == Activation::tanh) put(dx, count, dy * (1 - y.square()));
    });
}

inline constexpr float tiny_moment = 1e-20F;
inline constexpr float tiny_square = 1e-27F;

/// Rounds values far below `tiny` to zero. OptimizerMoments would otherwise decay into subnormals, which are many times
/// slower.
template <class Values> auto flushed(const Values& values, float tiny) -> decltype(values + tiny - tiny) {
    return values + tiny - tiny;
}

inline void execute(Team& team, const SgdUpdate& job) {
    team.for_pieces(job.count, grain, [&](Index at, Index count) {
        Out v(job.velocity + at, count);
        Out w(job.values + at, count);
        v = flushed(job.momentum * v + In(job.gradient + at, count) + job.decay * w, tiny_moment);
        w -= job.rate * v;
    });
}

inline void execute(Team& team, const AdamUpdate& job) {
    constexpr Index block = 1024; // The three assignments below share a block while it is in cache.
    team.for_pieces(job.count, grain, [&](Index first, Index count) {
        for (Index at = first; at < first + count; at += block) {
            const Index length = std::min(block, first + count - at);
            const In g(job.gradient + at, length);
            Out m(job.mean + at, length);
            Out v(job.square + at, length);
            Out w(job.values + at, length);
            m = flushed(job.beta1 * m + (1 - job.beta1) * g, tiny_moment);
            v = flushed(job.beta2 * v + (1 - job.beta2) * g.square(), tiny_square);
            w = job.shrink * w - job.rate * m / (v.sqrt() + job.epsilon);
        }
    });
}

} // namespace tensorloader::nn::detail::eigen
