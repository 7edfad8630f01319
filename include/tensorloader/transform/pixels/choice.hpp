// What `maybe` and `one_of` share: each sample takes one of several lists of steps.
#pragma once

#include <tensorloader/transform/pixels/edit.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail::pixels {

class ChoiceStep final : public StepBody {
public:
    using Branch = std::vector<Step>;

    /// `choose` maps random bits to the number of a branch.
    ChoiceStep(const char* function, std::vector<Branch> branches, std::function<Index(Key)> choose)
        : StepBody(function, Takes::fixed_shapes, {.edits_plan = false, .moves_pixels = any_moves(branches)}),
          branches_(std::move(branches)), choose_(std::move(choose)) {}

    void add_to(StageBuilder& builder) const override {
        if (builder.open_operation && OpenChain::of(builder).was_planar) builder.close_operation();
        Chain& chain = *OpenChain::of(builder).chain;
        const std::uint32_t draw =
            builder.draws.next(role.moves_pixels ? DrawKind::choice_of_geometry : DrawKind::choice);
        std::vector<FoldedBranch> folded;
        for (const Branch& branch : branches_) folded.push_back(fold_branch(builder, branch, chain));
        for (const FoldedBranch& other : folded) require_same_result(builder, folded[0], other);
        builder.plan.output = folded[0].output;
        builder.is_unsized = folded[0].is_unsized;
        chain.actions.emplace_back([folded, draw, choose = choose_](Canvas& canvas) {
            for (const Action& action : folded[choose(derive(canvas.context.sample, draw))].actions) action(canvas);
        });
    }

private:
    struct FoldedBranch {
        std::vector<Action> actions;
        Field output;
        bool is_unsized;
    };

    static bool any_moves(const std::vector<Branch>& branches) {
        for (const Branch& branch : branches)
            for (const Step& step : branch)
                if (detail_step(step).role.moves_pixels) return true;
        return false;
    }

    /// Folds the steps with a builder of their own, and turns its stages into actions for `chain`.
    static FoldedBranch fold_branch(StageBuilder& outer, const Branch& branch, Chain& chain) {
        StageBuilder inner(outer.field());
        inner.layout_is_settled = outer.layout_is_settled;
        inner.classes = outer.classes;
        inner.draws = outer.draws;
        inner.mask_fill = outer.mask_fill;
        inner.is_unsized = outer.is_unsized;
        if (inner.is_unsized) OpenChain::of(inner);
        for (const Step& step : branch)
            if (!inner.mask_fill || detail_step(step).role.moves_pixels) inner.add(detail_step(step));
        outer.draws = inner.draws;
        outer.layout_is_settled = inner.layout_is_settled;

        const bool is_unsized = std::exchange(inner.is_unsized, false);
        const Stages stages = inner.finish();
        FoldedBranch folded{{}, stages.output(), is_unsized};
        for (const Plan& plan : stages.plans) {
            if (plan.classes != 0) outer.refuse({"one_hot cannot be among its steps. Put that before or after it."});
            const bool starts_unsized = outer.is_unsized && &plan == &stages.plans.front();
            if (plan.operation && !starts_unsized) folded.actions.push_back(seeing_as(plan.source));
            add_stage(plan, chain, folded.actions);
        }
        if (!is_unsized) folded.actions.push_back(seeing_as(folded.output));
        return folded;
    }

    /// A reshape moves no byte, so no stage may be left of it. This tells the canvas the shape that it gives.
    static Action seeing_as(const Field& field) {
        return [shape = image_of(field, nullptr)](Canvas& canvas) { canvas.reshape(shape.size(), shape.pixel_bytes); };
    }

    static void add_stage(const Plan& plan, Chain& chain, std::vector<Action>& actions) {
        if (plan.operation) {
            const auto& inner = static_cast<const Chain&>(*plan.operation);
            actions.insert(actions.end(), inner.actions.begin(), inner.actions.end());
            chain.inner_plans.insert(chain.inner_plans.end(), inner.inner_plans.begin(), inner.inner_plans.end());
        } else if (!plan.is_copy()) {
            const auto kept = std::make_shared<const Plan>(plan);
            chain.inner_plans.push_back(kept);
            actions.emplace_back([kept, made = image_of(plan.output, nullptr)](Canvas& canvas) {
                const auto* source = reinterpret_cast<const std::byte*>(canvas.packed_pixels().data);
                auto* output = reinterpret_cast<std::byte*>(canvas.replace(made.size(), made.pixel_bytes));
                canvas.context.run_plan(*kept, source, output);
            });
        }
    }

    static std::string describe_result(const FoldedBranch& branch) {
        return branch.is_unsized ? "images of any size" : describe(branch.output);
    }

    static void require_same_result(const StageBuilder& builder, const FoldedBranch& one, const FoldedBranch& other) {
        const bool are_alike = one.output.dtype == other.output.dtype && one.output.shape == other.output.shape &&
                               layout_of(one.output) == layout_of(other.output) && one.is_unsized == other.is_unsized;
        if (!are_alike)
            builder.refuse({"one choice gives ", describe_result(one), ", and another ", describe_result(other),
                            ". All must give the same type, shape and layout."});
    }

    std::vector<Branch> branches_;
    std::function<Index(Key)> choose_;
};

} // namespace tensorloader::detail::pixels
