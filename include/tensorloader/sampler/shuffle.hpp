// Every sample once an epoch, in a new random order, with no table and no start-up cost.
#pragma once

#include <tensorloader/sampler/permutation.hpp>
#include <tensorloader/sampler/sampler.hpp>

namespace tensorloader {
namespace detail {

struct ShuffleOrder {
    Permutation permutation;

    /// A GPU is given this, and works the indices out for itself.
    const Permutation* detail_permutation() const { return &permutation; }

    Index size() const { return permutation.size(); }
    void fill(Index first, std::span<Index> indices) const {
        check_positions(first, indices, size());
        count_from(first, indices);
        permutation.apply(indices);
    }
};

} // namespace detail

struct Shuffle {
    std::string fingerprint() const { return "shuffle"; }
    detail::ShuffleOrder order(const EpochInfo& info) const {
        detail::check_epoch_size(info.size);
        return {{info.size, detail::epoch_key(detail::Purpose::shuffle, info.seed, info.epoch)}};
    }
};

} // namespace tensorloader
