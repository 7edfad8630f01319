// What a field's steps come to: a short list of passes over each sample.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/transform/plan.hpp>
#include <tensorloader/transform/sequence_steps.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

namespace tensorloader::detail {

/// A stage is the longest run of steps that folds into one plan, and its output is the next stage's source. Most lists
/// of steps are a single stage. A field without steps has one too, which copies it.
///
/// The plans of a variable field are for one entry, and so are `source` and `output`. `sequence` has the rest.
struct Stages {
    std::vector<Plan> plans{};
    bool draws = false; ///< Whether any step is random.
    std::optional<SequenceSteps> sequence{};
    std::size_t mask_field = 0; ///< Which field of a batch is its mask, if it has one.

    const Field& source() const { return plans.front().source; }
    const Field& output() const { return plans.back().output; }
    bool is_copy() const { return !sequence && plans.size() == 1 && plans[0].is_copy(); }

    /// The size of the largest row that passes from one stage to the next.
    Index bytes_between() const {
        Index most = 0;
        for (std::size_t stage = 1; stage < plans.size(); ++stage) most = std::max(most, bytes_of(plans[stage].source));
        return most;
    }
};

inline bool has_sequences(const std::vector<Stages>& fields) {
    return std::any_of(fields.begin(), fields.end(), [](const Stages& stages) { return stages.sequence.has_value(); });
}

/// The fields of a batch that these make: one for each of them, and then the masks.
inline Schema output_schema(const std::vector<Stages>& fields) {
    Schema schema;
    for (const Stages& stages : fields)
        schema.push_back(stages.sequence ? stages.sequence->output(stages.output()) : stages.output());
    for (const Stages& stages : fields)
        if (stages.sequence && stages.sequence->has_mask()) schema.push_back(stages.sequence->mask());
    return schema;
}

} // namespace tensorloader::detail
