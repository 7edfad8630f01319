// The step that gives some of a one-hot label to every class.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/transform/stage_builder.hpp>

#include <cmath>

namespace tensorloader {
namespace detail {

class SmoothLabelsStep final : public StepBody {
public:
    explicit SmoothLabelsStep(double amount) : StepBody("smooth_labels", Takes::any), amount_(amount) {}

    void add_to(StageBuilder& builder) const override {
        if (builder.classes == 0)
            builder.refuse({describe(builder.field()), " is not one-hot. Put one_hot before this step."});
        builder.begin_arithmetic();
        const double kept = 1 - amount_;
        const double each = amount_ / static_cast<double>(builder.classes);
        // With fma, a compiler has no choice of how to round.
        const auto smooth = [&](double value) { return std::fma(value, kept, each); };
        for (Coefficients& c : builder.plan.coefficients)
            c = {c.a * kept, smooth(c.b), smooth(c.fill), smooth(c.erased)};
    }

private:
    double amount_;
};

} // namespace detail

/// Gives x * (1 - amount) + amount / classes, after `one_hot`.
inline Step smooth_labels(double amount) {
    if (!detail::is_finite(amount) || amount < 0 || amount >= 1)
        detail::fail({"smooth_labels: the amount is ", amount, ". It must be at least 0, and below 1."});
    return Step(new detail::SmoothLabelsStep(amount));
}

} // namespace tensorloader
