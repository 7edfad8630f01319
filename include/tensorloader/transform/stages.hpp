// What a field's steps come to: a short list of passes over each sample.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/dataset/dataset_body.hpp>
#include <tensorloader/transform/plan.hpp>
#include <tensorloader/transform/sequence_steps.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

namespace tensorloader::detail {

struct Stages;

/// Makes a dataset whose samples are those of `source` after the stages, with a loader's own draws.
using MakeStagedDataset = Body (*)(const Body& source, const std::vector<Stages>& fields, Isa isa);

/// Two sizes that `follow` needs to be the same, of which at least one is known only for a sample.
struct SizeCheck {
    std::size_t leader;                   ///< The field that is followed.
    std::optional<ImageSize> leader_size; ///< It is empty if it is that of the decoded image, and so is the next.
    std::optional<ImageSize> own_size;
};

TENSORLOADER_COLD inline std::string describe_other_size(const std::string& leader, ImageSize wanted, ImageSize own) {
    return join({"follow: \"", leader, "\" is ", wanted.height, " x ", wanted.width, ", but this field is ", own.height,
                 " x ", own.width, ". A mask must have the size of its image.",
                 wanted == ImageSize{own.width, own.height}
                     ? " If only one of the files is turned by EXIF, decode with exif = false."
                     : ""});
}

/// A stage is the longest run of steps that folds into one plan, and its output is the next stage's source. Most lists
/// of steps are a single stage. A field without steps has one too, which copies it.
///
/// The plans of a variable field are for one entry, and so are `source` and `output`. `sequence` has the rest.
struct Stages {
    std::vector<Plan> plans{};
    bool draws = false; ///< Whether any step is random.
    std::optional<SequenceSteps> sequence{};
    std::size_t mask_field = 0; ///< Which field of a batch is its mask, if it has one.
    /// It is set if the first stage decodes. That stage's source is a Sequence, seen as bytes. It may reject a sample,
    /// so it must run while the rows are read, inside the dataset that this makes.
    MakeStagedDataset make_decoding_dataset = nullptr;
    std::optional<SizeCheck> size_check{};

    bool decodes() const { return make_decoding_dataset != nullptr; }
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
