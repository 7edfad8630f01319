// Chosen samples of another dataset.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

namespace tensorloader {
namespace detail {

/// Who leaves samples out of a subset. A user who does so knows of the gaps, and needs no warning about them.
enum class ChosenBy { user, library };

AnyDataset make_subset(Body source, IndexList chosen, ChosenBy by = ChosenBy::user);

} // namespace detail

/// Sample i is sample `indices[i]` of `data`. `indices` is a braced list or any range of integers, and is copied.
template <Dataset Data> AnyDataset subset(Data data, IndexList indices) {
    return detail::make_subset(detail::body_of(std::move(data)), std::move(indices));
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/dataset/subset.ipp>
#endif
