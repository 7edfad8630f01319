// One batch to make, and the wording of errors about its samples.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/dataset/rejections.hpp>
#include <tensorloader/sampler/any_sampler.hpp>
#include <tensorloader/sampler/permutation.hpp>

#include <span>
#include <vector>

namespace tensorloader::detail {

struct Neighbours;

/// What it takes to give a rejected row another sample.
struct Replacing {
    const AnyOrder& order;            ///< Of the batch's epoch.
    std::span<Index> indices;         ///< The job's own, to be changed.
    std::vector<Rejection>& rejected; ///< Gets an entry for each row that is changed.
};

/// With the data and the stages, this decides every byte of a batch.
struct BatchJob {
    std::uint64_t seed = 0;
    Index epoch = 0;
    Index first_position = 0;
    std::span<const Index> indices{}; ///< Of the valid rows.
    Index size = 0;                   ///< Rows, with padding.

    const Permutation* permutation = nullptr; ///< If set, it maps the positions to `indices`.

    /// Whether the samples were pushed. The indices are then rows of a Staging, which mean nothing to the user.
    bool pushed = false;
    const Replacing* replacing = nullptr;   ///< If it is null, a rejected sample is an error.
    const Neighbours* neighbours = nullptr; ///< If it is null, the rows are not mixed.
    /// If this thread makes further batches at once, this many of their indices come after `indices`, for prefetching.
    Index following = 0;
    bool follows_another = false; ///< Whether the batch before it was given these indices in that way.

    Index valid() const { return std::ssize(indices); }

    /// `derive(transform_key(), position)` keys a sample's crops and flips.
    Key transform_key() const { return epoch_key(Purpose::transform, seed, epoch); }

    /// The same for its mixing.
    Key mixing_key() const { return epoch_key(Purpose::mixing, seed, epoch); }

    /// Some of the valid rows, for a kernel to name in its errors.
    BatchJob part(Index first, Index count) const {
        return {.seed = seed,
                .epoch = epoch,
                .first_position = first_position + first,
                .indices = indices.subspan(first, count),
                .size = count,
                .pushed = pushed};
    }

    /// How an error names the sample in this row.
    TENSORLOADER_COLD std::string describe(Index row) const {
        if (pushed) return join({"the pushed sample at position ", first_position + row});
        return join({"sample ", indices[row], " (epoch ", epoch, ", position ", first_position + row, ")"});
    }
};

} // namespace tensorloader::detail
