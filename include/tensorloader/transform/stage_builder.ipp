// Defines the entry points of stage_builder.hpp.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/transform/stage_builder.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace tensorloader::detail {

TENSORLOADER_ENTRY StageBuilder::StageBuilder(const Field& field, const Folding* whole) : folding(whole) {
    if (field.shape.is_variable()) stages_.sequence = {.stored = field};
    start_plan(field.shape.is_variable() ? entry_of(field) : field);
}

TENSORLOADER_ENTRY void StageBuilder::add(const StepBody& step) {
    step_name_ = step.name;
    if (step.takes == StepBody::Takes::sequences && !stages_.sequence)
        refuse({describe(field()), " has a fixed shape, and this step is for a field whose first axis is tl::variable.",
                std::string_view(step.name).starts_with("decode")
                    ? " For the files of a folder, give open_images decode = false."
                    : ""});
    if (step.takes == StepBody::Takes::fixed_shapes && stages_.sequence) {
        const bool may_be_files = field().dtype == DType::u8 && field().shape.rank() == 0;
        refuse({describe(stages_.sequence->stored),
                " varies in length, and this step needs one shape for all samples. ",
                may_be_files ? "If it holds image files, start its list with decode_image or decode_mask. If not, give"
                             : "Give",
                " it one first, in a dataset of its own: transformed(data, {on(name, pad({.length = ...}))})."});
    }
    const bool needs_a_plan = step.role.edits_plan && !(is_unsized && step.role.takes_any_size);
    if (needs_a_plan && is_unsized)
        refuse({"each decoded image still has a size of its own. Put this step after the resize or crop that gives "
                "them all one size."});
    if (needs_a_plan) close_operation();
    step.add_to(*this);
    ++steps_added;
    check_field(plan.output);
    if (padding_builder_ && step.takes == StepBody::Takes::any) padding_builder_->add(step);
}

TENSORLOADER_ENTRY Stages StageBuilder::finish() {
    if (is_unsized)
        refuse({"each decoded image still has a size of its own after the last step, and a batch needs one size. Add "
                "resize, random_resized_crop or a crop."});
    close_operation();
    const bool follows_operation = !stages_.plans.empty() && stages_.plans.back().operation;
    if (follows_operation && plan.is_copy())
        stages_.plans.back().output = field(); // At most a reshape is left, which needs no pass.
    else
        end_plan();
    stages_.draws = draws.has_drawn;
    if (padding_builder_) stages_.sequence->padding->plans = padding_builder_->finish().plans;
    return std::move(stages_);
}

TENSORLOADER_ENTRY void StageBuilder::close_operation() {
    if (!open_operation) return;
    const std::shared_ptr<OpenOperation> closed = std::move(open_operation);
    begin_stage();
    closed->after_closing(*this);
}

TENSORLOADER_ENTRY void StageBuilder::spread_over_channels(Index count) {
    const std::size_t axis = channel_axis(field());
    if (axis == std::string::npos)
        refuse({"there are ", count, " values, but ", describe(field()),
                " has no channel axis. Give one value, or a layout with a C."});
    const Index channels = field().shape.begin()[axis];
    if (channels != count)
        refuse({"there are ", count, " values, but ", describe(field()), " has ", channels,
                field().shape.rank() == 1 ? " columns" : " channels", ". Give one value, or one for each."});
    const Index stride = std::max<Index>(1, elements_after(field().shape, static_cast<Index>(axis)));
    if (!can_have_channels(count, stride) || (plan.eraser && notes.reshaped_image)) begin_stage();
    plan.coefficients.resize(count, plan.coefficients[0]);
    plan.coefficient_stride = stride;
}

TENSORLOADER_COLD TENSORLOADER_ENTRY void StageBuilder::start_plan(const Field& source) {
    plan = Plan::copying(source);
    notes = {.exact = source.dtype};
}

TENSORLOADER_COLD TENSORLOADER_ENTRY void StageBuilder::end_plan() {
    const double most = plan.wide() ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
    for (const Coefficients& c : plan.coefficients) {
        const bool underflows = (plan.wide() ? c.a : static_cast<float>(c.a)) == 0;
        bool is_in_range = true;
        for (const double value : {c.a, c.b, c.fill, c.erased})
            if (!is_finite(value) || std::fabs(value) > most) is_in_range = false;
        if (is_in_range && !underflows) continue;
        step_name_ = "scale or normalize";
        refuse({"the steps come to x * ", c.a, " + ", c.b,
                ", which overflows or underflows. Check the factors and deviations."});
    }
    stages_.plans.push_back(std::move(plan));
}

} // namespace tensorloader::detail
