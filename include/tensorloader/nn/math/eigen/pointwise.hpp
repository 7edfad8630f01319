// Activations and the optimizers' steps, as Eigen expressions.
#pragma once

#include <tensorloader/nn/math/eigen/arrays.hpp>

namespace tensorloader::nn::detail::eigen {

inline void execute(Team& team, const Zero& job) {
    team.for_pieces(job.count, 4 * grain, [&](Index at, Index count) { std::fill_n(job.to + at, count, 0.F); });
}

inline void execute(Team& team, const Activate& job) {
    team.for_pieces(job.count, 2 * grain, [&](Index at, Index count) {
        const In x(job.x + at, count);
        Out y(job.y + at, count);
        if (job.kind == Activation::relu) y = x.max(0.F);
        if (job.kind == Activation::sigmoid) y = x.logistic();
        if (job.kind == Activation::tanh) y = x.tanh();
    });
}

inline void execute(Team& team, const ActivateBack& job) {
    team.for_pieces(job.count, 2 * grain, [&](Index at, Index count) {
        const In y(job.y + at, count), dy(job.dy + at, count);
        const Target dx = job.dx.from(at);
        if (job.kind == Activation::relu) put(dx, count, dy * y.ceil().min(1.F)); // Vectorised, unlike select.
        if (job.kind == Activation::sigmoid) put(dx, count, dy * y * (1 - y));
        if (job.kind == Activation::tanh) put(dx, count, dy * (1 - y.square()));
    });
}

/// Rounds values far below `tiny` to zero. Moments would otherwise decay into subnormals, which are many times slower.
template <class Values> auto flushed(const Values& values, float tiny) -> decltype(values + tiny - tiny) {
    return values + tiny - tiny;
}

inline void execute(Team& team, const SgdStep& job) {
    team.for_pieces(job.count, grain, [&](Index at, Index count) {
        Out v(job.velocity + at, count), w(job.values + at, count);
        v = flushed(job.momentum * v + In(job.gradient + at, count) + job.decay * w, 1e-20F);
        w -= job.rate * v;
    });
}

inline void execute(Team& team, const AdamStep& job) {
    team.for_pieces(job.count, grain, [&](Index first, Index count) {
        for (Index at = first; at < first + count; at += 1024) { // Three passes over a piece that stays in cache.
            const Index length = std::min<Index>(1024, first + count - at);
            const In g(job.gradient + at, length);
            Out m(job.mean + at, length), v(job.square + at, length), w(job.values + at, length);
            m = flushed(job.beta1 * m + (1 - job.beta1) * g, 1e-20F);
            v = flushed(job.beta2 * v + (1 - job.beta2) * g.square(), 1e-27F);
            w = job.shrink * w - job.rate * m / (v.sqrt() + job.epsilon);
        }
    });
}

} // namespace tensorloader::nn::detail::eigen
