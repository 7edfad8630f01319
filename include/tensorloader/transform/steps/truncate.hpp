// The step that shortens long sequences.
#pragma once

#include <tensorloader/transform/stage_builder.hpp>

#include <algorithm>

namespace tensorloader {
namespace detail {

class TruncateStep final : public StepBody {
public:
    explicit TruncateStep(Index length) : StepBody("truncate", Takes::sequences), length_(length) {}

    /// The steps before it treat each entry alike, so the entries can be dropped before any of them runs.
    void add_to(StageBuilder& builder) const override {
        SequenceSteps& sequence = builder.unpadded_sequence();
        sequence.longest = std::min(sequence.longest, length_);
    }

private:
    Index length_;
};

} // namespace detail

/// Keeps the first `length` entries of each sample of a variable field.
inline Step truncate(Index length) {
    if (length < 1) detail::fail({"truncate(", length, "): the length must be at least 1."});
    return Step(new detail::TruncateStep(length));
}

} // namespace tensorloader
