// One batch to make, and the wording of errors about its samples.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/sampler/permutation.hpp>

#include <span>

namespace tensorloader::detail {

/// With the data and the plans, this decides every byte of a batch.
struct BatchJob {
    std::uint64_t seed = 0;
    Index epoch = 0;
    Index first_position = 0;
    std::span<const Index> indices{}; ///< Of the valid rows.
    Index size = 0;                   ///< Rows, with padding.

    const Permutation* permutation = nullptr; ///< If set, it maps the positions to `indices`.

    /// Whether the samples were pushed. The indices are then rows of a Staging, which mean nothing to the user.
    bool pushed = false;

    Index valid() const { return std::ssize(indices); }

    /// `derive(transform_key(), position)` keys a sample's crops and flips.
    Key transform_key() const { return epoch_key(Purpose::transform, seed, epoch); }

    /// How an error names the sample in this row.
    TENSORLOADER_COLD std::string describe(Index row) const {
        if (pushed) return join({"the pushed sample at position ", first_position + row});
        return join({"sample ", indices[row], " (epoch ", epoch, ", position ", first_position + row, ")"});
    }
};

} // namespace tensorloader::detail
