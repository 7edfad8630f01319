// Defines the entry points of stage_builder.hpp.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/transform/stage_builder.hpp>

#include <cmath>
#include <limits>
#include <utility>

namespace tensorloader::detail {

TENSORLOADER_ENTRY StageBuilder::StageBuilder(const Field& field) {
    if (field.shape.is_variable()) stages_.sequence = {.stored = field};
    start_plan(field.shape.is_variable() ? entry_of(field) : field);
}

TENSORLOADER_ENTRY void StageBuilder::add(const StepBody& step) {
    step_name_ = step.name;
    if (step.takes == StepBody::Takes::sequences && !stages_.sequence)
        refuse(
            {describe(field()), " has a fixed shape, and this step is for a field whose first axis is tl::variable."});
    if (step.takes == StepBody::Takes::fixed_shapes && stages_.sequence)
        refuse({describe(stages_.sequence->stored),
                " varies in length, and this step needs one shape for all samples. ",
                "Give it one first, in a dataset of its own: transformed(data, {on(name, pad({.length = ...}))})."});
    step.add_to(*this);
    check_field(plan.output);
    if (padding_builder_ && step.takes == StepBody::Takes::any) padding_builder_->add(step);
}

TENSORLOADER_ENTRY Stages StageBuilder::finish() {
    end_plan();
    if (padding_builder_) stages_.sequence->padding->plans = padding_builder_->finish().plans;
    return std::move(stages_);
}

TENSORLOADER_COLD TENSORLOADER_ENTRY void StageBuilder::start_plan(const Field& source) {
    plan = {.source = source, .output = source};
    plan.geometry.source_width = source.shape.elements();
    plan.geometry.width = source.shape.elements();
    notes = {.exact = source.dtype};
}

TENSORLOADER_COLD TENSORLOADER_ENTRY void StageBuilder::end_plan() {
    const double most = plan.wide() ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
    for (const Coefficients& c : plan.coefficients) {
        const bool underflows = (plan.wide() ? c.a : static_cast<float>(c.a)) == 0;
        const bool are_finite = is_finite(c.a) && is_finite(c.b) && is_finite(c.fill);
        const bool is_in_range =
            are_finite && std::fabs(c.a) <= most && std::fabs(c.b) <= most && std::fabs(c.fill) <= most;
        if (is_in_range && !underflows) continue;
        step_name_ = "scale or normalize";
        refuse({"the steps come to x * ", c.a, " + ", c.b,
                ", which overflows or underflows. Check the factors and deviations."});
    }
    stages_.plans.push_back(std::move(plan));
}

} // namespace tensorloader::detail
