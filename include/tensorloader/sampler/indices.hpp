// A given list of indices, the same in every epoch.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/sampler/sampler.hpp>

namespace tensorloader {
namespace detail {

struct ListOrder {
    IndexList list;

    Index size() const { return list.size(); }
    void fill(Index first, std::span<Index> indices) const {
        check_positions(first, indices, size());
        for (Index& index : indices) index = list.data()[first++];
    }
};

} // namespace detail

struct Indices {
    detail::IndexList list{}; ///< A braced list or any range of integers. They may repeat.

    std::string fingerprint() const {
        detail::Key hash = 0;
        for (const Index index : list.values()) hash = detail::derive(hash, index);
        return detail::join({"indices:", list.size(), ":", hash});
    }

    detail::ListOrder order(const EpochInfo& info) const {
        list.check_below(info.size, "Indices");
        return {list};
    }
};

} // namespace tensorloader
