// Moves the first stages of some fields into a pipeline's dataset, so that they run while the rows are read.
#pragma once

#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/stages.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <vector>

namespace tensorloader::detail {

/// The stages that only copy a field. For a variable one they keep its truncation.
inline Stages copying_source(const Stages& stages) {
    Stages copying{.plans = {Plan::copying(stages.source())}};
    if (stages.sequence) copying.sequence = {.stored = stages.sequence->stored, .longest = stages.sequence->longest};
    return copying;
}

/// `count_early(stages)` says how many of a field's stages to move. That is 0 for a variable field, and at least 1 for
/// one that is decoded. The batches stay the same.
template <std::invocable<const Stages&> CountEarly>
SharedPipeline with_early_stages(const Pipeline& pipeline, CountEarly count_early, MakeStagedDataset make_dataset,
                                 Isa isa) {
    auto result = std::make_shared<Pipeline>(pipeline);
    std::vector<Stages> early;
    for (Stages& late : result->fields) {
        const std::ptrdiff_t count = count_early(late);
        early.push_back(count == 0 ? copying_source(late) : late);
        early.back().size_check = late.size_check;
        if (count == 0) continue;
        early.back().plans.resize(count);
        late.plans.erase(late.plans.begin(), late.plans.begin() + count);
        if (late.plans.empty()) late.plans.push_back(Plan::copying(early.back().output()));
        late.make_decoding_dataset = nullptr;
    }
    result->data = make_dataset(pipeline.data, early, isa);
    return result;
}

/// The same for the fields that are decoded, if there are any. It moves all of their stages, or only the first.
TENSORLOADER_COLD inline SharedPipeline with_decoding_done(const SharedPipeline& pipeline, bool moves_all, Isa isa) {
    const auto count_early = [&](const Stages& stages) -> std::ptrdiff_t {
        if (!stages.decodes()) return 0;
        return moves_all ? std::ssize(stages.plans) : 1;
    };
    for (const Stages& stages : pipeline->fields)
        if (stages.decodes()) return with_early_stages(*pipeline, count_early, stages.make_decoding_dataset, isa);
    return pipeline;
}

} // namespace tensorloader::detail
