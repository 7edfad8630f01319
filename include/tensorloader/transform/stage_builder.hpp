// Folds a field's steps into stages that mean what the steps would if they were applied in order.
#pragma once

#include <tensorloader/transform/crop.hpp>
#include <tensorloader/transform/draws.hpp>
#include <tensorloader/transform/stages.hpp>
#include <tensorloader/transform/step.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// The stage of an Operation, while steps are still being added to it.
class OpenOperation {
public:
    virtual ~OpenOperation() = default;

    /// It is called when the builder has begun the next stage.
    virtual void after_closing(StageBuilder& builder) const = 0;

    /// A plan is for one size. So an image whose size is not fixed yet is cropped, flipped and cast by these.
    virtual void add_crop(StageBuilder& builder, const Crop& crop) = 0;
    virtual void add_flip(StageBuilder& builder) = 0;
    virtual void add_cast(StageBuilder& builder, DType to) = 0;
};

/// All that one call of `fold` is given.
struct Folding {
    const Schema& schema;
    const std::vector<Transform>& transforms;
};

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

    explicit StageBuilder(const Field& field, const Folding* whole = nullptr);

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

    /// Makes the present stage that of an operation, which starts from the field so far.
    void begin_operation(std::shared_ptr<const Operation> operation, std::shared_ptr<OpenOperation> open) {
        if (plan.is_copy())
            start_plan(Field(field()));
        else
            begin_stage();
        plan.operation = std::move(operation);
        open_operation = std::move(open);
    }

    /// Does nothing unless an operation is open.
    void close_operation();

    /// For a step that decodes a variable field, which it must be the first to change.
    void begin_decoding(MakeStagedDataset make_dataset) {
        const SequenceSteps& steps = *stages_.sequence;
        if (steps.stored.dtype != DType::u8 || steps.stored.shape.rank() != 1)
            refuse({describe(steps.stored), " is not the bytes of a file, which are u8 [variable]."});
        if (!stages_.plans.empty() || !plan.is_copy() || steps.padding || steps.longest != max_size)
            refuse({"an earlier step has changed the file's bytes. Make this the first step."});
        start_plan({steps.stored.name, DType::u8, {sizeof(Sequence)}});
        stages_.sequence.reset();
        stages_.make_decoding_dataset = make_dataset;
    }

    void check_sizes_of_samples(const SizeCheck& check) { stages_.size_check = check; }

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

    /// Gives each channel coefficients of its own. `count` is the number of values that the step has for them.
    void spread_over_channels(Index count);

    /// The start of an error or a warning about the step that is being added.
    std::string subject() const { return join({"on(\"", plan.source.name, "\", ...): ", step_name_, ": "}); }

    [[noreturn]] TENSORLOADER_COLD void refuse(std::initializer_list<Piece> reason) const {
        fail({subject(), join(reason)});
    }

    Plan plan;
    Notes notes;
    /// Whether the last axis is surely that of the channels, as after `one_hot`, or a warning has doubted it already.
    bool layout_is_settled = false;
    Index classes = 0; ///< Of the last `one_hot` so far, in any stage.
    DrawCounter draws;
    Index steps_added = 0;
    const Folding* const folding;
    std::shared_ptr<OpenOperation> open_operation;
    /// Whether each sample has a height and a width of its own, as after decoding. `field` then has 1 for both.
    bool is_unsized = false;
    /// It is set while `follow` repeats another field's steps, and is the value for pixels that come from outside.
    std::optional<double> mask_fill;
    bool has_followed = false;

private:
    void start_plan(const Field& source);
    void end_plan();

    Stages stages_;
    std::unique_ptr<StageBuilder> padding_builder_;
    const char* step_name_ = "";
};

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/transform/stage_builder.ipp>
#endif
