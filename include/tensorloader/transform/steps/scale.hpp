// The step that multiplies by a number.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/transform/stage_builder.hpp>

namespace tensorloader {
namespace detail {

class ScaleStep final : public StepBody {
public:
    explicit ScaleStep(double factor) : StepBody("scale", Takes::any), factor_(factor) {}

    void add_to(StageBuilder& builder) const override {
        builder.begin_arithmetic();
        for (Coefficients& c : builder.plan.coefficients)
            c = {c.a * factor_, c.b * factor_, c.fill * factor_, c.erased * factor_};
    }

private:
    double factor_;
};

} // namespace detail

/// Gives x * factor.
inline Step scale(double factor) {
    if (!detail::is_finite(factor)) detail::fail({"scale(", factor, "): the factor must be finite."});
    if (factor == 0) detail::fail({"scale(0) would erase the field. If you wrote 1 / 255, write 1 / 255.f."});
    return Step(new detail::ScaleStep(factor));
}

} // namespace tensorloader
