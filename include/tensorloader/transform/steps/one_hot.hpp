// The step that turns labels into rows of zeros with a one.
#pragma once

#include <tensorloader/transform/stage_builder.hpp>

#include <string>

namespace tensorloader {
namespace detail {

class OneHotStep final : public StepBody {
public:
    explicit OneHotStep(Index classes) : StepBody("one_hot", Takes::any), classes_(classes) {}

    /// A plan compares its source's values with the classes, and makes those the channels of each pixel.
    void add_to(StageBuilder& builder) const override {
        Plan& plan = builder.plan;
        const bool has_other_labels = plan.eraser || plan.coefficients[0].fill != 0; // The stored ones are not all.
        if (plan.arithmetic || plan.classes != 0 || plan.geometry.channels != 1 || has_other_labels)
            builder.begin_stage();
        builder.become_float();
        builder.notes.exact = DType::u8;
        builder.layout_is_settled = true;
        builder.classes = classes_;
        plan.classes = classes_;
        plan.geometry.channels = classes_;
        plan.geometry.channel_stride = 0;
        plan.geometry.planar = false;
        plan.coefficient_stride = 1;

        Field& field = plan.output;
        field.shape = with_last_axis(field.shape, classes_);
        const bool can_name = !field.layout.empty() && field.layout.find('C') == std::string::npos;
        field.layout = can_name ? field.layout + "C" : "";

        if (builder.notes.padded) { // The padding is the label 0.
            plan.coefficients.resize(classes_);
            plan.coefficients[0].fill = 1;
        }
    }

private:
    Index classes_;
};

} // namespace detail

/// Adds a last axis of `classes` zeros with a one at each label.
inline Step one_hot(Index classes) {
    if (classes < 1 || classes > detail::max_extent)
        detail::fail({"one_hot(", classes, "): give from 1 to 2^24 classes."});
    return Step(new detail::OneHotStep(classes));
}

} // namespace tensorloader
