// Folds a field's steps into stages that mean what the steps would if they were applied in order.
#pragma once

#include <tensorloader/transform/stages.hpp>
#include <tensorloader/transform/step.hpp>

#include <cstdint>
#include <memory>
#include <utility>

namespace tensorloader::detail {

/// The kinds of step that key random draws. Users' seeds depend on these values, so new ones go before `count`.
enum class DrawKind : std::uint32_t { none, random_crop, random_flip, count };

/// It starts from the plan that copies the field. Each step then changes `plan`, and calls `begin_stage` first if that
/// plan cannot hold it.
class StageBuilder {
public:
    /// What the steps of the present stage have done, beyond what its plan shows.
    struct Notes {
        DType exact = DType::u8;     ///< A type that holds every value so far, before any rounding by a cast.
        bool is_image = false;       ///< Whether there has been an image step.
        bool reshaped_image = false; ///< Whether a reshape has followed one.
        bool padded = false;         ///< Whether there has been a crop with padding.
    };

    explicit StageBuilder(const Field& field);

    void add(const StepBody& step);
    Stages finish();

    /// For a step that changes the length of a variable field. It refuses the step if the field has been padded.
    SequenceSteps& unpadded_sequence() {
        if (stages_.sequence->padding)
            refuse({"the field has been padded already. Make pad the last step that changes its length."});
        return *stages_.sequence;
    }

    /// From here on each step is also folded into the padding's own plans.
    void begin_padding() { padding_builder_ = std::make_unique<StageBuilder>(field()); }

    /// The field after the steps so far. If it is variable, this is one entry of it.
    const Field& field() const { return plan.output; }

    /// Ends the present plan, and starts one that copies its output.
    TENSORLOADER_COLD void begin_stage() {
        end_plan();
        start_plan(stages_.output());
    }

    /// A plan rounds once, at its end. So a step that works on values which a cast has rounded needs another stage.
    void begin_stage_if_rounded() {
        if (!is_lossless(notes.exact, field().dtype)) begin_stage();
    }

    /// Makes the output f32, unless it is f64.
    void become_float() {
        begin_stage_if_rounded();
        if (field().dtype != DType::f64) plan.output.dtype = DType::f32;
    }

    /// A step calls this before it changes the plan's coefficients.
    void begin_arithmetic() {
        become_float();
        notes.exact = field().dtype;
        plan.arithmetic = true;
    }

    /// Whether the plan's coefficients can be those of `count` channels that each have `stride` elements in a row. They
    /// cannot if a reshape has changed the channels that an earlier step treats one by one.
    bool can_have_channels(Index count, Index stride) const {
        const Index known = std::ssize(plan.coefficients);
        return known == 1 || (known == count && plan.coefficient_stride == stride);
    }

    /// Returns the number that keys a step's draws. It is made of the kind, and of how many steps of that kind came
    /// before in any stage, so no other step can shift it.
    std::uint32_t next_draw(DrawKind kind) {
        constexpr int kind_shift = 16;
        const auto number = static_cast<std::uint32_t>(kind);
        const std::uint32_t draw = (number << kind_shift) + steps_of_kind_[number];
        ++steps_of_kind_[number];
        if (kind != DrawKind::none) stages_.draws = true;
        return draw;
    }

    /// The start of an error or a warning about the step that is being added.
    std::string subject() const { return join({"on(\"", plan.source.name, "\", ...): ", step_name_, ": "}); }

    [[noreturn]] TENSORLOADER_COLD void refuse(std::initializer_list<Piece> reason) const {
        fail({subject(), join(reason)});
    }

    Plan plan;
    Notes notes;
    /// Whether the last axis is surely that of the channels, as after `one_hot`, or a warning has doubted it already.
    bool layout_is_settled = false;

private:
    void start_plan(const Field& source);
    void end_plan();

    Stages stages_;
    std::unique_ptr<StageBuilder> padding_builder_;
    const char* step_name_ = "";
    std::uint32_t steps_of_kind_[static_cast<int>(DrawKind::count)] = {};
};

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/transform/stage_builder.ipp>
#endif
