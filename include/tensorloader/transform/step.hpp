// What a step is, and how steps are given to a field.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/dataset/dataset_body.hpp>

#include <concepts>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader {
namespace detail {

/// The most pixels along a side of an image, its padding or a crop, and the most classes of `one_hot`.
inline constexpr Index max_extent = Index{1} << 24;

class StageBuilder;

/// How a step takes part in a field's stages.
struct StepRole {
    bool edits_plan = true; ///< If it does not, it joins the stage of an Operation, or looks after the stages itself.
    bool moves_pixels = false;   ///< Whether `follow` repeats it.
    bool takes_any_size = false; ///< Whether a step that edits a plan can also be given images of unknown size.
};

/// The shared inside of a Step.
class StepBody {
public:
    /// The fields that a step can be given.
    enum class Takes {
        fixed_shapes, ///< It needs to see a whole sample.
        any,          ///< It treats each element by itself, so it can be given a variable field an entry at a time.
        sequences     ///< It changes the length of a variable field.
    };

    explicit StepBody(const char* function, Takes fields = Takes::fixed_shapes, StepRole part = {})
        : name(function), takes(fields), role(part) {}
    virtual ~StepBody() = default;

    /// Checks the step against the field so far, and folds it into the builder's plan. If it does not fold, it begins a
    /// new stage first.
    virtual void add_to(StageBuilder& builder) const = 0;

    /// The step that `on_copy` starts with returns `data` with its new field. Any other returns `data`.
    virtual Body add_field(const Body& data) const { return data; }

    const char* const name; ///< The function that made the step, for errors.
    const Takes takes;
    const StepRole role;
};

} // namespace detail

/// One step, as functions such as `scale` return it.
class Step {
public:
    /// For the library's own code. It takes ownership.
    explicit Step(const detail::StepBody* body) : body_(body) {}

    // With no move operations, there is no empty state.
    Step(const Step&) = default;
    Step& operator=(const Step&) = default;

    /// For the library's own code.
    friend const detail::StepBody& detail_step(const Step& step) { return *step.body_; }

private:
    std::shared_ptr<const detail::StepBody> body_;
};

/// Steps for one field, in order.
struct Transform {
    std::string field{};
    std::vector<Step> steps{};
};

template <std::same_as<Step>... Steps> Transform on(std::string field, const Steps&... steps) {
    return {std::move(field), {steps...}};
}

} // namespace tensorloader
