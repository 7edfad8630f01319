// A further field that is made from the same stored one.
#pragma once

#include <tensorloader/dataset/copied_field.hpp>
#include <tensorloader/transform/stage_builder.hpp>
#include <tensorloader/transform/step.hpp>

#include <concepts>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader {
namespace detail {

/// The first step of a copy. A Transform has no member to say that its field is one.
class CopyStep final : public StepBody {
public:
    CopyStep(std::string original, std::string copy)
        : StepBody("on_copy", Takes::any), original_(std::move(original)), copy_(std::move(copy)) {}

    Body add_field(const Body& data) const override {
        const std::size_t field = data->field_named(original_, "on_copy");
        if (find_field(data->schema, copy_) >= 0)
            fail({"on_copy: there is a field \"", copy_, "\" already. Give the copy a name of its own."});
        return std::make_shared<const CopiedField>(data, field, copy_);
    }

    void add_to(StageBuilder& builder) const override {
        if (builder.steps_added > 0)
            builder.refuse({"an earlier on() gives steps to this copy. Put it after the on_copy."});
        builder.draws.salt = hash_text(copy_) | 1;
    }

private:
    std::string original_;
    std::string copy_;
};

} // namespace detail

/// Makes the field `copy` from what is stored in `field`, whatever steps that has. Its random steps draw by themselves.
/// It comes after the dataset's own fields, and `on` and `follow` can name it.
inline Transform on_copy(std::string field, const std::string& copy, std::vector<Step> steps) {
    steps.insert(steps.begin(), Step(new detail::CopyStep(std::move(field), copy)));
    return {copy, std::move(steps)};
}

template <std::same_as<Step>... Steps>
Transform on_copy(std::string field, const std::string& copy, const Steps&... steps) {
    return on_copy(std::move(field), copy, std::vector<Step>{steps...});
}

} // namespace tensorloader
