// The dataset's own order.
#pragma once

#include <tensorloader/sampler/sampler.hpp>

namespace tensorloader {
namespace detail {

struct SequentialOrder {
    Index count;

    Index size() const { return count; }
    void fill(Index first, std::span<Index> indices) const {
        check_positions(first, indices, count);
        count_from(first, indices);
    }
};

} // namespace detail

struct Sequential {
    std::string fingerprint() const { return "sequential"; }
    detail::SequentialOrder order(const EpochInfo& info) const {
        detail::check_epoch_size(info.size);
        return {info.size};
    }
};

} // namespace tensorloader
