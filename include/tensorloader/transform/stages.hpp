// What a field's steps come to: a short list of passes over each sample.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/transform/plan.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace tensorloader::detail {

/// A stage is the longest run of steps that folds into one plan, and its output is the next stage's source. Most lists
/// of steps are a single stage. A field without steps has one too, which copies it.
struct Stages {
    std::vector<Plan> plans{};
    bool draws = false; ///< Whether any step is random.

    const Field& source() const { return plans.front().source; }
    const Field& output() const { return plans.back().output; }
    bool is_copy() const { return plans.size() == 1 && plans[0].is_copy(); }

    /// The size of the largest row that passes from one stage to the next.
    Index bytes_between() const {
        Index most = 0;
        for (std::size_t stage = 1; stage < plans.size(); ++stage) most = std::max(most, bytes_of(plans[stage].source));
        return most;
    }
};

/// The fields of a batch that these make.
inline Schema output_schema(const std::vector<Stages>& fields) {
    Schema schema(fields.size());
    for (std::size_t i = 0; i < fields.size(); ++i) schema[i] = fields[i].output();
    return schema;
}

} // namespace tensorloader::detail
