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
        for (Index k = 0; k < std::ssize(indices); ++k) indices[k] = list.data()[first + k];
    }
};

} // namespace detail

struct Indices {
    IndexList list{}; ///< A braced list or any range of integers. They may repeat.

    std::string fingerprint() const {
        detail::Key hash = 0;
        for (const Index index : list.values()) hash = detail::derive(hash, index);
        return detail::join({"indices:", list.size(), ":", hash});
    }

    detail::ListOrder order(const EpochInfo& info) const {
        detail::check_index_list(list, info.size, "Indices");
        return {list};
    }
};

} // namespace tensorloader
