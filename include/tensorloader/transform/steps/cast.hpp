// The step that changes the type of the elements.
#pragma once

#include <tensorloader/transform/stage_builder.hpp>

namespace tensorloader {
namespace detail {

class CastStep final : public StepBody {
public:
    explicit CastStep(DType dtype) : StepBody("cast", Takes::any, {.takes_any_size = true}), dtype_(dtype) {}

    /// A plan converts as it writes, so only its output's type changes.
    void add_to(StageBuilder& builder) const override {
        if (builder.is_unsized) builder.open_operation->add_cast(builder, dtype_);
        if (!builder.is_unsized && dtype_ != builder.field().dtype) builder.begin_stage_if_rounded();
        builder.plan.output.dtype = dtype_;
    }

private:
    DType dtype_;
};

} // namespace detail

/// Floats round to nearest. Integers truncate and saturate, and NaN gives 0.
inline Step cast(DType dtype) { return Step(new detail::CastStep(dtype)); }

} // namespace tensorloader
