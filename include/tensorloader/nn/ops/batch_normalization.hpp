// BatchNormalization with stored statistics: (x - mean) / sqrt(variance + epsilon) * scale + bias.
#pragma once

#include <tensorloader/nn/graph.hpp>

namespace tensorloader::nn {
namespace detail {

inline void infer_batch_normalization(const ShapeInferContext& context) {
    const SymbolicShape& x = context.input_shape(0);
    if (context.attr_int("training_mode", 0) != 0)
        refuse({"training_mode is not supported. Export the model for inference."});
    context.attr_float("epsilon", 0);
    for (std::size_t input = 1; input < 5; ++input)
        if (x.size() < 2 || !may_equal(context.input_shape(input), {x[1]}))
            fail({"it needs [N, C, ...], and [C] for each of the others."});
    same_shape(context);
}

/// The passes see x as [N, C, the rest].
struct Normalization {
    explicit Normalization(const Step& pass)
        : step(pass), channels(pass.x().shape[1]), whole{pass.x().shape[0], channels,
                                                         pass.x().size() / (pass.x().shape[0] * channels)},
          factors(pass.scratch.reserve(pass.math, 2 * channels)) {}

    Reading by_channel(const float* values) const { return {values, {channels, 1}}; }

    void divide_by_deviation(const float* values, Target to) const {
        Zip job(Term::x_over_root_y, {channels}, {Reading(values, {channels}), step.x(4).values()}, to);
        job.epsilon = step.attr_float("epsilon", 1e-5F);
        step.math.run(job);
    }

    void forward() const {
        divide_by_deviation(step.x(1).data, {factors});
        step.math.run(Zip(Term::x_minus_y_times_z, whole,
                          {Reading(step.x().data, whole), by_channel(step.x(3).data), by_channel(factors)},
                          {step.y().data}));
        step.math.run(Zip(Term::x, whole, {by_channel(step.x(2).data)}, {step.y().data, true}));
    }

    void backward() const {
        if (step.x(3).gradient != nullptr || step.x(4).gradient != nullptr)
            fail({"the mean and the variance cannot be trained. Make them constants."});
        const Reading dy(step.y().gradient, whole);
        if (step.x().gradient != nullptr)
            step.math.run(Zip(Term::x_times_y, whole, {dy, by_channel(factors)}, step.x().target()));
        if (step.x(2).gradient != nullptr) step.math.run(Zip(Term::x, whole, {dy}, {channels, 1}, step.x(2).target()));
        if (step.x(1).gradient == nullptr) return;
        step.math.run(Zip(Term::x_minus_y_times_z, whole,
                          {Reading(step.x().data, whole), by_channel(step.x(3).data), dy}, {channels, 1},
                          {factors + channels}));
        divide_by_deviation(factors + channels, step.x(1).target());
    }

    const Step& step;
    Index channels;
    Shape whole;
    float* factors;
};

inline SharedDefinition define_batch_normalization() {
    return define({"BatchNormalization",
                   5,
                   5,
                   {"epsilon", "momentum", "training_mode"},
                   infer_batch_normalization,
                   [](const Step& step) { Normalization(step).forward(); },
                   [](const Step& step) { Normalization(step).backward(); }});
}

} // namespace detail

/// `mean` and `variance` are constants, which training does not update.
inline std::string batch_normalization(Graph& graph, const std::string& x, const std::string& scale,
                                       const std::string& bias, const std::string& mean, const std::string& variance,
                                       double epsilon = 1e-5) {
    return detail::add_node(graph, detail::define_batch_normalization(), {x, scale, bias, mean, variance},
                            {{"epsilon", epsilon}});
}

} // namespace tensorloader::nn
