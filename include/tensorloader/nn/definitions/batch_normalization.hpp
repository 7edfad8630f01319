// BatchNormalization with stored statistics.
#pragma once

#include <tensorloader/nn/definition.hpp>

namespace tensorloader::nn::detail {

inline void infer_batch_normalization(const ShapeInferContext& context) {
    const SymbolicShape& x = context.input_shape(0);
    if (context.attr_int("training_mode", 0) != 0)
        refuse({"training_mode is not supported. Export the model for inference."});
    context.attr_float("epsilon", 0); // This throws if it is of another kind.
    for (std::size_t input = 1; input < context.input_count(); ++input)
        if (x.size() < 2 || !may_equal(context.input_shape(input), {x[1]}))
            fail({"it needs [N, C, ...], and [C] for each of the others."});
    same_shape(context);
}

/// The two passes of one node. They see x as [N, C, the rest].
class BatchNormalizer {
public:
    explicit BatchNormalizer(const NodePass& pass)
        : pass_(pass), x_(pass.x(0)), scale_(pass.x(1)), bias_(pass.x(2)), mean_(pass.x(3)), variance_(pass.x(4)),
          channels_(x_.shape[1]), whole_{x_.shape[0], channels_, x_.size() / (x_.shape[0] * channels_)},
          factors_(pass.scratch.reserve(pass.math, 2 * channels_)), sums_(factors_ + channels_) {}

    void forward() const {
        float* y = pass_.y().data;
        divide_by_deviation(scale_.data, {factors_});
        pass_.math.run(Zip(Term::x_minus_y_times_z, whole_,
                           {Reading(x_.data, whole_), by_channel(mean_.data), by_channel(factors_)}, {y}));
        pass_.math.run(Zip(Term::x, whole_, {by_channel(bias_.data)}, {.data = y, .add = true}));
    }

    void backward() const {
        if (mean_.gradient != nullptr || variance_.gradient != nullptr)
            fail({"the mean and the variance cannot be trained. Make them constants."});
        const Reading dy(pass_.y().gradient, whole_);
        if (x_.gradient != nullptr)
            pass_.math.run(Zip(Term::x_times_y, whole_, {dy, by_channel(factors_)}, x_.gradient_target()));
        if (bias_.gradient != nullptr)
            pass_.math.run(Zip(Term::x, whole_, {dy}, {channels_, 1}, bias_.gradient_target()));
        if (scale_.gradient == nullptr) return;
        pass_.math.run(Zip(Term::x_minus_y_times_z, whole_, {Reading(x_.data, whole_), by_channel(mean_.data), dy},
                           {channels_, 1}, {sums_}));
        divide_by_deviation(sums_, scale_.gradient_target());
    }

private:
    static constexpr float default_epsilon = 1e-5F;

    Reading by_channel(const float* values) const { return {values, {channels_, 1}}; }

    void divide_by_deviation(const float* values, Target to) const {
        Zip job(Term::x_over_root_y, {channels_}, {Reading(values, {channels_}), variance_.read_values()}, to);
        job.epsilon = pass_.attr_float("epsilon", default_epsilon);
        pass_.math.run(job);
    }

    const NodePass& pass_;
    PassTensor& x_;
    PassTensor& scale_;
    PassTensor& bias_;
    PassTensor& mean_;
    PassTensor& variance_;
    Index channels_;
    Shape whole_;
    float* factors_; ///< Each channel's scale over its deviation. The forward pass leaves them for the backward pass.
    float* sums_;    ///< Each channel's sum of (x - mean) * dy.
};

inline SharedDefinition define_batch_normalization() {
    return define({.type = "BatchNormalization",
                   .min_inputs = 5,
                   .max_inputs = 5,
                   .attributes = {"epsilon", "momentum", "training_mode"},
                   .infer = infer_batch_normalization,
                   .forward = [](const NodePass& pass) { BatchNormalizer(pass).forward(); },
                   .backward = [](const NodePass& pass) { BatchNormalizer(pass).backward(); }});
}

} // namespace tensorloader::nn::detail
