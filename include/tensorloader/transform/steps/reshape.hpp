// The step that changes a sample's shape.
#pragma once

#include <tensorloader/transform/stage_builder.hpp>

#include <string>
#include <utility>

namespace tensorloader {
namespace detail {

class ReshapeStep final : public StepBody {
public:
    ReshapeStep(const Shape& shape, std::string layout)
        : StepBody("reshape"), shape_(shape), layout_(std::move(layout)) {}

    /// No element moves, so it always folds.
    void add_to(StageBuilder& builder) const override {
        const Index elements = builder.field().shape.elements();
        if (shape_.elements() != elements)
            builder.refuse({to_string(shape_), " has ", shape_.elements(), " elements, but ", describe(builder.field()),
                            " has ", elements, ". Give one sample's shape, without the batch."});
        builder.plan.output.shape = shape_;
        builder.plan.output.layout = layout_;
        builder.notes.reshaped_image = builder.notes.is_image;
    }

private:
    Shape shape_;
    std::string layout_;
};

} // namespace detail

/// Gives one sample a new shape with as many elements. `layout` names the new axes.
inline Step reshape(const Shape& shape, std::string layout = "") {
    return Step(new detail::ReshapeStep(shape, std::move(layout)));
}

} // namespace tensorloader
